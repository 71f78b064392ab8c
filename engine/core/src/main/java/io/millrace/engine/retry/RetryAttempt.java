package io.millrace.engine.retry;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.deadletter.DeadLetter;
import io.millrace.engine.position.SourceKind;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.write.Effect;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.Write;
import io.millrace.engine.write.Writes;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One letter on its way through a retry. The retry's thread owns it. */
final class RetryAttempt {
    final DeadLetter letter;
    final ChangeView change;
    /** The progress of a lane that has just passed it. */
    final SourceProgress place;
    /** Its own rule's writes, less those to keys that were written since. */
    final List<Write> writes = new ArrayList<>();

    private Retried.@Nullable Result result;
    private String reason = "";
    private boolean failed;

    RetryAttempt(DeadLetter letter, RetryRules rules, Rules.Evaluator evaluator) {
        this.letter = letter;
        change = letter.change();
        place = change.transaction().progressAt(change.version());
        if (change.unreadable() != null) {
            keep(
                    "Its message could not be read, and would now come out of order. Publish it again as it should be, and --discard the letter.");
            return;
        }
        if (!rules.names().contains(letter.rule())) {
            keep("This sink no longer has that rule. Put it back, or --discard its letters.");
            return;
        }
        Writes all = new Writes(change);
        all.takeOnly(letter.rule());
        if (change.aim() != null || rules.current().watches(change.origin(), change.db(), change.table())) {
            evaluator.evaluate(change, all);
        }
        IntStream.range(0, all.size())
                .mapToObj(all::get)
                .filter(write -> write.rule().equals(letter.rule()))
                .forEach(writes::add);
        all.failures().stream()
                .filter(failure -> failure.rule().equals(letter.rule()))
                .forEach(failure -> fail(failure.reason()));
        if (isPending() && writes.isEmpty()) {
            result = Retried.Result.UNMATCHED;
        }
    }

    /** Whether a write would replace what its key holds. An append takes nothing away, so it may come late. */
    static boolean replaces(Write write) {
        return write.effect() != Effect.APPEND;
    }

    /** Whether it is a topic's record of a row, which replaces that row for whoever mirrors the topic. */
    boolean relaysRow() {
        return writes.stream().anyMatch(write -> write.envelope() != null)
                && RowIdentity.of(change).findAny().isPresent();
    }

    /** Whether it only appends an alert, which nothing but a later message of its key can overtake. */
    boolean appendsAlert() {
        return change.transaction().sourceKind() == SourceKind.DERIVED
                && writes.stream().noneMatch(RetryAttempt::replaces);
    }

    boolean needsHistory() {
        return isPending() && (writes.stream().anyMatch(RetryAttempt::replaces) || relaysRow() || appendsAlert());
    }

    /** Versions follow the clock, which is all that orders two sources. Within one, the position holds for any journal. Nothing orders two partitions. */
    boolean precedes(ChangeView other) {
        return other.source().equals(change.source())
                ? !place.hasTaken(other.transaction(), other.version())
                : change.transaction().sourceKind().sharesVersions() && other.version() > change.version();
    }

    /** Gives up the writes that something later has overtaken. */
    void leaveAlone(Predicate<Write> overtaken) {
        boolean alert = change.transaction().sourceKind() == SourceKind.DERIVED;

        // Also if it was kept for a doubt, which this settles.
        if (writes.removeIf(write -> (replaces(write) || alert) && overtaken.test(write)) && writes.isEmpty()) {
            result = Retried.Result.SUPERSEDED;
            reason = "";
        }
    }

    /** Leaves the letter as it is. */
    void keep(String why) {
        if (isPending()) {
            result = Retried.Result.KEPT;
            reason = why;
        }
    }

    /** Leaves the letter, with a new reason. */
    void fail(String why) {
        keep(why);
        writes.clear();
        failed = true;
    }

    void written() {
        result = Retried.Result.WRITTEN;
    }

    boolean isPending() {
        return result == null;
    }

    boolean isNeedless() {
        return result == Retried.Result.SUPERSEDED || result == Retried.Result.UNMATCHED;
    }

    /** The letter with its new reason, if it has one. */
    Stream<DeadLetter> restated() {
        return failed && !reason.equals(letter.reason()) ? Stream.of(letter.withReason(reason)) : Stream.of();
    }

    long sizeBytes() {
        return writes.stream()
                .mapToLong(write -> (long) write.keyLength() + write.valueLength())
                .sum();
    }

    Retried report(String sink) {
        return new Retried(
                sink,
                letter.rule(),
                change.shownSource(),
                change.shownVersion(),
                Objects.requireNonNull(result),
                reason);
    }
}
