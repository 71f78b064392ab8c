package io.millrace.engine.pipeline;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.datadir.DataFiles;
import io.millrace.engine.datadir.PipelineNames;
import io.millrace.engine.deadletter.DeadLetters;
import io.millrace.engine.journal.JournalSettings;
import io.millrace.engine.lane.LaneSettings;
import io.millrace.engine.partitioned.TopicSettings;
import io.millrace.engine.reconcile.ReconcilePlan;
import io.millrace.engine.reconcile.UnevaluatedChanges;
import io.millrace.engine.route.Route;
import io.millrace.engine.route.RouteEpochs;
import io.millrace.engine.source.JournalledSource;
import io.millrace.engine.write.Condition;
import io.millrace.engine.write.LaneSink;
import io.millrace.engine.write.Rules;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that a pipeline needs. It closes the lanes' sinks when it stops.
 *
 * @param topics its Kafka sources, which make it a worker; it then has no other sources and no reconciliations
 */
public record PipelineSettings(
        String name,
        Path dataDir,
        JournalSettings journal,
        long deadLettersMaxBytes,
        Duration latencyInterval,
        List<JournalledSource> sources,
        List<LanePlan> lanes,
        List<ReconcilePlan> reconciliations,
        List<TopicSettings> topics) {

    /** The names of the sources that write journals. */
    List<String> sourceNames() {
        return sources.stream().map(JournalledSource::name).toList();
    }

    public PipelineNames names() {
        return new PipelineNames(
                name,
                dataDir,
                sourceNames(),
                lanes.stream().map(LanePlan::sink).toList(),
                reconciliations.stream().map(ReconcilePlan::name).toList(),
                PipelineKind.of(this).stateFolder());
    }

    Path deadLettersFile(LanePlan lane) {
        return DataFiles.deadLetters(dataDir, lane.sink(), lane.name());
    }

    Path deadLettersFile(ReconcilePlan plan) {
        return DataFiles.reconciliationDeadLetters(dataDir, plan.name());
    }

    DeadLetters openDeadLetters(LanePlan lane) {
        return new DeadLetters("sink " + lane.id(), deadLettersFile(lane), deadLettersMaxBytes);
    }

    UnevaluatedChanges openDeadLetters(ReconcilePlan plan) {
        return new UnevaluatedChanges(plan.name(), deadLettersFile(plan), deadLettersMaxBytes);
    }

    /** The names of the journals that lanes read: the sources', and then each reconciliation's alerts. */
    List<String> journals() {
        return Stream.concat(sourceNames().stream(), reconciliations.stream().map(ReconcilePlan::alertSource))
                .toList();
    }

    /** The file in a {@code dataDir} for the progress of a lane whose sink cannot hold it. */
    public static Path progressFile(Path dataDir, String sink, String lane) {
        return DataFiles.ownProgress(dataDir, sink, lane);
    }

    /** Where a sink keeps a copy of its dictionary. */
    public static Path dictionaryFile(Path dataDir, String sink) {
        return dataDir.resolve("dictionaries").resolve(sink + ".dictionary");
    }

    /**
     * One lane.
     *
     * @param name {@code default} unless the sink has several
     * @param sinkFactory makes its sink, given the id of the {@code dataDir}
     * @param finishing puts in front of the sink, and of its order across lanes, whatever completes the writes
     * @param routing for a default lane, how its sink's other lanes are found
     */
    public record LanePlan(
            String sink,
            String name,
            LaneSettings settings,
            Rules rules,
            Function<String, LaneSink> sinkFactory,
            UnaryOperator<LaneSink> finishing,
            @Nullable Routing routing) {
        /** The sink's name, with the lane's unless that is {@code default}. */
        public String id() {
            return idOf(sink, name);
        }

        static String idOf(String sink, String name) {
            return name.equals(Route.DEFAULT_LANE) ? sink : sink + "." + name;
        }
    }

    /**
     * A sink's lanes beside the default one.
     *
     * @param compiler reads a condition, also one that is no longer configured
     * @param plans gives the lane of that name, also one that is no longer configured
     */
    public record Routing(List<Route> routes, Function<String, Condition> compiler, Function<String, LanePlan> plans) {}

    /** With each default lane followed by those of its routes, and those that the {@code dataDir} has yet to finish. */
    PipelineSettings withEveryLane() {
        List<LanePlan> every = new ArrayList<>();
        for (LanePlan lane : lanes) {
            every.add(lane);
            Routing routing = lane.routing();
            if (routing != null) {
                Stream.concat(
                                routing.routes().stream().map(Route::lane),
                                RouteEpochs.read(DataFiles.routeEpochs(dataDir, lane.sink())).lanes().stream())
                        .distinct()
                        .map(routing.plans())
                        .forEach(every::add);
            }
        }
        return withLanes(every);
    }

    PipelineSettings withLanes(List<LanePlan> every) {
        return new PipelineSettings(
                name,
                dataDir,
                journal,
                deadLettersMaxBytes,
                latencyInterval,
                sources,
                List.copyOf(every),
                reconciliations,
                topics);
    }

    PipelineSettings withReconciliations(List<ReconcilePlan> plans) {
        return new PipelineSettings(
                name, dataDir, journal, deadLettersMaxBytes, latencyInterval, sources, lanes, plans, topics);
    }

    /** Each lane's rules, by its id, as those settings have them for its sink. */
    Map<String, Rules> rulesByLane(PipelineSettings from) {
        Map<String, Rules> bySink =
                from.lanes.stream().collect(Collectors.toMap(LanePlan::sink, LanePlan::rules, (first, other) -> first));
        return lanes.stream().collect(Collectors.toMap(LanePlan::id, lane -> requireNonNull(bySink.get(lane.sink()))));
    }
}
