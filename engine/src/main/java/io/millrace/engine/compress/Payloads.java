package io.millrace.engine.compress;

import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.error.MillraceException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Locale;
import java.util.zip.GZIPInputStream;
import net.jpountz.lz4.LZ4FrameInputStream;

/** Reads stored payloads. */
public final class Payloads {
    private static final int ZSTD_MAGIC = 0xfd2fb528;
    private static final int LZ4_MAGIC = 0x184d2204;
    private static final int GZIP_MAGIC = 0x088b1f;
    private static final int MAX_BYTES = 1 << 30;

    private Payloads() {}

    /**
     * Decompresses a zstd, LZ4 or gzip frame, known by its first bytes. Anything else is returned as it is.
     *
     * @throws MillraceException if the frame is damaged, or holds more than 1 GiB or a quarter of the heap
     */
    public static byte[] decompress(byte[] stored) {
        return decompress(stored, (int) Math.min(MAX_BYTES, Runtime.getRuntime().maxMemory() / 4));
    }

    static byte[] decompress(byte[] stored, int maxBytes) {
        Compression compression = compressionOf(stored);
        if (compression == Compression.NONE) {
            return stored;
        }
        byte[] plain;
        try (InputStream in = open(compression, new ByteArrayInputStream(stored))) {
            plain = in.readNBytes(maxBytes + 1);
        } catch (IOException | RuntimeException e) {
            throw new MillraceException(
                    "The value starts like a %s frame, but is damaged or cut short. Check what else writes to its key."
                            .formatted(compression.name().toLowerCase(Locale.ROOT)),
                    e);
        }
        if (plain.length > maxBytes) {
            throw new MillraceException("The payload holds more than " + maxBytes
                    + " bytes. The limit is a quarter of the heap, up to 1 GiB: raise the heap with -Xmx.");
        }
        return plain;
    }

    private static Compression compressionOf(byte[] stored) {
        int magic = stored.length < Integer.BYTES ? 0 : ByteReader.intAt(stored, 0);
        return switch (magic) {
            case ZSTD_MAGIC -> Compression.ZSTD;
            case LZ4_MAGIC -> Compression.LZ4;
            default -> (magic & 0xffffff) == GZIP_MAGIC ? Compression.GZIP : Compression.NONE;
        };
    }

    private static InputStream open(Compression compression, InputStream in) throws IOException {
        return switch (compression) {
            case ZSTD -> new ZstdInputStreamNoFinalizer(in);
            case LZ4 -> new LZ4FrameInputStream(in);
            case GZIP -> new GZIPInputStream(in);
            case NONE -> in;
        };
    }
}
