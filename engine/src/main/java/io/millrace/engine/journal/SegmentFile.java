package io.millrace.engine.journal;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.millrace.engine.frame.Blocks;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import org.agrona.BitUtil;

/**
 * Reads one {@code .cq4} file of unknown health, without changing it: at recovery, or a copy on another machine.
 * Chronicle's own tailer needs the queue's folder, and on a damaged file it can wait, grow the file, or fault on a
 * missing page. The file is a row of size-prefixed blobs, each starting on a multiple of four bytes.
 */
final class SegmentFile implements AutoCloseable {
    private static final int END_OF_FILE = 0xC000_0000;
    private static final int NOT_COMPLETE = 0x8000_0000;
    private static final int METADATA = 0x4000_0000;
    private static final int LENGTH = 0x3FFF_FFFF;

    /** Why {@link #next} found no more. */
    enum Stop {
        /** Chronicle closed the segment here. */
        CLOSED,
        /** Nothing more has been written. */
        OPEN,
        DAMAGED
    }

    private final Path path;
    private final FileChannel file;
    private final ByteBuffer buffer = ByteBuffer.allocate(Entry.MAX_BYTES).order(LITTLE_ENDIAN);
    private final Entry entry = new Entry();
    private long position;
    private long expectedSequence;
    private Stop stop = Stop.OPEN;

    SegmentFile(Path path) throws IOException {
        this.path = path;
        file = FileChannel.open(path);
    }

    /** Moves to the next entry, if there is a sound one. */
    boolean next() throws IOException {
        while (read(position, Integer.BYTES)) {
            int header = buffer.getInt(0);
            if (header == END_OF_FILE || header == 0 || (header & NOT_COMPLETE) != 0) {
                stop = header == END_OF_FILE ? Stop.CLOSED : Stop.OPEN;
                return false;
            }
            int length = header & LENGTH;
            if ((header & METADATA) == 0 && !readEntry(length)) {
                break;
            }
            position += Integer.BYTES + BitUtil.align(length, Integer.BYTES);
            if ((header & METADATA) == 0) {
                return true;
            }
        }
        stop = Stop.DAMAGED;
        return false;
    }

    private boolean readEntry(int length) throws IOException {
        boolean sound = length <= buffer.capacity()
                && read(position + Integer.BYTES, length)
                && entry.wrap(buffer.array(), 0, length, path)
                && (expectedSequence == 0 || entry.sequence() == expectedSequence);
        if (sound) {
            expectedSequence = entry.sequence() + 1;
        }
        return sound;
    }

    private boolean read(long from, int length) throws IOException {
        buffer.clear().limit(length);
        while (buffer.hasRemaining()) {
            if (file.read(buffer, from + buffer.position()) < 0) {
                return false;
            }
        }
        return true;
    }

    Entry entry() {
        return entry;
    }

    Stop stop() {
        return stop;
    }

    /** Where the next blob starts. */
    long position() {
        return position;
    }

    /** Whether the transaction that the last entry left open is whole in this file. It spoils {@link #entry}. */
    boolean commitLiesAhead() throws IOException {
        long savedPosition = position;
        long savedSequence = expectedSequence;
        while (next()) {
            if (entry.end() == Blocks.End.COMMIT) {
                position = savedPosition;
                expectedSequence = savedSequence;
                return true;
            }
        }
        return false;
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
