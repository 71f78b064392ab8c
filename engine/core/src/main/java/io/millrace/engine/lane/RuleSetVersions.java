package io.millrace.engine.lane;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.write.Rules;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Says which rule set evaluates which part of each journal. A new set begins where no lane has read yet, so all lanes
 * switch between the same two transactions, and one that is behind keeps the earlier set until it gets there. Any
 * thread may call it.
 */
public final class RuleSetVersions {
    /** Bounds the memory that a stalled lane holds. Past it, that lane goes on with the oldest set that is kept. */
    static final int MAX_EDITIONS = 8;

    /** Each lane's rules, and for each source the last journal entry before they apply. */
    private record Edition(Map<String, Rules> byLane, Map<String, Long> after) {}

    private final Deque<Edition> editions = new ArrayDeque<>();
    private final Map<String, Map<String, Long>> readByLane = new HashMap<>();
    private final Map<String, Long> furthest = new HashMap<>();
    private final Map<String, String> fingerprints = new ConcurrentHashMap<>();
    /** By source, the set that evaluates the rest of it. */
    private final Map<String, Map<String, Rules>> pinned = new HashMap<>();

    private volatile Map<String, Rules> newest;
    private volatile Map<String, String> guests = Map.of();
    private volatile boolean replaced;
    private volatile long evictions;

    /** Starts with those rules, by the lane's id. */
    public RuleSetVersions(Map<String, Rules> byLane) {
        newest = Map.copyOf(byLane);
        restart();
    }

    /** Forgets where the lanes stand, before they start on journals that may be numbered anew. */
    public void restart() {
        restart(Map.of());
    }

    /** The same, with further lanes until the next restart, each with the id of the lane whose rules it takes. */
    public synchronized void restart(Map<String, String> moreLanes) {
        guests = Map.copyOf(moreLanes);
        readByLane.clear();
        guests.keySet().forEach(lane -> readByLane.put(lane, new HashMap<>()));
        editions.clear();
        editions.add(new Edition(newest, Map.of()));
        furthest.clear();
        pinned.clear();
        newest.keySet().forEach(lane -> readByLane.put(lane, new HashMap<>()));
        newest.forEach((lane, rules) -> fingerprints.put(lane, rules.fingerprint()));
    }

    /** Replaces the rules of all lanes at once. */
    public synchronized void replace(Map<String, Rules> byLane) {
        if (!byLane.keySet().equals(newest.keySet())) {
            throw new IllegalArgumentException("Rules are needed for the lanes " + newest.keySet());
        }
        byLane.forEach((lane, rules) -> {
            if (!rules.fingerprint().equals(fingerprint(lane))) {
                fingerprints.put(lane, UUID.randomUUID().toString());
            }
        });
        newest = Map.copyOf(byLane);
        replaced = true;
        editions.add(new Edition(newest, Map.copyOf(furthest)));
        dropPassed();
    }

    /** Has the newest set evaluate all the rest of that source, for which later sets will have no rules. */
    public synchronized void pin(String source) {
        pinned.put(source, newest);
    }

    public synchronized void unpin(String source) {
        pinned.remove(source);
    }

    /** Whether any lane's newest rules name the table. */
    public boolean watches(String source, String db, String table) {
        return newest.values().stream().anyMatch(rules -> rules.watches(source, db, table));
    }

    public Rules newest(String lane) {
        return requireNonNull(newest.get(guests.getOrDefault(lane, lane)));
    }

    /** The sets before the newest that the lane may still be given. */
    public synchronized List<Rules> earlier(String lane) {
        return editions.stream()
                .limit(editions.size() - 1L)
                .map(edition -> requireNonNull(edition.byLane().get(guests.getOrDefault(lane, lane))))
                .toList();
    }

    /** How many sets it has let go of that a lane had yet to pass. */
    public long evictions() {
        return evictions;
    }

    /** That of all the rules that the lane has had since it started. If they differ, it matches no rule set. */
    public String fingerprint(String lane) {
        return requireNonNull(fingerprints.get(guests.getOrDefault(lane, lane)));
    }

    boolean wasReplaced() {
        return replaced;
    }

    /** The rules for a journal entry that begins between two transactions, and for those that continue it. */
    synchronized Rules rulesAt(String lane, String source, long sequence) {
        requireNonNull(readByLane.get(lane)).put(source, sequence);
        furthest.merge(source, sequence, Math::max);
        Edition found = editions.getFirst();
        if (editions.size() > 1) {
            for (Edition edition : editions) {
                found = sequence > edition.after().getOrDefault(source, 0L) ? edition : found;
            }
            dropPassed();
        }
        return requireNonNull(pinned.getOrDefault(source, found.byLane()).get(guests.getOrDefault(lane, lane)));
    }

    /** Keeps later rule sets out of those entries, and tells up to which of them the rules of the first apply. */
    synchronized long reserve(String source, long first, long last) {
        furthest.merge(source, last, Math::max);
        long limit = last;
        for (Edition edition : editions) {
            long after = edition.after().getOrDefault(source, 0L);
            limit = after >= first ? Math.min(limit, after) : limit;
        }
        return limit;
    }

    private void dropPassed() {
        while (editions.size() > 1) {
            Edition oldest = editions.removeFirst();
            boolean passed = allHaveReached(editions.getFirst());
            if (!passed && editions.size() < MAX_EDITIONS) {
                editions.addFirst(oldest);
                return;
            }
            evictions = passed ? evictions : evictions + 1;
        }
    }

    private boolean allHaveReached(Edition edition) {
        return readByLane.values().stream()
                .allMatch(read -> edition.after().entrySet().stream()
                        .allMatch(cut -> read.getOrDefault(cut.getKey(), 0L) >= cut.getValue()));
    }
}
