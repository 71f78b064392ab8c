package io.millrace.tools.cases;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import io.millrace.engine.row.JsonValues;
import io.millrace.engine.settings.Type;
import io.millrace.tools.config.YamlData;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A test file's values as JSON text. */
final class WrittenJson {
    private static final Pattern LITERAL = Pattern.compile("true|false|-?(0|[1-9]\\d*)(\\.\\d+)?([eE][+-]?\\d{1,3})?");

    /** As MySQL keeps a document's keys. */
    private static final Comparator<String> STORED_ORDER = Comparator.comparing(
            key -> key.getBytes(UTF_8),
            Comparator.<byte[]>comparingInt(bytes -> bytes.length).thenComparing(Arrays::compareUnsigned));

    private WrittenJson() {}

    /** Only what JSON itself would take for a number or a boolean is one. */
    static String of(YamlData value) {
        if (value.isMapping()) {
            return object(
                    value.entries().entrySet().stream().map(entry -> member(entry.getKey(), of(entry.getValue()))));
        } else if (value.isList()) {
            return array(value.items().stream().map(WrittenJson::of));
        } else if (value.isNull()) {
            return "null";
        }
        return value.isPlain() && LITERAL.matcher(value.text()).matches() ? value.text() : string(value.text());
    }

    /** Of what {@link JsonValues#parse} gives. */
    static String ofParsed(@Nullable Object value) {
        if (value instanceof Map<?, ?> members) {
            return object(members.entrySet().stream()
                    .map(entry -> member(String.valueOf(entry.getKey()), ofParsed(entry.getValue()))));
        } else if (value instanceof List<?> items) {
            return array(items.stream().map(WrittenJson::ofParsed));
        }
        return value instanceof String text ? string(text) : String.valueOf(value);
    }

    /** A valid document as MySQL gives it back: its keys are sorted, and a fraction is a double. */
    static String asStored(String json) {
        return stored(JsonValues.parse(json.getBytes(UTF_8), true));
    }

    private static String stored(@Nullable Object value) {
        if (value instanceof Map<?, ?> members) {
            return object(members.keySet().stream()
                    .map(String::valueOf)
                    .sorted(STORED_ORDER)
                    .map(key -> member(key, stored(members.get(key)))));
        } else if (value instanceof List<?> items) {
            return array(items.stream().map(WrittenJson::stored));
        } else if (value instanceof BigDecimal number) {
            Type.require(Double.isFinite(number.doubleValue()), "Write numbers that a double can hold.");
            return String.valueOf(number.doubleValue()).replace('E', 'e');
        }
        return ofParsed(value);
    }

    static String string(String text) {
        return '"' + new String(JsonStringEncoder.getInstance().quoteAsString(text)) + '"';
    }

    private static String member(String key, String json) {
        return string(key) + ":" + json;
    }

    private static String object(Stream<String> members) {
        return members.collect(joining(",", "{", "}"));
    }

    private static String array(Stream<String> items) {
        return items.collect(joining(",", "[", "]"));
    }
}
