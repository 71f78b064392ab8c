package io.millrace.engine.deadletter;

import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Says when one rule has too many dead letters. The heap and the disk are shared with the other rules, so each rule takes only
 * a part of what is still free. Whoever owns the index owns it.
 */
final class LetterBound {
    /** About what a letter takes of the heap, in the index. */
    private static final int INDEX_BYTES = 100;
    /** A rule leaves this many times as much free as it takes. */
    private static final int FREE_FACTOR = 4;
    /** A rule that seldom fails is not set aside for what the others have filled. */
    private static final int ALWAYS_LETTERS = 64;

    private final DeadLetterIndex index;
    private final long maxBytes;
    private final LongSupplier freeDiskBytes;
    private long maxLetters = Long.MAX_VALUE / DeadLetterIndex.MIN_LETTER_BYTES;

    LetterBound(DeadLetterIndex index, long maxBytes, LongSupplier freeDiskBytes) {
        this.index = index;
        this.maxBytes = maxBytes;
        this.freeDiskBytes = freeDiskBytes;
    }

    void limitHeap(long bytes) {
        maxLetters = bytes / INDEX_BYTES;
    }

    /** The bound that the rule's letters are past, in words; null if there is none. */
    @Nullable
    String passedBy(String rule) {
        DeadLetterIndex.Use own = index.useOf(rule);
        if (own.bytes() > maxBytes) {
            return "deadLetters.maxSize";
        }
        if (own.letters() > ALWAYS_LETTERS && FREE_FACTOR * own.letters() > maxLetters - index.openCount()) {
            return "their part of the heap (-Xmx)";
        }
        if (own.bytes() <= ALWAYS_LETTERS * DeadLetterIndex.MIN_LETTER_BYTES) {
            return null;
        }
        boolean crowds = Math.max(FREE_FACTOR * own.bytes(), index.openBytes()) > freeDiskBytes.getAsLong();
        return crowds ? "their part of the free disk" : null;
    }

    /** The most that one rule's letters could take now. */
    long limitBytes() {
        return Math.min(Math.min(maxBytes, freeDiskBytes.getAsLong()), maxLetters * DeadLetterIndex.MIN_LETTER_BYTES);
    }
}
