package io.millrace.engine.frame;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.api.Op;
import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.change.Aim;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.change.TableEvent;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.position.Transaction;
import io.millrace.engine.row.PackedSchema;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.row.RowsKind;
import io.millrace.engine.schema.Column;
import io.millrace.engine.schema.SchemaCodec;
import io.millrace.engine.schema.TableSchema;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Steps through the changes in one source's blocks. Rows of tables that are not wanted, and those that a lane has
 * already taken, are passed by their count and never looked at. One thread owns it.
 */
public final class ChangeCursor {
    private static final byte[] NO_BYTES = {};

    /** Which changes are wanted. DDL has an empty table name. */
    public interface Filter {
        boolean wants(String source, String db, String table);

        /** Whether rows whose columns were not known will do, under made-up names. If not, they are an error. */
        default boolean takesUnknownColumns() {
            return false;
        }

        /** Whether such rows, if they will not do, are passed over after all. */
        default boolean passesUnknownColumns(TableSchema schema) {
            return false;
        }

        /** Whether rows with that aim are wanted, given whether their table is. */
        default boolean wantsAimed(Aim aim, boolean tableWanted) {
            return tableWanted && !aim.isResync();
        }

        /** Is told of each event that is not taken yet, in its place among the changes. */
        default void tableEvent(TableEvent event) {}
    }

    /** Looks at the rows of one wanted table that were logged together, before any is decoded. */
    public interface Sieve {
        /** False to pass over that many rows, from that one on. */
        boolean keeps(ChangeView first, int count);
    }

    private record Table(PackedSchema schema, boolean wanted) {}

    private final Filter filter;
    private final StreamState state = new StreamState();
    private final Int2ObjectHashMap<Table> tables = new Int2ObjectHashMap<>();
    private final ByteReader block = new ByteReader();
    private final ByteReader body = new ByteReader();
    private final @Nullable SourceTime time;
    private @Nullable SourceProgress taken;
    private @Nullable Sieve sieve;
    private long version;
    private long lastVersion;
    private long lastTakenVersion;
    private long passed;
    private @Nullable String statement;
    private @Nullable Aim aim;

    private @Nullable RowLayout layout;
    private RowsKind kind = RowsKind.INSERT;
    private int rowsLeft;
    private int rowOffset;

    /** Starts after the changes that are taken, if any are. */
    public ChangeCursor(Filter filter, @Nullable SourceProgress taken) {
        this(filter, taken, null);
    }

    /** One that also keeps that time, which must be the source's where the changes that are taken end. */
    public ChangeCursor(Filter filter, @Nullable SourceProgress taken, @Nullable SourceTime time) {
        this.filter = filter;
        this.time = time;
        this.taken = taken;
    }

    /** Points at whole frames. The views that {@link #next} fills point into the same bytes. */
    public void wrap(byte[] bytes, int offset, int limit) {
        block.wrap(bytes, offset, limit);
    }

    /** From now on, passes over the rows that the sieve does not keep. */
    public void sift(Sieve next) {
        sieve = next;
    }

    /** Asks the filter about each table again, since its answers have changed. */
    public void askAgain() {
        tables.replaceAll((id, table) -> asked(table.schema()));
    }

    private Table asked(PackedSchema schema) {
        return new Table(schema, filter.wants(state.transaction().source(), schema.db(), schema.table()));
    }

    /** Lets go of the block, which may be large. */
    public void release() {
        block.wrap(NO_BYTES);
        body.wrap(NO_BYTES);
    }

    /** Points the view at the next wanted change; false at the end of the block. */
    public boolean next(ChangeView view) {
        while (true) {
            if (rowsLeft > 0) {
                rowsLeft--;
                rowOffset = view.wrapRow(
                        requireNonNull(layout), kind, body.array(), body.position(), rowOffset, body.limit());
                if (pass(1)) {
                    view.place(state.transaction(), version, statement);
                    view.aim(aim);
                    return true;
                }
            } else if (block.remaining() == 0) {
                return false;
            } else if (readFrame(view)) {
                return true;
            }
        }
    }

    /** Counts changes, and tells whether the last of them is not yet taken. */
    private boolean pass(int count) {
        version += count;
        passed += Math.max(0, Math.min(count, version - lastTakenVersion));
        return version > lastTakenVersion;
    }

    private boolean readFrame(ChangeView view) {
        int type = block.u8();
        int start = block.skip(block.i32());
        body.wrap(block.array(), start, block.position());
        // Changes past a transaction's count belong to a prepared one.
        boolean committed = version < lastVersion;
        switch (type) {
            case Frames.CHECKPOINT, Frames.POSITION, Frames.TRANSACTION, Frames.SNAPSHOT -> begin(type);
            case Frames.TABLE -> readTable();
            case Frames.STATEMENT -> statement = body.remaining() == 0 ? null : body.utf8(body.remaining());
            case Frames.AIM -> aim = Aim.read(body);
            case Frames.TABLE_EVENT -> {
                if (committed ? version >= lastTakenVersion : taken == null) {
                    filter.tableEvent(TableEvent.read(body));
                }
            }
            case Frames.ROWS -> {
                if (committed) {
                    readRows(view);
                }
            }
            case Frames.TRUNCATE, Frames.DDL -> {
                return committed && readTableChange(type == Frames.DDL, view);
            }
            case Frames.CLOCK -> {
                if (time != null) {
                    time.clock(body.i64());
                }
            }
            case Frames.DOUBT -> {
                if (time != null) {
                    time.doubt(body.i64());
                }
            }
            case Frames.GAP -> {
                if (time != null && taken == null) {
                    time.gap(body.i64());
                }
            }
            default -> {}
        }
        return false;
    }

    private void begin(int type) {
        if (type == Frames.CHECKPOINT) {
            tables.clear();
        }
        boolean first = !state.hasStarted();
        Transaction transaction = state.apply(type, body);
        if (time != null && first && taken == null) {
            time.begin(transaction.lastVersion());
        }
        if (time != null
                && type == Frames.TRANSACTION
                && (taken == null || !taken.position().includes(transaction.span()))) {
            time.commit(transaction, block);
        } else if (time != null) {
            time.pass(transaction);
        }
        statement = null;
        aim = null;
        version = transaction.firstVersion() - 1;
        lastVersion = transaction.lastVersion();
        lastTakenVersion = version;
        if (taken != null) {
            lastTakenVersion += taken.taken(transaction);
            // After a failover, transactions may come in another order, so one that is new does not end the search.
            if (transaction.progressAt(lastTakenVersion).includes(taken)) {
                taken = null;
            }
        }
    }

    private void readTable() {
        int id = body.i32();
        tables.put(id, asked(PackedSchema.of(SchemaCodec.read(body))));
    }

    private void readRows(ChangeView view) {
        Table table = requireNonNull(tables.get(body.i32()), "rows before their table");
        kind = RowsKind.of(body.u8());
        int count = body.i32();
        boolean isWanted = aim == null ? table.wanted() : filter.wantsAimed(aim, table.wanted());
        RowLayout wanted =
                isWanted && version + count > lastTakenVersion ? table.schema().layout() : null;
        if (wanted != null && isReadable(wanted.schema())) {
            layout = wanted;
            rowsLeft = count;
            rowOffset = body.position() + wanted.bitmapsLength(kind);
            if (sieve != null && count > 0) {
                sift(sieve, view);
            }
        } else {
            pass(count);
        }
    }

    private void sift(Sieve by, ChangeView view) {
        view.wrapRow(requireNonNull(layout), kind, body.array(), body.position(), rowOffset, body.limit());
        view.place(state.transaction(), version + 1, statement);
        view.aim(aim);
        if (!by.keeps(view, rowsLeft)) {
            pass(rowsLeft);
            rowsLeft = 0;
        }
    }

    private boolean isReadable(TableSchema schema) {
        if (!filter.takesUnknownColumns() && schema.columns().get(0).is(Column.Flag.UNKNOWN)) {
            if (filter.passesUnknownColumns(schema)) {
                return false;
            }
            throw new MillraceException(("The journal has rows of %s at version %d whose columns were not known, or"
                            + " that were too large to keep, since no rule watched the table then."
                            + " Leave out the rules on it until that version is passed.")
                    .formatted(schema.qualifiedName(), version + 1));
        }
        return true;
    }

    private boolean readTableChange(boolean ddl, ChangeView view) {
        String db = body.string();
        String text = body.string();
        String table = ddl ? "" : text;
        Transaction transaction = state.transaction();
        if (!pass(1) || !filter.wants(transaction.source(), db, table)) {
            return false;
        }
        view.wrapTable(ddl ? Op.DDL : Op.TRUNCATE, db, table);
        view.place(transaction, version, ddl ? text : null);
        return true;
    }

    /** Whether it has read a checkpoint, and so has a {@link #transaction}. */
    public boolean hasStarted() {
        return state.hasStarted();
    }

    /** The transaction that the cursor is in, or has just passed. */
    public Transaction transaction() {
        return state.transaction();
    }

    /** The version of the last change passed, wanted or not. */
    public long version() {
        return version;
    }

    /** How many changes it has passed, wanted or not, apart from those that were taken before. */
    public long passed() {
        return passed;
    }

    /** Whether some of the changes that were taken before still lie ahead. */
    public boolean isBehindStart() {
        return taken != null || version < lastTakenVersion;
    }
}
