package io.millrace.tools.audit;

import io.millrace.engine.error.MillraceException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import org.agrona.IoUtil;

/** A set of well-spread hashes of any size. Past 8 MiB of heap, it lies in mapped files that have no name. One thread owns it. */
final class HashSet64 implements AutoCloseable {
    /** Parts grow one at a time, so growing needs little more room, and none outgrows one mapping. */
    private static final int PART_BITS = 6;

    private static final int FIRST_SLOTS = 16;
    private static final int MAX_HEAP_SLOTS = 16 << 10;

    /** What is left to the journals. */
    private static final long DISK_RESERVE_BYTES = 64 << 20;

    private final Path folder;
    private final ByteBuffer[] parts = new ByteBuffer[1 << PART_BITS];
    private final int[] sizes = new int[parts.length];

    HashSet64(Path folder) {
        this.folder = folder;
        Arrays.setAll(parts, part -> allocate(FIRST_SLOTS));
    }

    boolean contains(long hash) {
        ByteBuffer slots = parts[partOf(hash)];
        return slots.getLong(find(slots, hash | 1)) != 0;
    }

    /** False if it had it. */
    boolean add(long hash) {
        int part = partOf(hash);
        ByteBuffer slots = parts[part];
        int offset = find(slots, hash | 1);
        if (slots.getLong(offset) != 0) {
            return false;
        }
        slots.putLong(offset, hash | 1);
        if (++sizes[part] > slots.capacity() / Long.BYTES / 4 * 3) {
            grow(part);
        }
        return true;
    }

    private static int partOf(long hash) {
        return (int) (hash >>> (Long.SIZE - PART_BITS));
    }

    private static int find(ByteBuffer slots, long entry) {
        int mask = slots.capacity() - Long.BYTES;
        for (int offset = (int) entry & mask; ; offset = (offset + Long.BYTES) & mask) {
            long held = slots.getLong(offset);
            if (held == 0 || held == entry) {
                return offset;
            }
        }
    }

    private void grow(int part) {
        ByteBuffer old = parts[part];
        ByteBuffer grown = allocate(old.capacity() / Long.BYTES * 2);
        for (int offset = 0; offset < old.capacity(); offset += Long.BYTES) {
            long entry = old.getLong(offset);
            if (entry != 0) {
                grown.putLong(find(grown, entry), entry);
            }
        }
        parts[part] = grown;
        release(old);
    }

    private ByteBuffer allocate(int slots) {
        int bytes = Math.multiplyExact(slots, Long.BYTES);
        return (slots <= MAX_HEAP_SLOTS ? ByteBuffer.allocate(bytes) : map(bytes)).order(ByteOrder.nativeOrder());
    }

    /** Every block is written now, since a full disk under a mapped page would be a crash and not an exception. */
    private ByteBuffer map(int bytes) {
        try {
            if (folder.toFile().getUsableSpace() < bytes + DISK_RESERVE_BYTES) {
                throw new IOException("too little is free");
            }
            try (FileChannel file = FileChannel.open(
                    Files.createTempFile(folder, "spill-", ".tmp"),
                    StandardOpenOption.READ,
                    StandardOpenOption.WRITE,
                    StandardOpenOption.DELETE_ON_CLOSE)) {
                ByteBuffer zeros = ByteBuffer.allocate(64 << 10);
                for (int left = bytes; left > 0; ) {
                    left -= file.write(zeros.clear().limit(Math.min(left, zeros.capacity())));
                }
                return file.map(FileChannel.MapMode.READ_WRITE, 0, bytes);
            }
        } catch (IOException e) {
            throw new MillraceException(
                    "An audit needs up to 45 bytes for each key in %s: %s. Make room on that disk, or audit fewer rules at once."
                            .formatted(folder, e.getMessage()),
                    e);
        }
    }

    private static void release(ByteBuffer slots) {
        if (slots instanceof MappedByteBuffer mapped) {
            IoUtil.unmap(mapped);
        }
    }

    @Override
    public void close() {
        for (int part = 0; part < parts.length; part++) {
            release(parts[part]);
            parts[part] = allocate(FIRST_SLOTS);
        }
    }
}
