package io.millrace.engine.frame;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;

/**
 * How far a journal's snapshots have come. It is written with each page, and again after each checkpoint.
 *
 * @param isUnderWay whether more pages may follow, apart from those of resyncs
 * @param place where the reader goes on, in its own terms; empty before the first page
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record SnapshotMark(boolean isUnderWay, byte[] place) {
    public static final SnapshotMark NONE = new SnapshotMark(false, new byte[0]);

    static SnapshotMark read(ByteReader in) {
        return new SnapshotMark(in.u8() != 0, in.bytes(in.remaining()));
    }

    void write(ByteWriter out) {
        out.putByte(isUnderWay ? 1 : 0).put(place);
    }
}
