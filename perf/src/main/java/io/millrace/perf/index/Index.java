package io.millrace.perf.index;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;

/** One index of one shard, on a throw-away OpenSearch. Any thread may call it. */
public final class Index implements AutoCloseable {
    static final ObjectMapper JSON = new ObjectMapper();

    private static final int TIMEOUT_MS = 120_000;
    private static final int PAGE = 10_000;

    private final String server;
    private final String name;

    /**
     * Creates the index.
     *
     * @param fields the mapping's {@code properties}; any other field is refused
     * @param gcDeletes how long it remembers the version of a deleted document
     */
    public Index(int port, String name, String fields, Duration gcDeletes) {
        this.server = "http://127.0.0.1:" + port + "/";
        this.name = name;
        // Unless refresh_interval is set, an index stops refreshing 30 s after its creation, which would favour slow
        // runs.
        call("PUT", name, """
                {"settings": {"number_of_shards": 1, "number_of_replicas": 0, "refresh_interval": "1s", "gc_deletes": "%dms"},
                 "mappings": {"dynamic": "strict", "properties": %s}}""".formatted(gcDeletes.toMillis(), fields));
    }

    /** The body of a bulk request that indexes those documents, by id. */
    public static byte[] bulkBody(Map<String, String> documents) {
        StringBuilder body = new StringBuilder();
        documents.forEach((id, document) -> body.append("{\"index\":{\"_id\":\"")
                .append(id)
                .append("\"}}\n")
                .append(document)
                .append('\n'));
        return body.toString().getBytes(UTF_8);
    }

    public void bulk(byte[] body) {
        JsonNode answer = call("POST", name + "/_bulk?filter_path=errors,items.*.error", body);
        if (answer.required("errors").asBoolean()) {
            throw new IllegalStateException(
                    "A document was refused: " + answer.path("items").path(0));
        }
    }

    public void put(String id, String document) {
        call("PUT", name + "/_doc/" + id, document);
    }

    /** A document as it is now, whether or not a search shows it yet. It is a missing node if there is none. */
    public JsonNode get(long id) {
        return get(List.of(id)).get(0);
    }

    /** The same for several, in one request. */
    public List<JsonNode> get(List<Long> ids) {
        List<JsonNode> documents = new ArrayList<>();
        for (JsonNode found :
                call("POST", name + "/_mget", "{\"ids\":" + ids + "}").required("docs")) {
            if (found.has("error")) {
                throw new IllegalStateException("A document cannot be read: " + found);
            }
            documents.add(found.path("_source"));
        }
        return documents;
    }

    /** How many times a document has been indexed since the server started. It costs the server next to nothing. */
    public long writes() {
        return call("GET", name + "/_stats/indexing", "")
                .requiredAt("/_all/primaries/indexing/index_total")
                .asLong();
    }

    /** How many documents match a query in the syntax of {@code query_string}. */
    public long count(String query) {
        refresh();
        return call("POST", name + "/_count", "{\"query\":{\"query_string\":{\"query\":\"" + query + "\"}}}")
                .required("count")
                .asLong();
    }

    /** How the whole index differs from those documents, if it does. */
    public Optional<String> differenceFrom(Map<String, String> expected) {
        Comparison comparison = new Comparison(expected);
        forEach(comparison::add);
        return comparison.difference();
    }

    /** Gives every document, with its id. */
    public void forEach(BiConsumer<String, JsonNode> documents) {
        refresh();
        JsonNode page = call("POST", name + "/_search?scroll=2m&sort=_doc&size=" + PAGE, "{}");
        while (!page.requiredAt("/hits/hits").isEmpty()) {
            page.requiredAt("/hits/hits")
                    .forEach(hit -> documents.accept(hit.required("_id").asText(), hit.required("_source")));
            page = call("POST", "_search/scroll?scroll=2m", "{\"scroll_id\":" + page.required("_scroll_id") + "}");
        }
        call("DELETE", "_search/scroll", "{\"scroll_id\":" + page.required("_scroll_id") + "}");
    }

    /** Has it answer every write with 429, as it does on a full disk, or take them again. */
    public void refuseWrites(boolean refuse) {
        call("PUT", name + "/_settings", "{\"index.blocks.read_only_allow_delete\":" + refuse + "}");
    }

    private void refresh() {
        call("POST", name + "/_refresh", "");
    }

    private JsonNode call(String method, String path, String body) {
        return call(method, path, body.getBytes(UTF_8));
    }

    /** This client blocks and has no threads, so it takes the least from the cores that it shares with the server. */
    private JsonNode call(String method, String path, byte[] body) {
        try {
            HttpURLConnection http =
                    (HttpURLConnection) URI.create(server + path).toURL().openConnection(Proxy.NO_PROXY);
            http.setRequestMethod(method);
            http.setReadTimeout(TIMEOUT_MS);
            http.setRequestProperty("Accept", "application/json");
            http.setRequestProperty("Content-Type", "application/json");
            if (body.length > 0) {
                http.setDoOutput(true);
                http.getOutputStream().write(body);
            }
            boolean good = http.getResponseCode() < HttpURLConnection.HTTP_MULT_CHOICE;
            try (InputStream in = good ? http.getInputStream() : http.getErrorStream()) {
                byte[] answer = in == null ? new byte[0] : in.readAllBytes();
                if (!good) {
                    throw new IOException(http.getResponseCode() + " " + new String(answer, UTF_8));
                }
                return JSON.readTree(answer);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(method + " " + path + " failed: " + e.getMessage(), e);
        }
    }

    /** Deletes the index. */
    @Override
    public void close() {
        call("DELETE", name, "");
    }
}
