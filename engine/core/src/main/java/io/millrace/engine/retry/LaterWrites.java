package io.millrace.engine.retry;

import io.millrace.engine.change.Aim;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.deadletter.DeadLetter;
import io.millrace.engine.deadletter.DeadLetterIndex;
import io.millrace.engine.deadletter.DeadLetterState;
import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.journal.HistoryScan;
import io.millrace.engine.journal.SourceHistory;
import io.millrace.engine.journal.UnusableJournalException;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourceKind;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.write.Effect;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.Write;
import io.millrace.engine.write.Writes;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/**
 * Finds out which letters' keys have been written since, by running what the lane has passed through the rules again.
 * Nothing is kept per key while a lane runs, so this is the only way to know. The retry's thread owns it.
 */
final class LaterWrites implements ChangeCursor.Filter, AutoCloseable {
    private static final String REMEDY = " Touch the row to have it written afresh, and --discard the letter.";
    private static final String ALERT_REMEDY =
            " See with millrace alerts whether it is still open, and --discard the letter.";
    private static final String ROW_WAS_SENT =
            "A later change of its row is in the topic, and this record would take a mirror of it back to the older row."
                    + REMEDY;

    /** Rules with their evaluator, and whether they are those of the retry. */
    private record EvaluatedRules(Rules rules, Rules.Evaluator evaluator, boolean current) {}

    /** A key, or one member of it. */
    private record Target(ByteBuffer key, @Nullable ByteBuffer member) {
        static Target of(Write write) {
            return new Target(
                    write.copyOfKey(), write.effect() == Effect.MEMBER ? ByteBuffer.wrap(write.copyOfValue()) : null);
        }
    }

    /** What an alert is about. A receiver believes the last message of each. */
    private record AlertKey(String source, String key) {

        /** Null if the change is no alert. */
        static @Nullable AlertKey of(ChangeView change) {
            if (change.transaction().sourceKind() != SourceKind.DERIVED || !change.hasRows()) {
                return null;
            }

            int column = change.rows().layout().indexOf("key");
            return new AlertKey(
                    change.source(), String.valueOf(change.rows().row().get(column)));
        }
    }

    private final List<RetryAttempt> attempts;
    private final List<? extends SourceHistory> journals;
    private final List<DeadLetterIndex> letterIndexes;
    private final List<EvaluatedRules> ruleSets = new ArrayList<>();
    private final Map<Target, List<RetryAttempt>> byTarget = new HashMap<>();
    private final Map<ByteBuffer, List<Target>> membersOfKey = new HashMap<>();
    private final Map<RowIdentity, List<RetryAttempt>> byRow = new HashMap<>();
    private final Map<AlertKey, List<RetryAttempt>> byAlertKey = new HashMap<>();
    private final Map<String, List<RetryAttempt>> byRule;
    private final Map<String, HistoryScan> scans = new HashMap<>();
    /** The letters of later changes, which were passed over because they had written nothing. */
    private final Set<Long> unwritten = new HashSet<>();

    private Progress clear = Progress.NONE;
    private BiPredicate<ChangeView, String> missed = (change, rule) -> false;

    /** The attempts are in version order. The indexes are those of all the sink's lanes. */
    LaterWrites(
            List<RetryAttempt> all,
            RetryRules rules,
            List<? extends SourceHistory> journals,
            List<DeadLetterIndex> letterIndexes) {
        attempts = all.stream().filter(RetryAttempt::needsHistory).toList();
        this.journals = journals;
        this.letterIndexes = letterIndexes;
        ruleSets.add(new EvaluatedRules(rules.current(), rules.current().newEvaluator(), true));
        Rules running = rules.running();
        if (running != null) {
            ruleSets.add(new EvaluatedRules(running, running.newEvaluator(), false));
        }
        byRule = attempts.stream()
                .collect(Collectors.groupingBy(
                        attempt -> attempt.letter.rule(), Collectors.toCollection(ArrayList::new)));
        for (RetryAttempt attempt : attempts) {
            AlertKey alert = AlertKey.of(attempt.change);
            if (alert != null && attempt.appendsAlert()) {
                byAlertKey.computeIfAbsent(alert, unused -> new ArrayList<>()).add(attempt);
                continue;
            }

            if (attempt.relaysRow()) {
                RowIdentity.of(attempt.change)
                        .forEach(row -> byRow.computeIfAbsent(row, unused -> new ArrayList<>())
                                .add(attempt));
            }
            for (Write write : attempt.writes) {
                Target target = Target.of(write);
                byTarget.computeIfAbsent(target, unused -> new ArrayList<>()).add(attempt);
                if (target.member() != null) {
                    membersOfKey
                            .computeIfAbsent(target.key(), unused -> new ArrayList<>())
                            .add(target);
                }
            }
        }
        letterIndexes.stream().flatMap(DeadLetterIndex::entries).forEach(this::noteRetried);
    }

    /**
     * Comes before {@link #catchUp}.
     *
     * @param clearUpTo no change up to here concerns the attempts
     * @param missedByRule the changes that a rule has missed while it was set aside, which are as good as its letters
     */
    void assume(Progress clearUpTo, BiPredicate<ChangeView, String> missedByRule) {
        clear = clearUpTo;
        missed = missedByRule;
    }

    /**
     * A retry may have used other rules than these, so its keys are taken from the index. That holds no members, which
     * are left to the journal.
     */
    private void noteRetried(DeadLetterIndex.Entry later) {
        for (ByteBuffer key : later.standing().keys()) {
            supersede(
                    new Target(key, null),
                    attempt -> attempt.change.version() < later.version() && isOrderedWith(attempt, later.source()));
        }
    }

    private static boolean isOrderedWith(RetryAttempt attempt, String source) {
        return (SourceKind.of(source).sharesVersions() && !attempt.appendsAlert())
                || attempt.change.source().equals(source);
    }

    private Stream<RetryAttempt> orderedWith(SourceHistory journal) {
        return attempts.stream().filter(attempt -> isOrderedWith(attempt, journal.source()));
    }

    /** Two entries of {@code alerts} that write to the same place have the same receiver. */
    private void noteLaterAlert(Write later, ChangeView change) {
        List<RetryAttempt> waiting = byAlertKey.isEmpty() ? null : byAlertKey.get(AlertKey.of(change));
        if (waiting != null && !isUnwritten(change, later.rule())) {
            waiting.stream()
                    .filter(attempt -> attempt.precedes(change))
                    .forEach(attempt ->
                            attempt.leaveAlone(own -> own.rule().equals(later.rule()) || own.hasKeyOf(later)));
            waiting.removeIf(attempt -> attempt.writes.isEmpty());
        }
    }

    private void noteWritten(Write write, ChangeView change) {
        noteLaterAlert(write, change);
        if (write.envelope() != null) {
            noteRelayed(write, change);
            return;
        }
        Target target = Target.of(write);
        List<Target> overtaken = new ArrayList<>(List.of(new Target(target.key(), null)));
        overtaken.addAll(
                target.member() != null ? List.of(target) : membersOfKey.getOrDefault(target.key(), List.of()));
        overtaken.removeIf(candidate -> !byTarget.containsKey(candidate));
        // A mirror that fails removes the key, and an earlier letter must not bring an older value back.
        if (!overtaken.isEmpty() && (write.holder() != 0 || !isUnwritten(change, write.rule()))) {
            overtaken.forEach(
                    each -> supersede(each, attempt -> attempt.precedes(change) && !isHandedOver(attempt, write)));
        }
    }

    /**
     * A resync's conditional write has not brought the key that a letter lacks, but it has the newer value. So the retry
     * makes it in the place of the letter's own.
     */
    private void noteRefreshed(Write refresh, ChangeView change, Rules.Evaluator evaluator) {
        Target target = Target.of(refresh);
        List<RetryAttempt> earlier = byTarget.getOrDefault(target, List.of()).stream()
                .filter(attempt -> attempt.precedes(change))
                .toList();
        if (earlier.isEmpty()) {
            return;
        }
        // The scan's view does not last, and its writes have no values.
        ChangeView copy = DeadLetter.of(change, refresh.rule(), "").change();
        copy.aim(change.aim());
        Writes writes = new Writes(copy);
        evaluator.evaluate(copy, writes);
        for (int i = 0; i < writes.size(); i++) {
            Write newer = writes.get(i).ifPresent(false);
            if (Target.of(newer).equals(target)) {
                earlier.forEach(attempt ->
                        attempt.writes.replaceAll(own -> Target.of(own).equals(target) ? newer : own));
            }
        }
    }

    /** As in a lane, a row does not remove what another has taken earlier in their transaction. */
    private static boolean isHandedOver(RetryAttempt attempt, Write later) {
        ChangeView change = later.change();
        return later.vacates()
                && change.source().equals(attempt.change.source())
                && change.transaction().firstVersion()
                        == attempt.change.transaction().firstVersion()
                && attempt.writes.stream()
                        .anyMatch(own -> own.overlaps(later)
                                && own.holder() != 0
                                && own.holder() != later.holder()
                                && !own.vacates());
    }

    /** The letter is kept and not dropped, since a reader that wants every change still lacks it. */
    private void noteRelayed(Write write, ChangeView change) {
        List<RetryAttempt> earlier = RowIdentity.of(change)
                .flatMap(row -> byRow.getOrDefault(row, List.of()).stream())
                .filter(attempt -> attempt.precedes(change))
                .toList();
        if (!earlier.isEmpty() && !isUnwritten(change, write.rule())) {
            earlier.forEach(attempt -> attempt.keep(ROW_WAS_SENT));
        }
    }

    private void supersede(Target target, Predicate<RetryAttempt> earlier) {
        List<RetryAttempt> waiting = byTarget.get(target);
        if (waiting != null) {
            waiting.stream()
                    .filter(earlier)
                    .forEach(attempt ->
                            attempt.leaveAlone(write -> Target.of(write).equals(target)));
            waiting.removeIf(earlier);
        }
    }

    /** Looks at the changes up to that progress, and tells whether there was time for all. */
    boolean catchUp(Progress progress, BooleanSupplier outOfTime) {
        for (SourceHistory journal : journals) {
            SourceProgress upTo = progress.of(journal.source());
            if (upTo != null
                    && orderedWith(journal).anyMatch(RetryAttempt::isPending)
                    && advanceScan(journal, upTo, outOfTime) == HistoryScan.End.OUT_OF_TIME) {
                return false;
            }
        }
        return true;
    }

    private HistoryScan.End advanceScan(SourceHistory journal, SourceProgress upTo, BooleanSupplier outOfTime) {
        HistoryScan.End end = HistoryScan.End.JOURNAL_TOO_SHORT;
        String fault = "ends before the lane's progress";
        try {
            if (!journal.isEmpty()) {
                end = scans.computeIfAbsent(journal.source(), source -> begin(journal))
                        .advance(upTo, outOfTime, this::evaluate);
            }
        } catch (UnusableJournalException e) {
            fault = "is damaged";
        }
        if (end == HistoryScan.End.JOURNAL_TOO_SHORT) {
            doubt(orderedWith(journal), nameOf(journal) + " " + fault);
        }
        return end;
    }

    private static String nameOf(SourceHistory journal) {
        return SourceKind.of(journal.source()).describeHistory(journal.source());
    }

    private HistoryScan begin(SourceHistory journal) {
        if (clear.of(journal.source()) != null) {
            return journal.scan(clear.of(journal.source()), this);
        }
        RetryAttempt first = orderedWith(journal).findFirst().orElseThrow();
        boolean allOwn =
                orderedWith(journal).allMatch(attempt -> attempt.change.source().equals(journal.source()));
        HistoryScan scan = journal.scan(allOwn ? first.place : null, this);
        doubt(
                orderedWith(journal).filter(attempt -> !scan.covers(attempt.change)),
                nameOf(journal) + " no longer reaches back to it");
        return scan;
    }

    @Override
    public boolean wants(String source, String db, String table) {
        return !table.isEmpty()
                && ruleSets.stream().anyMatch(each -> each.rules().watches(source, db, table));
    }

    @Override
    public boolean wantsAimed(Aim aim, boolean tableWanted) {
        return ruleSets.stream().anyMatch(each -> each.rules().takesAimed(aim, tableWanted));
    }

    private static void doubt(Stream<RetryAttempt> doubted, String cause) {
        String why = "Whether its key has been written since cannot be told, because " + cause + ".";
        doubted.forEach(attempt -> attempt.keep(why + (AlertKey.of(attempt.change) == null ? REMEDY : ALERT_REMEDY)));
    }

    private void evaluate(ChangeView change) {
        for (EvaluatedRules each : ruleSets) {
            if (change.hasRows()
                    && (change.aim() != null || each.rules().watches(change.origin(), change.db(), change.table()))) {
                Writes writes = new Writes(change);
                writes.keepOnlyTargets();
                each.evaluator().evaluate(change, writes);
                for (int i = 0; i < writes.size(); i++) {
                    Write write = writes.get(i);
                    if (!write.isIfPresent() || write.vacates()) {
                        noteWritten(write, change);
                    } else if (each.current()) {
                        noteRefreshed(write, change, each.evaluator());
                    }
                }
                // A rule that fails on a resync's row leaves no letter.
                if (each.current() && !change.isOfResync()) {
                    writes.failures().forEach(failure -> noteFailure(change, failure.rule()));
                }
            }
        }
    }

    private boolean isUnwritten(ChangeView change, String rule) {
        List<DeadLetterIndex.Entry> letters = lettersOf(change, rule);
        boolean waiting = !letters.isEmpty()
                && letters.stream().allMatch(entry -> entry.standing().state() == DeadLetterState.State.WAITING);
        if (waiting) {
            unwritten.add(letters.get(0).id());
        }
        return waiting || (letters.isEmpty() && missed.test(change, rule));
    }

    /** Whether the lane with that index has since gone back, to write a change that was passed over as one of its letters. */
    boolean isOutdatedBy(DeadLetterIndex letterIndex) {
        List<Long> relied =
                unwritten.stream().filter(id -> letterIndex.find(id) != null).toList();
        if (relied.isEmpty() || !letterIndex.isOutdated()) {
            return false;
        }
        try (DeadLetterIndex now = letterIndex.reopen()) {
            return relied.stream().anyMatch(id -> now.find(id) == null);
        }
    }

    private List<DeadLetterIndex.Entry> lettersOf(ChangeView change, String rule) {
        long id = DeadLetter.idOf(change, rule);
        return letterIndexes.stream()
                .flatMap(letterIndex -> Stream.ofNullable(letterIndex.find(id)))
                .toList();
    }

    /** With no letter of it, the rule as it was then has evaluated that change, and may have written any key. */
    private void noteFailure(ChangeView change, String rule) {
        List<RetryAttempt> ofRule = byRule.get(rule);
        if (ofRule != null && !ofRule.isEmpty() && lettersOf(change, rule).isEmpty() && !missed.test(change, rule)) {
            doubt(
                    ofRule.stream().filter(attempt -> attempt.precedes(change)),
                    "the rule now fails on the later version " + change.shownVersion());
            ofRule.removeIf(attempt -> !attempt.isPending());
        }
    }

    @Override
    public void close() {
        CloseHelper.closeAll(scans.values());
    }
}
