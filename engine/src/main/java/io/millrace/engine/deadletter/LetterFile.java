package io.millrace.engine.deadletter;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.error.MillraceException;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.function.Consumer;
import java.util.zip.CRC32C;

/**
 * The stored form of one lane's dead letters: a magic word and the format (4 bytes each), then for each letter its
 * length (4), its CRC-32C (4) and its bytes.
 */
public final class LetterFile {
    static final int HEADER_BYTES = 8;

    private static final int MAGIC = 0x4C44_524D;
    private static final int FORMAT = 1;
    private static final int RECORD_HEADER_BYTES = 8;

    private LetterFile() {}

    static ByteWriter header() {
        return new ByteWriter(HEADER_BYTES).putInt(MAGIC).putInt(FORMAT);
    }

    static void append(DeadLetter letter, ByteWriter out) {
        int start = out.putLong(0).size();
        letter.write(out);
        out.buffer().putInt(start - RECORD_HEADER_BYTES, out.size() - start, LITTLE_ENDIAN);
        out.buffer().putInt(start - Integer.BYTES, checksum(out.array(), start, out.size() - start), LITTLE_ENDIAN);
    }

    private static int checksum(byte[] bytes, int offset, int length) {
        CRC32C crc = new CRC32C();
        crc.update(bytes, offset, length);
        return (int) crc.getValue();
    }

    /**
     * Gives the letters to the consumer, oldest first. A pipeline may be adding to the file meanwhile. A last letter
     * that is cut short is left out: progress has not passed it, so it will be made again.
     *
     * @return where the whole letters end; zero if not even the header is there
     */
    public static long read(Path file, Consumer<DeadLetter> consumer) {
        try (FileChannel channel = FileChannel.open(file);
                InputStream in = new BufferedInputStream(Channels.newInputStream(channel))) {
            long size = channel.size();
            if (size < HEADER_BYTES) {
                return 0;
            }
            checkHeader(file, new ByteReader().wrap(in.readNBytes(HEADER_BYTES)));
            long position = HEADER_BYTES;
            while (size - position > RECORD_HEADER_BYTES) {
                ByteReader header = new ByteReader().wrap(in.readNBytes(RECORD_HEADER_BYTES));
                int length = header.i32();
                long end = position + RECORD_HEADER_BYTES + length;
                if (length == 0 || end > size) {
                    break;
                }
                byte[] bytes = in.readNBytes(Math.max(0, length));
                if (length < 0 || checksum(bytes, 0, bytes.length) != header.i32()) {
                    throw new MillraceException(
                            "%s is corrupt at byte %d. Move it away to go on without the dead letters in it."
                                    .formatted(file, position));
                }
                consumer.accept(DeadLetter.read(new ByteReader().wrap(bytes)));
                position = end;
            }
            return position;
        } catch (NoSuchFileException e) {
            return 0;
        } catch (IOException e) {
            throw new MillraceException(file + " cannot be read: " + e.getMessage() + ". Check its permissions.", e);
        }
    }

    private static void checkHeader(Path file, ByteReader header) {
        if (header.i32() != MAGIC) {
            throw new MillraceException(file + " does not hold dead letters. Move it away.");
        }
        int format = header.i32();
        if (format > FORMAT) {
            throw new MillraceException(
                    "%s has dead-letter format %d, and this Millrace reads up to %d. Run the newer Millrace that wrote it."
                            .formatted(file, format, FORMAT));
        }
    }
}
