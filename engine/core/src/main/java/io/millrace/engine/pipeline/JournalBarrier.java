package io.millrace.engine.pipeline;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.error.MillraceException;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.resync.ResyncStatus;
import io.millrace.engine.resync.Resyncs;
import io.millrace.engine.source.SourceRun;
import io.millrace.engine.source.TableSnapshot;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A barrier across journals. Each step has an end that is fixed when the step begins, so it passes under any load that the
 * lanes keep up with. Resyncs come last, because a lane may ask for one.
 */
final class JournalBarrier implements DeliveryBarrier {
    private final List<JournalMark> marks;
    private final List<SourceRun> sources;
    private final List<AwaitedLane> lanes;
    private final Predicate<String> sinks;
    private final Supplier<List<Progress>> delivered;
    private final Resyncs resyncs;
    private final Map<String, List<TableSnapshot>> snapshots = new HashMap<>();
    private @Nullable BooleanSupplier resynced;

    /** The supplier gives each lane's progress, or its sink's start where it has none. */
    JournalBarrier(
            List<SourceRun> sources,
            RunningLanes lanes,
            Predicate<String> sinks,
            Supplier<List<Progress>> delivered,
            Resyncs resyncs) {
        this.sinks = sinks;
        this.sources = sources;
        this.lanes = lanes.await();
        this.delivered = delivered;
        this.resyncs = resyncs;
        marks = sources.stream().map(JournalMark::new).toList();
    }

    @Override
    public List<String> pending() {
        List<String> pending = marks.stream()
                .filter(mark -> mark.progress() == null)
                .map(JournalMark::describe)
                .toList();
        if (pending.isEmpty()) {
            pending = new ArrayList<>(pendingLanes());
            for (SourceRun source : sources) {
                pending.addAll(pendingSnapshots(source));
            }
        }
        return pending.isEmpty() ? pendingResyncs() : pending;
    }

    private List<String> pendingLanes() {
        List<Boolean> verified = lanes.stream().map(AwaitedLane::isVerified).toList();
        List<Progress> progresses = delivered.get();
        List<String> pending = new ArrayList<>();
        for (int i = 0; i < lanes.size(); i++) {
            Progress progress = progresses.get(i);
            if (sinks.test(lanes.get(i).sink())
                    && (!verified.get(i) || !marks.stream().allMatch(mark -> hasPassed(progress, mark)))) {
                pending.add(lanes.get(i).describe());
            }
        }
        return pending;
    }

    private static boolean hasPassed(Progress lane, JournalMark mark) {
        SourceProgress has = lane.of(mark.source());
        SourceProgress due = requireNonNull(mark.progress());
        return has != null
                && (has.journalId().equals(due.journalId()) ? has.version() >= due.version() : has.includes(due));
    }

    private List<String> pendingSnapshots(SourceRun source) {
        String name = source.snapshots().source();
        List<TableSnapshot> jobs =
                snapshots.computeIfAbsent(name, any -> source.snapshots().unfinished());
        if (jobs == null) {
            return List.of("the first snapshot of source " + name + ", which has yet to list its tables");
        }
        List<String> pending = new ArrayList<>();
        for (TableSnapshot job : jobs) {
            if (!job.isEnded()) {
                pending.add("the snapshot of %s, with %d rows so far".formatted(job.table(), job.rows()));
            } else if (job.problem() != null) {
                throw new MillraceException(job.problem());
            }
        }
        return pending;
    }

    private List<String> pendingResyncs() {
        if (resynced == null) {
            resynced = resyncs.barrier();
        }
        if (resynced.getAsBoolean()) {
            return List.of();
        }
        List<String> pending = new ArrayList<>();
        resyncs.status().stream()
                .filter(resync -> resync.state() == ResyncStatus.State.RUNNING)
                .map(resync -> "the resync of rule %s after %s".formatted(resync.rule(), resync.cause())
                        + (resync.problem().isEmpty() ? "" : ": " + resync.problem()))
                .distinct()
                .forEach(pending::add);
        lanes.stream().filter(AwaitedLane::isStopped).map(AwaitedLane::describe).forEach(pending::add);
        return pending.isEmpty() ? List.of("the row index, and the resyncs that it may call for") : pending;
    }

    @Override
    public void close() {
        marks.forEach(JournalMark::close);
    }
}
