package io.millrace.engine.frame;

import org.jspecify.annotations.Nullable;

/** Puts a frame that was cut into several blocks together again, in an array of its own. One thread owns it. */
public final class FrameJoiner {
    private byte @Nullable [] frame;
    private int size;

    /** Whether a block that ends like that is part of a cut frame, and so belongs to {@link #add}. */
    public boolean wants(Blocks.End end) {
        return frame != null || end == Blocks.End.SPLIT;
    }

    /** Adds a part, and returns the whole frame after the last. */
    public byte @Nullable [] add(byte[] bytes, int offset, int length) {
        byte[] whole = frame != null ? frame : new byte[Frames.lengthAt(bytes, offset)];
        System.arraycopy(bytes, offset, whole, size, length);
        size += length;
        if (size < whole.length) {
            frame = whole;
            return null;
        }
        frame = null;
        size = 0;
        return whole;
    }
}
