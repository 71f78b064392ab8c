package io.millrace.engine.retry;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.deadletter.DeadLetter;
import io.millrace.engine.deadletter.DeadLetterIndex;
import io.millrace.engine.deadletter.SetAside;
import io.millrace.engine.deadletter.SinkGrant;
import io.millrace.engine.deadletter.Stretch;
import io.millrace.engine.journal.SourceHistory;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.write.KeyTakeoverFilter;
import io.millrace.engine.write.Rules;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/**
 * Delivers what one rule has missed in one lane, in order, and then has the lane go on with the rule. Each round turns the next
 * changes into dead letters and retries those, so a crash doubles nothing. The retry's thread owns it.
 */
final class StretchRetry implements AutoCloseable {
    /** The first round has one letter, so that a rule which still fails adds next to nothing to its letters. */
    private static final int GROWTH = 8;

    private final String rule;
    private final Retry.Target target;
    private final Delivery delivery;
    private final RetryRules rules;
    private final MissedChanges missed;
    private final Map<String, StretchReader> readers = new HashMap<>();
    private final KeyTakeoverFilter takeovers = new KeyTakeoverFilter();
    private @Nullable OtherKeys otherKeys;
    private long roundBytes = 1;
    private boolean nearEnd;
    private boolean done;

    /** The letters of a round, and how far it has taken each source. */
    private record Round(List<DeadLetter> letters, Progress upTo, boolean isLast) {}

    StretchRetry(String rule, Retry.Target target, Delivery delivery, RetryRules rules) {
        this.rule = rule;
        this.target = target;
        this.delivery = delivery;
        this.rules = rules;
        missed = new MissedChanges(target.letters());
    }

    boolean isDone() {
        return done;
    }

    List<Retried> nextRound() {
        // The lane waits during the last round, so that no later change of the rule can overtake it.
        return nearEnd ? target.turns().take(this::lastRound) : round(target.turns());
    }

    private List<Retried> lastRound(SinkGrant grant) {
        List<Retried> results = round(grant.asSource());
        SetAside left = grant.letters().setAside().find(rule);
        if (nearEnd && !done && left != null) {
            done = true;
            if (left.stretches().stream()
                    .anyMatch(stretch -> historyOf(stretch.source()).isPresent())) {
                results.add(kept(
                        left,
                        "The lane has yet to pass some of its changes. Let the pipeline catch up, and retry again."));
                return results;
            }
            grant.letters().setAside().resume(rule);
            grant.letters().save();
            left.stretches().stream()
                    .map(Stretch::source)
                    .distinct()
                    .forEach(source -> results.add(kept(
                            left,
                            "It has missed changes of %s, which this pipeline does not read now. Retry when it does, or --discard them."
                                    .formatted(source))));
            if (left.lost()) {
                results.add(
                        kept(
                                left,
                                "Some of the changes that it missed were no longer kept. --discard accepts that, and has a mirror resynced."));
            }
        }
        return results;
    }

    private List<Retried> round(SinkGrant.Source turns) {
        SetAside state = turns.take(
                        grant -> Optional.ofNullable(grant.letters().setAside().find(rule)))
                .orElse(null);
        List<Retried> results = new ArrayList<>();
        if (state == null || !rules.names().contains(rule)) {
            done = true;
            Stream.ofNullable(state)
                    .forEach(each -> results.add(kept(
                            each, "This sink no longer has that rule. Put it back, or --discard what it has missed.")));
            return results;
        }
        Round round = read(state, turns.take(delivery::progressOf), turns);
        List<DeadLetter> fresh = turns.take(grant -> {
            List<DeadLetter> added = grant.letters().addMissed(round.letters());
            grant.letters()
                    .setAside()
                    .retried(rule, round.upTo(), round.letters().size());
            grant.letters().save();
            return added;
        });
        if (!fresh.isEmpty()) {
            results.addAll(deliver(fresh, state, turns));
        }
        nearEnd = round.isLast();
        if (results.stream().noneMatch(each -> each.result() == Retried.Result.KEPT)) {
            roundBytes = Math.min(Retry.ROUND_BYTES, GROWTH * Math.max(roundBytes, DeadLetterIndex.MIN_LETTER_BYTES));
        } else if (turns.take(grant -> grant.letters().isPastBound(rule))) {
            done = true;
            results.add(
                    kept(
                            state,
                            "It stays set aside, since it still fails and its dead letters are past their bound. Mend the cause, and retry again."));
        }
        return results;
    }

    private Round read(SetAside state, Progress passed, SinkGrant.Source turns) {
        Map<String, SourceProgress> ends = new HashMap<>();
        for (Stretch stretch : state.stretches()) {
            SourceProgress own = passed.of(stretch.source());
            if (own != null && open(stretch, turns)) {
                ends.put(stretch.source(), own.includes(stretch.last()) ? stretch.last() : own);
            }
        }
        List<DeadLetter> letters = new ArrayList<>();
        Map<String, SourceProgress> upTo = new HashMap<>();
        for (long bytes = 0; !ends.isEmpty() && bytes < roundBytes; ) {
            String source = earliest(state, ends, upTo);
            if (source != null) {
                StretchReader.Missed next = requireNonNull(readers.get(source)).take();
                letters.add(next.letter());
                upTo.put(source, next.place());
                bytes += next.letter().sizeBytes();
            }
        }
        return new Round(letters, new Progress(upTo), ends.isEmpty());
    }

    /** The source with the earliest next change, if any has one. Those that have none move from the one map to the other. */
    private @Nullable String earliest(
            SetAside state, Map<String, SourceProgress> ends, Map<String, SourceProgress> reached) {
        String earliest = null;
        long version = Long.MAX_VALUE;
        for (Map.Entry<String, SourceProgress> end : Map.copyOf(ends).entrySet()) {
            StretchReader.Missed next =
                    requireNonNull(readers.get(end.getKey())).peek(state, end.getValue(), delivery::giveUpIfStopping);
            if (next == null) {
                reached.put(end.getKey(), end.getValue());
                ends.remove(end.getKey());
            } else if (next.shownVersion() < version) {
                earliest = end.getKey();
                version = next.shownVersion();
            }
        }
        return earliest;
    }

    /** Whether its source has a reader. */
    private boolean open(Stretch stretch, SinkGrant.Source turns) {
        Optional<? extends SourceHistory> history = historyOf(stretch.source()).filter(each -> !each.isEmpty());
        if (history.isPresent() && !readers.containsKey(stretch.source())) {
            StretchReader reader = new StretchReader(history.get(), stretch.after(), rules.current(), missed);
            readers.put(stretch.source(), reader);
            if (!reader.isWhole()) {
                turns.take(grant -> {
                    grant.letters().setAside().noteLoss(rule);
                    return true;
                });
            }
        }
        return history.isPresent();
    }

    private Optional<? extends SourceHistory> historyOf(String source) {
        return target.journals().stream()
                .filter(each -> each.source().equals(source))
                .findFirst();
    }

    /** The state is from before the round, when its own changes still lay in the stretches. */
    private List<Retried> deliver(List<DeadLetter> letters, SetAside state, SinkGrant.Source turns) {
        Rules.Evaluator evaluator = rules.current().newEvaluator();
        List<RetryAttempt> attempts = letters.stream()
                .map(letter -> new RetryAttempt(letter, rules, evaluator))
                .toList();
        for (RetryAttempt attempt : attempts) {
            attempt.writes.stream()
                    .filter(write -> !takeovers.admits(write))
                    .toList()
                    .forEach(overtaken -> attempt.leaveAlone(overtaken::equals));
        }
        Progress clear = Progress.NONE;
        if (attempts.stream().anyMatch(RetryAttempt::needsHistory)) {
            if (otherKeys == null) {
                otherKeys = new OtherKeys(state, attempts.get(0).change, rules, target.journals());
            }
            Progress frontier = delivery.frontier(turns);
            missed.refresh();
            otherKeys.catchUp(
                    frontier,
                    change -> missed.has(change, state) || missed.has(change, rule),
                    delivery::giveUpIfStopping);
            clear = otherKeys.clearFor(attempts);
        }
        return delivery.send(
                attempts,
                rules,
                new Delivery.Known(clear, (change, name) -> name.equals(rule) && missed.has(change, state)),
                turns);
    }

    private Retried kept(SetAside state, String why) {
        Optional<Stretch> first = state.stretches().stream().findFirst();
        return new Retried(
                target.id(),
                rule,
                first.map(Stretch::source).orElse(""),
                first.map(stretch -> stretch.after().version() + 1).orElse(0L),
                Retried.Result.KEPT,
                why);
    }

    @Override
    public void close() {
        CloseHelper.closeAll(readers.values());
        CloseHelper.close(otherKeys);
    }
}
