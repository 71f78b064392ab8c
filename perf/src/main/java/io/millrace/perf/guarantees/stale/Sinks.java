package io.millrace.perf.guarantees.stale;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import io.millrace.perf.guarantees.rig.Redis;
import io.millrace.perf.index.Index;
import io.millrace.tools.servers.OpenSearchServer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One pipeline's Redis and index, and the keys that an application keeps in them. One thread owns it. */
final class Sinks implements AutoCloseable {
    private static final JsonNode OWN_VALUE =
            JsonNodeFactory.instance.objectNode().put("state", "the application's");

    /** A mirror's template could have made these, so an audit reports them, and its repair removes them. */
    static final List<String> LOOKALIKES =
            List.of("order0:9001", "order1:9001", "tariff0:9001", "visit0:9001", "doc_tariff0:9001");

    /** No row could give these. */
    private static final List<String> NEIGHBOURS =
            List.of("order0:7:views", "tariff0", "visit0-banner", "doc_order0:7:views");

    private static final String FIELDS = Stream.of(
                    "id", "merchant_id", "menu", "chef_id", "buyer", "pos", "price", "zone", "state", "stamp")
            .map("\"%s\": {\"type\": \"keyword\"}, "::formatted)
            .collect(Collectors.joining("", "{", "\"chef\": {\"enabled\": false}, \"extras\": {\"enabled\": false}}"));

    /** Small batches, so that trades and resyncs straddle them. */
    private static final String LANES =
            "batch: { maxWrites: 40 }, lanes: [{ name: bulk, when: \"txn.rows > 15 || row.state == 'PAID'\", maxRate: 5000/s }]";

    private final String indexName;
    private final Redis redis;
    private final Keyspace keyspace;
    private final @Nullable OpenSearchServer search;
    private @Nullable Index index;

    Sinks(Deployment deployment, @Nullable OpenSearchServer search) {
        this.search = search;
        indexName = deployment.toString();
        index = search == null ? null : newIndex(search);
        redis = new Redis(deployment.topology());
        keyspace = new Keyspace(redis);
    }

    private Index newIndex(OpenSearchServer server) {
        return new Index(server.port(), indexName, FIELDS, Duration.ofSeconds(1));
    }

    /** The entries of {@code sinks}. */
    String yaml() {
        String cache = "  cache: { type: redis, compression: none, %s, %s }\n".formatted(redis.settings(), LANES);
        return search == null
                ? cache
                : cache + "  search: { type: opensearch, uri: '%s', %s }\n".formatted(search.uri(), LANES);
    }

    String indexName() {
        return indexName;
    }

    Keyspace keyspace() {
        return keyspace;
    }

    void replaceIndex() {
        Objects.requireNonNull(index).close();
        index = newIndex(Objects.requireNonNull(search));
    }

    /** All that they hold, as {@link Entries}. */
    Map<String, String> entries() {
        Map<String, String> entries = keyspace.entries();
        if (index != null) {
            index.forEach((id, document) -> entries.put(id, Entries.text(document)));
        }
        return entries;
    }

    /** The application's keys, as {@link Entries}. */
    Map<String, String> ownEntries() {
        Map<String, String> entries = new TreeMap<>();
        Stream.concat(LOOKALIKES.stream(), NEIGHBOURS.stream())
                .filter(key -> index != null || !isDocument(key))
                .forEach(key -> entries.put(key, Entries.text(OWN_VALUE)));
        return entries;
    }

    /** Those of them that one of these mirrors could have written. */
    static Set<String> lookalikes(List<Mirror> mirrors) {
        return LOOKALIKES.stream()
                .filter(key -> mirrors.stream().anyMatch(mirror -> key.startsWith(mirror.prefix() + ":")))
                .collect(Collectors.toSet());
    }

    /** Writes those of the application's keys that are among these. */
    void plant(Set<String> keys) {
        Map<String, JsonNode> values = new HashMap<>();
        for (String key : keys) {
            if (isDocument(key)) {
                Objects.requireNonNull(index).put(key, OWN_VALUE.toString());
            } else {
                values.put(key, OWN_VALUE);
            }
        }
        keyspace.set(values);
    }

    static boolean isDocument(String key) {
        return key.startsWith("doc_");
    }

    @Override
    public void close() {
        redis.close();
    }
}
