package io.millrace.sinks.api;

import io.millrace.engine.api.Change;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What one rule made of one change. It is valid until {@link Sink#write} returns; later its methods throw {@link
 * IllegalStateException}. What they return is the caller's to keep, except the change.
 *
 * <p>Only Millrace implements this interface, and a release may add methods to it.
 */
public interface Write {
    /** What a write does to its key. A release may add kinds, for rules that ask for them. */
    enum Kind {
        /** Replaces the key's value. */
        SET,
        /** Removes the key. It has no value. */
        DELETE,
        /** Adds the value to the end of the key's list. It is never left out of a batch for another append. */
        APPEND
    }

    /** {@return what it does to its key} */
    Kind kind();

    /** {@return the name of the rule that made it} */
    String rule();

    /** {@return the rule's key, filled in} */
    String key();

    /** {@return the payload as text, decompressed; null for a delete} */
    @Nullable
    String value();

    /** {@return the payload as Redis would hold it, compressed if the rule or the sink says so; null for a delete} */
    byte @Nullable [] rawValue();

    /** {@return how long the key should live after this write; null for no limit} */
    @Nullable
    Duration ttl();

    /** {@return the change that caused it, whose source and version tell a repeat from a new change} */
    Change change();

    /**
     * Makes this write a dead letter, if {@link Sink#write} then returns normally. The batch's other writes count as
     * taken. If this one had replaced an earlier write to its key, the batch comes again from that write on.
     *
     * @param reason why; it is logged, so keep row values out of it
     */
    void reject(String reason);
}
