package io.millrace.perf.micro;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.ChangeJson;
import org.openjdk.jmh.annotations.Benchmark;

/** A payload's JSON, written straight from the change's bytes. */
public class JsonBenchmark extends PerChange {
    private final Recording recording = new Recording();
    private final ChangeJson json = new ChangeJson();
    private final ByteWriter out = new ByteWriter(0);

    @Benchmark
    public ByteWriter change() {
        json.write(recording.next(), null, out.clear());
        return out;
    }
}
