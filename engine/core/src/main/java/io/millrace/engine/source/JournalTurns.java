package io.millrace.engine.source;

import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.frame.FrameWriter;
import io.millrace.engine.position.SourcePosition;
import java.util.concurrent.CompletableFuture;

/** Lends a journal's writer on the source's own thread, which alone may use it. Any thread may call it. */
public interface JournalTurns {
    /** What is done with the writer. It must be brief, since the stream waits. */
    interface Turn {
        /**
         * The writer stands between two transactions, as far as the source has read, and all before is flushed.
         *
         * @return false to be called again within a few milliseconds
         */
        boolean take(FrameWriter writer);
    }

    /**
     * Gives the turn once the stream has passed that position, which takes a few milliseconds on an idle source.
     * Cancelling the future withdraws it.
     *
     * @return fails with an {@link UnavailableException} if the source is not connected, stops, or loses its connection
     *     first; and with what the turn throws
     */
    CompletableFuture<Void> after(SourcePosition position, Turn turn);
}
