package io.millrace.engine.mysql.replication;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.binlog.CorruptEventException;
import io.millrace.engine.binlog.Event;
import io.millrace.engine.binlog.EventType;
import io.millrace.engine.binlog.GtidEvent;
import io.millrace.engine.binlog.OversizedEventException;
import io.millrace.engine.binlog.PayloadEvent;
import io.millrace.engine.binlog.QueryEvent;
import io.millrace.engine.binlog.RowsEvent;
import io.millrace.engine.binlog.TableMaps;
import io.millrace.engine.binlog.XaPrepareEvent;
import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.catalog.ResolvedTable;
import io.millrace.engine.change.TableEvent;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.frame.FrameWriter;
import io.millrace.engine.frame.TableRef;
import io.millrace.engine.journal.SourceClock;
import io.millrace.engine.mysql.position.Gtid;
import io.millrace.engine.row.CurrentRows;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.row.RowsKind;
import io.millrace.engine.sql.LoggedStatement;
import io.millrace.engine.sql.TableName;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes whole committed transactions of a binlog's events, and counts their rows without decoding a value. An event
 * that it cannot read is an error, never passed over. One thread owns it.
 */
final class TransactionAssembler implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(TransactionAssembler.class);

    /** Longer SQL is cut here: it is only there to be tested by rules. */
    private static final int MAX_STATEMENT_BYTES = 16 << 10;

    private static final String TRANSACTION_PRECISE =
            " MariaDB logs no rows in any format of a table that is versioned by"
                    + " transaction: give such a table TIMESTAMP(6) period columns.";

    private static final byte[] NO_STATEMENT = {};

    private final FrameWriter writer;
    private final ReadPolicy policy;
    private final @Nullable SchemaFetcher schemaFetcher;
    private final TableResolver tables;
    private final OpenTransaction transaction;
    private final GtidEvent gtidEvent = new GtidEvent();
    private final RowsEvent rows = new RowsEvent();
    private final CurrentRows currentRows = new CurrentRows();
    private final LongPredicate needsLargeRows;
    private long serverId;
    private String file = "";
    private long startOffset;
    private long endOffset;
    /** Whether the transaction lasts until a commit, and not only for one statement. */
    private boolean begun;

    private boolean hasStatement;

    /** Whether the events are those of an earlier XA transaction, which the one at hand commits. */
    private boolean fetching;

    private boolean leavesOutUnwatched;

    TransactionAssembler(
            FrameWriter writer,
            ReadPolicy policy,
            SourceClock clock,
            Path spoolDirectory,
            @Nullable SchemaFetcher schemaFetcher,
            @Nullable WatermarkEmitter watermarks) {
        this.writer = writer;
        this.policy = policy;
        this.schemaFetcher = schemaFetcher;
        tables = new TableResolver(writer, policy, schemaFetcher);
        needsLargeRows = tables::mayBeRequired;
        transaction = new OpenTransaction(writer, policy, clock, watermarks, spoolDirectory);
    }

    /** From now on, writes no rows of tables that are not watched. */
    void leaveOutUnwatched() {
        leavesOutUnwatched = true;
    }

    /** See {@link TableResolver#fallBackOn}. */
    void fallBackOn(Function<TableMaps.Parsed, ResolvedTable> definitions) {
        tables.fallBackOn(definitions);
    }

    /** Says whose file the next events are from. A transaction that is still open never committed. */
    void enter(long newServerId, String newFile) {
        serverId = newServerId;
        file = newFile;
        tables.abandonTransaction();
        transaction.close();
        // If a transaction found no room to spool, this ends the segment that has the room.
        writer.tick();
    }

    boolean isBetweenTransactions() {
        return !transaction.isStarted();
    }

    /** Whether the transaction at hand is on the skip list. */
    private boolean isSkipping() {
        return transaction.isSkipped();
    }

    /** Where the transaction at hand starts, for a message. */
    String transactionName() {
        return transaction.name();
    }

    String transactionId() {
        return transaction.id();
    }

    /**
     * Takes the event that lies between those offsets of the file.
     *
     * @throws UncheckedIOException if the rest of a large event cannot be read
     */
    void accept(Event event, long start, long end) {
        startOffset = start;
        endOffset = end;
        try {
            dispatch(event);
            event.skipRest();
        } catch (IndexOutOfBoundsException e) {
            throw new CorruptEventException("its content does not fit its length", e);
        }
    }

    private void dispatch(Event event) {
        int type = event.type();
        RowsKind kind = RowsEvent.kindOf(type);
        if (kind != null) {
            rows(event, kind);
            return;
        }
        switch (type) {
            case EventType.GTID, EventType.ANONYMOUS_GTID, EventType.TAGGED_GTID, EventType.MARIADB_GTID -> gtid(event);
            case EventType.QUERY, EventType.MARIADB_COMPRESSED_QUERY, EventType.EXECUTE_LOAD_QUERY -> query(event);
            case EventType.TABLE_MAP -> {
                if (isSkipping()) {
                    transaction.miss(TableResolver.eventOfMap(event, OpenTransaction.SKIP));
                } else {
                    event.load();
                    tables.map(event);
                }
            }
            case EventType.XID -> end(event, true);
            case EventType.XA_PREPARE -> xaPrepare(event);
            case EventType.TRANSACTION_PAYLOAD -> payload(event);
            case EventType.ROWS_QUERY -> statement(event, 1);
            case EventType.MARIADB_ANNOTATE_ROWS -> statement(event, 0);
            case EventType.INCIDENT -> incident(event);
            case EventType.FORMAT_DESCRIPTION,
                    EventType.ROTATE,
                    EventType.STOP,
                    EventType.PREVIOUS_GTIDS,
                    EventType.HEARTBEAT,
                    EventType.HEARTBEAT_V2,
                    EventType.IGNORABLE,
                    EventType.INTVAR,
                    EventType.RAND,
                    EventType.USER_VAR,
                    EventType.BEGIN_LOAD_QUERY,
                    EventType.APPEND_BLOCK,
                    EventType.DELETE_FILE,
                    EventType.TRANSACTION_CONTEXT,
                    EventType.VIEW_CHANGE,
                    EventType.MARIADB_CHECKPOINT,
                    EventType.MARIADB_GTID_LIST,
                    EventType.MARIADB_START_ENCRYPTION -> {}
            default -> {
                if (!event.isIgnorable()) {
                    unreadable(event, "It has an event of the unknown type " + type + ", which may hold rows.");
                }
            }
        }
    }

    private void gtid(Event event) {
        if (transaction.isStarted()) {
            throw new CorruptEventException("it starts a transaction inside another");
        }
        gtidEvent.read(event);
        start(gtidEvent.gtid(), gtidEvent.commitMicros());
        begun = gtidEvent.opensTransaction();
        transaction.waits().begin(gtidEvent.hasWaited());
    }

    private void start(@Nullable Gtid gtid, long commitMicros) {
        tables.betweenTransactions();
        transaction.start(serverId, file, startOffset, gtid, commitMicros);
        begun = false;
        hasStatement = false;
    }

    /** Before MySQL 5.7, no event stands before a transaction's first statement. */
    private void startUnlessStarted() {
        if (!transaction.isStarted()) {
            start(null, 0);
        }
    }

    private void requireStarted() {
        if (!transaction.isStarted()) {
            throw new CorruptEventException("it stands outside any transaction");
        }
    }

    private void end(Event event, boolean committed) {
        requireStarted();
        event.skipRest();
        transaction.end(event, endOffset, committed);
    }

    private void endUnlessBegun(Event event) {
        if (!begun) {
            end(event, true);
        }
    }

    /** MySQL 5.7 also notes a GRANT or REVOKE that half failed, which has touched only its own tables. */
    private void incident(Event event) {
        ByteReader in = event.body();
        in.skip(Short.BYTES);
        if (in.remaining() > 0 && in.utf8(in.u8()).matches("REVOKE(/GRANT)? failed .*")) {
            startUnlessStarted();
            endUnlessBegun(event);
        } else {
            unreadable(event, "The server noted that it lost changes here.");
        }
    }

    private void unreadable(Event event, String why) {
        startUnlessStarted();
        if (!isSkipping()) {
            throw new UnreadableException(why);
        }
        transaction.miss(TableEvent.unknown(OpenTransaction.SKIP));
        endUnlessBegun(event);
    }

    private void rows(Event event, RowsKind kind) {
        requireStarted();
        if (isSkipping()) {
            return;
        }
        boolean hasRows = rows.read(event, kind, needsLargeRows);
        TableResolver.Mapped mapped = tables.find(rows.tableId());
        transaction.waits().rows(event);
        if (leavesOutUnwatched && mapped != null && !policy.watched().test(mapped.name())) {
            event.skipRest();
        } else if (!hasRows) {
            addPlaceholder(requireNonNull(mapped));
        } else if (mapped == null) {
            requireNoRows();
        } else {
            try {
                addRows(mapped, kind);
                if (mapped.content() == TableResolver.RowsContent.UNKNOWN) {
                    noteUnread(mapped);
                }
            } catch (IndexOutOfBoundsException | CorruptEventException | MillraceException e) {
                // The sizes of values may depend on a definition that is not known, or no longer right.
                if (mapped.content() != TableResolver.RowsContent.UNKNOWN
                        && policy.required().test(mapped.name())) {
                    throw e;
                }
                addPlaceholder(mapped);
            }
        }
        rows.release();
        if (hasStatement && rows.endsStatement()) {
            transaction.changes().addStatement(NO_STATEMENT, 0, 0);
            hasStatement = false;
        }
    }

    /** Only to end a statement, a server may write an event with no table and no rows. */
    private void requireNoRows() {
        if (rows.columnCount() > 0 && rows.limit() - rows.offset() > (rows.columnCount() + 7) / 8) {
            throw new CorruptEventException("its rows match no table map");
        }
    }

    private void addRows(TableResolver.Mapped mapped, RowsKind kind) {
        RowLayout layout = mapped.table().layout();
        if (layout.columnCount() != rows.columnCount()) {
            requireNoRows();
        } else if (mapped.rowEnd() != ResolvedTable.NOT_VERSIONED) {
            addCurrentRows(mapped, kind);
        } else if (mapped.content() != TableResolver.RowsContent.SEQUENCE) {
            int count = layout.countRows(kind, rows.bytes(), rows.offset(), rows.limit());
            transaction.changes().addRows(mapped.table(), kind, count, rows.bytes(), rows.offset(), rows.limit());
        }
    }

    private void addCurrentRows(TableResolver.Mapped mapped, RowsKind kind) {
        TableRef table = mapped.table();
        currentRows.select(
                table.layout(),
                mapped.rowEnd(),
                kind,
                rows.bytes(),
                rows.offset(),
                rows.limit(),
                (as, bytes, offset, limit) -> transaction.changes().addRows(table, as, 1, bytes, offset, limit));
    }

    /** One change in place of rows that are left out, so that a rule which wants them later is told. */
    private void addPlaceholder(TableResolver.Mapped mapped) {
        TableRef unknown = tables.unreadable(mapped.name());
        byte[] noColumns = new byte[unknown.layout().bitmapsLength(RowsKind.INSERT)];
        transaction.changes().addRows(unknown, RowsKind.INSERT, 1, noColumns, 0, noColumns.length);
        noteUnread(mapped);
    }

    private void noteUnread(TableResolver.Mapped mapped) {
        if (policy.watched().test(mapped.name())) {
            transaction.miss(TableEvent.of(TableEvent.Kind.REPLACED, mapped.name(), "rows that cannot be read"));
        }
    }

    private void statement(Event event, int prefixBytes) {
        requireStarted();
        if (isSkipping()) {
            return;
        }
        ByteReader in = event.body();
        in.skip(prefixBytes);
        transaction.changes().addStatement(in.array(), in.position(), Math.min(in.remaining(), MAX_STATEMENT_BYTES));
        hasStatement = true;
    }

    private void payload(Event event) {
        requireStarted();
        if (isSkipping()) {
            // It holds all the rest of the transaction.
            transaction.miss(TableEvent.unknown(OpenTransaction.SKIP));
            end(event, true);
            return;
        }
        PayloadEvent.forEachInner(event, inner -> {
            if (inner.type() == EventType.TRANSACTION_PAYLOAD) {
                throw new CorruptEventException("its compressed transaction holds another");
            }
            dispatch(inner);
        });
    }

    private void xaPrepare(Event event) {
        requireStarted();
        XaPrepareEvent prepare = XaPrepareEvent.read(event);
        if (prepare.onePhase()) {
            end(event, true);
        } else if (!fetching) {
            transaction.prepare(event, endOffset, prepare.xid());
        }
    }

    private void query(Event event) {
        startUnlessStarted();
        transaction.waits().query(event);
        if (event.type() == EventType.QUERY && QueryEvent.isBegin(event)) {
            begun = true;
            return;
        }
        QueryEvent query;
        try {
            query = QueryEvent.read(event, begun);
        } catch (OversizedEventException e) {
            unreadable(event, String.valueOf(e.getMessage()));
            return;
        }
        LoggedStatement statement = LoggedStatement.of(query.sql(), query.db(), query.sqlMode());
        if (statement instanceof LoggedStatement.Begin) {
            begun = true;
        } else if (statement instanceof LoggedStatement.End end) {
            end(event, end.committed());
        } else if (statement instanceof LoggedStatement.Resolve resolve) {
            if (resolve.committed() && !isSkipping() && !writer.isPrepared(resolve.xid()) && fetch(resolve.xid())) {
                end(event, true);
            } else {
                transaction.resolve(event, endOffset, resolve.xid(), resolve.committed());
            }
        } else {
            begun |= statement instanceof LoggedStatement.Ddl ddl && ddl.opensTransaction();
            noteTableEvents(statement, query, event);
            // A statement that is skipped has still changed its table.
            if (statement instanceof LoggedStatement.Ddl || statement instanceof LoggedStatement.CreateAs) {
                tables.follow(query, event.isMariaDb());
            } else if (statement instanceof LoggedStatement.Other) {
                tables.followPrograms(query);
            }
            if (!isSkipping()) {
                apply(statement, query, event.isMariaDb());
            }
            endUnlessBegun(event);
        }
    }

    /** Those of a statement that becomes a change go before that change. */
    private void noteTableEvents(LoggedStatement statement, QueryEvent query, Event event) {
        boolean isChange = statement instanceof LoggedStatement.Ddl || statement instanceof LoggedStatement.Truncate;
        for (TableEvent each : tableEvents(statement, query, event.isMariaDb())) {
            if (!isChange || isSkipping()) {
                transaction.miss(each);
            } else if (each.kind() == TableEvent.Kind.EMPTIED && QueryEvent.hasFailed(event)) {
                transaction.changes().addTableEvent(each.as(TableEvent.Kind.REPLACED));
            } else {
                transaction.changes().addTableEvent(each);
            }
        }
    }

    private List<TableEvent> tableEvents(LoggedStatement statement, QueryEvent query, boolean mariaDb) {
        List<TableEvent> events = new ArrayList<>();
        if (statement instanceof LoggedStatement.Truncate truncate) {
            // A temporary table may hide the table of that name.
            TableEvent.Kind kind = query.usesTemporaryTable() ? TableEvent.Kind.REDUCED : TableEvent.Kind.EMPTIED;
            events.add(TableEvent.of(kind, tables.asMapped(truncate.table()), "TRUNCATE"));
        }
        if (statement instanceof LoggedStatement.Ddl
                || statement instanceof LoggedStatement.CreateAs
                || statement instanceof LoggedStatement.Repair) {
            events.addAll(tables.eventsOfDdl(query, mariaDb));
        }
        if (isLoggedAsStatement(statement)) {
            String cause = isSkipping() ? OpenTransaction.SKIP : "a write in statement format";
            events.addAll(tables.eventsOfWrite(statement, query, mariaDb, cause));
        }
        return events;
    }

    private static boolean isLoggedAsStatement(LoggedStatement statement) {
        return statement instanceof LoggedStatement.Write
                || statement instanceof LoggedStatement.CreateAs
                || statement instanceof LoggedStatement.Call;
    }

    /** Adds to the transaction at hand the changes of an XA transaction that the journal lacks, if the server has them. */
    private boolean fetch(String xid) {
        if (schemaFetcher == null) {
            return false;
        }
        fetching = true;
        begun = true;
        try {
            return new XaSearch(schemaFetcher, xid).replay(file, transaction.startOffset(), this::dispatch);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            fetching = false;
        }
    }

    private void apply(LoggedStatement statement, QueryEvent query, boolean mariaDb) {
        if (statement instanceof LoggedStatement.Savepoint savepoint) {
            transaction.savepoint(savepoint.name());
        } else if (statement instanceof LoggedStatement.RollbackTo rollback) {
            transaction.rollBackTo(rollback.name());
        } else if (statement instanceof LoggedStatement.Truncate truncate) {
            TableName table = tables.asMapped(truncate.table());
            transaction.changes().addTruncate(table.db(), table.table());
        } else if (statement instanceof LoggedStatement.Ddl) {
            transaction.changes().addDdl(query.db(), query.sql());
        } else if (isLoggedAsStatement(statement)) {
            refuseIfWatched(statement, query, mariaDb);
        }
    }

    private void refuseIfWatched(LoggedStatement write, QueryEvent query, boolean mariaDb) {
        String missed = tables.missedBy(write, query, mariaDb);
        if (missed != null && !policy.strict()) {
            LOG.warn(
                    "The transaction {} wrote to {} in statement format, so those rows are missing",
                    transaction.name(),
                    missed);
        } else if (missed != null) {
            throw new UnreadableException(
                    ("It wrote to %s in statement format, which logs no rows. Set binlog_format = ROW,"
                                    + " and reconnect the clients that still have another.%s")
                            .formatted(missed, mariaDb ? TRANSACTION_PRECISE : ""));
        }
    }

    @Override
    public void close() {
        tables.abandonTransaction();
        transaction.close();
    }
}
