package io.millrace.engine.pipeline;

import io.millrace.engine.lane.Lane;
import io.millrace.engine.lane.LaneGauge;
import io.millrace.engine.lane.LaneMeters;
import io.millrace.engine.position.Progress;
import io.millrace.engine.resync.ResyncLanes;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The lanes that a pipeline's resyncs write to. Any thread may call it, once they have started.
 *
 * @param plans in the order of the lanes, as are the meters and the progresses
 */
record ResyncedLanes(
        List<PipelineSettings.LanePlan> plans,
        RunningLanes lanes,
        List<LaneMeters> meters,
        Supplier<List<Progress>> progresses)
        implements ResyncLanes {

    private Stream<Lane> of(Predicate<String> sinks) {
        List<Lane> all = lanes.all();
        return IntStream.range(0, all.size())
                .filter(i -> sinks.test(plans.get(i).sink()))
                .mapToObj(all::get);
    }

    @Override
    public List<Progress> delivered() {
        return progresses.get();
    }

    @Override
    public long deliveredVersion(String source, Predicate<String> sinks) {
        return of(sinks).mapToLong(lane -> lane.deliveredVersion(source)).min().orElse(Long.MAX_VALUE);
    }

    @Override
    public boolean isDelivering(String sink) {
        return of(sink::equals).allMatch(ResyncedLanes::isDelivering);
    }

    @Override
    public boolean isAnyDelivering() {
        return lanes.all().stream().anyMatch(ResyncedLanes::isDelivering);
    }

    private static boolean isDelivering(Lane lane) {
        LaneGauge.State state = lane.gauge().state();
        return state != LaneGauge.State.UNAVAILABLE && state != LaneGauge.State.PAUSED;
    }

    @Override
    public @Nullable Boolean hasProgress(String source) {
        List<Progress> contacts = joined(lanes.all().stream().map(Lane::firstContact));
        return contacts == null ? null : contacts.stream().anyMatch(progress -> progress.of(source) != null);
    }

    @Override
    public @Nullable List<Progress> firstFound(String sink) {
        return joined(of(sink::equals).map(Lane::firstFound));
    }

    private static @Nullable List<Progress> joined(Stream<CompletableFuture<Progress>> futures) {
        List<CompletableFuture<Progress>> all = futures.toList();
        return all.stream().allMatch(CompletableFuture::isDone)
                ? all.stream().map(CompletableFuture::join).toList()
                : null;
    }

    @Override
    public double maxRate() {
        return plans.stream()
                .mapToDouble(plan -> plan.settings().maxRate())
                .filter(rate -> rate > 0)
                .min()
                .orElse(Double.POSITIVE_INFINITY);
    }

    @Override
    public long changes() {
        return meters.stream()
                .mapToLong(each -> each.counters().changes())
                .max()
                .orElse(0);
    }
}
