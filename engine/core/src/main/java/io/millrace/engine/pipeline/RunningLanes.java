package io.millrace.engine.pipeline;

import io.millrace.engine.datadir.DataDir;
import io.millrace.engine.deadletter.SinkGrant;
import io.millrace.engine.inspect.Inspection;
import io.millrace.engine.lane.Lane;
import io.millrace.engine.lane.LaneMeters;
import io.millrace.engine.lane.RuleSetVersions;
import io.millrace.engine.pipeline.PipelineSettings.LanePlan;
import io.millrace.engine.position.Progress;
import io.millrace.engine.status.StatusCollector;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A pipeline's lanes, started and stopped together. The supervising thread owns it. */
final class RunningLanes implements AutoCloseable {
    private final StatusCollector statusCollector;
    private final DeadLetterAdmin deadLetterAdmin;
    private final Map<String, Lane> byId = new LinkedHashMap<>();
    private final List<Inspection.LaneAccess> access = new ArrayList<>();
    private @Nullable Inspection inspection;
    private volatile boolean failed;

    /** Each lane that it starts is added to both. */
    RunningLanes(StatusCollector statusCollector, DeadLetterAdmin deadLetterAdmin) {
        this.statusCollector = statusCollector;
        this.deadLetterAdmin = deadLetterAdmin;
    }

    /**
     * Starts every lane of the settings. What it has started before an exception is stopped by {@link #close}.
     *
     * @param meters those of the first lanes; any others get new ones
     */
    void start(
            PipelineSettings settings,
            DataDir dataDir,
            LaneSources sources,
            List<LaneMeters> meters,
            RuleSetVersions ruleSets,
            Consumer<Throwable> onFailure) {
        LaneFactory factory = new LaneFactory(settings, dataDir, sources);
        for (LanePlan plan : settings.lanes()) {
            Lane.Parts parts = factory.parts(
                    plan, byId.size() < meters.size() ? meters.get(byId.size()) : new LaneMeters(), ruleSets);
            Lane lane = sources.start(plan, parts, failure -> {
                failed = true;
                onFailure.accept(failure);
            });
            byId.put(plan.id(), lane);
            statusCollector.add(plan.sink(), plan.name(), lane.gauge(), parts);
            SinkGrant.Source turns = CrossLaneOrders.turnsOf(lane, parts.orderedSink());
            deadLetterAdmin.add(plan, settings.dataDir(), turns, sources.histories());
            access.add(new Inspection.LaneAccess(plan.id(), plan.sink(), lane, turns));
        }
    }

    /** In the order of the settings. */
    List<Lane> all() {
        return List.copyOf(byId.values());
    }

    /** Each one's, by its id. */
    Map<String, Progress> resumePoints() {
        Map<String, Progress> points = new HashMap<>();
        byId.forEach((id, lane) -> points.put(id, lane.resumePoint()));
        return points;
    }

    /** In the order of the settings, for a new barrier. Any thread may call it once they have started. */
    List<AwaitedLane> await() {
        return access.stream()
                .map(each -> new AwaitedLane(each.id(), each.sink(), each.lane()))
                .toList();
    }

    /** The same one each time, which that function makes. They must have started. */
    Inspection inspection(Function<List<Inspection.LaneAccess>, Inspection> maker) {
        if (inspection == null) {
            inspection = maker.apply(access);
        }
        return inspection;
    }

    /** Completes when each has tried its sink. */
    CompletableFuture<Void> firstContacts() {
        return CompletableFuture.allOf(
                byId.values().stream().map(Lane::firstContact).toArray(CompletableFuture<?>[]::new));
    }

    boolean hasFailed() {
        return failed;
    }

    CompletableFuture<Void> drain() {
        return CompletableFuture.allOf(byId.values().stream().map(Lane::drain).toArray(CompletableFuture<?>[]::new));
    }

    @Override
    public void close() {
        byId.values().forEach(Lane::close);
    }
}
