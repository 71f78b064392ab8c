package io.millrace.sinks.redis;

import io.lettuce.core.RedisURI;
import io.millrace.engine.error.MillraceException;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The server or servers behind one URI. One thread at a time owns it; any may close it. */
sealed interface Servers extends AutoCloseable permits SingleServer, ClusterServers {
    static Servers of(RedisSettings settings) {
        List<RedisURI> uris;
        try {
            uris = RedisSettings.parse(settings.uri());
        } catch (IllegalArgumentException e) {
            throw new MillraceException(String.valueOf(e.getMessage()), e);
        }
        RedisURI first = uris.get(0);
        if (first.getSocket() != null) {
            throw new MillraceException("Millrace does not reach Redis through a Unix socket. Give a host and a port.");
        }
        if (settings.cluster()
                && (first.getDatabase() != 0 || !first.getSentinels().isEmpty())) {
            throw new MillraceException(
                    "A Redis Cluster has neither database numbers nor Sentinels. Change the uri, or remove cluster: true.");
        }
        if (!settings.cluster() && uris.size() > 1) {
            throw new MillraceException("The Redis uri lists several hosts. Name one, or set cluster: true.");
        }
        return settings.cluster() ? new ClusterServers(settings, uris) : new SingleServer(settings, first);
    }

    /** Replaces what has failed. Commits and probes never do, so that a lane learns of every lost connection. */
    void connect();

    /** The link to the primary that serves the slot, with no transaction open. */
    RedisLink link(int slot);

    /** One slot of each primary. */
    default Collection<Integer> slotOfEachPrimary() {
        return List.of(0);
    }

    /** Runs requests that do not depend on each other, and returns their replies, which may be refusals. */
    List<Object> run(List<Request> requests);

    /** Runs one, and returns its reply, which may be a refusal. */
    default Object call(Request request) {
        return run(List.of(request)).get(0);
    }

    /** Runs a request that must succeed. */
    default Object require(Request request) {
        return checked(request.slot(), call(request));
    }

    /** Runs a command that reads a key, and must succeed. Null if the key has a type that the command does not read. */
    default @Nullable Object read(String command, String key, String... arguments) {
        return readReply(key, call(Request.of(command, key, arguments)));
    }

    /** The same for a reply that has come already. */
    default @Nullable Object readReply(String key, Object reply) {
        return RedisError.is(reply, "WRONGTYPE") ? null : checked(Request.slotOf(key), reply);
    }

    default Object checked(int slot, Object reply) {
        return reply instanceof RedisError ? link(slot).checked(reply) : reply;
    }

    @Override
    void close();
}
