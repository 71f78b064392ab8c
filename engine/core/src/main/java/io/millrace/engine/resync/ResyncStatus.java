package io.millrace.engine.resync;

import org.jspecify.annotations.Nullable;

/**
 * One reason why a rule's keys may not equal their tables now. It holds no row value.
 *
 * @param table empty if it is about several
 * @param cause a few words, such as {@code TRUNCATE} or {@code a loss of data}
 * @param rows those dealt with so far
 * @param secondsLeft at the rate so far; null while that is not known
 * @param problem a sentence with the remedy, if it is held up or needs a user; else empty
 */
public record ResyncStatus(
        String sink,
        String rule,
        String table,
        State state,
        String cause,
        long rows,
        @Nullable Long secondsLeft,
        String problem) {
    /** What is happening about it. */
    public enum State {
        /** It ends by itself, unless it has a problem. */
        RUNNING,
        /** The rule could not build some values, so their keys are missing. */
        FAILED,
        /** Keys may be left of rows that nothing can name. {@code audit --repair} ends it. */
        NEEDS_AUDIT,
        /** The mirror has left the configuration, and its keys stay until {@code purge}. */
        REMOVED
    }
}
