package io.millrace.engine.reconcile;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.datadir.DataFiles;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.file.SmallFiles;
import io.millrace.engine.journal.HistoryScan;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourceKind;
import io.millrace.engine.position.SourceProgress;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the alerts of a removed reconciliation that a sink may lack, once nothing says any more how to send them. */
public final class UnsentAlerts {
    private static final Logger LOG = LoggerFactory.getLogger(UnsentAlerts.class);

    private UnsentAlerts() {}

    /**
     * Writes them into a file for each sink, as JSON Lines, and logs where.
     *
     * @param bySink how far each sink is known to have come
     */
    public static void keep(Path dataDir, Journal alerts, Map<String, Progress> bySink) {
        if (alerts.isEmpty()) {
            return;
        }
        SourceProgress end = alerts.end();
        String name = SourceKind.reconciliationOf(alerts.source());
        bySink.forEach((sink, progress) -> {
            SourceProgress has = progress.of(alerts.source());
            if (has == null || !has.includes(end)) {
                Path file = dataDir.resolve(DataFiles.UNSENT_ALERTS)
                        .resolve("%s-%s-%d.jsonl".formatted(name, sink, end.version()));
                long count = write(alerts, has, end, file);
                if (count > 0) {
                    LOG.error(
                            "reconciliation {} no longer runs, and {} of its alerts may not have reached sink {}. They are kept in {}.",
                            name,
                            count,
                            sink,
                            file);
                }
            }
        });
    }

    private static long write(Journal alerts, @Nullable SourceProgress after, SourceProgress end, Path file) {
        AtomicLong count = new AtomicLong();
        ByteWriter line = new ByteWriter(1024);
        try {
            Files.createDirectories(requireNonNull(file.getParent()));
            try (HistoryScan scan = alerts.scan(after, (source, db, table) -> true);
                    PrintStream out =
                            new PrintStream(new BufferedOutputStream(Files.newOutputStream(file)), false, UTF_8)) {
                scan.advance(end, () -> false, alert -> {
                    alert.rows().row().writeJson(line.clear(1 << 16), null);
                    out.write(line.putByte('\n').array(), 0, line.size());
                    count.incrementAndGet();
                });
                if (out.checkError()) {
                    throw new IOException("a write failed");
                }
            }
            if (count.get() == 0) {
                Files.delete(file);
            } else {
                SmallFiles.force(file);
            }
            return count.get();
        } catch (IOException e) {
            throw new MillraceException(
                    file + " cannot be written: " + e + ". Check its permissions, and that its disk has room.", e);
        }
    }
}
