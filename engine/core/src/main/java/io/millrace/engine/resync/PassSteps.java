package io.millrace.engine.resync;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.change.Aim;
import io.millrace.engine.source.TableSnapshot;
import java.time.Clock;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes one source's passes through their sweeps and fills. Whoever holds the index's lock owns it. */
final class PassSteps {
    private static final Logger LOG = LoggerFactory.getLogger(PassSteps.class);
    private static final int MAX_FILLS = 32;
    private static final long REFUSED_FILL_NS = TimeUnit.SECONDS.toNanos(5);

    private final RowIndex index;
    private final ResyncSource source;
    private final Clock clock;

    PassSteps(RowIndex index, ResyncSource source, Clock clock) {
        this.index = index;
        this.source = source;
        this.clock = clock;
    }

    private List<TrackedTable> passes() {
        return index.tables.withPass().stream()
                .filter(table -> table.source.equals(source.name()))
                .toList();
    }

    /** The next rows of the sweep that has the fewest left. The index must be at the journal's end. Null if none is due. */
    @Nullable
    Step ofSweep(int limit, long nowNs) {
        TrackedTable table = passes().stream()
                .filter(each -> requireNonNull(each.pass).isSweeping() && !each.isBlocked(nowNs))
                .min(Comparator.comparingLong(each -> each.rows() - requireNonNull(each.pass).rows))
                .orElse(null);
        if (table == null) {
            return null;
        }
        Pass pass = requireNonNull(table.pass);
        if (pass.startedNs == 0) {
            pass.startedNs = nowNs;
            pass.rowsAtStart = table.rows();
            LOG.info("source {} resyncs {} after {}", source.name(), table.name, pass.cause);
        }
        List<IndexedRow> rows = index.rows.after(table, pass.sweptKey, limit);
        Step step = new Step(source.name());
        TableUse use = index.tables.use(table);
        Task task = new Task.Suspect(
                null,
                Demand.of(Stream.concat(pass.rewritten.stream(), pass.overtaken ? pass.filled.stream() : Stream.empty())
                        .toList()));
        for (IndexedRow row : rows) {
            if (row.epoch() != table.epoch || !use.isIndexed()) {
                index.updates.vanish(use, row, true);
            } else if (pass.verifies || isRewritten(use, pass, row)) {
                step.add(table, new TaskQueues.Queued(0, row.key(), clock.millis(), task), row.row());
            } else {
                index.updates.revise(use, row);
            }
        }
        step.pace(rows.size());
        int round = pass.round;
        boolean last = rows.size() < limit;
        byte[] key = rows.isEmpty() ? pass.sweptKey : rows.get(rows.size() - 1).key();
        BooleanSupplier due = () -> pass.round == round;
        step.then(
                due,
                () -> {
                    pass.sweptKey = key;
                    pass.swept = last;
                    pass.rows += rows.size();
                },
                owed -> {
                    if (due.getAsBoolean()) {
                        pass.deliveredKey = key;
                        if (last) {
                            pass.endSweep();
                        }
                        pass.lastTask = Pass.UNKNOWN;
                        table.changed = true;
                    }
                });
        return step;
    }

    private boolean isRewritten(TableUse use, Pass pass, IndexedRow row) {
        return !pass.rewritten.isEmpty()
                && (use.others.stream().anyMatch(other -> other.entry == 0 && pass.rewritten.contains(other.name))
                        || row.holds().stream()
                                .map(hold -> index.editions.get(hold.edition()))
                                .anyMatch(mirror -> mirror != null && pass.rewritten.contains(mirror.name)));
    }

    /** Begins the fills that are due, and ends the passes that are done. Tells whether it did either. */
    boolean advance(long nowNs) {
        List<TrackedTable> tables = passes();
        // The fills wait, so that both together keep to the rate.
        boolean sweeping =
                tables.stream().anyMatch(table -> requireNonNull(table.pass).isSweeping() && table.problem.isEmpty());
        long filling = tables.stream()
                .filter(table -> requireNonNull(table.pass).fill != null)
                .count();
        boolean advanced = false;
        for (TrackedTable table : tables) {
            Pass pass = requireNonNull(table.pass);
            if (pass.isSweeping()) {
                continue;
            }
            if (!pass.fills) {
                advanced |= !pass.sweeps && end(table, pass);
            } else if (pass.fill != null) {
                advanced |= followFill(table, pass, pass.fill, nowNs);
            } else if (!sweeping && filling < MAX_FILLS && !table.isBlocked(nowNs)) {
                beginFill(table, pass);
                filling++;
                advanced = true;
            }
        }
        return advanced;
    }

    private void beginFill(TrackedTable table, Pass pass) {
        List<Aim.Target> targets = index.tables
                .use(table)
                .inForce()
                .filter(edition -> edition.entry == 0
                        && (pass.filled.contains(edition.name)
                                || (edition.isMirror() && pass.adopted.contains(edition.name))
                                || pass.found.contains(edition.name)))
                .map(edition -> edition.target(!pass.filled.contains(edition.name)))
                .toList();
        LOG.info("source {} reads {} after {}", source.name(), table.name, pass.cause);
        pass.fill =
                source.run().join().snapshots().request(table.name, new Aim(Aim.Purpose.FILL, targets), pass.fillsAnew);
        pass.fillsAnew = false;
        table.changed = true;
    }

    private boolean followFill(TrackedTable table, Pass pass, TableSnapshot fill, long nowNs) {
        if (!fill.isEnded()) {
            return false;
        }
        String problem = fill.problem();
        if (problem != null) {
            table.problem = problem;
            table.retryAtNs = nowNs + REFUSED_FILL_NS;
            pass.fillAgain();
            return false;
        }
        pass.filledEntries = pass.filledEntries == 0 ? source.journal().committedSequence() : pass.filledEntries;
        if (index.indexer(source.name()).entry() < pass.filledEntries) {
            return false;
        }
        Set<String> adopted = Set.copyOf(pass.adopted);
        pass.endFill();
        table.complete = index.tables.use(table).needsEveryRow;
        table.changed = true;
        if (table.missedRows) {
            table.missedRows = false;
            index.causes.followMissedRows(table, adopted);
        }
        return true;
    }

    /** A pass lasts until the lanes have the tasks that it made. */
    private boolean end(TrackedTable table, Pass pass) {
        pass.lastTask = pass.lastTask == Pass.UNKNOWN ? index.tasks.last() : pass.lastTask;
        if (index.tasks.first(source.name(), TaskQueues.READY) <= pass.lastTask
                || (!table.problem.isEmpty() && !index.tasks.isEmpty(source.name(), TaskQueues.BLOCKED))) {
            return false;
        }
        index.tables.endPass(table);
        LOG.info("source {} has resynced {}", source.name(), table.name);
        return true;
    }
}
