package io.millrace.sinks.redis;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What {@code INFO} says of one primary. Hosted services allow that where they deny {@code CONFIG}.
 *
 * @param runId differs after a restart, and between servers
 * @param policy {@code noeviction} also where there is no {@code maxmemory}
 * @param flushes how many commands have emptied or swapped a database, whichever one
 */
record NodeStats(String runId, String policy, long evictedKeys, long flushes) {
    private static final List<String> SECTIONS = List.of("server", "memory", "stats", "commandstats");
    private static final Pattern NUMBER = Pattern.compile("\\d{1,18}");

    /** Null if the server refuses to tell. */
    static @Nullable NodeStats read(RedisLink link) {
        List<Object> replies = link.call(resp -> SECTIONS.forEach(section -> resp.command("INFO", section)));
        if (replies.stream().anyMatch(RedisError.class::isInstance)) {
            return null;
        }
        Map<String, String> fields = new HashMap<>();
        replies.stream()
                .flatMap(reply -> Replies.text(reply).lines())
                .map(line -> line.split(":", 2))
                .filter(words -> words.length == 2)
                .forEach(words -> fields.put(words[0], words[1]));
        return new NodeStats(
                fields.getOrDefault("run_id", "unknown"),
                "0".equals(fields.get("maxmemory")) ? "noeviction" : fields.getOrDefault("maxmemory_policy", ""),
                firstNumber(fields.get("evicted_keys")),
                Stream.of("flushall", "flushdb", "swapdb")
                        .mapToLong(command -> firstNumber(fields.get("cmdstat_" + command)))
                        .sum());
    }

    private static long firstNumber(@Nullable String text) {
        Matcher number = NUMBER.matcher(text == null ? "" : text);
        return number.find() ? Long.parseLong(number.group()) : 0;
    }

    boolean evictsAnyKey() {
        return policy.startsWith("allkeys-");
    }

    boolean evictsExpiringKeys() {
        return evictsAnyKey() || policy.startsWith("volatile-");
    }
}
