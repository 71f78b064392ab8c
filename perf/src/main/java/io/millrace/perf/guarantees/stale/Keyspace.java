package io.millrace.perf.guarantees.stale;

import com.fasterxml.jackson.databind.JsonNode;
import io.millrace.perf.guarantees.rig.Redis;
import io.millrace.perf.index.Documents;
import io.millrace.tools.servers.RedisServer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Reads and writes Redis as an application would, with none of Millrace's code. One thread owns it. */
final class Keyspace {
    /** Gives every key but lists and Millrace's own, in one reply. */
    private static final String DUMP = """
            local readers = { string = {'GET'}, hash = {'HGETALL'}, set = {'SMEMBERS'}, zset = {'ZRANGE', 0, -1, 'WITHSCORES'} }
            local all = {}
            for _, key in ipairs(redis.call('KEYS', '*')) do
              local kind = redis.call('TYPE', key).ok
              local reader = readers[kind]
              if reader and key:sub(1, 9) ~= 'millrace:' then
                all[key] = { kind, redis.call(reader[1], key, unpack(reader, 2)) }
              end
            end
            return cjson.encode(all)""";

    private static final String SET_ALL = "for i = 1, #ARGV, 2 do redis.call('SET', ARGV[i], ARGV[i + 1]) end return 1";

    private final Redis redis;

    Keyspace(Redis redis) {
        this.redis = redis;
    }

    /** All that it holds, as {@link Entries}. */
    Map<String, String> entries() {
        List<Map.Entry<String, String>> entries = new ArrayList<>();
        for (RedisServer server : redis.primaries()) {
            Documents.parse(redis.admin().text(server, "EVAL", DUMP, 0))
                    .properties()
                    .forEach(key -> add(
                            key.getKey(),
                            key.getValue().get(0).asText(),
                            key.getValue().get(1),
                            entries));
        }
        Map<String, String> byKey = new TreeMap<>();
        entries.forEach(entry -> byKey.put(entry.getKey(), entry.getValue()));
        return byKey;
    }

    private static void add(String key, String type, JsonNode reply, List<Map.Entry<String, String>> entries) {
        switch (type) {
            case "string" -> entries.add(Entries.json(key, Documents.parse(reply.asText())));
            case "hash" -> entries.add(Entries.hash(key, pairs(reply)));
            case "set" -> reply.forEach(member -> entries.add(Entries.member(key, member.asText())));
            default -> pairs(reply).forEach((member, score) -> entries.add(Entries.scored(key, member, score)));
        }
    }

    private static Map<String, String> pairs(JsonNode reply) {
        Map<String, String> pairs = new HashMap<>();
        for (int i = 0; i < reply.size(); i += 2) {
            pairs.put(reply.get(i).asText(), reply.get(i + 1).asText());
        }
        return pairs;
    }

    List<String> list(String key) {
        return redis.admin().call(redis.primaryOf(key), "LRANGE", key, 0, -1).stream()
                .map(String::valueOf)
                .toList();
    }

    void delete(List<String> keys) {
        keys.forEach(key -> redis.admin().call(redis.primaryOf(key), "DEL", key));
    }

    void set(Map<String, ? extends JsonNode> values) {
        Map<RedisServer, List<Object>> calls = new HashMap<>();
        values.forEach((key, value) -> calls.computeIfAbsent(
                        redis.primaryOf(key), server -> new ArrayList<>(List.of(SET_ALL, 0)))
                .addAll(List.of(key, value.toString())));
        calls.forEach((server, words) -> redis.admin().call(server, "EVAL", words.toArray()));
    }

    /** Empties the server that has that key. */
    void flush(String key) {
        redis.admin().call(redis.primaryOf(key), "FLUSHALL");
    }
}
