package io.millrace.tools.audit;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.position.SourcePosition;
import io.millrace.engine.position.Transaction;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.row.RowsKind;

/**
 * A row that was read from a table.
 *
 * @param origin names its source, and where the tables stood
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record TableRow(Transaction origin, RowLayout layout, byte[] body) {
    /** Stands for the reading of a source's tables at that position. */
    static Transaction originAt(String source, SourcePosition position) {
        return new Transaction(source, "", 0, 1, 0, 0, position.emptySpan());
    }

    /** A new view of it, as a snapshot's row. */
    ChangeView view() {
        ChangeView view = new ChangeView();
        view.wrapRow(layout, RowsKind.SNAPSHOT, body, 0, layout.bitmapsLength(RowsKind.SNAPSHOT), body.length);
        view.place(origin, origin.firstVersion(), null);
        return view;
    }
}
