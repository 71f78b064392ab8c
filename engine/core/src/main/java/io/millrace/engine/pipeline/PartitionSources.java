package io.millrace.engine.pipeline;

import io.millrace.engine.datadir.DataDir;
import io.millrace.engine.deadletter.DeadLetterIndex;
import io.millrace.engine.deadletter.SetAsideFile;
import io.millrace.engine.journal.SourceHistory;
import io.millrace.engine.lane.Lane;
import io.millrace.engine.partitioned.GroupOffsets;
import io.millrace.engine.partitioned.Partition;
import io.millrace.engine.pipeline.PipelineSettings.LanePlan;
import io.millrace.engine.priority.EpochKeeper;
import io.millrace.engine.write.LaneSink;
import io.millrace.engine.write.MirrorKeeper;
import io.millrace.engine.write.PartitionedSink;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Some partitions of a worker's topics, as lanes read them.
 *
 * @param routes null while the pipeline is not running, as is the next
 */
record PartitionSources(
        DataDir dataDir,
        List<Partition> partitions,
        @Nullable PartitionRoutes routes,
        @Nullable WorkerMirrors mirrors) implements LaneSources {
    /** For a pipeline that is not running: those in which it has dead letters, as far as their brokers answer. */
    static PartitionSources ofStopped(PipelineSettings settings, DataDir dataDir) {
        Set<String> names = new HashSet<>();
        for (LanePlan plan : settings.lanes()) {
            try (DeadLetterIndex index = DeadLetterIndex.open(settings.deadLettersFile(plan))) {
                index.openLetters(Set.of()).forEach(entry -> names.add(entry.source()));
            }
            SetAsideFile.of(settings.deadLettersFile(plan))
                    .rules()
                    .forEach(rule -> rule.stretches().forEach(stretch -> names.add(stretch.source())));
        }
        List<Partition> partitions = settings.topics().stream()
                .flatMap(source -> GroupOffsets.lookUp(settings.name(), source, names).stream())
                .toList();
        Assignment.inherit(settings, partitions, Set.of());
        return new PartitionSources(dataDir, partitions, null, null);
    }

    @Override
    public MirrorKeeper mirrors(String sink) {
        return mirrors == null ? MirrorKeeper.NONE : mirrors.of(sink);
    }

    @Override
    public Lane start(LanePlan plan, Lane.Parts parts, Consumer<Throwable> onFailure) {
        return Lane.onPartitions(parts, partitions, onFailure);
    }

    @Override
    public List<? extends SourceHistory> histories() {
        return partitions;
    }

    @Override
    public List<? extends SourceHistory> routedHistories(String sink) {
        return partitions;
    }

    @Override
    public EpochKeeper routeEpochs(String sink, List<String> lanes) {
        return routes == null ? EpochKeeper.LANES : routes.of(sink, lanes);
    }

    /** The group keeps them. */
    @Override
    public LaneSink keepRoutes(LanePlan plan, LaneSink sink) {
        return sink;
    }

    @Override
    public void assignTo(LaneSink sink) {
        PartitionedSink.of(sink)
                .own(partitions.stream().map(Partition::source).collect(Collectors.toUnmodifiableSet()));
    }

    /** The group knows what every lane was given, so only the sink's own name is in doubt. */
    @Override
    public void refuseRenaming(String sink, List<String> lanes, LaneSink opened) {
        dataDir.renameGuard().refuseRenamedSink(sink, opened);
    }
}
