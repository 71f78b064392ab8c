package io.millrace.engine.message;

import io.millrace.engine.position.SourceProgress;
import org.jspecify.annotations.Nullable;

/**
 * Where a carried change was committed, as far as its message says.
 *
 * @param commitMicros the message's own time where it tells no other
 * @param transactionRows what a rule sees as {@code txn.rows}
 * @param position {@code FILE:POS}; empty if unknown
 * @param relayed null unless a relay sent it
 * @param resync whether a relay marked it as part of a resync: a row that no statement logged, or a TRUNCATE that a delete
 *     for each row follows
 */
public record Provenance(
        long commitMicros,
        long transactionRows,
        String position,
        @Nullable String gtid,
        @Nullable Relayed relayed,
        boolean resync) {

    public Provenance(
            long commitMicros,
            long transactionRows,
            String position,
            @Nullable String gtid,
            @Nullable Relayed relayed) {
        this(commitMicros, transactionRows, position, gtid, relayed, false);
    }

    public Provenance ofResync() {
        return new Provenance(commitMicros, transactionRows, position, gtid, relayed, true);
    }

    /**
     * What only a relay can say of a change.
     *
     * @param stream names the relay's pipeline, sink and way of partitioning; within it and the source, a partition's changes are in order
     * @param source the source's name on the relay
     * @param through the progress of a lane that has taken this change, whose version it holds
     * @param inOrder false for a retried dead letter or a replay, which is no repeat though it is old
     */
    public record Relayed(String stream, String source, SourceProgress through, boolean inOrder) {}
}
