package io.millrace.engine.timeline;

import io.millrace.engine.frame.SourceTime;
import io.millrace.engine.position.Transaction;

/**
 * When a change was committed, by its source's clock. Some servers log whole seconds, so it is known only within bounds.
 *
 * @param earliestMicros never less than that of an earlier change of the source; changes are ordered by it
 * @param latestMicros never less than the earliest; a window that the change opens runs from here
 * @param beforeStart whether it came before its reader's start, and is given only as a partner for later changes
 */
public record CommitTime(long earliestMicros, long latestMicros, boolean beforeStart) {
    public CommitTime(long earliestMicros, long latestMicros) {
        this(earliestMicros, latestMicros, false);
    }

    /** A time that its transaction was not committed after: see {@link SourceTime#noLaterThan}. */
    public long noLaterThan(Transaction transaction) {
        return SourceTime.noLaterThan(transaction, earliestMicros, latestMicros);
    }
}
