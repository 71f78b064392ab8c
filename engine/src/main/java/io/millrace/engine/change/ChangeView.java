package io.millrace.engine.change;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.api.Op;
import io.millrace.engine.position.Transaction;
import io.millrace.engine.row.RowChange;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.row.RowsKind;
import org.jspecify.annotations.Nullable;

/**
 * A reusable flyweight over one change. It is valid until its ring entry is released, so whoever keeps a value copies
 * it. One thread at a time owns it.
 */
public final class ChangeView {
    private final RowChange rows = new RowChange();
    private @Nullable Transaction transaction;
    private long version;
    private Op op = Op.DDL;
    private String db = "";
    private String table = "";
    private @Nullable String statement;

    /**
     * Points at one row of a rows body.
     *
     * @return the offset of the next row
     */
    public int wrapRow(RowLayout layout, RowsKind kind, byte[] bytes, int bodyOffset, int rowOffset, int limit) {
        op = kind.op();
        return rows.wrap(layout, kind, bytes, bodyOffset, rowOffset, limit);
    }

    /** A new view of the row before this update, as if it had been deleted. It is valid as long as this one. */
    public ChangeView asDeleteOfRowBefore() {
        ChangeView delete = new ChangeView();
        delete.op = Op.DELETE;
        delete.rows.wrapRowBefore(rows);
        delete.place(transaction(), version, statement);
        return delete;
    }

    /** Makes it a change that has no row. */
    public void wrapTable(Op op, String db, String table) {
        this.op = op;
        this.db = db;
        this.table = table;
    }

    public void place(Transaction transaction, long version, @Nullable String statement) {
        this.transaction = transaction;
        this.version = version;
        this.statement = statement;
    }

    /** Another view of the same bytes, for another thread. */
    public ChangeView copy() {
        ChangeView copy = new ChangeView();
        copy.wrapTable(op, db, table);
        copy.place(transaction(), version, statement);
        if (hasRows()) {
            copy.rows.wrap(rows);
        }
        return copy;
    }

    public void release() {
        rows.release();
        statement = null;
    }

    public Op op() {
        return op;
    }

    public boolean hasRows() {
        return op != Op.TRUNCATE && op != Op.DDL;
    }

    /** The images of a change that {@link #hasRows}. */
    public RowChange rows() {
        return rows;
    }

    public String source() {
        return transaction().source();
    }

    public String db() {
        return hasRows() ? rows.layout().schema().db() : db;
    }

    /** The bare name; empty for DDL. */
    public String table() {
        return hasRows() ? rows.layout().schema().table() : table;
    }

    public long version() {
        return version;
    }

    public Transaction transaction() {
        return requireNonNull(transaction);
    }

    /** The SQL that made the change, where the server logs it. */
    public @Nullable String statement() {
        return statement;
    }
}
