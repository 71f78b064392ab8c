package io.millrace.sinks.webhook;

import org.agrona.collections.LongArrayQueue;
import org.jspecify.annotations.Nullable;

/**
 * Keeps to a limit over every stretch of time, as receivers count it: a token bucket would let twice as many through. Its
 * sink's caller owns it.
 */
final class SlidingRateLimit {
    private final int messages;
    private final long periodMs;
    private final LongArrayQueue sentAtMs = new LongArrayQueue();
    private long lastMs;

    SlidingRateLimit(WebhookSettings.@Nullable Limit limit) {
        messages = limit == null ? Integer.MAX_VALUE : limit.messages();
        periodMs = limit == null ? 0 : limit.period().toMillis();
    }

    int messages() {
        return messages;
    }

    long periodMs() {
        return periodMs;
    }

    /** How many messages still count. */
    int used(long nowMs) {
        while (!sentAtMs.isEmpty() && nowMs - sentAtMs.peekLong() >= periodMs) {
            sentAtMs.pollLong();
        }
        return sentAtMs.size();
    }

    int room(long nowMs) {
        return Math.max(0, messages - used(nowMs));
    }

    /** Until the oldest stops counting; zero if there is room. */
    long waitMs(long nowMs) {
        return room(nowMs) > 0 ? 0 : sentAtMs.peekLong() + periodMs - nowMs;
    }

    void add(long nowMs) {
        sentAtMs.addLong(nowMs);
        lastMs = nowMs;
    }

    long lastMs() {
        return lastMs;
    }

    /** Takes over an earlier run's messages, all as recent as its last. */
    void restore(long used, long atMs) {
        for (long i = 0; i < Math.min(used, messages); i++) {
            add(atMs);
        }
    }
}
