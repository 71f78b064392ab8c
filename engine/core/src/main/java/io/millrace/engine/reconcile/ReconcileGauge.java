package io.millrace.engine.reconcile;

import io.millrace.engine.journal.SourceClock;
import java.util.List;
import java.util.function.LongSupplier;

/** How a reconciliation stands. Its thread tells; any thread may ask. */
final class ReconcileGauge {
    private final String name;
    private final UnevaluatedChanges letters;
    private final long startNs = System.nanoTime();
    private volatile Reconciler.Figures figures;
    private volatile LongSupplier lagMicros = this::sinceStartMicros;
    private volatile List<String> stalled = List.of();
    private volatile String problem = "";

    ReconcileGauge(String name, Reconciler.Figures figures, UnevaluatedChanges letters) {
        this.name = name;
        this.figures = figures;
        this.letters = letters;
    }

    /** Notes its figures at that time of its slowest source, which is 0 if that has told none yet. */
    void reached(Reconciler.Figures next, SourceClock slowest, long micros) {
        figures = next;
        lagMicros = micros <= 0 ? this::sinceStartMicros : () -> slowest.nowMicros() - micros;
    }

    private long sinceStartMicros() {
        return (System.nanoTime() - startNs) / 1000;
    }

    void stalled(List<String> sources) {
        stalled = sources;
    }

    void pause(String why) {
        problem = why;
    }

    void resume() {
        problem = "";
    }

    ReconcileStatus status() {
        Reconciler.Figures now = figures;
        String why = problem;
        return new ReconcileStatus(
                name,
                why.isEmpty() ? "running" : "paused",
                Math.max(0, lagMicros.getAsLong() / 1000),
                now.open(),
                now.matched(),
                now.missing(),
                now.mismatched(),
                now.duplicate(),
                now.unjudged(),
                now.resolved(),
                now.openAlerts(),
                "",
                ReconcileStatus.TimeToMatch.of(now.timeToMatch()),
                stalled,
                now.failing(),
                letters.openCount(),
                why,
                "");
    }
}
