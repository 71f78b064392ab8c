package io.millrace.perf.guarantees.stale;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Map;
import java.util.TreeMap;

/** One form for what sinks hold and should hold: a text for each key, document, or member of a set. */
final class Entries {
    private Entries() {}

    static Map.Entry<String, String> json(String key, JsonNode value) {
        return Map.entry(key, text(value));
    }

    /** The order of an object's fields is no difference. */
    static String text(JsonNode value) {
        if (!value.isObject()) {
            return value.toString();
        }
        Map<String, String> fields = new TreeMap<>();
        value.properties().forEach(field -> fields.put(field.getKey(), text(field.getValue())));
        return fields.toString();
    }

    static Map.Entry<String, String> hash(String key, Map<String, String> fields) {
        return Map.entry(key, "the hash " + new TreeMap<>(fields));
    }

    static Map.Entry<String, String> member(String key, String member) {
        return Map.entry(key + " member " + member, "present");
    }

    static Map.Entry<String, String> scored(String key, String member, String score) {
        return Map.entry(key + " member " + member, "scored " + score);
    }
}
