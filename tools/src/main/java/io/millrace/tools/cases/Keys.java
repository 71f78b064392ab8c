package io.millrace.tools.cases;

import io.millrace.engine.settings.Spelling;
import io.millrace.tools.config.YamlData;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads a test file's mappings, and reports what is wrong with their shape. */
final class Keys {
    private Keys() {}

    /** Whether it is a mapping that has no other keys. */
    static boolean only(YamlData mapping, String title, List<String> known) {
        if (!mapping.isMapping()) {
            mapping.problem("Expected keys for " + title + ". Write them as 'key: value', indented or in { }.");
            return false;
        }
        List<String> unknown = mapping.entries().keySet().stream()
                .filter(key -> !known.contains(key))
                .toList();
        mapping.entries().forEach((key, value) -> {
            if (unknown.contains(key)) {
                value.problem("Unknown key '" + key + "' in " + title + ". " + Spelling.remedy(key, known));
            }
        });
        return unknown.isEmpty();
    }

    /** Null if it is left out, or is {@code null}. */
    static @Nullable YamlData optional(YamlData mapping, String key) {
        YamlData value = mapping.entries().get(key);
        return value == null || value.isNull() ? null : value;
    }

    /** The same for a key that takes one value. */
    static @Nullable YamlData scalar(YamlData mapping, String key) {
        YamlData value = optional(mapping, key);
        if (value != null && !value.isScalar()) {
            value.problem(key + " takes one value here. If it starts with [ or {, put it in quotes.");
            return null;
        }
        return value;
    }

    /** Null if it is left out, and after a problem. */
    static <T> @Nullable T parsed(YamlData mapping, String key, Function<String, T> parse) {
        YamlData value = scalar(mapping, key);
        try {
            return value == null ? null : parse.apply(value.text());
        } catch (IllegalArgumentException e) {
            YamlData wrong = mapping.entries().getOrDefault(key, mapping);
            wrong.problem(key + " " + wrong.quoted() + " is not valid. " + e.getMessage());
            return null;
        }
    }

    /** The items of a list that must be there. */
    static List<YamlData> list(YamlData mapping, String key, String ifMissing) {
        YamlData value = optional(mapping, key);
        if (value == null) {
            mapping.entries().getOrDefault(key, mapping).problem("'" + key + "' is missing. " + ifMissing);
        } else if (!value.isList()) {
            value.problem(key + " must be a list. Start each entry with '- '.");
        }
        return value == null ? List.of() : value.items();
    }

    /** Reports each key, here and below, that has no value. In { }, that is what a comma makes of the rest of a value. */
    static void requireValues(YamlData data) {
        data.entries().forEach((key, value) -> {
            if (value.isPlain() && value.text().isEmpty()) {
                value.problem("'" + key + "' has no value. Write null for none, put a space after each colon,"
                        + " and quotes around a value with a comma.");
            }
            requireValues(value);
        });
        data.items().forEach(Keys::requireValues);
    }
}
