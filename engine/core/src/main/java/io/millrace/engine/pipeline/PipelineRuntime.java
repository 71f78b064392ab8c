package io.millrace.engine.pipeline;

import io.millrace.engine.datadir.DataDir;
import io.millrace.engine.inspect.Inspection;
import io.millrace.engine.lane.LaneMeters;
import io.millrace.engine.lane.RuleSetVersions;
import io.millrace.engine.reconcile.PipelineAlerts;
import io.millrace.engine.resync.Resyncs;
import io.millrace.engine.source.SourceSnapshots;
import io.millrace.engine.status.StatusCollector;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** All that runs between a pipeline's start and its stop. The supervising thread owns it. */
interface PipelineRuntime extends AutoCloseable, DeliveryBarrier.Source {
    /** Starts it. What it has started before an exception is stopped by {@link #close}. */
    void start(
            PipelineSettings settings,
            DataDir dataDir,
            List<LaneMeters> meters,
            RuleSetVersions ruleSets,
            Consumer<Throwable> onFailure);

    /** Completes when every source is streaming, apart from those that have stopped. */
    CompletableFuture<Void> streaming();

    /** That of the lanes that run now. */
    DeadLetterAdmin deadLetterAdmin();

    /** That of the lanes that run now. */
    StatusCollector statusCollector();

    /** Runs what replaces the rule sets, follows that, and goes on with the settings' reconciliations. Any thread may call it once it has started. */
    default void replaceRules(PipelineSettings settings, RuleSetVersions ruleSets, Runnable replace) {
        replace.run();
    }

    /** Null for a worker, which has no reconciliations. */
    default @Nullable PipelineAlerts alerts() {
        return null;
    }

    default Resyncs resyncs() {
        return Resyncs.NONE;
    }

    /** That of the lanes that run now. */
    Inspection inspection();

    /** Each journalled source's. */
    default List<SourceSnapshots> snapshots() {
        return List.of();
    }

    /** The version up to which the slowest lane has that journal's changes; 0 if none has any. It may follow {@link #close}. */
    default long deliveredVersion(String source) {
        return 0;
    }

    /** Does what is due. It is called at least once a second. */
    void tidy();

    /** Stops reading the sources, and lets the lanes deliver what has been read, for that long at most. */
    void drain(Duration limit);

    @Override
    void close();
}
