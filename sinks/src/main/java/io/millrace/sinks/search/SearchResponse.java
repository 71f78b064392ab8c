package io.millrace.sinks.search;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What the server replied to one request. Its text may quote rows, so none of it goes into a message. */
final class SearchResponse {
    /** An error's reason may quote a whole value. */
    private static final JsonFactory JSON = JsonFactory.builder()
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxStringLength(Integer.MAX_VALUE)
                    .build())
            .build();

    private static final byte[] ITEMS = "{\"items\":[".getBytes(UTF_8);
    private static final byte[] INDEXED = "{\"index\":{\"status\":20".getBytes(UTF_8);

    /** That, the last digit, two braces, and a comma or the closing bracket. */
    private static final int INDEXED_BYTES = INDEXED.length + 4;

    private final int status;
    private final byte[] body;

    SearchResponse(int status, byte[] body) {
        this.status = status;
        this.body = body;
    }

    int status() {
        return status;
    }

    byte[] body() {
        return body;
    }

    /** Each plain value by its path, such as {@code /version/number}. Empty if the body is not JSON. */
    Map<String, String> fields() {
        Map<String, String> fields = new HashMap<>();
        try (JsonParser json = JSON.createParser(body)) {
            for (JsonToken token = json.nextToken(); token != null; token = json.nextToken()) {
                if (token.isScalarValue()) {
                    fields.put(json.getParsingContext().pathAsPointer().toString(), json.getText());
                }
            }
            return fields;
        } catch (IOException notJson) {
            return Map.of();
        }
    }

    /** What it says of the request as a whole. */
    BulkResult whole() {
        Map<String, String> fields = fields();
        return new BulkResult(status, fields.getOrDefault("/error/type", ""), fields.getOrDefault("/error/reason", ""));
    }

    /** Whether it is the usual reply to that many documents, which says that each was indexed. That needs no parser. */
    boolean hasStored(int documents) {
        boolean usual = body.length == ITEMS.length + (long) documents * INDEXED_BYTES + 1 && has(ITEMS, 0);
        for (int i = 0; usual && i < documents; i++) {
            usual = has(INDEXED, ITEMS.length + i * INDEXED_BYTES);
        }
        return usual;
    }

    private boolean has(byte[] text, int offset) {
        return Arrays.equals(body, offset, offset + text.length, text, 0, text.length);
    }

    /** The result of each action of a bulk request, in order. Empty if it is no such reply. */
    List<BulkResult> items() {
        List<BulkResult> items = new ArrayList<>();
        try (JsonParser json = JSON.createParser(body)) {
            json.nextToken();
            for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
                if (json.nextToken() == JsonToken.START_ARRAY && name.equals("items")) {
                    while (json.nextToken() == JsonToken.START_OBJECT) {
                        items.add(item(json));
                    }
                } else {
                    json.skipChildren();
                }
            }
            return items;
        } catch (IOException notJson) {
            return List.of();
        }
    }

    /** Reads the rest of <code>{"index":{"status":400,"error":{"type":"…","reason":"…"}}}</code>. */
    private static BulkResult item(JsonParser json) throws IOException {
        int status = 0;
        String type = "";
        String reason = "";
        json.nextToken();
        json.nextToken();
        for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
            JsonToken value = json.nextToken();
            if (name.equals("status")) {
                status = json.getValueAsInt();
            } else if (name.equals("error") && value == JsonToken.START_OBJECT) {
                for (String part = json.nextFieldName(); part != null; part = json.nextFieldName()) {
                    json.nextToken();
                    type = part.equals("type") ? json.getValueAsString("") : type;
                    reason = part.equals("reason") ? json.getValueAsString("") : reason;
                    json.skipChildren();
                }
            } else {
                json.skipChildren();
            }
        }
        json.nextToken();
        return new BulkResult(status, type, reason);
    }
}
