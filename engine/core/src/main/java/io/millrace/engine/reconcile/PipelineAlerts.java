package io.millrace.engine.reconcile;

import io.millrace.engine.datadir.LeaseTerm;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.write.Rules;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The alerts of all of a pipeline's reconciliations. Any thread may call it. */
public final class PipelineAlerts {
    private final Path dataDir;
    private final @Nullable LeaseTerm term;

    /** The lease's term is null unless one is shared. */
    public PipelineAlerts(
            Path dataDir, @Nullable LeaseTerm term, Supplier<Map<String, Rules>> rulesBySink, Clock clock) {
        this.dataDir = dataDir;
        this.term = term;
    }

    AlertPublisher publisher(String name, Journal alerts, ReconcileStage.Lanes lanes, Runnable pause) {
        Path file = io.millrace.engine.datadir.DataFiles.reconciliation(dataDir, name)
                .resolve("stalled");
        return new AlertPublisher(
                alerts,
                lanes,
                new Stalls(name, Duration.ZERO, Map.of()),
                term == null ? null : new ReportedStalls(file),
                pause);
    }
}
