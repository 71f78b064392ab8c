package io.millrace.engine.pipeline;

import io.millrace.engine.position.Progress;
import io.millrace.engine.reconcile.ReconcileStage;
import io.millrace.engine.reconcile.ReconcileStatus;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Follows a barrier across the sources' journals. It passes when the reconciliations have judged all up to the moment at
 * which that one passed, and the lanes have delivered the alerts. One that has stopped is left out, as its failure must hold
 * up no other team.
 */
final class AlertBarrier implements DeliveryBarrier {
    private record Awaited(ReconcileStage stage, CompletableFuture<Progress> end) {}

    private final DeliveryBarrier changes;
    private final Supplier<List<ReconcileStage>> stages;
    private final List<AwaitedLane> lanes;
    private final Supplier<List<Progress>> delivered;
    private @Nullable List<Awaited> awaited;

    AlertBarrier(
            DeliveryBarrier changes,
            Supplier<List<ReconcileStage>> stages,
            RunningLanes lanes,
            Supplier<List<Progress>> delivered) {
        this.changes = changes;
        this.stages = stages;
        this.lanes = lanes.await();
        this.delivered = delivered;
    }

    @Override
    public List<String> pending() {
        if (awaited == null) {
            List<String> pending = changes.pending();
            if (!pending.isEmpty()) {
                return pending;
            }
            awaited = stages.get().stream()
                    .map(stage -> new Awaited(stage, stage.alertsDueByNow()))
                    .toList();
        }

        List<String> pending = new ArrayList<>();
        List<Progress> ends = new ArrayList<>();
        for (Awaited each : awaited) {
            if (each.end().isDone()) {
                ends.add(each.end().join());
            } else if (!each.stage().isAtRest()) {
                ReconcileStatus status = each.stage().status();
                pending.add("reconciliation " + status.name()
                        + (status.problem().isEmpty() ? ", which has changes yet to judge" : ": " + status.problem()));
            }
        }

        List<Progress> progresses = delivered.get();
        IntStream.range(0, lanes.size())
                .filter(i -> !ends.stream().allMatch(progresses.get(i)::includes))
                .forEach(i -> pending.add(lanes.get(i).describe()));
        return pending;
    }

    @Override
    public void close() {
        changes.close();
        if (awaited != null) {
            awaited.forEach(each -> each.end().cancel(false));
        }
    }
}
