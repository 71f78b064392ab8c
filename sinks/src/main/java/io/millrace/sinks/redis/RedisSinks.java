package io.millrace.sinks.redis;

import io.millrace.engine.write.LaneSink;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Makes a Redis sink without a configuration, and reads back what one has stored. */
public final class RedisSinks {
    private RedisSinks() {}

    /**
     * A sink for one lane, not yet connected.
     *
     * @param instance the id of this pipeline's {@code dataDir}, which only one process can hold
     */
    public static LaneSink create(RedisSettings settings, String pipeline, String sink, String lane, String instance) {
        return new RedisLaneSink(settings, new OwnKeys(pipeline, sink, lane), instance, null);
    }

    /** The bytes of a key, or null if it is missing or no string. */
    public static byte @Nullable [] value(RedisSettings settings, String key) {
        try (Servers servers = Servers.of(settings)) {
            servers.connect();
            return servers.read("GET", key) instanceof byte[] value ? value : null;
        }
    }

    /**
     * Gives the consumer a stored value, each entry of a list or stream, a hash as a JSON object, or each member of a set
     * as JSON; false if there is no such key.
     */
    public static boolean read(RedisSettings settings, String key, Consumer<byte[]> consumer) {
        try (Servers servers = Servers.of(settings)) {
            servers.connect();
            return new KeyReader(servers, key, consumer).read();
        }
    }
}
