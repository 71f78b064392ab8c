package io.millrace.engine.change;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.api.Op;
import io.millrace.engine.message.ChangeOrigin;
import io.millrace.engine.message.MessageOrigins;
import io.millrace.engine.message.PartitionMove;
import io.millrace.engine.message.Provenance;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.position.Span;
import io.millrace.engine.position.Transaction;
import io.millrace.engine.position.UnknownPosition;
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
    private @Nullable Aim aim;
    private boolean followedByResync;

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
        followedByResync = false;
    }

    /** Says of a truncation that a resync deals with the rows that it has removed. */
    public void markFollowedByResync() {
        followedByResync = true;
    }

    public boolean isFollowedByResync() {
        return followedByResync;
    }

    public void place(Transaction transaction, long version, @Nullable String statement) {
        this.transaction = transaction;
        this.version = version;
        this.statement = statement;
        aim = null;
    }

    /** It follows {@link #place}. */
    public void aim(@Nullable Aim rules) {
        aim = rules;
    }

    /** The only rules that are to take it; null if it is for all. */
    public @Nullable Aim aim() {
        return aim;
    }

    /** Whether a resync has put it into the journal, so that it is nothing that happened. */
    public boolean isOfResync() {
        return aim != null && aim.isResync();
    }

    /** A new view of this deleted row, as if a snapshot had read it. It is valid as long as this one. */
    public ChangeView asSnapshot() {
        ChangeView snapshot = copy();
        snapshot.op = Op.SNAPSHOT;
        return snapshot;
    }

    /** Another view of the same bytes, for another thread. */
    public ChangeView copy() {
        ChangeView copy = new ChangeView();
        copy.wrapTable(op, db, table);
        copy.place(transaction(), version, statement);
        copy.aim = aim;
        copy.followedByResync = followedByResync;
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

    /** The source that a lane keeps progress in. Users see {@link #shownSource}. */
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

    /** Its place in {@link #source}. Users see {@link #shownVersion}. */
    public long version() {
        return version;
    }

    public Transaction transaction() {
        return requireNonNull(transaction);
    }

    /** Whether a sink with that progress has taken it. It goes by position, so it holds for any journal. */
    public boolean isTakenBy(Progress progress) {
        SourceProgress taken = progress.of(source());
        return taken != null && taken.hasTaken(transaction(), version);
    }

    /** Null unless it comes from a topic. */
    public @Nullable ChangeOrigin changeOrigin() {
        return transaction != null && transaction.messageContext() instanceof MessageOrigins message
                ? message.changeOrigin((int) (version - transaction.firstVersion()))
                : null;
    }

    /** Null unless it stands for a message that could not be read. */
    public ChangeOrigin.@Nullable Unreadable unreadable() {
        ChangeOrigin changeOrigin = hasRows() ? null : changeOrigin();
        return changeOrigin == null ? null : changeOrigin.unreadable();
    }

    /** The source's name as rules are chosen by it: see {@link ChangeOrigin#origin}. */
    public String origin() {
        ChangeOrigin changeOrigin = changeOrigin();
        return changeOrigin == null ? source() : changeOrigin.origin();
    }

    public String shownSource() {
        ChangeOrigin changeOrigin = changeOrigin();
        return changeOrigin == null ? source() : changeOrigin.source();
    }

    public long shownVersion() {
        ChangeOrigin changeOrigin = changeOrigin();
        return changeOrigin == null ? version : changeOrigin.version();
    }

    public long commitMicros() {
        ChangeOrigin changeOrigin = changeOrigin();
        return changeOrigin == null
                ? transaction().commitMicros()
                : changeOrigin.provenance().commitMicros();
    }

    /** How many changes its transaction had where it was committed. */
    public long transactionRows() {
        ChangeOrigin changeOrigin = changeOrigin();
        return changeOrigin == null
                ? transaction().changes()
                : changeOrigin.provenance().transactionRows();
    }

    public PartitionMove half() {
        ChangeOrigin changeOrigin = op == Op.UPDATE ? changeOrigin() : null;
        return changeOrigin == null ? PartitionMove.WHOLE : changeOrigin.half();
    }

    /** A transaction that is visible on the database once this change is. It has no position where none is known. */
    public Transaction committedIn() {
        ChangeOrigin changeOrigin = changeOrigin();
        if (changeOrigin == null) {
            return transaction();
        }
        Provenance.Relayed relayed = changeOrigin.provenance().relayed();
        Span span = relayed == null ? UnknownPosition.SPAN : relayed.through().lastEntered();
        return new Transaction(
                changeOrigin.source(),
                "",
                changeOrigin.version(),
                1,
                commitMicros(),
                transaction().receivedMicros(),
                span);
    }

    /** The SQL that made the change, where the server logs it. */
    public @Nullable String statement() {
        return statement;
    }
}
