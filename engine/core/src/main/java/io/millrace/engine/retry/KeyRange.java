package io.millrace.engine.retry;

import java.util.Arrays;

/** Bounds on some keys, in constant room: the lowest, the highest, and how they all end. One thread owns it. */
final class KeyRange {
    private byte[] lowest;
    private byte[] highest;
    private byte[] suffix;

    KeyRange(byte[] first) {
        lowest = first;
        highest = first;
        suffix = first;
    }

    void add(byte[] key) {
        lowest = Arrays.compare(key, lowest) < 0 ? key : lowest;
        highest = Arrays.compare(key, highest) > 0 ? key : highest;
        int common = commonWithSuffix(key);
        if (common < suffix.length) {
            suffix = Arrays.copyOfRange(suffix, suffix.length - common, suffix.length);
        }
    }

    /** False only if the key is none of them. */
    boolean mayHave(byte[] key) {
        return Arrays.compare(lowest, key) <= 0
                && Arrays.compare(key, highest) <= 0
                && commonWithSuffix(key) == suffix.length;
    }

    private int commonWithSuffix(byte[] key) {
        int common = 0;
        while (common < Math.min(key.length, suffix.length)
                && key[key.length - 1 - common] == suffix[suffix.length - 1 - common]) {
            common++;
        }
        return common;
    }
}
