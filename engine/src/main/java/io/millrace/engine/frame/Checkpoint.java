package io.millrace.engine.frame;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.position.SourcePosition;

/**
 * Where a stream of frames stands. One starts every segment, so that it can be read without those before it.
 *
 * @param segment the segment's number, from 1
 * @param lastVersion the version of the last change before this point
 * @param continued whether the pipeline had delivered changes of the source before this journal began
 */
public record Checkpoint(
        String source, String journalId, long segment, long lastVersion, SourcePosition position, boolean continued) {

    /** Reads the frame that starts a block. */
    public static Checkpoint first(byte[] block, int offset, int limit) {
        ByteReader in = new ByteReader().wrap(block, offset, limit);
        if (in.u8() != Frames.CHECKPOINT) {
            throw new IllegalArgumentException("no checkpoint");
        }
        in.skip(Integer.BYTES);
        return read(in);
    }

    static Checkpoint read(ByteReader in) {
        return new Checkpoint(in.string(), in.string(), in.i64(), in.i64(), Frames.position(in), in.u8() != 0);
    }

    void write(ByteWriter out) {
        out.putString(source).putString(journalId).putLong(segment).putLong(lastVersion);
        Frames.putPosition(out, position);
        out.putByte(continued ? 1 : 0);
    }
}
