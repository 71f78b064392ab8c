package io.millrace.engine.journal;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.millrace.engine.frame.Blocks;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.agrona.BitUtil;
import org.jspecify.annotations.Nullable;

/**
 * Reads one {@code .cq4} file of unknown health. Chronicle's own tailer needs the queue's folder, and on a damaged file
 * it can wait, grow the file, or fault on a missing page. The file is a row of size-prefixed blobs, each starting on a
 * multiple of four bytes. One thread at a time owns it.
 */
final class SegmentFile implements AutoCloseable {
    private static final int END_OF_FILE = 0xC000_0000;
    private static final int NOT_COMPLETE = 0x8000_0000;
    private static final int METADATA = 0x4000_0000;
    private static final int LENGTH = 0x3FFF_FFFF;

    private static final int MIN_OWN_BYTES = 4096;

    private final Path path;
    private final FileChannel file;
    private final ByteBuffer word = ByteBuffer.allocate(Integer.BYTES).order(LITTLE_ENDIAN);
    private final JournalEntry entry = new JournalEntry();
    private final boolean sealed;
    private byte[] ownBytes = new byte[0];
    private long position;
    private long expectedSequence;
    private boolean damaged;

    SegmentFile(Path path) throws IOException {
        this.path = path;
        file = FileChannel.open(path);
        try {
            long size = file.size();
            sealed = size >= Integer.BYTES && readWord(size - Integer.BYTES) && word.getInt(0) == END_OF_FILE;
        } catch (IOException e) {
            file.close();
            throw e;
        }
    }

    /** Ends the file at that blob with Chronicle's mark. It needs no room, so it works on a full disk. */
    static void seal(Path path, long position) throws IOException {
        try (FileChannel out = FileChannel.open(path, StandardOpenOption.WRITE)) {
            out.write(ByteBuffer.allocate(Integer.BYTES).order(LITTLE_ENDIAN).putInt(0, END_OF_FILE), position);
            out.truncate(position + Integer.BYTES);
        }
    }

    /** Where the blobs end, in a sound file whose last entry ends at that byte. */
    static long endOfIndexes(Path path, long lastEntryEnd) throws IOException {
        try (SegmentFile in = new SegmentFile(path)) {
            in.position = BitUtil.align(lastEntryEnd, Integer.BYTES);
            in.next();
            return in.position;
        }
    }

    /** Moves to the next entry, if there is a sound one. */
    boolean next() throws IOException {
        return next(null, 0);
    }

    /** The same, with the entry copied to that offset, where {@link JournalEntry#MAX_BYTES} must fit, unless the array is null. */
    boolean next(byte @Nullable [] into, int offset) throws IOException {
        while (readWord(position)) {
            int header = word.getInt(0);
            int length = header & LENGTH;
            if (length == 0) {
                damaged = sealed && position + Integer.BYTES != file.size();
                return false;
            }
            // The flags have no checksum, so only a blob that is no sound entry counts as Chronicle's own.
            boolean isEntry = length <= JournalEntry.MAX_BYTES
                    && readEntry(into == null ? ownBytes(length) : into, offset, length);
            if (isEntry ? expectedSequence != 0 && entry.sequence() != expectedSequence : (header & METADATA) == 0) {
                damaged = sealed || isEntry || (header & NOT_COMPLETE) == 0;
                return false;
            }
            position += Integer.BYTES + BitUtil.align(length, Integer.BYTES);
            if (isEntry) {
                expectedSequence = entry.sequence() + 1;
                return true;
            }
        }
        damaged = true;
        return false;
    }

    private boolean readEntry(byte[] into, int offset, int length) throws IOException {
        return read(position + Integer.BYTES, ByteBuffer.wrap(into, offset, length))
                && entry.wrap(into, offset, length, path);
    }

    /** It shrinks again after a large entry, since hundreds of readers may follow one journal. */
    private byte[] ownBytes(int length) {
        int wanted = Math.min(JournalEntry.MAX_BYTES, Math.max(MIN_OWN_BYTES, 2 * length));
        if (ownBytes.length < length || ownBytes.length > 8 * wanted) {
            ownBytes = new byte[wanted];
        }
        return ownBytes;
    }

    private boolean readWord(long from) throws IOException {
        return read(from, word.clear());
    }

    private boolean read(long from, ByteBuffer buffer) throws IOException {
        long origin = from - buffer.position();
        while (buffer.hasRemaining()) {
            if (file.read(buffer, origin + buffer.position()) < 0) {
                return false;
            }
        }
        return true;
    }

    JournalEntry entry() {
        return entry;
    }

    /** Whether {@link #next} found no more because of damage, and not because no more has been written. */
    boolean isDamaged() {
        return damaged;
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
