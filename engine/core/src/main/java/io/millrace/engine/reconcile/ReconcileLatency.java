package io.millrace.engine.reconcile;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.latency.LatencyLog;
import io.millrace.engine.latency.Stage;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import java.util.stream.Stream;
import org.HdrHistogram.Histogram;

/** Writes how long changes take from their commit into one reconciliation's windows. Its stage owns it. */
final class ReconcileLatency implements AutoCloseable {
    private static final int SIGNIFICANT_DIGITS = 2;
    private static final long MAX_NS = Duration.ofDays(365).toNanos();

    private final LatencyLog log;
    private final long intervalNs;
    /** Empty until a change comes, so that an idle reconciliation holds no histogram. */
    private final Map<Stage, Histogram> interval = new EnumMap<>(Stage.class);

    private long startMs;
    private long dueNs;

    ReconcileLatency(Path folder, String reconciliation, Duration interval) {
        // No lane can have a colon in its name.
        log = new LatencyLog(folder, "reconcile:" + reconciliation);
        intervalNs = interval.toNanos();
    }

    /**
     * Notes one change.
     *
     * @param journalNs includes the wait for the watermarks of the other sources
     */
    void record(long pullNs, long journalNs, long rulesNs, long nowNs) {
        if (interval.isEmpty()) {
            startMs = System.currentTimeMillis();
            dueNs = nowNs + intervalNs;
            Stream.of(Stage.PULL, Stage.JOURNAL, Stage.RULES, Stage.TOTAL)
                    .forEach(stage -> interval.put(stage, new Histogram(SIGNIFICANT_DIGITS)));
        }
        record(Stage.PULL, pullNs);
        record(Stage.JOURNAL, journalNs);
        record(Stage.RULES, rulesNs);
        record(Stage.TOTAL, pullNs + journalNs + rulesNs);
    }

    private void record(Stage stage, long ns) {
        requireNonNull(interval.get(stage)).recordValue(Math.max(0, Math.min(ns, MAX_NS)));
    }

    void writeIfDue(long nowNs) {
        if (!interval.isEmpty() && nowNs - dueNs >= 0) {
            write();
        }
    }

    private void write() {
        for (Histogram histogram : interval.values()) {
            histogram.setStartTimeStamp(startMs);
            histogram.setEndTimeStamp(System.currentTimeMillis());
        }
        log.write(interval);
        interval.clear();
    }

    /** Writes what it holds. A later change begins another file. */
    @Override
    public void close() {
        write();
        log.close();
    }
}
