package io.millrace.engine.pipeline;

import io.millrace.engine.latency.Stage;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import org.HdrHistogram.Histogram;

/** SKELETON: a running pipeline. Any thread may call it. */
public final class Pipeline implements AutoCloseable {
    /** What a lane has done since the start: changes passed, watched or not, and writes stored. */
    public record LaneFigures(String sink, long changes, long writes, long deadLetters) {}

    /** Starts it. Logs {@code pipeline NAME ready} once every source is streaming. */
    public static Pipeline start(PipelineSettings settings) {
        throw new UnsupportedOperationException();
    }

    /** Completes when every source is streaming. */
    public CompletableFuture<Void> ready() {
        throw new UnsupportedOperationException();
    }

    /** Waits until it is closed, or throws the failure that stopped it. */
    public void await() {
        throw new UnsupportedOperationException();
    }

    public List<LaneFigures> figures() {
        throw new UnsupportedOperationException();
    }

    /** Adds a listener that gets, at each latency interval, each lane's nanoseconds per stage in that interval. */
    public void onLatency(BiConsumer<String, Map<Stage, Histogram>> listener) {
        throw new UnsupportedOperationException();
    }

    /** Stops pulling, lets the lanes deliver what they hold, for a bounded time, and releases everything. */
    @Override
    public void close() {}
}
