package io.millrace.engine.resync;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.agrona.collections.LongHashSet;
import org.jspecify.annotations.Nullable;

/**
 * Makes steps of one source's tasks. A task stays in its queue until the lanes have its page, so a crash only repeats it.
 * Whoever holds the index's lock owns it.
 */
final class TaskSteps {
    private static final int AT_ONCE = 1024;

    private static final long UNBLOCK_INTERVAL_NS = TimeUnit.MILLISECONDS.toNanos(20);

    /** Each takes a query of its own. */
    private static final int MAX_MOVES = 16;

    private final RowIndex index;
    private final String source;
    private final ResyncLanes lanes;

    /** For each queue, the last task that has been settled. */
    private final Map<Integer, Long> settled = new HashMap<>();

    /** For each open edition, a version that comes after the change of rules. */
    private final Map<Edition, Long> changedAt = new HashMap<>();

    private long unblockedNs;

    TaskSteps(RowIndex index, String source, ResyncLanes lanes, long nowNs) {
        unblockedNs = nowNs;
        this.index = index;
        this.source = source;
        this.lanes = lanes;
        index.tasks.moveThrough(source, TaskQueues.OWED, Long.MAX_VALUE, TaskQueues.READY);
    }

    /** Null if no task is ready. */
    @Nullable
    Step ofReady(int limit, long nowNs) {
        return of(TaskQueues.READY, limit, nowNs);
    }

    /** Whether those that are ready would not fill a step. */
    boolean hasFewReady(int limit) {
        return index.tasks.countAfter(source, TaskQueues.READY, settled.getOrDefault(TaskQueues.READY, 0L), limit)
                < limit;
    }

    /** One that removes the keys of a retired mirror, once those that take their place are written. Null if none is due. */
    @Nullable
    Step ofRetired(int limit, long nowNs) {
        for (Edition former : index.editions.retired()) {
            if (!isReplaced(former)) {
                continue;
            }
            Step step = of(former.id, limit, nowNs);
            if (step != null) {
                return step;
            }
            if (index.indexers().stream().allMatch(each -> index.tasks.isEmpty(each.source.name(), former.id))) {
                index.ruleChanges.finish(former);
            }
        }
        return null;
    }

    /**
     * One that ends the time in which a former mirror may be given rows. Its refreshes have read the tables as they were
     * when the lanes passed the change of rules, so the journal must have come as far as that. One that was being adopted waits until its rows have been read. Null if none is due.
     */
    @Nullable
    Step ofOpen() {
        Indexer indexer = index.indexer(source);
        for (Edition former : index.editions.open()) {
            if (former.lastEntries.getOrDefault(source, 0L) == Edition.OPEN
                    && !index.causes.isFinding(former, source)
                    && lanes.deliveredVersion(source, former.sink::equals)
                            >= changedAt.computeIfAbsent(former, unknown -> indexer.version())) {
                Step step = new Step(source);
                step.needTurn();
                step.then(
                        () -> true,
                        () -> index.ruleChanges.close(former, source, indexer.entry()),
                        owed -> changedAt.remove(former));
                return step;
            }
        }
        return null;
    }

    private boolean isReplaced(Edition former) {
        Edition successor = index.editions.mirror(former.name);
        return !former.isOpen()
                && (successor == null || successor.needs.isEmpty())
                && index.indexers().stream().allMatch(each -> each.entry() >= former.lastEntryIn(each.source))
                && index.passes().stream()
                        .noneMatch(table -> former.rule().watches(table.source, table.name)
                                || (successor != null && successor.rule().watches(table.source, table.name)));
    }

    private @Nullable Step of(int queue, int limit, long nowNs) {
        List<TaskQueues.Queued> tasks = index.tasks.after(source, queue, settled.getOrDefault(queue, 0L), limit);
        if (tasks.isEmpty()) {
            return null;
        }
        Step step = new Step(source);
        long last = 0;
        int moves = 0;
        for (int i = 0; i < tasks.size() && moves < MAX_MOVES; i++) {
            TaskQueues.Queued queued = tasks.get(i);
            TrackedTable table = index.tables.ofKey(queued.key());
            last = queued.number();
            if (queued.task() instanceof Task.Departure) {
                step.add(table, queued, null);
                step.pace(queue == TaskQueues.READY ? 0 : 1);
            } else if (table.isBlocked(nowNs)) {
                index.tasks.add(source, TaskQueues.BLOCKED, queued);
            } else if (queued.task() instanceof Task.Suspect suspect) {
                addSuspect(step, table, queued, suspect);
            } else {
                step.add(table, queued, null);
                moves++;
            }
        }
        long through = last;
        step.then(() -> true, () -> settled.put(queue, through), owed -> {
            if (owed) {
                index.tasks.moveThrough(source, queue, through, TaskQueues.OWED);
            } else {
                index.tasks.removeThrough(source, queue, through);
            }
        });
        return step;
    }

    private void addSuspect(Step step, TrackedTable table, TaskQueues.Queued queued, Task.Suspect suspect) {
        IndexedRow known = index.rows.get(queued.key());
        RowCopy row = known != null ? known.row() : suspect.row();
        if (row != null) {
            step.add(table, queued, row);
            step.pace(1);
        }
    }

    /** Makes blocked tasks ready, once it is time to try them again. */
    void unblock(long nowNs) {
        if (nowNs - unblockedNs < UNBLOCK_INTERVAL_NS) {
            return;
        }
        unblockedNs = nowNs;
        List<TaskQueues.Queued> first = index.tasks.after(source, TaskQueues.BLOCKED, 0, 1);
        if (first.isEmpty()) {
            return;
        }
        // One that a user must first see to goes to the end, so that it holds up no other.
        boolean refused = index.tables.ofKey(first.get(0).key()).isBlocked(nowNs);
        for (TaskQueues.Queued queued : refused ? first : index.tasks.after(source, TaskQueues.BLOCKED, 0, AT_ONCE)) {
            index.tasks.add(source, refused ? TaskQueues.BLOCKED : TaskQueues.READY, queued);
            index.tasks.removeThrough(source, TaskQueues.BLOCKED, queued.number());
        }
    }

    /** Has what a lane removed written again for the rows that still hold it. Tells whether there was any. */
    boolean reclaim() {
        List<TaskQueues.Queued> tasks = index.tasks.after(source, TaskQueues.RECLAIMS, 0, AT_ONCE);
        if (tasks.isEmpty()) {
            return false;
        }
        // Another source's journal has no order with this one, so its page must wait until the removal is made.
        long removed = index.hasSeveralSources() ? lanes.deliveredVersion(source, sink -> true) : Long.MAX_VALUE;
        for (Indexer other : index.indexers()) {
            if (!other.source.name().equals(source) && !other.hasCaughtUp()) {
                return true;
            }
        }
        LongHashSet links = new LongHashSet();
        long last = 0;
        for (TaskQueues.Queued queued : tasks) {
            Task.Reclaim reclaim = (Task.Reclaim) queued.task();
            if (reclaim.version() > removed) {
                break;
            }
            if (links.add(reclaim.link())) {
                index.holders.linkedBy(reclaim.link()).forEach(holder -> Corrections.rewrite(index, holder));
            }
            last = queued.number();
        }
        index.tasks.removeThrough(source, TaskQueues.RECLAIMS, last);
        return last != 0;
    }
}
