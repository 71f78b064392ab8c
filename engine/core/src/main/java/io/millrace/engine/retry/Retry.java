package io.millrace.engine.retry;

import io.millrace.engine.deadletter.DeadLetterIndex;
import io.millrace.engine.deadletter.DeadLetters;
import io.millrace.engine.deadletter.Discard;
import io.millrace.engine.deadletter.SinkGrant;
import io.millrace.engine.journal.SourceHistory;
import io.millrace.engine.lane.LaneSettings;
import io.millrace.engine.position.SourceKind;
import io.millrace.engine.write.Rules;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/**
 * Retries or discards one lane's letters, and then the stretches of the rules that it has set aside. One thread owns it, and a
 * lane has one at a time.
 */
public final class Retry implements AutoCloseable {
    /** The letters that are in memory at once, and share a reading of the journal. */
    static final long ROUND_BYTES = 8 << 20;

    /**
     * What it works on.
     *
     * @param id the sink's name, with the lane's unless that is {@code default}
     * @param beside gives the letters of the sink's other lanes
     * @param stopping whether it must give up, because the journals are about to close
     */
    public record Target(
            String id,
            LaneLetters letters,
            Supplier<List<LaneLetters>> beside,
            LaneSettings limits,
            SinkGrant.Source turns,
            List<? extends SourceHistory> journals,
            BooleanSupplier stopping) {}

    private final Target target;
    private final Set<String> ruleNames;
    private final DeadLetterIndex letterIndex;
    private final Delivery delivery;
    private final Deque<DeadLetterIndex.Entry> waiting;
    private final Deque<String> setAside = new ArrayDeque<>();
    private @Nullable StretchRetry stretches;

    /** Takes the letters that those rules have now, or that any has if none is named. */
    public Retry(Target target, Set<String> ruleNames) {
        this.target = target;
        this.ruleNames = ruleNames;
        long forgotten = target.turns().take(grant -> {
            grant.letters().setAside().named(ruleNames).forEach(each -> setAside.add(each.rule()));
            return grant.letters().forgotten();
        });
        letterIndex = DeadLetterIndex.open(target.letters().file());
        delivery = new Delivery(target, letterIndex, forgotten);
        waiting = new ArrayDeque<>(letterIndex.openLetters(ruleNames));
    }

    public boolean hasMore() {
        return !waiting.isEmpty() || !setAside.isEmpty();
    }

    /** Drops them all, with the stretches, and returns how many changes that was. */
    public long discard() {
        List<Long> ids = waiting.stream().map(DeadLetterIndex.Entry::id).toList();
        Map<String, List<DeadLetterIndex.Entry>> byRule = waiting.stream()
                .collect(Collectors.groupingBy(DeadLetterIndex.Entry::rule, HashMap::new, Collectors.toList()));
        waiting.clear();
        setAside.clear();
        long count = target.turns().take(grant -> {
            DeadLetters letters = grant.letters();
            letters.setAside().named(ruleNames).forEach(each -> byRule.putIfAbsent(each.rule(), List.of()));
            letters.expectDiscard(byRule.entrySet().stream()
                    .map(each -> Discard.of(
                            each.getKey(),
                            each.getValue(),
                            letterIndex,
                            letters.setAside().find(each.getKey()) != null))
                    .toList());
            long dropped = letters.drop(ids) + letters.discardStretches(ruleNames);
            letters.tidy();
            return dropped;
        });
        // Before it gives the next turn, a lane asks for the mirrors' resyncs.
        return byRule.isEmpty() ? count : target.turns().take(grant -> count);
    }

    /** Retries the next letters, in version order, or with none left the next changes of a stretch. */
    public List<Retried> nextRound(RetryRules rules) {
        return waiting.isEmpty() ? nextOfStretches(rules) : nextLetters(rules);
    }

    private List<Retried> nextLetters(RetryRules rules) {
        Rules.Evaluator evaluator = rules.current().newEvaluator();
        List<RetryAttempt> attempts = new ArrayList<>();
        for (long bytes = 0; bytes < ROUND_BYTES && !waiting.isEmpty(); ) {
            DeadLetterIndex.Entry entry = waiting.remove();
            RetryAttempt attempt = new RetryAttempt(letterIndex.read(entry), rules, evaluator);
            if (target.journals().stream().noneMatch(own -> own.source().equals(entry.source()))) {
                SourceKind.of(entry.source()).whyNoRetryWithout(entry.source()).ifPresent(attempt::keep);
            }
            attempts.add(attempt);
            bytes += entry.sizeBytes();
        }
        return delivery.send(attempts, rules, Delivery.Known.NOTHING, target.turns());
    }

    private List<Retried> nextOfStretches(RetryRules rules) {
        if (stretches == null) {
            stretches = new StretchRetry(setAside.element(), target, delivery, rules);
        }
        List<Retried> results = stretches.nextRound();
        if (stretches.isDone()) {
            stretches.close();
            stretches = null;
            setAside.remove();
        }
        return results;
    }

    @Override
    public void close() {
        CloseHelper.closeAll(stretches, letterIndex);
    }
}
