package io.millrace.engine.priority;

import io.millrace.engine.change.Aim;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.journal.HistoryScan;
import io.millrace.engine.journal.SourceHistory;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.route.LaneRouter;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.write.Condition;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.Writes;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/**
 * Finds out what the other lanes have written ahead of one lane, by running their changes through the rules again. It
 * is for a lane that stands where the last-write index does not reach: after a sink has lost data, a power cut, or the
 * loss of a journal. That lane's sink stage owns it.
 */
final class LastWriteIndexRebuilder implements ChangeCursor.Filter, AutoCloseable {
    private final Progress from;
    private final Deque<SourceHistory> journals;
    private final List<Rules> ruleSets;
    private final List<Rules.Evaluator> evaluators;
    private final LaneRouter router;
    private final Consumer<Writes> found;
    private @Nullable HistoryScan scan;
    private @Nullable SourceProgress end;

    /** The rule sets are all that the lane may yet evaluate a change by. */
    LastWriteIndexRebuilder(
            Progress from,
            List<? extends SourceHistory> journals,
            List<Rules> ruleSets,
            LaneRouter router,
            Consumer<Writes> found) {
        this.from = from;
        this.journals = new ArrayDeque<>(journals);
        this.ruleSets = ruleSets;
        this.router = router;
        this.found = found;
        evaluators = ruleSets.stream().map(Rules::newEvaluator).toList();
    }

    @Override
    public boolean wants(String source, String db, String table) {
        return !table.isEmpty() && ruleSets.stream().anyMatch(rules -> rules.watches(source, db, table));
    }

    @Override
    public boolean wantsAimed(Aim aim, boolean tableWanted) {
        return ruleSets.stream().anyMatch(rules -> rules.takesAimed(aim, tableWanted));
    }

    @Override
    public boolean passesUnknownColumns(TableSchema schema) {
        return true;
    }

    /** Reads on, towards the furthest that another lane has come. What they write from now on is remembered anyway. */
    HistoryScan.End advance(Progress others, BooleanSupplier outOfTime) {
        for (int left = journals.size(); left > 0; left--) {
            SourceHistory journal = journals.element();
            HistoryScan.End reached = advance(journal, others.of(journal.source()), outOfTime);
            if (reached == HistoryScan.End.REACHED) {
                close();
                journals.remove();
            } else if (scan == null) {
                // Its source is down or has stopped, which must not hold up the others.
                journals.add(journals.remove());
            } else {
                return reached;
            }
        }
        return journals.isEmpty() ? HistoryScan.End.REACHED : HistoryScan.End.JOURNAL_TOO_SHORT;
    }

    /** Whether all that is left is of sources that have given the lane nothing yet. */
    boolean awaitsOnlyEmptyJournals() {
        return journals.stream().noneMatch(SourceHistory::hasEntries);
    }

    private HistoryScan.End advance(
            SourceHistory journal, @Nullable SourceProgress furthest, BooleanSupplier outOfTime) {
        SourceProgress start = from.of(journal.source());
        if (furthest == null || (start != null && start.rowsTaken() == 0 && start.includes(furthest))) {
            return HistoryScan.End.REACHED;
        } else if (!journal.hasEntries()) {
            return HistoryScan.End.JOURNAL_TOO_SHORT;
        }
        // The others may have gone back too.
        SourceProgress upTo = end != null && furthest.includes(end) ? end : furthest;
        end = upTo;
        if (scan == null) {
            scan = journal.scan(start == null ? null : beforeItsTransaction(start), this);
            scan.sift((first, count) -> router.ownsRows(first, count) != Condition.Answer.YES);
        }
        return scan.advance(upTo, outOfTime, this::evaluate);
    }

    /** A handover depends on the earlier changes of its transaction. */
    private static SourceProgress beforeItsTransaction(SourceProgress progress) {
        return new SourceProgress(
                progress.journalId(),
                progress.version() - progress.rowsTaken(),
                progress.position(),
                null,
                0,
                false,
                progress.partitionState());
    }

    private void evaluate(ChangeView change) {
        if (change.hasRows() && !router.owns(change)) {
            for (Rules.Evaluator evaluator : evaluators) {
                Writes writes = new Writes(change);
                writes.keepOnlyTargets();
                writes.deferValues();
                evaluator.evaluate(change, writes);
                found.accept(writes);
            }
        }
    }

    @Override
    public void close() {
        CloseHelper.close(scan);
        scan = null;
        end = null;
    }
}
