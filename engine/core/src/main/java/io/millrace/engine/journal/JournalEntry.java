package io.millrace.engine.journal;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.error.StoredFormat;
import io.millrace.engine.frame.Blocks;
import java.nio.file.Path;
import java.util.zip.CRC32C;

/**
 * One Chronicle excerpt: a header, and a block of frames. A reusable flyweight that one thread owns.
 *
 * <pre>
 *  0  CRC-32C of all that follows   4 bytes
 *  4  format                        1
 *  5  how the block ends            1
 *  6  zero                          2
 *  8  sequence, rising by one       8
 * 16  bytes of the entries before   8
 * 24  time written, in ms           8
 * 32  length of the block           4
 * 36  the block
 * </pre>
 */
final class JournalEntry {
    static final int FORMAT = 2;
    static final int HEADER_BYTES = 36;
    /** Chronicle pads an excerpt to a multiple of four bytes. */
    static final int MAX_BYTES = HEADER_BYTES + Blocks.MAX_BYTES + 4;

    private static final int FORMAT_OFFSET = 4;
    private static final Blocks.End[] ENDS = Blocks.End.values();

    private final CRC32C crc = new CRC32C();
    private final ByteReader in = new ByteReader();
    private final ByteWriter header = new ByteWriter(HEADER_BYTES);
    private Blocks.End end = Blocks.End.COMMIT;
    private long sequence;
    private long bytesBefore;
    private long writtenMs;
    private int blockOffset;

    /** The header for a block, valid until the next call. */
    byte[] header(long sequence, long bytesBefore, long nowMs, byte[] block, int length, Blocks.End end) {
        header.clear().putInt(0).putByte(FORMAT).putByte(end.code()).putByte(0).putByte(0);
        header.putLong(sequence).putLong(bytesBefore).putLong(nowMs).putInt(length);
        crc.reset();
        crc.update(header.array(), FORMAT_OFFSET, HEADER_BYTES - FORMAT_OFFSET);
        crc.update(block, 0, length);
        header.buffer().putInt(0, (int) crc.getValue(), LITTLE_ENDIAN);
        return header.array();
    }

    /**
     * Points at an excerpt.
     *
     * @return whether its checksum is right
     */
    boolean wrap(byte[] bytes, int offset, int length, Path file) {
        if (length < HEADER_BYTES) {
            return false;
        }
        int checksum = in.wrap(bytes, offset, offset + length).i32();
        int format = in.u8();
        int endCode = in.u8();
        in.skip(2);
        sequence = in.i64();
        bytesBefore = in.i64();
        writtenMs = in.i64();
        int blockLength = in.i32();
        if (blockLength < 0 || blockLength > in.remaining()) {
            return false;
        }
        blockOffset = in.skip(blockLength);
        crc.reset();
        crc.update(bytes, offset + FORMAT_OFFSET, HEADER_BYTES - FORMAT_OFFSET + blockLength);
        if ((int) crc.getValue() != checksum) {
            return false;
        }
        StoredFormat.refuseNewer(file, format, FORMAT);
        end = ENDS[endCode - 1];
        return true;
    }

    Blocks.End end() {
        return end;
    }

    long sequence() {
        return sequence;
    }

    long bytesBefore() {
        return bytesBefore;
    }

    long bytesAfter() {
        return bytesBefore + HEADER_BYTES + blockLength();
    }

    long writtenMs() {
        return writtenMs;
    }

    byte[] bytes() {
        return in.array();
    }

    int blockOffset() {
        return blockOffset;
    }

    int blockLength() {
        return in.position() - blockOffset;
    }
}
