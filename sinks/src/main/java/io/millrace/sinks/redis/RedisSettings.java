package io.millrace.sinks.redis;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * A Redis to write to.
 *
 * @param uri any Lettuce URI; it may hold a password
 * @param ca a PEM file of the authorities to trust instead of Java's own
 * @param cert a PEM file of the client's certificate, which goes with {@code key}
 */
public record RedisSettings(
        String uri,
        boolean cluster,
        @Nullable Path ca,
        @Nullable Path cert,
        @Nullable Path key) {

    /**
     * SKELETON: the URI with its secrets masked.
     *
     * @throws IllegalArgumentException if it is not a Redis URI; the message holds no secret
     */
    public static String masked(String uri) {
        throw new UnsupportedOperationException();
    }

    @Override
    public String toString() {
        return masked(uri);
    }
}
