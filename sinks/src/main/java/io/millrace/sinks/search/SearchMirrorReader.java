package io.millrace.sinks.search;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonStreamContext;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.row.JsonText;
import io.millrace.sinks.destination.MirrorReader;
import java.io.IOException;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Reads mirrors' documents. One thread owns it. */
final class SearchMirrorReader implements MirrorReader {
    private static final JsonFactory JSON = JsonFactory.builder()
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxStringLength(Integer.MAX_VALUE)
                    .build())
            .build();

    private static final String SCROLL_LIFE = "2m";
    private static final String LISTING = "{\"size\":5000,\"_source\":false,\"sort\":[\"_doc\"]}";
    private static final String LISTED =
            "filter_path=_scroll_id,_shards.failed,timed_out,hits.hits._index,hits.hits._id";
    private static final String EXISTING = "ignore_unavailable=true&allow_no_indices=true";

    private final SearchSettings settings;
    private final SearchClient client;

    SearchMirrorReader(SearchSettings settings) {
        this.settings = settings;
        client = new SearchClient(settings);
    }

    @Override
    public String address() {
        return settings.uri().toString();
    }

    @Override
    public List<Stored> read(List<Read> reads) {
        List<Stored> answers = new ArrayList<>(Collections.nCopies(reads.size(), Stored.ABSENT));
        List<Integer> asked = new ArrayList<>();
        ByteWriter body = new ByteWriter(64 * reads.size()).putUtf8("{\"docs\":[");
        for (int i = 0; i < reads.size(); i++) {
            String key = new String(reads.get(i).place().key(), UTF_8);
            int slash = key.indexOf('/');
            // The server would refuse the whole request for a name that no document can have.
            if (slash > 0 && slash < key.length() - 1 && IndexNames.isValid(key.substring(0, slash))) {
                JsonText.write(
                        key.substring(0, slash), body.putUtf8(asked.isEmpty() ? "{\"_index\":" : ",{\"_index\":"));
                JsonText.write(key.substring(slash + 1), body.putUtf8(",\"_id\":"));
                body.putUtf8(reads.get(i).depth() == Depth.PRESENCE ? ",\"_source\":false}" : "}");
                asked.add(i);
            }
        }
        if (asked.isEmpty()) {
            return answers;
        }
        byte[] reply = require(client.send(
                "POST",
                "/_mget?filter_path=docs.found,docs._version,docs._source,docs.error.type",
                body.putUtf8("]}")));
        try (JsonParser json = JSON.createParser(reply)) {
            json.nextToken();
            json.nextToken();
            json.nextToken();
            for (int place : asked) {
                if (json.nextToken() != JsonToken.START_OBJECT) {
                    throw unexpected();
                }
                answers.set(place, document(json, reply));
            }
        } catch (IOException e) {
            throw unexpected();
        }
        return answers;
    }

    private static Stored document(JsonParser json, byte[] reply) throws IOException {
        boolean found = false;
        long version = 0;
        byte[] source = "{}".getBytes(UTF_8);
        for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
            json.nextToken();
            switch (name) {
                case "found" -> found = json.getBooleanValue();
                case "_version" -> version = json.getLongValue();
                case "_source" -> {
                    int start = (int) json.currentTokenLocation().getByteOffset();
                    source = Arrays.copyOfRange(reply, start, (int)
                            json.skipChildren().currentLocation().getByteOffset());
                }
                case "error" -> {
                    json.nextToken();
                    String type = json.nextTextValue();
                    if (!BulkResult.NO_INDEX.equals(type)) {
                        throw new UnavailableException(
                                "The search server does not give a document (%s). Check the index's health, and that the account may read it."
                                        .formatted(type));
                    }
                    json.nextToken();
                }
                default -> json.skipChildren();
            }
        }
        return found ? new Stored(State.PRESENT, source, false, version) : Stored.ABSENT;
    }

    @Override
    public void scan(List<List<String>> templates, Consumer<List<List<byte[]>>> pages) {
        for (String name :
                templates.stream().map(SearchMirrorReader::indexesOf).distinct().toList()) {
            String path = "/" + URLEncoder.encode(name, UTF_8);
            // A search shows only what the last refresh did. An account that may not ask for one sees a second less.
            client.send("POST", path + "/_refresh?" + EXISTING, new ByteWriter(0));
            list(path, name, aliases(path, name), pages);
        }
    }

    /** The name, or a pattern for the names, before the first slash. */
    private static String indexesOf(List<String> literals) {
        String key = String.join("*", literals);
        return key.substring(0, key.indexOf('/'));
    }

    /** By index. Another rule may write the same documents under any of them. */
    private Map<String, List<String>> aliases(String path, String name) {
        SearchResponse answer = client.get(path + "/_alias?" + EXISTING);
        Map<String, List<String>> aliases = new HashMap<>();
        if (answer.status() != 200 && !name.contains("*")) {
            return aliases;
        }
        try (JsonParser json = JSON.createParser(require(answer))) {
            for (JsonToken token = json.nextToken(); token != null; token = json.nextToken()) {
                JsonStreamContext within = json.getParsingContext();
                if (token == JsonToken.FIELD_NAME && within.getNestingDepth() == 3) {
                    aliases.computeIfAbsent(within.getParent().getParent().getCurrentName(), index -> new ArrayList<>())
                            .add(json.currentName());
                }
            }
        } catch (IOException e) {
            throw unexpected();
        }
        return aliases;
    }

    private void list(String path, String name, Map<String, List<String>> aliases, Consumer<List<List<byte[]>>> pages) {
        String scroll = "";
        try {
            while (true) {
                Map<String, String> fields = new SearchResponse(
                                200,
                                require(
                                        scroll.isEmpty()
                                                ? client.send(
                                                        "POST",
                                                        "%s/_search?scroll=%s&%s&%s"
                                                                .formatted(path, SCROLL_LIFE, EXISTING, LISTED),
                                                        new ByteWriter(64).putUtf8(LISTING))
                                                : client.send(
                                                        "POST",
                                                        "/_search/scroll?scroll=" + SCROLL_LIFE + "&" + LISTED,
                                                        naming(scroll))))
                        .fields();
                scroll = fields.getOrDefault("/_scroll_id", scroll);
                if (!"0".equals(fields.get("/_shards/failed")) || "true".equals(fields.get("/timed_out"))) {
                    throw new UnavailableException(
                            "The search server lists only a part of %s. Check that index's health.".formatted(name));
                }
                List<List<byte[]>> page = hits(fields, name, aliases);
                if (page.isEmpty()) {
                    return;
                }
                pages.accept(page);
            }
        } finally {
            forget(scroll);
        }
    }

    private static List<List<byte[]>> hits(Map<String, String> fields, String name, Map<String, List<String>> aliases) {
        List<List<byte[]>> page = new ArrayList<>();
        while (fields.containsKey("/hits/hits/" + page.size() + "/_id")) {
            String id = fields.get("/hits/hits/" + page.size() + "/_id");
            String index = String.valueOf(fields.get("/hits/hits/" + page.size() + "/_index"));
            page.add(Stream.concat(
                            name.contains("*") ? Stream.of(index) : Stream.of(name, index),
                            aliases.getOrDefault(index, List.of()).stream())
                    .distinct()
                    .map(each -> (each + "/" + id).getBytes(UTF_8))
                    .toList());
        }
        return page;
    }

    private static ByteWriter naming(String scroll) {
        ByteWriter body = new ByteWriter(256).putUtf8("{\"scroll_id\":");
        JsonText.write(scroll, body);
        return body.putByte('}');
    }

    private void forget(String scroll) {
        try {
            if (!scroll.isEmpty()) {
                client.send("DELETE", "/_search/scroll", naming(scroll));
            }
        } catch (UnavailableException ignored) {
            // The server drops it when its life is over.
        }
    }

    private static byte[] require(SearchResponse answer) {
        if (answer.status() == 401 || answer.status() == 403) {
            throw new MillraceException(
                    "The search server does not let the account read (HTTP %d). Let it read and search the mirrors' indexes, and see their aliases."
                            .formatted(answer.status()));
        } else if (answer.status() != 200) {
            throw new UnavailableException(BulkOutcome.ofRequest(answer.whole()).reason());
        }
        return answer.body();
    }

    private static UnavailableException unexpected() {
        return new UnavailableException(
                "The search server's answer is not one of OpenSearch or Elasticsearch. Check the sink's uri.");
    }

    @Override
    public void close() {
        client.close();
    }
}
