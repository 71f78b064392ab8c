package io.millrace.engine.lane;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.deadletter.DeadLetter;
import io.millrace.engine.deadletter.DeadLetters;
import io.millrace.engine.position.Progress;
import io.millrace.engine.write.Effect;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.TrackedRule;
import io.millrace.engine.write.Write;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.agrona.collections.LongHashSet;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Holds the changes of a {@link History} to what may still be written of them, and keeps them from making dead letters. The
 * sink stage's thread owns it, apart from {@link #rulesLeftOut}.
 */
final class HistoryFilter {
    private static final Logger LOG = LoggerFactory.getLogger(HistoryFilter.class);

    /** The names of the mirrors, as of those newest rules. */
    private record Mirrors(Rules newest, Set<String> names) {}

    private final LaneContext lane;
    private final History history;
    private final DeadLetters deadLetters;
    private final Set<String> failedRules = new HashSet<>();
    private final Set<String> dueRewrites = new HashSet<>();

    /** The letters that give way to a write from history. If the sink refuses that, they must come back. */
    private final LongHashSet earlierLetters = new LongHashSet();

    private volatile @Nullable Mirrors mirrors;
    private volatile boolean passed;

    HistoryFilter(LaneContext lane, History history, DeadLetters deadLetters) {
        this.lane = lane;
        this.history = history;
        this.deadLetters = deadLetters;
        passed = history.equals(History.NONE);
    }

    private boolean has(ChangeView change) {
        return !passed && history.has(change.transaction(), change.version());
    }

    /** The rules that need not see the change at all. */
    Set<String> rulesLeftOut(ChangeView change) {
        return !passed && change.isTakenBy(history.withoutMirrors()) ? mirrorNames() : Set.of();
    }

    @SuppressWarnings("ReferenceEquality") // Each reload makes new rules.
    private Set<String> mirrorNames() {
        Rules newest = lane.ruleSets().newest(lane.id());
        Mirrors known = mirrors;
        if (known == null || known.newest() != newest) {
            known = new Mirrors(
                    newest,
                    Stream.concat(lane.ruleSets().earlier(lane.id()).stream(), Stream.of(newest))
                            .flatMap(rules -> rules.tracked().stream())
                            .filter(rule -> rule.kind() == TrackedRule.Kind.MIRROR)
                            .map(TrackedRule::name)
                            .collect(Collectors.toUnmodifiableSet()));
            mirrors = known;
        }
        return known.names();
    }

    /** What the sink is to get for that write of the entry; null for nothing. It is asked once for each. */
    @Nullable
    Write screen(Write write, RingEntry entry) {
        if (!has(entry.change)) {
            return write;
        }
        if (isLeftToTables(write)) {
            return null;
        }
        Write made = write.ttlMs() == 0 ? write : aged(write, entry);
        if (made != null && deadLetters.openCount() > 0) {
            long id = DeadLetter.idOf(entry.change, write.rule());
            if (deadLetters.isWaiting(id)) {
                earlierLetters.add(id);
            }
        }
        return made;
    }

    private boolean isLeftToTables(Write write) {
        // A mirror that has been removed since has no name among the rules.
        if (!history.reliesOnTables() || (write.holder() == 0 && !mirrorNames().contains(write.rule()))) {
            return false;
        }
        boolean removes = write.vacates() || write.removesKey();
        return (history.onlyRemovals() && !removes) || write.change().isTakenBy(history.withoutMirrors());
    }

    /** The write was first made no earlier than its change was received. */
    private @Nullable Write aged(Write write, RingEntry entry) {
        if (entry.change.transaction().receivedMicros() <= 0) {
            return write;
        }
        long ageNs = Math.max(0, entry.journalNs) + lane.clock().nanoTime() - entry.publishedNs;
        long leftMs = write.ttlMs() - TimeUnit.NANOSECONDS.toMillis(ageNs);
        if (leftMs > 0) {
            return write.ttlMs(leftMs);
        }
        // An earlier value, with a longer life, may be there.
        return write.effect() == Effect.REPLACE ? write.asExpired() : null;
    }

    /** Whether the rule's failure on that change is to make no dead letter. */
    boolean excuses(ChangeView change, String rule, String reason) {
        if (!has(change) || (!earlierLetters.isEmpty() && earlierLetters.contains(DeadLetter.idOf(change, rule)))) {
            return false;
        }
        if (failedRules.add(rule)) {
            boolean fromTables = lane.mirrors().readsTables() && mirrorNames().contains(rule);
            LOG.warn(
                    "{} leaves out the changes from before its loss of data on which rule {} fails{}. The first: {}",
                    lane.label(),
                    rule,
                    fromTables ? ", and rewrites that mirror from its tables" : "",
                    reason);
            if (fromTables && !history.onlyRemovals()) {
                dueRewrites.add(rule);
            }
        }
        return true;
    }

    /** Asks for the mirrors that have failed. It must come before the sink's progress passes the failure. */
    void requestRewrites() {
        if (!dueRewrites.isEmpty()) {
            dueRewrites.forEach(rule -> lane.mirrors().rewrite(rule, Recovery.CAUSE));
            dueRewrites.clear();
        }
    }

    /** Notes what the sink has stored. */
    void committed(Progress progress) {
        if (!passed && history.isPassedBy(progress, lane.input().names())) {
            passed = true;
            earlierLetters.clear();
        }
    }
}
