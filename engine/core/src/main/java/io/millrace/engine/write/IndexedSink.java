package io.millrace.engine.write;

import java.util.Optional;
import java.util.Set;

/** A {@link LaneSink} with indexes, of which one can be deleted while the sink itself goes on answering. */
public interface IndexedSink {
    /** The names of those that it has written to, and that were gone when it last looked. Any thread may ask. */
    Set<String> missingIndexes();

    /** Empty for a sink without this ability. */
    static Optional<IndexedSink> of(LaneSink sink) {
        return ForwardingSink.find(sink, IndexedSink.class);
    }
}
