package io.millrace.engine.retry;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.change.Aim;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.deadletter.SetAside;
import io.millrace.engine.deadletter.Stretch;
import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.journal.HistoryScan;
import io.millrace.engine.journal.SourceHistory;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourceKind;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.Write;
import io.millrace.engine.write.Writes;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.agrona.CloseHelper;

/**
 * Bounds the keys that were written while a rule was set aside, in one reading of the journals. Nearly always they are not that
 * rule's, and {@link LaterWrites} is then spared reading the rest of the stretch for each round. The retry's thread owns it.
 */
final class OtherKeys implements ChangeCursor.Filter, AutoCloseable {
    private final String rule;
    private final ChangeView first;
    private final List<Rules> ruleSets;
    private final List<Rules.Evaluator> evaluators;
    private final Map<String, HistoryScan> scans = new HashMap<>();
    private final Map<String, KeyRange> byRule = new HashMap<>();
    private Progress reached = Progress.NONE;
    /** Whether any key may have been written. */
    private boolean unknown;

    /** It looks at what follows that change, the first that is retried. */
    OtherKeys(SetAside setAside, ChangeView first, RetryRules rules, List<? extends SourceHistory> histories) {
        rule = setAside.rule();
        this.first = first;
        ruleSets = Stream.concat(Stream.of(rules.current()), Stream.ofNullable(rules.running()))
                .toList();
        evaluators = ruleSets.stream().map(Rules::newEvaluator).toList();
        for (SourceHistory history : histories) {
            List<Stretch> own = setAside.stretchesOf(history.source());
            boolean ordered = SourceKind.of(history.source()).sharesVersions();
            if (!history.isEmpty() && (ordered || !own.isEmpty())) {
                HistoryScan scan = history.scan(
                        ordered
                                ? setAside.kept().of(history.source())
                                : own.get(0).after(),
                        this);
                scans.put(history.source(), scan);
                unknown |= ordered && !scan.covers(first);
            }
        }
    }

    /** Reads on to that progress. The predicate tells the changes that the rule has missed. */
    void catchUp(Progress progress, Predicate<ChangeView> missed, BooleanSupplier stopping) {
        reached = progress.only(scans.keySet());
        for (Map.Entry<String, SourceProgress> upTo : reached.sources().entrySet()) {
            HistoryScan.End end = requireNonNull(scans.get(upTo.getKey()))
                    .advance(upTo.getValue(), stopping, change -> evaluate(change, missed));
            unknown |= end != HistoryScan.End.REACHED;
        }
    }

    private void evaluate(ChangeView change, Predicate<ChangeView> missed) {
        if (!change.hasRows()
                || (change.transaction().sourceKind().sharesVersions() && change.version() < first.version())) {
            return;
        }
        Set<String> leftOut = missed.test(change) ? Set.of(rule) : Set.of();
        for (Rules.Evaluator evaluator : evaluators) {
            Writes writes = new Writes(change);
            writes.keepOnlyTargets();
            writes.leaveOut(leftOut);
            evaluator.evaluate(change, writes);
            for (int i = 0; i < writes.size(); i++) {
                byte[] key = keyOf(writes.get(i));
                byRule.computeIfAbsent(writes.get(i).rule(), unused -> new KeyRange(key))
                        .add(key);
            }
            unknown |= leftOut.isEmpty()
                    && !change.isOfResync()
                    && writes.failures().stream()
                            .anyMatch(failure -> failure.rule().equals(rule));
        }
    }

    private static byte[] keyOf(Write write) {
        return Arrays.copyOfRange(write.bytes(), write.keyOffset(), write.keyOffset() + write.keyLength());
    }

    /** Up to where nothing is known to concern those attempts. */
    Progress clearFor(List<RetryAttempt> attempts) {
        return unknown || attempts.stream().filter(RetryAttempt::needsHistory).anyMatch(this::mayConcern)
                ? Progress.NONE
                : reached;
    }

    /** A message is overtaken by one about the same thing, whatever its key. */
    private boolean mayConcern(RetryAttempt attempt) {
        return attempt.writes.stream()
                .anyMatch(write -> (RetryAttempt.replaces(write) && write.envelope() == null)
                        ? byRule.values().stream().anyMatch(range -> range.mayHave(keyOf(write)))
                        : !byRule.isEmpty());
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

    @Override
    public void close() {
        CloseHelper.closeAll(scans.values());
    }
}
