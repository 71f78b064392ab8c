package io.millrace.sinks.webhook;

import io.millrace.engine.write.Write;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.agrona.collections.LongArrayQueue;

/** Tells the rules and reconciliations that flood a sink from the quiet ones. Its sink's caller owns it. */
final class RateShares {

    /** The share of the rate that is kept for quiet senders, and the most that one may send and still be quiet. */
    private static final int PARTS = 4;

    /** How much a sender asks of the rate. */
    enum Demand {
        /** Little, or much less than another. It may use the reserve. */
        QUIET,

        /** No more than the whole rate. */
        BUSY,
        FLOOD
    }

    /** How many messages a sender has had in the last period, and when the last of them came. */
    record Use(String sender, int messages, long lastMs) {}

    private final int limit;
    private final long periodMs;

    /** When each sender's latest messages came, sent or not. More than twice the limit would change no answer. */
    private final Map<String, LongArrayQueue> arrivalsMs = new HashMap<>();

    private final Map<String, Long> lastMs = new HashMap<>();

    /** Up to two, which is enough to tell that the sink is shared. */
    private final Set<String> senders = new HashSet<>();

    RateShares(WebhookSettings.Limit limit, Set<String> senders) {
        this.limit = limit.messages();
        periodMs = limit.period().toMillis();
        senders.forEach(this::know);
    }

    private void know(String sender) {
        if (senders.size() < 2 && !sender.equals(Subject.STALLS)) {
            senders.add(sender);
        }
    }

    /** How many of a period's messages only quiet senders may use. A sink with one sender keeps none. */
    int reserve() {
        return senders.size() < 2 || limit == 1 ? 0 : part();
    }

    private int part() {
        return Math.max(1, limit / PARTS);
    }

    /** Counts messages that have been sent, put off or folded. */
    void add(String sender, long messages, long nowMs) {
        know(sender);
        lastMs.put(sender, nowMs);
        LongArrayQueue arrivals = arrivalsMs.computeIfAbsent(sender, unused -> new LongArrayQueue());
        for (long i = 0; i < Math.min(messages, 2L * limit + 1); i++) {
            if (arrivals.size() > 2L * limit) {
                arrivals.pollLong();
            }
            arrivals.addLong(nowMs);
        }
    }

    /** That sender's demand over the last period, together with so many messages that are at hand. */
    Demand of(String sender, long atHand, long nowMs) {
        know(sender);
        long own = recent(sender, nowMs) + atHand;
        if (own > limit) {
            return Demand.FLOOD;
        }

        boolean quiet = own <= part()
                ? senders.size() > 1 || sender.equals(Subject.STALLS)
                : arrivalsMs.keySet().stream().anyMatch(other -> recent(other, nowMs) >= 2 * own);
        return quiet ? Demand.QUIET : Demand.BUSY;
    }

    /** Of the senders that have had any. */
    List<Use> recent(long nowMs) {
        return lastMs.entrySet().stream()
                .map(last -> new Use(last.getKey(), recent(last.getKey(), nowMs), last.getValue()))
                .filter(use -> use.messages() > 0)
                .toList();
    }

    private int recent(String sender, long nowMs) {
        LongArrayQueue arrivals = arrivalsMs.get(sender);
        while (arrivals != null && !arrivals.isEmpty() && nowMs - arrivals.peekLong() >= periodMs) {
            arrivals.pollLong();
        }
        return arrivals == null ? 0 : arrivals.size();
    }

    /** Which of those messages to send if only so many can go: each sender's first, then each one's second, and so on. */
    static BitSet choose(List<Write> writes, int room) {
        Map<String, Integer> counts = new HashMap<>();
        int[] ranks = writes.stream()
                .mapToInt(write -> counts.merge(Subject.senderOf(write), 1, Integer::sum))
                .toArray();

        BitSet chosen = new BitSet();
        IntStream.range(0, ranks.length)
                .boxed()
                .sorted(Comparator.comparingInt(index -> ranks[index]))
                .limit(room)
                .forEach(chosen::set);
        return chosen;
    }
}
