package io.millrace.sinks.redis;

import io.millrace.engine.error.MillraceException;
import io.millrace.engine.write.LaneSink;
import java.util.List;
import java.util.function.Consumer;

/** Makes the sink that suits the settings, and reads back what it stored. */
public final class RedisSinks {
    private static final int PAGE = 256;

    /** A lane of a sink. */
    public record LaneName(String sink, String lane) {}

    private RedisSinks() {}

    /**
     * A sink for one lane, not yet connected.
     *
     * @param instance the id of this pipeline's {@code dataDir}, which only one process can hold
     */
    public static LaneSink create(RedisSettings settings, String pipeline, String sink, String lane, String instance) {
        return new RedisLaneSink(settings, new OwnKeys(pipeline, sink, lane), instance);
    }

    /** The pipeline's lanes whose progress this Redis holds. One that is not configured was renamed or removed. */
    public static List<LaneName> lanesWithProgress(RedisSettings settings, String pipeline) {
        try (Servers servers = Servers.of(settings)) {
            servers.connect();
            return lanesWithProgress(servers, pipeline);
        }
    }

    static List<LaneName> lanesWithProgress(Servers servers, String pipeline) {
        List<?> members = (List<?>) servers.require(Request.of("SMEMBERS", OwnKeys.lanes(pipeline)));
        return members.stream()
                .map(Replies::text)
                .sorted()
                .flatMap(member -> OwnKeys.ofMember(pipeline, member).stream())
                .filter(keys -> Stored.read(
                                servers, servers instanceof ClusterServers ? keys.writer() : keys.progress())
                        .exists())
                .map(keys -> new LaneName(keys.sink(), keys.lane()))
                .toList();
    }

    /** Gives the stored value of a key, or each element of a list, to the consumer; false if there is no such key. */
    public static boolean read(RedisSettings settings, String key, Consumer<byte[]> consumer) {
        try (Servers servers = Servers.of(settings)) {
            servers.connect();
            Request get = Request.of("GET", key);
            Object reply = servers.run(List.of(get)).get(0);
            if (Refusal.is(reply, "WRONGTYPE")) {
                readList(servers, key, consumer);
            } else if (servers.checked(get.slot(), reply) instanceof byte[] value) {
                consumer.accept(value);
            }
            return reply != Replies.Plain.NIL;
        }
    }

    private static void readList(Servers servers, String key, Consumer<byte[]> consumer) {
        for (long from = 0; ; from += PAGE) {
            Request range = Request.of("LRANGE", key, Long.toString(from), Long.toString(from + PAGE - 1));
            Object reply = servers.run(List.of(range)).get(0);
            if (Refusal.is(reply, "WRONGTYPE")) {
                throw new MillraceException("The Redis key holds neither a value nor a list. Read it with redis-cli.");
            }
            List<?> page = (List<?>) servers.checked(range.slot(), reply);
            page.forEach(element -> consumer.accept((byte[]) element));
            if (page.size() < PAGE) {
                return;
            }
        }
    }
}
