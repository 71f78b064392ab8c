package io.millrace.sinks.destination;

import io.millrace.engine.output.Shape;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads back what mirrors have written, many keys at a time, for an audit. It connects when it must, and throws an {@link
 * io.millrace.engine.error.UnavailableException} if the sink does not answer. One thread owns it.
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public interface MirrorReader extends AutoCloseable {
    /** A key of that shape, as a write names it, or for a set or a sorted set one member. */
    record Place(Shape shape, byte[] key, byte @Nullable [] member) {}

    /** Whether there is something in a place. */
    enum State {
        ABSENT,
        PRESENT,
        /** The key has another type than the shape's. */
        OTHER_TYPE
    }

    /**
     * What is in a place.
     *
     * @param value a value as it is stored, a hash's {@link io.millrace.engine.write.HashFields}, or a score as text
     * @param lasting whether it is known never to expire
     * @param version the least that a write must have to replace it
     */
    record Stored(State state, byte[] value, boolean lasting, long version) {
        public static final Stored ABSENT = new Stored(State.ABSENT, new byte[0], false, 0);
        public static final Stored OTHER_TYPE = new Stored(State.OTHER_TYPE, new byte[0], false, 0);
    }

    /** How much is wanted of what is in a place. */
    enum Depth {
        /** Whether it is there, and as much of a value as tells a tombstone. */
        PRESENCE,
        VALUE,
        /** Its value, and for a key whether it is {@link Stored#lasting}. */
        VALUE_AND_EXPIRY
    }

    /** One question. */
    record Read(Place place, Depth depth) {}

    /** Equal for two sinks that are known to have the same keys. It holds no secret. */
    String address();

    /** One answer for each, as of the call or later. */
    List<Stored> read(List<Read> reads);

    /**
     * Lists, a page at a time, at least the keys that fit one of the templates and that exist throughout. It leaves out
     * Millrace's own keys, and may repeat others. The consumer may call the other methods.
     *
     * @param templates for each, its literal parts, between which any text may stand
     * @param pages gets each key under all of its names
     */
    void scan(List<List<String>> templates, Consumer<List<List<byte[]>>> pages);

    /** The same for the members of those keys. A key of another shape has none. */
    default void members(Shape shape, List<byte[]> keys, Consumer<Place> members) {}

    /** The JSON of a stored payload; null if it cannot be read. */
    default byte @Nullable [] decompress(byte[] stored) {
        return stored;
    }

    /** False only if no pipeline but that one has written to the sink's server. */
    default boolean mayHaveOtherPipelines(String pipeline) {
        return true;
    }

    /** That pipeline's sinks that have ever written to the sink's server, as far as it shows. */
    default Set<String> sinksOf(String pipeline) {
        return Set.of();
    }

    /** Whether the sink may have dropped keys to make room. */
    default boolean hasEvicted() {
        return false;
    }

    @Override
    void close();
}
