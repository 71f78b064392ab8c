package io.millrace.perf.soak;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Compares the ids that a sink holds with those that it should. */
final class Ids {
    private Ids() {}

    /** How many are missing or too many. Unlike a difference of sizes, one of each does not cancel out. */
    static int differences(List<Long> expected, List<Long> found) {
        Map<Long, Integer> surplus = new HashMap<>();
        found.forEach(id -> surplus.merge(id, 1, Integer::sum));
        expected.forEach(id -> surplus.merge(id, -1, Integer::sum));
        return surplus.values().stream().mapToInt(Math::abs).sum();
    }
}
