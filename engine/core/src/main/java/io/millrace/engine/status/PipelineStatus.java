package io.millrace.engine.status;

import io.millrace.engine.deadletter.SetAsideStatus;
import io.millrace.engine.latency.LatencyHistory;
import io.millrace.engine.reconcile.ReconcileStatus;
import io.millrace.engine.resync.ResyncStatus;
import io.millrace.engine.source.SnapshotStatus;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How a pipeline's sources, lanes and reconciliations stand at one moment. It holds no row value and no secret. */
public record PipelineStatus(
        List<SourceStatus> sources,
        List<LaneStatus> lanes,
        List<ReconcileStatus> reconciliations,
        List<SnapshotStatus> snapshots,
        List<ResyncStatus> resyncs) {
    /** From this lag on, a source or a lane is behind. Some servers log commit times in whole seconds. */
    public static final long BEHIND_MS = 2000;

    /**
     * One source's journal.
     *
     * @param roomBytes what it could still take if no lane moved on
     * @param secondsLeft how long that lasts at the present rate; null while nothing comes
     */
    public record JournalStatus(
            long sizeBytes,
            long maxSizeBytes,
            long roomBytes,
            @Nullable Long secondsLeft) {}

    /**
     * One source.
     *
     * @param position {@code FILE:POS} up to which it is journalled; empty until the server has answered
     * @param lagMs how far the journal is behind the server
     * @param problem why it does not pull; empty if it does
     * @param partitions {@code TOPIC/NUMBER} of each that a worker has now
     * @param changesPerSecond on a worker, the records that come to its partitions
     * @param catchUpSeconds 0 if it is not behind, and null if it is not catching up
     * @param journal null on a worker
     */
    public record SourceStatus(
            String name,
            String state,
            String position,
            String gtids,
            long lagMs,
            String problem,
            List<String> partitions,
            double changesPerSecond,
            @Nullable Long catchUpSeconds,
            @Nullable JournalStatus journal) {}

    /**
     * One lane. Totals count from the pipeline's start, and rates cover the last ten seconds.
     *
     * @param lagMs how far it is behind the servers
     * @param lagChanges the journalled changes that it has yet to pass; on a worker, the records in its partitions
     * @param deadLetters those that wait now
     * @param setAside the rules that have passed their bound of them
     * @param problem why it does not deliver; empty if it does
     * @param bottleneck the label of a {@link io.millrace.engine.lane.Bottleneck}; empty unless it is behind or has stopped
     * @param catchUpSeconds 0 if it is not behind, and null if it is not catching up
     * @param mayEvictAppends whether rules append to lists or streams that its server may evict
     */
    public record LaneStatus(
            String sink,
            String name,
            String state,
            long lagMs,
            long lagChanges,
            long changes,
            long writes,
            double changesPerSecond,
            double writesPerSecond,
            long deadLetters,
            List<SetAsideStatus> setAside,
            String problem,
            String bottleneck,
            @Nullable Long catchUpSeconds,
            boolean mayEvictAppends,
            LatencyHistory latency) {}
}
