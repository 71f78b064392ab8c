package io.millrace.engine.pipeline;

import io.millrace.engine.datadir.DataDir;
import io.millrace.engine.datadir.DataFiles;
import io.millrace.engine.inspect.Inspection;
import io.millrace.engine.inspect.PartitionInspection;
import io.millrace.engine.lane.LaneMeters;
import io.millrace.engine.lane.RuleSetVersions;
import io.millrace.engine.partitioned.OffsetMetadata;
import io.millrace.engine.partitioned.Partition;
import io.millrace.engine.pipeline.PipelineSettings.LanePlan;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.ProgressFile;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.priority.CrossLaneOrder;
import io.millrace.engine.status.StatusCollector;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A worker's lanes, for as long as it has the same partitions. The supervising thread owns it. */
final class Assignment implements AutoCloseable {
    private final List<Partition> partitions;

    /** The partitions that the worker has had without a break since the one before. */
    private final Set<String> kept;

    private final DeadLetterAdmin deadLetterAdmin = new DeadLetterAdmin();
    private final StatusCollector statusCollector = new StatusCollector();
    private final RunningLanes lanes = new RunningLanes(statusCollector, deadLetterAdmin);
    private boolean started;

    Assignment(List<Partition> partitions) {
        this(partitions, Set.of());
    }

    private Assignment(List<Partition> partitions, Set<String> kept) {
        this.partitions = partitions;
        this.kept = kept;
    }

    /** The one that follows it. */
    Assignment next(List<Partition> owned) {
        return new Assignment(
                owned,
                owned.stream()
                        .filter(partitions::contains)
                        .map(Partition::source)
                        .collect(Collectors.toSet()));
    }

    /** What it has started before an exception is stopped by {@link #close}. */
    void start(
            PipelineSettings configured,
            DataDir dataDir,
            List<LaneMeters> meters,
            RuleSetVersions ruleSets,
            WorkerMirrors mirrors,
            Consumer<Throwable> onFailure) {
        PartitionRoutes routes = new PartitionRoutes(configured, partitions);
        List<LanePlan> former = routes.formerLanes();
        PipelineSettings settings = configured.withLanes(
                Stream.concat(configured.lanes().stream(), former.stream()).toList());
        ruleSets.restart(former.stream().collect(Collectors.toMap(LanePlan::id, LanePlan::sink)));
        inherit(settings, partitions, kept);
        statusCollector.add(mirrors);
        lanes.start(
                settings,
                dataDir,
                new PartitionSources(dataDir, partitions, routes, mirrors),
                meters,
                ruleSets,
                onFailure);
        started = true;
    }

    /**
     * Puts the group's metadata in place of what the {@code dataDir} says of those partitions, which others may have had since.
     * The index of last writes goes too, and is made up for from the topics.
     */
    static void inherit(PipelineSettings settings, List<Partition> partitions, Set<String> kept) {
        if (partitions.isEmpty()) {
            return;
        }
        for (LanePlan lane : settings.lanes()) {
            inherit(DataFiles.checkpoint(settings.dataDir(), lane.sink(), lane.name()), lane, partitions);
            inherit(DataFiles.ownProgress(settings.dataDir(), lane.sink(), lane.name()), lane, partitions);
            CrossLaneOrder.keepOnly(DataFiles.lastWriteIndex(settings.dataDir(), lane.sink()), kept);
        }
    }

    private static void inherit(Path path, LanePlan lane, List<Partition> partitions) {
        ProgressFile file = new ProgressFile(path);
        Progress next = Progress.NONE;
        for (Partition partition : partitions) {
            OffsetMetadata metadata = partition.metadata();
            SourceProgress noted = metadata.lanes().of(lane.id());
            // A group's offsets expire, and go with their topic. Then the file is all that is left.
            SourceProgress known =
                    noted != null || metadata.reset() ? noted : file.get().of(partition.source());
            next = known == null ? next : next.with(partition.source(), known);
        }
        if (!next.equals(file.get())) {
            file.save(next);
        }
    }

    DeadLetterAdmin deadLetterAdmin() {
        return deadLetterAdmin;
    }

    StatusCollector statusCollector() {
        return statusCollector;
    }

    List<Partition> partitions() {
        return partitions;
    }

    /** Any thread may call it once the lanes have started. */
    List<AwaitedLane> awaitLanes() {
        return lanes.await();
    }

    Inspection inspection() {
        return lanes.inspection(access -> new PartitionInspection(partitions, access));
    }

    Set<String> relayedSources() {
        return partitions.stream()
                .flatMap(partition -> partition.relayedSources().stream())
                .collect(Collectors.toSet());
    }

    void tidy() {
        statusCollector.sample();
        reportProgress();
    }

    private void reportProgress() {
        Map<String, Progress> byLane = lanes.resumePoints();
        partitions.forEach(partition -> partition.reached(byLane));
    }

    void drain(Duration limit) {
        if (!lanes.hasFailed() && !partitions.isEmpty()) {
            lanes.drain()
                    .completeOnTimeout(null, limit.toMillis(), TimeUnit.MILLISECONDS)
                    .join();
        }
    }

    /** The status collector stays open, so that a status can be had between two assignments. */
    @Override
    public void close() {
        lanes.close();
        deadLetterAdmin.closeThen(() -> {});
        if (started) {
            reportProgress();
        }
    }
}
