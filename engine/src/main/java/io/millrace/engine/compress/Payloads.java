package io.millrace.engine.compress;

/** SKELETON: reads stored payloads. */
public final class Payloads {
    private Payloads() {}

    /** Decompresses a zstd, LZ4 or gzip frame, known by its first bytes. Anything else is returned as it is. */
    public static byte[] decompress(byte[] stored) {
        throw new UnsupportedOperationException();
    }
}
