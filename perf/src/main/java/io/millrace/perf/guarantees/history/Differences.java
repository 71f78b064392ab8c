package io.millrace.perf.guarantees.history;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;

/** Holds what mirrors have against what they should have. */
public final class Differences {
    private static final int EXAMPLES = 30;

    private Differences() {}

    /**
     * A line for each entry that is stale, extra or missing.
     *
     * @param whole false if an entry may be missing
     */
    public static <K extends Comparable<K>> List<String> between(Map<K, ?> expected, Map<K, ?> found, boolean whole) {
        Set<K> keys = new TreeSet<>(found.keySet());
        if (whole) {
            keys.addAll(expected.keySet());
        }
        List<String> lines = new ArrayList<>();
        for (K key : keys) {
            if (!Objects.equals(expected.get(key), found.get(key))) {
                lines.add("%s is %s, and should be %s"
                        .formatted(
                                key,
                                Objects.toString(found.get(key), "missing"),
                                Objects.toString(expected.get(key), "gone")));
            }
        }
        return lines;
    }

    /** Some of the lines, evenly spaced so that each mirror that has many shows. */
    public static String excerpt(List<String> lines) {
        StringBuilder text = new StringBuilder().append(lines.size()).append(" differ:");
        for (int i = 0; i < lines.size(); i += 1 + lines.size() / EXAMPLES) {
            text.append("\n  ").append(lines.get(i));
        }
        return text.toString();
    }
}
