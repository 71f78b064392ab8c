package io.millrace.engine.timeline;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.position.SourceProgress;

/** Where one source's blocks come from. The timeline's thread owns it. */
interface Feed extends AutoCloseable {
    /** Gives the cursor the next block, which may complete no frame. False if there is none for now. */
    boolean load(ChangeCursor cursor);

    /** Is shown a change of the block that was loaded last, and tells whether it counts. */
    default boolean admits(ChangeView change) {
        return true;
    }

    /** Whether what the cursor has come to was before its reader's start. */
    default boolean isBeforeStart() {
        return false;
    }

    /** Whether a {@link #load} has found that no block will ever follow. */
    default boolean hasEnded() {
        return false;
    }

    /** Whether every change after the block that was loaded last comes after its reader's start. */
    default boolean hasBegun() {
        return true;
    }

    /** Lets go of what lies before that progress. */
    default void release(SourceProgress progress) {}

    @Override
    void close();
}
