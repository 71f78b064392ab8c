package io.millrace.engine.partitioned;

import io.millrace.engine.api.Op;
import io.millrace.engine.change.Aim;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.message.MessageChange;
import io.millrace.engine.position.Transaction;
import java.util.List;

/**
 * One message, read: its changes less the repeats. One with none only moves progress. Immutable.
 *
 * @param partitionIndex its partition's index among those that are fetched
 * @param changes none if its only change stands for an unreadable message
 * @param taken how many of its changes came before the progress that reading began at
 * @param bytes about how much memory it keeps
 */
public record DecodedMessage(
        int partitionIndex, Transaction transaction, List<MessageChange> changes, int taken, long bytes) {
    public int size() {
        return (int) transaction.changes();
    }

    /** Points the view at the change with that index. */
    public void show(int index, ChangeView view) {
        String statement = null;
        if (changes.isEmpty()) {
            view.wrapTable(Op.DDL, "", "");
        } else if (changes.get(index) instanceof MessageChange.Row row) {
            int rowOffset = row.offset() + row.layout().bitmapsLength(row.kind());
            view.wrapRow(row.layout(), row.kind(), row.bytes(), row.offset(), rowOffset, row.limit());
            statement = row.statement();
        } else if (changes.get(index) instanceof MessageChange.Truncate truncate) {
            view.wrapTable(Op.TRUNCATE, truncate.db(), truncate.table());
        }
        view.place(transaction, transaction.firstVersion() + index, statement);
        if (!changes.isEmpty() && changes.get(index).provenance().resync()) {
            if (view.hasRows()) {
                view.aim(Aim.RELAYED);
            } else {
                view.markFollowedByResync();
            }
        }
    }
}
