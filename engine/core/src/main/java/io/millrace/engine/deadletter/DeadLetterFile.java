package io.millrace.engine.deadletter;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.StoredFormat;
import io.millrace.engine.file.SmallFiles;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.zip.CRC32C;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/**
 * A file of records that only grows at its end: a magic word and the format (4 bytes each), then for each record its
 * length, the length's CRC-32C and the bytes' CRC-32C (4 each), and its bytes. One thread at a time owns it.
 */
final class DeadLetterFile implements AutoCloseable {
    private static final int MAGIC = 0x4C44_524D;
    /** Format 1 is the same without a change's aim. */
    private static final int FORMAT = 2;

    private static final int HEADER_BYTES = 8;
    private static final int RECORD_HEADER_BYTES = 12;

    /** Java copies what it reads or writes at once outside the heap, and keeps that memory. */
    private static final int PIECE_BYTES = 256 << 10;

    /** Takes each record's bytes, with where they lie. */
    interface Visitor {
        void accept(long offset, byte[] record);
    }

    private Path path;
    private @Nullable FileChannel channel;
    private boolean writable;
    private long size;
    private int format;

    DeadLetterFile(Path path) {
        this.path = path;
    }

    /** Appends a record to bytes that are meant for {@link #append}. */
    static void frame(ByteWriter out, Consumer<ByteWriter> record) {
        int header = out.size();
        int start = out.putInt(0).putLong(0).size();
        record.accept(out);
        out.buffer().putInt(header, out.size() - start, LITTLE_ENDIAN);
        out.buffer().putInt(header + Integer.BYTES, checksum(out.array(), header, Integer.BYTES), LITTLE_ENDIAN);
        out.buffer().putInt(start - Integer.BYTES, checksum(out.array(), start, out.size() - start), LITTLE_ENDIAN);
    }

    private static int checksum(byte[] bytes, int offset, int length) {
        CRC32C crc = new CRC32C();
        crc.update(bytes, offset, length);
        return (int) crc.getValue();
    }

    /**
     * Reads all records. A pipeline may be adding to the file meanwhile. A last record that is not whole is left out:
     * nothing has relied on it.
     */
    void load(Visitor visitor) throws IOException {
        try {
            channel = FileChannel.open(path);
        } catch (NoSuchFileException e) {
            return;
        }
        long end = channel.size();
        InputStream in = new BufferedInputStream(Channels.newInputStream(channel));
        byte[] header = in.readNBytes(HEADER_BYTES);
        if (header.length < HEADER_BYTES || isBlank(header, in)) {
            return;
        }
        checkHeader(new ByteReader().wrap(header));
        size = HEADER_BYTES;
        for (byte[] record = next(in, end); record != null; record = next(in, end)) {
            visitor.accept(size + RECORD_HEADER_BYTES, record);
            size += RECORD_HEADER_BYTES + record.length;
        }
    }

    private byte @Nullable [] next(InputStream in, long end) throws IOException {
        byte[] header = in.readNBytes(RECORD_HEADER_BYTES);
        if (header.length < RECORD_HEADER_BYTES || isBlank(header, in)) {
            return null;
        }
        ByteReader fields = new ByteReader().wrap(header);
        int length = fields.i32();
        if (length >= 0 && fields.i32() == checksum(header, 0, Integer.BYTES)) {
            byte[] record = in.readNBytes(length);
            if (record.length == length && fields.i32() == checksum(record, 0, length)) {
                return record;
            } else if (size + RECORD_HEADER_BYTES + length >= end) {
                return null;
            }
        }
        throw new MillraceException("%s is corrupt at byte %d. Move it away to go on without the dead letters in it."
                .formatted(path, size));
    }

    /** A power cut can leave zeros in place of the last write. */
    private static boolean isBlank(byte[] header, InputStream rest) throws IOException {
        if (!Arrays.equals(header, new byte[header.length])) {
            return false;
        }
        int next = 0;
        while (next == 0) {
            next = rest.read();
        }
        return next < 0;
    }

    private void checkHeader(ByteReader header) {
        if (header.i32() != MAGIC) {
            throw new MillraceException(path + " does not hold dead letters. Move it away.");
        }
        format = header.i32();
        StoredFormat.refuseNewer(path, format, FORMAT);
    }

    byte[] read(long offset, int length) throws IOException {
        ByteBuffer record = ByteBuffer.allocate(length);
        while (record.position() < length) {
            record.limit(Math.min(length, record.position() + PIECE_BYTES));
            if (requireNonNull(channel).read(record, offset + record.position()) < 0) {
                throw new IOException("it was cut short");
            }
        }
        return record.array();
    }

    /** Adds framed records durably, and only then gives them to the visitor. */
    void append(ByteWriter records, Visitor visitor) throws IOException {
        FileChannel out = openForWriting().truncate(size);
        if (format < FORMAT) {
            write(out, new ByteWriter(HEADER_BYTES).putInt(MAGIC).putInt(FORMAT), 0);
            size = Math.max(size, HEADER_BYTES);
            format = FORMAT;
        }
        write(out, records, size);
        out.force(false);
        ByteReader in = new ByteReader().wrap(records.array(), 0, records.size());
        while (in.remaining() > 0) {
            int length = in.i32();
            in.skip(RECORD_HEADER_BYTES - Integer.BYTES);
            visitor.accept(size + in.position(), in.bytes(length));
        }
        size += records.size();
    }

    private FileChannel openForWriting() throws IOException {
        if (!writable) {
            FileChannel opened = FileChannel.open(path, CREATE, READ, WRITE);
            close();
            channel = opened;
            forceFolder();
            writable = true;
        }
        return requireNonNull(channel);
    }

    private static void write(FileChannel out, ByteWriter bytes, long offset) throws IOException {
        for (int done = 0; done < bytes.size(); ) {
            int length = Math.min(PIECE_BYTES, bytes.size() - done);
            done += out.write(ByteBuffer.wrap(bytes.array(), done, length), offset + done);
        }
    }

    /** Takes the other file's place. That is durable before the next record is. */
    void replace(Path other) throws IOException {
        path = Files.move(path, other, StandardCopyOption.ATOMIC_MOVE);
        writable = false;
    }

    private void forceFolder() throws IOException {
        SmallFiles.force(path.resolveSibling("."));
    }

    long sizeBytes() {
        return size;
    }

    @Override
    public void close() {
        CloseHelper.quietClose(channel);
    }
}
