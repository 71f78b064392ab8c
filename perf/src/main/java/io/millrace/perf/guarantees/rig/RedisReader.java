package io.millrace.perf.guarantees.rig;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.codec.StringCodec;
import io.millrace.perf.guarantees.history.Change;
import io.millrace.perf.guarantees.history.History.Delivery;
import io.millrace.perf.launch.RunFailure;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Reads what was delivered, straight from the primaries and with none of Millrace's code. Any thread may call it. */
final class RedisReader implements AutoCloseable {
    private static final int PAGE = 5000;
    private static final JsonFactory JSON = new JsonFactory();

    private final Redis redis;
    private final RedisClient client = RedisClient.create();
    private final Map<Integer, StatefulRedisConnection<String, byte[]>> connections = new ConcurrentHashMap<>();

    RedisReader(Redis redis) {
        this.redis = redis;
        client.setOptions(ClientOptions.builder().autoReconnect(false).build());
    }

    static String listKey(int list) {
        return "log:" + list;
    }

    static String valueKey(int id) {
        return "item:" + id;
    }

    /** The tag keeps it on the server of the row's value key, so that the two lose their data together. */
    static String mirrorKey(int id) {
        return "mirror:{" + valueKey(id) + "}";
    }

    private RedisCommands<String, byte[]> serverOf(String key) {
        return connections
                .compute(redis.primaryOf(key).port(), (port, old) -> {
                    if (old != null && old.isOpen()) {
                        return old;
                    }
                    return client.connect(
                            RedisCodec.of(StringCodec.UTF8, ByteArrayCodec.INSTANCE),
                            RedisURI.Builder.redis("127.0.0.1", port)
                                    .withTimeout(Duration.ofSeconds(20))
                                    .build());
                })
                .sync();
    }

    long length(int list) {
        return serverOf(listKey(list)).llen(listKey(list));
    }

    /** The entries that the list has now. */
    List<Delivery> list(int list) {
        return list(listKey(list));
    }

    List<Delivery> list(String key) {
        List<Delivery> entries = new ArrayList<>();
        long length = serverOf(key).llen(key);
        for (long from = 0; from < length; from += PAGE) {
            serverOf(key).lrange(key, from, from + PAGE - 1).forEach(payload -> entries.add(parse(payload)));
        }
        return entries;
    }

    /** The stamp in a row's value key, or 0 if there is no such key. */
    long stamp(int id) {
        return stamp(valueKey(id));
    }

    /** The same for its mirror's key. */
    long mirroredStamp(int id) {
        return stamp(mirrorKey(id));
    }

    private long stamp(String key) {
        byte[] payload = serverOf(key).get(key);
        return payload == null ? 0 : parse(payload).change().newStamp();
    }

    Map<Integer, Long> values() {
        return stamps(RedisReader::valueKey);
    }

    Map<Integer, Long> mirrors() {
        return stamps(RedisReader::mirrorKey);
    }

    private Map<Integer, Long> stamps(IntFunction<String> key) {
        Map<Integer, Long> values = new HashMap<>();
        IntStream.range(0, Table.IDS).forEach(id -> values.put(id, stamp(key.apply(id))));
        values.values().removeIf(stamp -> stamp == 0);
        return values;
    }

    static Delivery parse(byte[] payload) {
        long[] before = new long[2];
        long[] after = new long[2];
        long version = 0;
        try (JsonParser json = JSON.createParser(payload)) {
            json.nextToken();
            for (String field = json.nextFieldName(); field != null; field = json.nextFieldName()) {
                if (json.nextToken() == JsonToken.START_OBJECT) {
                    long[] image = field.equals("before") ? before : after;
                    for (String column = json.nextFieldName(); column != null; column = json.nextFieldName()) {
                        image[column.equals("id") ? 0 : 1] = json.nextLongValue(-1);
                    }
                } else if (field.equals("version")) {
                    version = json.getLongValue();
                } else {
                    json.skipChildren();
                }
            }
        } catch (IOException e) {
            throw new RunFailure("A payload is no JSON: " + e.getMessage());
        }
        return new Delivery(new Change((int) before[0], before[1], (int) after[0], after[1]), version);
    }

    @Override
    public void close() {
        client.shutdown(0, 2, TimeUnit.SECONDS);
    }
}
