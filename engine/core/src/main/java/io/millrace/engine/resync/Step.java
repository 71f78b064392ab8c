package io.millrace.engine.resync;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.source.TableRows;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One page's worth of a resync. It is made with the index, then reads the tables without it, and is settled with it again
 * in a turn at the journal. One thread at a time owns it.
 */
final class Step {
    private static final long BLOCKED_NS = TimeUnit.SECONDS.toNanos(2);

    /** Follows the delivery of a step's page. */
    interface Delivered {
        /** With {@code owed}, a sink that is down has yet to get it from the journal. */
        void run(boolean owed);
    }

    final RowWatch watch = new RowWatch();

    private final String source;
    private final List<TaskQueues.Queued> tasks = new ArrayList<>();
    private final List<Readings.Wanted> wanted = new ArrayList<>();
    private final Map<TaskQueues.Queued, TableRows> moved = new HashMap<>();
    private final Map<TaskQueues.Queued, String> refused = new HashMap<>();
    private final Map<Integer, TrackedTable> tables = new HashMap<>();
    private boolean needsTurn;
    private int pacedRows;
    private BooleanSupplier stillDue = () -> true;
    private Runnable onSettled = () -> {};
    private Delivered onDelivered = owed -> {};

    Step(String source) {
        this.source = source;
    }

    /**
     * Says what is to follow, with the index.
     *
     * @param due false once the step has been overtaken, and is to be dropped
     */
    void then(BooleanSupplier due, Runnable settled, Delivered delivered) {
        stillDue = due;
        onSettled = settled;
        onDelivered = delivered;
    }

    Delivered onDelivered() {
        return onDelivered;
    }

    /** Counts rows against {@code snapshotRate}. */
    void pace(int rows) {
        pacedRows += rows;
    }

    int pacedRows() {
        return pacedRows;
    }

    /** Adds a task. For a suspect, the row says what identifies it. */
    void add(TrackedTable table, TaskQueues.Queued task, @Nullable RowCopy row) {
        tasks.add(task);
        tables.put(table.id, table);
        if (row != null) {
            wanted.add(new Readings.Wanted(table, task.key(), row));
        }
        if (row != null || task.task() instanceof Task.Move) {
            watch.follow(table, task.key());
        }
    }

    void needTurn() {
        needsTurn = true;
    }

    /** Whether it needs no turn. */
    boolean isEmpty() {
        return tasks.isEmpty() && !needsTurn;
    }

    void read(Readings readings, int limit) {
        readings.read(wanted);
        for (TaskQueues.Queued queued : tasks) {
            if (queued.task() instanceof Task.Move move) {
                try {
                    TableRows rows =
                            readings.scan(requireNonNull(tables.get(RowNames.tableOf(queued.key()))), move, limit);
                    moved.put(queued, rows);
                    pace(rows.bodies().size());
                } catch (UnavailableException e) {
                    throw e;
                } catch (MillraceException e) {
                    refused.put(queued, String.valueOf(e.getMessage()));
                }
            }
        }
    }

    boolean isDue() {
        return !watch.isBroken() && stillDue.getAsBoolean();
    }

    /** For one that {@link #isEmpty}. */
    void settle() {
        onSettled.run();
    }

    CorrectionPage settle(RowIndex index, Readings readings, long nowNs) {
        Corrections corrections =
                new Corrections(index, watch, index.indexer(source).source.nowMicros());
        for (TaskQueues.Queued queued : tasks) {
            TrackedTable table = index.tables.ofKey(queued.key());
            if (queued.task() instanceof Task.Suspect suspect) {
                Readings.Reading reading = readings.of(queued.key());
                if (reading instanceof Readings.Refused refusal) {
                    block(index, table, queued, refusal.problem(), nowNs);
                } else if (reading instanceof Readings.Found found
                        && corrections.verify(table, queued.key(), suspect.demand(), found.rows())) {
                    table.problem = "";
                } else {
                    index.tasks.add(source, TaskQueues.BLOCKED, queued);
                }
            } else if (queued.task() instanceof Task.Move move) {
                TableRows rows = moved.get(queued);
                if (rows == null) {
                    block(index, table, queued, requireNonNull(refused.get(queued)), nowNs);
                } else {
                    settleMove(index, corrections, queued, move, rows);
                }
            }
        }
        // These come last, so that they meet the index as the page leaves it.
        for (TaskQueues.Queued queued : tasks) {
            if (queued.task() instanceof Task.Departure departure) {
                corrections.depart(index.tables.ofKey(queued.key()), queued.key(), departure);
            }
        }
        onSettled.run();
        return corrections.page;
    }

    private void settleMove(
            RowIndex index, Corrections corrections, TaskQueues.Queued queued, Task.Move move, TableRows rows) {
        TrackedTable table = index.tables.ofKey(queued.key());
        table.problem = "";
        for (int i = 0; i < rows.bodies().size(); i++) {
            corrections.arrive(
                    table,
                    new RowCopy(requireNonNull(rows.layout()), rows.bodies().get(i)),
                    rows.doubtful().get(i),
                    move);
        }
        byte[] next = rows.next();
        if (next != null) {
            index.tasks.add(
                    source,
                    TaskQueues.READY,
                    queued.key(),
                    new Task.Move(move.parent(), move.parentColumns(), move.columns(), next, move.depth()));
            index.cascades.noteUpdate(source);
        }
    }

    private void block(RowIndex index, TrackedTable table, TaskQueues.Queued queued, String problem, long nowNs) {
        table.problem = problem;
        table.retryAtNs = nowNs + BLOCKED_NS;
        index.tasks.add(source, TaskQueues.BLOCKED, queued);
    }
}
