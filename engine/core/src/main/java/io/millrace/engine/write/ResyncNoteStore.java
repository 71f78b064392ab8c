package io.millrace.engine.write;

import java.util.Optional;

/** A {@link LaneSink} that can hold the row index's note, which outlasts the {@code dataDir}. */
public interface ResyncNoteStore {
    /** What was last given to {@link #storeResyncNote}, or an empty text. It follows {@link LaneSink#open}. */
    String storedResyncNote();

    void storeResyncNote(String text);

    /** Empty for a sink without this ability. */
    static Optional<ResyncNoteStore> of(LaneSink sink) {
        return ForwardingSink.find(sink, ResyncNoteStore.class);
    }
}
