package io.millrace.engine.compress;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdDecompressCtx;
import com.github.luben.zstd.ZstdException;
import io.millrace.reader.api.PayloadReader;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Reads many payloads in a row. It reuses its zstd contexts, whose making costs several times what a small frame does. One
 * thread owns it.
 */
public final class Decompressor implements AutoCloseable {
    private static final byte[] ZSTD_MAGIC = {0x28, (byte) 0xb5, 0x2f, (byte) 0xfd};
    private static final int MAX_SMALL_BYTES = 1 << 20;
    private static final int MAX_CONTEXTS = 8;

    private final LongFunction<byte @Nullable []> dictionaries;
    private final PayloadReader reader;

    /** By the dictionary's id, which is 0 for none. */
    private final Map<Long, ZstdDecompressCtx> contexts = new HashMap<>();

    /** The function gives the dictionary with an id, or null if there is none. */
    public Decompressor(LongFunction<byte @Nullable []> dictionaries) {
        this.dictionaries = dictionaries;
        reader = new PayloadReader()
                .withDictionaries(key -> dictionaries.apply(Long.parseLong(key.substring(key.lastIndexOf(':') + 1))));
    }

    /** What an application would read; null if it could not. */
    public byte @Nullable [] decompress(byte[] stored) {
        try {
            byte[] plain = isZstd(stored) ? smallFrame(stored) : null;
            return plain != null ? plain : reader.decompress(stored);
        } catch (IllegalArgumentException unreadable) {
            return null;
        }
    }

    private static boolean isZstd(byte[] stored) {
        return Arrays.equals(stored, 0, Math.min(stored.length, ZSTD_MAGIC.length), ZSTD_MAGIC, 0, ZSTD_MAGIC.length);
    }

    /** Null to leave it to the reader. */
    private byte @Nullable [] smallFrame(byte[] frame) {
        long size = Zstd.getFrameContentSize(frame);
        if (size <= 0 || size > MAX_SMALL_BYTES) {
            return null;
        }
        try {
            ZstdDecompressCtx context = context(Zstd.getDictIdFromFrame(frame));
            return context == null ? null : context.decompress(frame, (int) size);
        } catch (ZstdException unusual) {
            return null;
        }
    }

    private @Nullable ZstdDecompressCtx context(long id) {
        ZstdDecompressCtx context = contexts.get(id);
        if (context == null) {
            byte[] dictionary = id == 0 ? null : dictionaries.apply(id);
            if (id != 0 && dictionary == null) {
                return null;
            }
            if (contexts.size() == MAX_CONTEXTS) {
                close();
            }
            context = new ZstdDecompressCtx();
            contexts.put(id, context);
            if (dictionary != null) {
                context.loadDict(dictionary);
            }
        }
        return context;
    }

    @Override
    public void close() {
        contexts.values().forEach(ZstdDecompressCtx::close);
        contexts.clear();
    }
}
