package io.millrace.engine.retry;

import io.millrace.engine.change.Aim;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.deadletter.DeadLetter;
import io.millrace.engine.deadletter.SetAside;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.journal.HistoryScan;
import io.millrace.engine.journal.SourceHistory;
import io.millrace.engine.position.SourceKind;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.Writes;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads one source's stretches of a rule, as dead letters of the changes that the rule now takes. The retry's thread owns it. */
final class StretchReader implements ChangeCursor.Filter, AutoCloseable {
    /** A letter, with the progress of a lane that has just passed it. */
    record Missed(DeadLetter letter, SourceProgress place, long shownVersion) {}

    private final String source;
    private final Rules rules;
    private final Rules.Evaluator evaluator;
    private final MissedChanges missed;
    private final SourceProgress start;
    private final HistoryScan scan;
    private final Deque<Missed> ahead = new ArrayDeque<>();

    StretchReader(SourceHistory history, SourceProgress start, Rules rules, MissedChanges missed) {
        source = history.source();
        this.start = start;
        this.rules = rules;
        this.missed = missed;
        evaluator = rules.newEvaluator();
        scan = history.scan(start, this);
    }

    /** Whether the source still has all from its start. */
    boolean isWhole() {
        return scan.reaches(start);
    }

    /** The next up to that progress, which stays the next until it is taken; null if there is none. */
    @Nullable
    Missed peek(SetAside rule, SourceProgress upTo, BooleanSupplier stopping) {
        HistoryScan.End end = HistoryScan.End.OUT_OF_TIME;
        while (ahead.isEmpty() && end == HistoryScan.End.OUT_OF_TIME) {
            end = scan.next(upTo, stopping, change -> consider(change, rule));
        }
        if (end == HistoryScan.End.JOURNAL_TOO_SHORT) {
            throw new MillraceException(
                    "Rule %s stays set aside, because %s does not give all that the lane has passed. Retry when the source has caught up."
                            .formatted(rule.rule(), SourceKind.of(source).describeHistory(source)));
        }
        return ahead.peek();
    }

    Missed take() {
        return ahead.remove();
    }

    private void consider(ChangeView change, SetAside rule) {
        if (!missed.has(change, rule)) {
            return;
        }
        Writes writes = new Writes(change);
        writes.takeOnly(rule.rule());
        writes.keepOnlyTargets();
        evaluator.evaluate(change, writes);
        // A failure on a change without rows has its letter already.
        if (IntStream.range(0, writes.size()).anyMatch(i -> writes.get(i).rule().equals(rule.rule()))
                || (change.hasRows()
                        && writes.failures().stream()
                                .anyMatch(failure -> failure.rule().equals(rule.rule())))) {
            ahead.add(new Missed(
                    DeadLetter.of(change, rule.rule(), "It came while the rule was set aside."),
                    change.transaction().progressAt(change.version()),
                    change.shownVersion()));
        }
    }

    @Override
    public boolean wants(String origin, String db, String table) {
        return !table.isEmpty() && rules.watches(origin, db, table);
    }

    @Override
    public boolean wantsAimed(Aim aim, boolean tableWanted) {
        return rules.takesAimed(aim, tableWanted);
    }

    /** No rule watched their table then, so the rule has not missed them. */
    @Override
    public boolean passesUnknownColumns(TableSchema schema) {
        return true;
    }

    @Override
    public void close() {
        scan.close();
    }
}
