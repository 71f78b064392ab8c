package io.millrace.engine.frame;

import java.util.Arrays;

/** Cuts a stream of frames into blocks, between frames wherever one fits a block. One thread owns it. */
final class BlockCutter {
    private final Blocks blocks;
    /** It grows as needed, since each of hundreds of journals of alerts has one. */
    private byte[] block = new byte[1024];

    private int size;
    private int frameBytesLeft;
    private boolean holdsEndOfSplitFrame;

    BlockCutter(Blocks blocks) {
        this.blocks = blocks;
    }

    int size() {
        return size;
    }

    /**
     * Adds the next bytes of the stream.
     *
     * @return how many it took: all, unless they end inside a frame's header
     */
    int add(byte[] bytes, int length) {
        int at = 0;
        while (at < length) {
            if (frameBytesLeft == 0) {
                if (length - at < Frames.HEADER_BYTES) {
                    break;
                }
                frameBytesLeft = Frames.lengthAt(bytes, at);
                if (holdsEndOfSplitFrame || frameBytesLeft > Blocks.MAX_BYTES - size) {
                    emit(Blocks.End.FRAME);
                }
            } else if (size == Blocks.MAX_BYTES) {
                emit(Blocks.End.SPLIT);
                holdsEndOfSplitFrame = true;
            }
            int taken = Math.min(Math.min(frameBytesLeft, length - at), Blocks.MAX_BYTES - size);
            if (size + taken > block.length) {
                block = Arrays.copyOf(block, Math.min(Blocks.MAX_BYTES, 2 * (size + taken)));
            }
            System.arraycopy(bytes, at, block, size, taken);
            size += taken;
            at += taken;
            frameBytesLeft -= taken;
        }
        return at;
    }

    /** Sends what it holds, if anything. */
    void emit(Blocks.End end) {
        if (size > 0) {
            blocks.write(block, size, end);
            size = 0;
            holdsEndOfSplitFrame = false;
        }
    }
}
