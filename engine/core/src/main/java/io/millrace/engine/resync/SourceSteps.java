package io.millrace.engine.resync;

import java.time.Clock;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** Chooses one source's next step, and follows its steps until the lanes have them. Whoever holds the index's lock owns it. */
final class SourceSteps {
    private record Undelivered(PageTurns.Written page, Step.Delivered onDelivered) {}

    private final RowIndex index;
    private final int attempt;
    private final String source;
    private final ResyncLanes lanes;
    private final TaskSteps tasks;
    private final PassSteps passes;
    private final Deque<Undelivered> undelivered = new ArrayDeque<>();
    private int tasksInARow;

    /** That of the last page that only a sink which is down lacks; 0 if there is none. */
    private long owedVersion;

    SourceSteps(RowIndex index, ResyncSource source, ResyncLanes lanes, Clock clock, long nowNs) {
        this.index = index;
        attempt = index.attempt();
        this.source = source.name();
        this.lanes = lanes;
        tasks = new TaskSteps(index, this.source, lanes, nowNs);
        passes = new PassSteps(index, source, clock);
    }

    /** False once its steps are to be made again. */
    boolean isFor(RowIndex open) {
        return index.equals(open) && attempt == open.attempt();
    }

    /** Does what needs no page, and tells whether there was any. */
    boolean tidy(long nowNs) {
        while (!undelivered.isEmpty()) {
            PageTurns.Written page = undelivered.getFirst().page;
            boolean owed = lanes.deliveredVersion(source, page.sinks()::contains) < page.lastVersion();
            if (owed
                    && (!lanes.isAnyDelivering()
                            || lanes.deliveredVersion(
                                            source, sink -> page.sinks().contains(sink) && lanes.isDelivering(sink))
                                    < page.lastVersion())) {
                break;
            }
            owedVersion = owed ? page.lastVersion() : owedVersion;
            undelivered.removeFirst().onDelivered.run(owed);
        }
        if (owedVersion != 0 && lanes.deliveredVersion(source, sink -> true) >= owedVersion) {
            owedVersion = 0;
            index.tasks.removeThrough(source, TaskQueues.OWED, Long.MAX_VALUE);
        }
        index.cascades.tidy(source);
        tasks.unblock(nowNs);
        boolean reclaimed = tasks.reclaim();
        return passes.advance(nowNs) || reclaimed;
    }

    /** Whether anything is under way or waits. */
    boolean isBusy() {
        return !undelivered.isEmpty()
                || !index.editions.retired().isEmpty()
                || !index.editions.open().isEmpty()
                || !index.tables.withPass().isEmpty()
                || !index.tasks.isEmpty(source, TaskQueues.READY);
    }

    /** Tasks come first, since a cascade must not wait for a large table. The index must be at the journal's end. */
    @Nullable
    Step next(int limit, long nowNs) {
        Step step = tasksInARow > 0 && tasks.hasFewReady(limit) ? ofTable(limit, nowNs) : null;
        if (step == null) {
            step = tasks.ofReady(limit, nowNs);
            if (step != null) {
                tasksInARow++;
                return step;
            }
            step = ofTable(limit, nowNs);
        }
        tasksInARow = 0;
        return step;
    }

    private @Nullable Step ofTable(int limit, long nowNs) {
        Step step = tasks.ofOpen();
        step = step != null ? step : tasks.ofRetired(limit, nowNs);
        return step != null ? step : passes.ofSweep(limit, nowNs);
    }

    void settled(Step step, PageTurns.Written page) {
        undelivered.add(new Undelivered(page, step.onDelivered()));
    }
}
