package io.millrace.engine.write;

/** A {@link LaneSink} whose server may remove keys to make room. It answers from what it last read, and asks nothing. */
public interface EvictingSink {
    /** Which keys the server may remove. */
    enum Eviction {
        NONE,
        /** Those with a {@code ttl}, before it has passed. */
        EXPIRING_KEYS,
        /** Any, and so the progress too. */
        ALL_KEYS
    }

    /** As of the last {@link LaneSink#open} or {@link LaneSink#probe}. */
    Eviction eviction();

    /** A sink without this ability evicts nothing. */
    static EvictingSink of(LaneSink sink) {
        return ForwardingSink.find(sink, EvictingSink.class).orElse(() -> Eviction.NONE);
    }
}
