package io.millrace.engine.lane;

import io.millrace.engine.journal.JournalReader;

/**
 * The memory of the blocks that are in the ring, used in a circle, so that the ring is bounded in bytes as well as in
 * entries. Positions only rise. The reader's thread owns it.
 */
final class Arena {
    private static final int CAPACITY_BYTES = 16 << 20;

    private final byte[] bytes = new byte[CAPACITY_BYTES];
    private long head;

    byte[] bytes() {
        return bytes;
    }

    long head() {
        return head;
    }

    int headOffset() {
        return (int) (head % CAPACITY_BYTES);
    }

    /** Whether an entry fits at the head, while all from that position on is in use. */
    boolean makeRoom(long tail) {
        int untilEnd = CAPACITY_BYTES - headOffset();
        if (untilEnd < JournalReader.MAX_ENTRY_BYTES) {
            head += untilEnd;
        }
        return head + JournalReader.MAX_ENTRY_BYTES - tail <= CAPACITY_BYTES;
    }

    /** Counts bytes as in use: those at the head, or those of a large frame that has an array of its own. */
    void use(int length) {
        head += length;
    }
}
