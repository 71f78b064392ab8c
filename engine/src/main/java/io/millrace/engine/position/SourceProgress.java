package io.millrace.engine.position;

import org.jspecify.annotations.Nullable;

/**
 * The last change of one source that a lane's sink has taken: every transaction before {@code position}, and the first
 * {@code rowsTaken} changes of the one that starts there.
 *
 * @param version that change's version; it means nothing in a journal with another id
 * @param partial the id of the partly taken transaction, where there is one and it has an id
 */
public record SourceProgress(
        String journalId,
        long version,
        SourcePosition position,
        @Nullable Gtid partial,
        long rowsTaken) {

    /** How many of the transaction's first changes are taken. It goes by position, so it holds for any journal. */
    public long taken(Transaction transaction) {
        if (position.includes(transaction)) {
            return transaction.changes();
        }
        boolean isPartial = partial != null
                ? partial.equals(transaction.gtid())
                : position.offset() == transaction.startOffset()
                        && position.file().equals(transaction.file());
        return isPartial ? rowsTaken : 0;
    }

    /** Whether every change that the other has taken is taken here too. */
    public boolean includes(SourceProgress other) {
        return position.includes(other.position)
                && (rowsTaken >= other.rowsTaken || !other.position.includes(position));
    }
}
