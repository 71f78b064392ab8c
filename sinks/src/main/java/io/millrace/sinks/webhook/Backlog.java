package io.millrace.sinks.webhook;

import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The messages that the rate had no room for: those that wait to be sent whole, and the counts of those that are folded.
 * An alert is not folded if that would leave the receiver wrong about a key of which it has been told. Its sink's caller
 * owns it.
 */
final class Backlog {
    static final int MAX_TOLD_KEYS = 1024;
    private static final int MAX_BYTES = 1 << 20;
    private static final int MAX_QUIET = 1024;
    private static final int MAX_BUSY = 256;

    /** The quiet senders' messages wait for about so many periods at most. */
    private static final int QUIET_PERIODS = 10;

    /** Why a message waits, in the order in which they are sent. */
    enum Queue {
        QUIET,
        BUSY,

        /** It would be folded, but it changes what the receiver believes of its key. */
        CORRECTION
    }

    record Waiting(Queue queue, Subject subject, WebhookMessage message) {}

    private final long maxQuiet;
    private final int maxBusy;
    private final SuppressedMessages fold = new SuppressedMessages();
    private final Deque<Waiting> quiet = new ArrayDeque<>();
    private final Deque<Waiting> busy = new ArrayDeque<>();
    private final Map<String, Waiting> corrections = new LinkedHashMap<>();

    /** Whether the last message that was sent of each key said that it is resolved. The latest key is last. */
    private final Map<String, Boolean> told = new LinkedHashMap<>();

    /** The senders that may have messages in the first two queues. */
    private final Set<String> queued = new HashSet<>();

    private long sizeBytes;

    Backlog(int messagesPerPeriod) {
        maxQuiet = Math.min(MAX_QUIET, (long) QUIET_PERIODS * messagesPerPeriod);
        maxBusy = Math.min(MAX_BUSY, messagesPerPeriod);
    }

    SuppressedMessages fold() {
        return fold;
    }

    Map<String, Boolean> told() {
        return Collections.unmodifiableMap(told);
    }

    /** In the order in which they are sent. */
    Stream<Waiting> waiting() {
        return Stream.of(quiet, busy, corrections.values()).flatMap(Collection::stream);
    }

    /** The next to be sent; null if none waits. */
    @Nullable
    Waiting next() {
        if (!quiet.isEmpty() || !busy.isEmpty()) {
            return quiet.isEmpty() ? busy.element() : quiet.element();
        }
        return corrections.isEmpty() ? null : corrections.values().iterator().next();
    }

    /** Whether a new message of that sender would pass an earlier one if it were taken for a quiet sender's. */
    boolean hasBusy(String sender) {
        return queued.contains(sender)
                && busy.stream().anyMatch(each -> each.subject().sender().equals(sender));
    }

    /** Has it wait. At a bound, messages of busy senders are folded first, and those of quiet ones last. */
    void add(Waiting message, long nowMs) {
        put(message);
        while (busy.size() > maxBusy || (sizeBytes > MAX_BYTES && !busy.isEmpty())) {
            fold(takeOut(busy.getLast()), nowMs);
        }
        if (quiet.size() > maxQuiet) {
            fold(takeOut(quiet.getLast()), nowMs);
        }
        keepToSize(nowMs);
    }

    private void keepToSize(long nowMs) {
        while (sizeBytes > MAX_BYTES) {
            Waiting dropped = corrections.isEmpty()
                    ? (busy.isEmpty() ? quiet : busy).getLast()
                    : corrections.values().iterator().next();
            count(takeOut(dropped).subject(), nowMs);
        }
    }

    /** Folds a flooding sender's message, after those of its own that wait. */
    void foldFlood(Subject subject, Supplier<WebhookMessage> message, long nowMs) {
        if (queued.remove(subject.sender())) {
            Stream.concat(quiet.stream(), busy.stream())
                    .filter(each -> each.subject().sender().equals(subject.sender()))
                    .toList()
                    .forEach(each -> fold(takeOut(each), nowMs));
        }
        fold(subject, message, nowMs);
        keepToSize(nowMs);
    }

    private void fold(Waiting waiting, long nowMs) {
        fold(waiting.subject(), waiting::message, nowMs);
    }

    private void fold(Subject subject, Supplier<WebhookMessage> message, long nowMs) {
        dropCorrection(subject.key(), nowMs);

        // What waits of the key is sent before any correction.
        Boolean believed = told.get(subject.key());
        if (!subject.key().isEmpty() && queued.contains(subject.sender())) {
            for (Waiting earlier : Stream.concat(quiet.stream(), busy.stream()).toList()) {
                believed = earlier.subject().key().equals(subject.key())
                        ? Boolean.valueOf(earlier.subject().resolved())
                        : believed;
            }
        }

        if (believed == null || believed == subject.resolved()) {
            count(subject, nowMs);
        } else {
            put(new Waiting(Queue.CORRECTION, subject, message.get()));
        }
    }

    /** Notes that a new message has been delivered, which leaves an older correction of its key out of date. */
    void delivered(Subject subject, long nowMs) {
        dropCorrection(subject.key(), nowMs);
        tell(subject.key(), subject.resolved());
    }

    /** Takes out one that has been posted. */
    void posted(Waiting message, boolean delivered) {
        takeOut(message);
        if (delivered) {
            tell(message.subject().key(), message.subject().resolved());
        }
    }

    /** Folds the correction of that key, which a later message is about to overtake. */
    void dropCorrection(String key, long nowMs) {
        Waiting outdated = corrections.get(key);
        if (outdated != null) {
            count(takeOut(outdated).subject(), nowMs);
        }
    }

    void tell(String key, boolean resolved) {
        if (!key.isEmpty()) {
            told.remove(key);
            told.put(key, resolved);
            if (told.size() > MAX_TOLD_KEYS) {
                told.remove(told.keySet().iterator().next());
            }
        }
    }

    private void count(Subject subject, long nowMs) {
        fold.add(subject.kind(), 1, nowMs);
    }

    /** Whatever the bounds. */
    void put(Waiting message) {
        sizeBytes += message.message().body().length;
        if (message.queue() == Queue.CORRECTION) {
            corrections.put(message.subject().key(), message);
        } else {
            queued.add(message.subject().sender());
            (message.queue() == Queue.QUIET ? quiet : busy).add(message);
        }
    }

    private Waiting takeOut(Waiting message) {
        sizeBytes -= message.message().body().length;
        if (message.queue() == Queue.CORRECTION) {
            corrections.remove(message.subject().key());
        } else {
            (message.queue() == Queue.QUIET ? quiet : busy).remove(message);
        }
        return message;
    }
}
