package io.millrace.engine.reconcile;

import io.millrace.engine.journal.SourceClock;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.HdrHistogram.Histogram;

/** How a reconciliation stands. Its stage tells; any thread may ask. */
final class ReconcileGauge {
    private record Standing(String state, String problem) {}

    private static final Standing RUNNING = new Standing("running", "");
    private static final String STOPPED = "stopped";

    private final UnevaluatedChanges letters;
    private final long startNs = System.nanoTime();
    private volatile Reconciler.Figures figures = new Reconciler.Figures(0, 0, 0, 0, 0, new Histogram(1));
    private volatile LongSupplier lagMicros = this::sinceStartMicros;
    private volatile Supplier<AlertsStatus> alerts = () -> new AlertsStatus(0, "", List.of());
    private volatile Standing standing = RUNNING;

    ReconcileGauge(UnevaluatedChanges letters) {
        this.letters = letters;
    }

    void follow(Supplier<AlertsStatus> own) {
        alerts = own;
    }

    void counted(Reconciler.Figures next) {
        figures = next;
    }

    /**
     * Notes the time of its slowest source, which is 0 if that has told none yet.
     *
     * @param restMicros how long it may now choose not to read, which is no lag
     */
    void reached(SourceClock slowest, long micros, long restMicros) {
        long seenMicros = slowest.nowMicros() - micros;
        lagMicros = micros <= 0
                ? this::sinceStartMicros
                : () -> Math.max(seenMicros, slowest.nowMicros() - micros - restMicros);
    }

    private long sinceStartMicros() {
        return (System.nanoTime() - startNs) / 1000;
    }

    void pause(String why) {
        standing = new Standing("paused", why);
    }

    /** Tells whether that is news. */
    boolean stop(String why) {
        Standing before = standing;
        standing = new Standing(STOPPED, why);
        return !standing.equals(before);
    }

    void resume() {
        standing = RUNNING;
    }

    boolean isStopped() {
        return standing.state().equals(STOPPED);
    }

    boolean isTroubled() {
        return !standing.equals(RUNNING);
    }

    ReconcileStatus status(ReconcilePlan plan) {
        Reconciler.Figures now = figures;
        Standing own = standing;
        AlertsStatus raised = alerts.get();
        return new ReconcileStatus(
                plan.name(),
                own.state(),
                Math.max(0, lagMicros.getAsLong() / 1000),
                now.open(),
                now.matched(),
                now.missing(),
                now.mismatched(),
                now.duplicate(),
                now.unjudged(),
                now.resolved(),
                raised.open(),
                raised.mutedUntil(),
                ReconcileStatus.TimeToMatch.of(now.timeToMatch()),
                raised.stalled(),
                now.failing(),
                letters.openCount(),
                own.problem(),
                plan.owner());
    }
}
