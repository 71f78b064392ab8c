package io.millrace.perf.workload;

import java.util.Arrays;
import java.util.List;
import java.util.Random;

/** Seeded draws. One thread owns it. */
final class Dice {
    private static final int MAX_RANK = 2000;
    /** At index n, the sum of 1/rank over the ranks 1 to n. */
    private static final double[] HARMONIC = new double[MAX_RANK + 1];

    static {
        for (int rank = 1; rank <= MAX_RANK; rank++) {
            HARMONIC[rank] = HARMONIC[rank - 1] + 1.0 / rank;
        }
    }

    // Random's algorithm is part of its specification, so a seed means the same on every JDK.
    private final Random random;

    Dice(long seed) {
        random = new Random(seed);
    }

    int below(int limit) {
        return random.nextInt(limit);
    }

    /** From {@code low} up to, and without, {@code limit}. */
    int between(int low, int limit) {
        return low + below(limit - low);
    }

    String pick(List<String> choices) {
        return choices.get(below(choices.size()));
    }

    /** An index, in proportion to its weight. */
    int weighted(int... weights) {
        int rest = below(Arrays.stream(weights).sum());
        int index = 0;
        while (rest >= weights[index]) {
            rest -= weights[index++];
        }
        return index;
    }

    /** One of the ranks 1 to {@code count}, in proportion to 1/rank. */
    int rank(int count) {
        int found = Arrays.binarySearch(HARMONIC, 1, count, random.nextDouble() * HARMONIC[count]);
        return found >= 0 ? found : -found - 1;
    }

    String digits(int count) {
        StringBuilder digits = new StringBuilder(count);
        for (int i = 0; i < count; i++) {
            digits.append(below(10));
        }
        return digits.toString();
    }
}
