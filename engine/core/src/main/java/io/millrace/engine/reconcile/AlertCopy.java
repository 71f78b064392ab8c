package io.millrace.engine.reconcile;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.StoredFormat;
import io.millrace.engine.file.SmallFiles;
import io.millrace.engine.reconcile.AlertStore.Entry;
import io.millrace.engine.reconcile.AlertStore.State;
import io.millrace.engine.reconcile.AlertStore.Summary;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.IntSupplier;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a ledger's contents in a small file, for a standby. Acknowledgements come first, then the messages that a sink
 * lacks, and then the newest of the other open alerts. The windows keep whatever messages do not fit, and a successor
 * raises those again. Any thread may call it.
 */
final class AlertCopy {
    private static final Logger LOG = LoggerFactory.getLogger(AlertCopy.class);
    private static final String FILE = "open-alerts";
    private static final int FORMAT = 1;

    /** When compressed. Every instance holds all of a pipeline's copies on its heap. */
    private static final int MAX_BYTES = 1 << 20;

    private static final int MAX_PIPELINE_BYTES = 16 << 20;

    /** Writing it takes at most one part in this many of the time. */
    private static final int TIME_SHARE = 20;

    private final Path file;
    private final AlertLedger ledger;
    private final IntSupplier room;

    /** The ledger's when the file was written. */
    private Summary copied = Summary.EMPTY;

    private long dueNs = System.nanoTime();
    private volatile long covered;

    AlertCopy(Path folder, AlertLedger ledger, IntSupplier room) {
        file = folder.resolve(FILE);
        this.ledger = ledger;
        this.room = room;
    }

    /** About how many bytes each copy may take in a pipeline with so many reconciliations. */
    static int roomAmong(int reconciliations) {
        return Math.min(MAX_BYTES, MAX_PIPELINE_BYTES / Math.max(1, reconciliations));
    }

    /** The number of the last alert that a successor need not raise again. */
    long covered() {
        return covered;
    }

    /** Brings the file up to date, unless that was done a moment ago. */
    synchronized void saveIfDue() {
        if (System.nanoTime() - dueNs >= 0) {
            save();
        }
    }

    synchronized void save() {
        if (ledger.load().equals(copied)) {
            return;
        }

        long startNs = System.nanoTime();
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        Written written = ledger.read((tables, summary) -> {
            try (DataOutputStream out = new DataOutputStream(new BufferedOutputStream(new GZIPOutputStream(bytes)))) {
                return new Written(summary, write(tables, summary, out, bytes::size));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
        SmallFiles.rewrite(
                file, StoredFormat.line(FORMAT) + "\n" + Base64.getEncoder().encodeToString(bytes.toByteArray()));

        copied = written.of();
        covered = written.covered();
        long nowNs = System.nanoTime();
        dueNs = nowNs + TIME_SHARE * (nowNs - startNs);
    }

    private record Written(Summary of, long covered) {}

    private long write(AlertStore tables, Summary summary, DataOutputStream out, IntSupplier size) throws IOException {
        int maxBytes = room.getAsInt();
        writeNewest(tables, State.WITHHELD, summary.taken(), out, () -> size.getAsInt() < maxBytes / 8);
        writeNewest(tables, State.ACKNOWLEDGED, summary.taken(), out, () -> size.getAsInt() < maxBytes / 4);

        long reached = summary.delivered();
        while (reached < summary.taken() && size.getAsInt() < maxBytes / 4 * 3) {
            List<Entry> page = tables.messages(reached, summary.taken());
            write(page, out);
            reached =
                    page.isEmpty() ? summary.taken() : page.get(page.size() - 1).number();
        }

        writeNewest(tables, State.OPEN, summary.delivered(), out, () -> size.getAsInt() < maxBytes);
        out.writeBoolean(false);
        for (long value : new long[] {
            reached, Math.min(reached, summary.released()), summary.delivered(), summary.open(), summary.mutedUntilMs()
        }) {
            out.writeLong(value);
        }
        return reached;
    }

    private static void writeNewest(
            AlertStore tables, State state, long upTo, DataOutputStream out, BooleanSupplier hasRoom)
            throws IOException {
        for (long next = upTo; next > 0 && hasRoom.getAsBoolean(); ) {
            List<Entry> page = tables.newest(state, next);
            write(page, out);
            next = page.isEmpty() ? 0 : page.get(page.size() - 1).number() - 1;
        }
    }

    private static void write(List<Entry> entries, DataOutputStream out) throws IOException {
        for (Entry entry : entries) {
            out.writeBoolean(true);
            out.writeLong(entry.number());
            out.writeByte(entry.state().code);
            for (byte[] part : List.of(entry.key().getBytes(UTF_8), entry.id().getBytes(UTF_8), entry.body())) {
                out.writeInt(part.length);
                out.write(part);
            }
        }
    }

    static boolean existsIn(Path folder) {
        return Files.exists(folder.resolve(FILE));
    }

    /** Fills empty tables from the copy in that folder, and returns their summary; null if there is no copy. */
    static @Nullable Summary restore(Path folder, AlertStore tables) {
        Path file = folder.resolve(FILE);
        List<String> lines = SmallFiles.read(file).lines().toList();
        if (lines.isEmpty()) {
            return null;
        }

        StoredFormat.requireLine(file, lines.get(0), FORMAT);
        try (DataInputStream in = new DataInputStream(new BufferedInputStream(
                new GZIPInputStream(new ByteArrayInputStream(Base64.getDecoder().decode(lines.get(1))))))) {
            long open = 0;
            while (in.readBoolean()) {
                long number = in.readLong();
                State state = State.of(in.readByte());
                Entry entry =
                        new Entry(number, new String(part(in), UTF_8), new String(part(in), UTF_8), state, part(in));
                open += tables.add(entry) && state == State.OPEN ? 1 : 0;
            }

            Summary theirs = new Summary(in.readLong(), in.readLong(), in.readLong(), in.readLong(), in.readLong());
            if (theirs.open() > open) {
                LOG.warn(
                        "reconciliation {} had {} open alerts, and the copy for a standby had room for {}. Those that a"
                                + " sink lacks are raised again. The others are no longer listed.",
                        folder.getFileName(),
                        theirs.open(),
                        open);
            }
            return theirs.plusOpen(open - theirs.open());
        } catch (IOException | IllegalArgumentException | IndexOutOfBoundsException e) {
            throw new MillraceException(
                    file + " is damaged. Delete it: the alerts that were open are then not listed.", e);
        }
    }

    private static byte[] part(DataInputStream in) throws IOException {
        return in.readNBytes(in.readInt());
    }
}
