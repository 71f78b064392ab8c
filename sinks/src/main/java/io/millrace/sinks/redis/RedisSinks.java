package io.millrace.sinks.redis;

import io.millrace.engine.write.LaneSink;
import java.util.function.Consumer;

/** SKELETON: makes the sink that suits the settings. */
public final class RedisSinks {
    private RedisSinks() {}

    /**
     * A sink for one lane, not yet connected.
     *
     * @param instance the id of this pipeline's {@code dataDir}, which only one process can hold
     */
    public static LaneSink create(RedisSettings settings, String pipeline, String sink, String lane, String instance) {
        throw new UnsupportedOperationException();
    }

    /** Gives the stored value of a key, or each element of a list, to the consumer; false if there is no such key. */
    public static boolean read(RedisSettings settings, String key, Consumer<byte[]> consumer) {
        throw new UnsupportedOperationException();
    }
}
