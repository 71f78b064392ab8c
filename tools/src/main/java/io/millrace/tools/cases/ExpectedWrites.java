package io.millrace.tools.cases;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.millrace.engine.row.JsonValues;
import io.millrace.tools.config.YamlData;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A case's {@code writes}. A mapping is compared on the keys that it gives, at any depth, and a list item by item. */
record ExpectedWrites(List<YamlData> writes) {
    private static final Pattern DECIMAL = Pattern.compile("-?(0|[1-9]\\d*)\\.\\d+");
    private static final int MAX_SHOWN_CHARS = 200;

    /** How those lines of {@code replay} differ from it, each as {@code FILE:LINE: sentence}. It stops at the first write that does. */
    List<String> differences(List<String> lines, YamlData place) {
        List<String> found = new ArrayList<>();
        for (int i = 0; i < Math.min(writes.size(), lines.size()) && found.isEmpty(); i++) {
            Map<?, ?> made = (Map<?, ?>) requireNonNull(parse(lines.get(i)));
            String title = "write " + (i + 1) + ": ";
            writes.get(i).entries().forEach((field, expected) -> {
                // A write has only the fields that apply to it, so null says that this one must not.
                if (made.containsKey(field) ? !isSameText(expected, made.get(field)) : !expected.isNull()) {
                    compare(expected, made, field, title + field, found);
                }
            });
        }
        if (writes.size() > lines.size()) {
            found.add("%s: write %d is missing: expected %s"
                    .formatted(
                            writes.get(lines.size()).place(),
                            lines.size() + 1,
                            cut(WrittenJson.of(writes.get(lines.size())))));
        } else if (writes.size() < lines.size()) {
            found.add("%s: expected %s, got %d".formatted(place.place(), count(writes.size(), "write"), lines.size()));
        }
        return found;
    }

    /** A rule's {@code value} is text, which {@code replay} shows without quotes if it happens to be JSON. */
    private static boolean isSameText(YamlData expected, @Nullable Object made) {
        byte[] text = expected.text().getBytes(UTF_8);
        return expected.isScalar()
                && !(made instanceof String)
                && JsonValues.isValid(text)
                && WrittenJson.ofParsed(JsonValues.parse(text, true)).equals(WrittenJson.ofParsed(made));
    }

    private static void compare(YamlData expected, Map<?, ?> parent, String key, String path, List<String> found) {
        if (parent.containsKey(key)) {
            compare(expected, parent.get(key), path, found);
        } else {
            List<String> known = parent.keySet().stream().map(String::valueOf).toList();
            found.add("%s: %s: expected %s, but there is no such field%s"
                    .formatted(
                            expected.place(),
                            path,
                            cut(WrittenJson.of(expected)),
                            known.isEmpty() ? "" : cut(". There are: " + String.join(", ", known))));
        }
    }

    private static void compare(YamlData expected, @Nullable Object made, String path, List<String> found) {
        if (expected.isMapping() && made instanceof Map<?, ?> members) {
            expected.entries().forEach((key, value) -> compare(value, members, key, path + "." + key, found));
        } else if (expected.isList()
                && made instanceof List<?> items
                && items.size() == expected.items().size()) {
            for (int i = 0; i < items.size(); i++) {
                compare(expected.items().get(i), items.get(i), path + "[" + i + "]", found);
            }
        } else if (!expected.isScalar() || !isSame(expected, made, path.contains("payload"))) {
            found.add("%s: %s: expected %s, got %s"
                    .formatted(expected.place(), path, cut(WrittenJson.of(expected)), cut(WrittenJson.ofParsed(made))));
        }
    }

    /** Without quotes, a value is whatever it meets. A payload has a DECIMAL as a string, so 12.5 is "12.50" there. */
    private static boolean isSame(YamlData expected, @Nullable Object made, boolean inPayload) {
        if (made == null || expected.isNull()) {
            return made == null && expected.isNull();
        } else if (made instanceof String text) {
            return expected.text().equals(text)
                    || (inPayload
                            && expected.isPlain()
                            && DECIMAL.matcher(text).matches()
                            && isSameNumber(expected.text(), text));
        } else if (made instanceof Boolean truth) {
            return expected.isPlain() && expected.text().equalsIgnoreCase(truth.toString());
        }
        return made instanceof Number && expected.isPlain() && isSameNumber(expected.text(), made.toString());
    }

    static boolean isSameNumber(String one, String other) {
        try {
            return new BigDecimal(one).compareTo(new BigDecimal(other)) == 0;
        } catch (NumberFormatException notOne) {
            return false;
        }
    }

    static String count(int number, String noun) {
        return number + " " + noun + (number == 1 ? "" : "s");
    }

    private static @Nullable Object parse(String json) {
        return JsonValues.parse(json.getBytes(UTF_8), true);
    }

    private static String cut(String text) {
        return text.length() > MAX_SHOWN_CHARS ? text.substring(0, MAX_SHOWN_CHARS) + "..." : text;
    }
}
