package io.millrace.perf.micro;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.ChangeJson;
import io.millrace.engine.compress.Compression;
import io.millrace.engine.compress.Compressor;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;

/** One payload's JSON, compressed into a frame of its own. */
public class CompressionBenchmark extends PerChange {
    @Param
    public Compression compression = Compression.ZSTD;

    private final byte[][] payloads = new byte[Recording.CHANGES][];
    private final Compressor compressor = new Compressor();
    private final ByteWriter out = new ByteWriter(0);
    private int next;

    @Setup
    public void writePayloads() {
        Recording recording = new Recording();
        ChangeJson json = new ChangeJson();
        for (int i = 0; i < payloads.length; i++) {
            json.write(recording.next(), null, out.clear());
            payloads[i] = out.toArray();
        }
    }

    @Benchmark
    public ByteWriter payload() {
        byte[] payload = payloads[next];
        next = next + 1 == payloads.length ? 0 : next + 1;
        compressor.compress(compression, payload, 0, payload.length, out.clear());
        return out;
    }
}
