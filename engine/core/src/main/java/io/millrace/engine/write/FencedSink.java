package io.millrace.engine.write;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;

/** A {@link LaneSink} that can shut out its earlier connections, and stores the marks of {@link LaneSink#redeliver}. */
public interface FencedSink {
    /** Keeps no marks, and shuts out nothing. */
    FencedSink NONE = new FencedSink() {
        @Override
        public Map<ByteBuffer, Long> marks(List<ByteBuffer> keys) {
            return Map.of();
        }

        @Override
        public void fence(List<ByteBuffer> keys) {}

        @Override
        public void fenceAll() {}
    };

    /** For each key, the last mark that its part of the sink has stored, or 0. A key is left out if the sink cannot tell. */
    Map<ByteBuffer, Long> marks(List<ByteBuffer> keys);

    /** Makes sure that nothing sent on an earlier connection can still reach those keys. */
    void fence(List<ByteBuffer> keys);

    /** The same for every key, since what an earlier process has sent is not known. */
    void fenceAll();

    /** {@link #NONE} for a sink without this ability. */
    static FencedSink of(LaneSink sink) {
        return ForwardingSink.find(sink, FencedSink.class).orElse(NONE);
    }
}
