package io.millrace.perf.micro;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.ChangeJson;
import io.millrace.engine.compress.Compression;
import io.millrace.engine.compress.Compressor;
import io.millrace.engine.dictionary.Dictionary;
import java.util.Arrays;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;

/** One payload's JSON, compressed into a frame of its own. */
public class CompressionBenchmark extends PerChange {
    private static final String DICTIONARY = "ZSTD_DICTIONARY";

    /** As many as a sink trains on. They are left out of what is measured, in every format. */
    private static final int SAMPLES = 1000;

    @Param({"ZSTD", DICTIONARY, "LZ4", "GZIP", "NONE"})
    public String compression = "ZSTD";

    private byte[][] payloads = {};
    private final Compressor compressor = new Compressor();
    private final ByteWriter out = new ByteWriter(0);
    private Compression format = Compression.ZSTD;
    private @Nullable Dictionary dictionary;
    private int next = SAMPLES;

    @Setup
    public void writePayloads() {
        Recording recording = new Recording();
        ChangeJson json = new ChangeJson();
        payloads = new byte[recording.size()][];
        for (int i = 0; i < payloads.length; i++) {
            json.write(recording.next(), null, out.clear());
            payloads[i] = out.toArray();
        }
        if (compression.equals(DICTIONARY)) {
            dictionary = Dictionary.train(Arrays.asList(payloads).subList(0, SAMPLES), Set.of());
        } else {
            format = Compression.valueOf(compression);
        }
        long bytes = 0;
        for (int i = SAMPLES; i < payloads.length; i++) {
            bytes += payload().size();
        }
        System.out.println(compression + " takes " + bytes / (payloads.length - SAMPLES) + " bytes per payload");
    }

    @Benchmark
    public ByteWriter payload() {
        byte[] payload = payloads[next];
        next = next + 1 == payloads.length ? SAMPLES : next + 1;
        if (dictionary == null) {
            compressor.compress(format, payload, 0, payload.length, out.clear());
        } else {
            dictionary.compress(payload, 0, payload.length, out.clear());
        }
        return out;
    }
}
