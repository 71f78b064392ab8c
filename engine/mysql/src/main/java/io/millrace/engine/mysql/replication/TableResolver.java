package io.millrace.engine.mysql.replication;

import io.millrace.engine.binlog.CorruptEventException;
import io.millrace.engine.binlog.Event;
import io.millrace.engine.binlog.QueryEvent;
import io.millrace.engine.binlog.RowsEvent;
import io.millrace.engine.binlog.TableMaps;
import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.catalog.Catalog;
import io.millrace.engine.catalog.ResolvedTable;
import io.millrace.engine.catalog.ServerPrograms;
import io.millrace.engine.catalog.StoredPrograms;
import io.millrace.engine.catalog.TableDetails;
import io.millrace.engine.catalog.TableEvents;
import io.millrace.engine.catalog.TableMapCheck;
import io.millrace.engine.change.TableEvent;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.frame.FrameWriter;
import io.millrace.engine.frame.TableRef;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.engine.mysql.position.BinlogPosition;
import io.millrace.engine.row.PackedSchema;
import io.millrace.engine.schema.Column;
import io.millrace.engine.schema.ColumnType;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.sql.LoggedStatement;
import io.millrace.engine.sql.SchemaChange;
import io.millrace.engine.sql.TableName;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Turns table maps into layouts, with the catalog where a map does not say enough. A server repeats the map before
 * every statement, so each is resolved once.
 */
final class TableResolver {
    private static final Logger LOG = LoggerFactory.getLogger(TableResolver.class);

    /** A server gives a table a new id each time it opens it, so ids pile up. */
    private static final int MAX_KNOWN = 32_768;

    private static final int MAX_MAP_BYTES = 8 << 20;

    /** What the rows events of a table hold. */
    enum RowsContent {
        ROWS,
        /** The table was not required, and its rows are journalled as unreadable. */
        UNKNOWN,
        /** The state of a sequence, which is no change. */
        SEQUENCE
    }

    /** For {@code rowEnd}, see {@link ResolvedTable}. */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared or hashed.
    record Mapped(byte[] map, TableName name, TableRef table, RowsContent content, int rowEnd) {}

    private final FrameWriter writer;
    private final ReadPolicy policy;
    private final @Nullable SchemaFetcher schemaFetcher;
    private final TableNameCase spellings;
    private final StatementWrites writes;
    private final Long2ObjectHashMap<Mapped> byId = new Long2ObjectHashMap<>();
    private final Map<PackedSchema, TableRef> bySchema = new HashMap<>();
    private final Map<TableName, TableRef> lastMapped = new HashMap<>();

    /** The watched tables that could not be read. Only DDL or a new table id has the server asked again. */
    private final Set<TableName> triedInVain = new HashSet<>();

    private long mapBytes;
    private @Nullable Function<TableMaps.Parsed, ResolvedTable> lastResort;

    /** Files have no schema fetcher. */
    TableResolver(FrameWriter writer, ReadPolicy policy, @Nullable SchemaFetcher schemaFetcher) {
        this.writer = writer;
        this.policy = policy;
        this.schemaFetcher = schemaFetcher;
        spellings = new TableNameCase(policy.strict());
        writes = new StatementWrites(new StoredPrograms(writer.notes(), ignoresCase()), this::programsOnServer);
    }

    /** Has that resolve the map of a required table that files do not define. It throws if it cannot. */
    void fallBackOn(Function<TableMaps.Parsed, ResolvedTable> definitions) {
        lastResort = definitions;
    }

    private boolean ignoresCase() {
        return schemaFetcher != null && schemaFetcher.ignoresCase();
    }

    private @Nullable StoredPrograms programsOnServer(String db) {
        if (schemaFetcher == null) {
            return null;
        }
        try (MysqlConnection connection = schemaFetcher.open()) {
            return ServerPrograms.read(
                    connection, asMapped(new TableName(db, "")).db(), ignoresCase());
        } catch (IOException e) {
            throw new UnavailableException(
                    "The triggers and views of %s cannot be read: %s".formatted(db, e.getMessage()));
        }
    }

    /** Follows a statement that may change views, triggers or routines. */
    void followPrograms(QueryEvent query) {
        writes.followPrograms(query);
    }

    /** See {@link StatementWrites#missed}. */
    @Nullable
    String missedBy(LoggedStatement write, QueryEvent query, boolean mariaDb) {
        // A pattern may match a temporary table, whose rows no server logs.
        return writes.missed(
                write,
                query,
                this::asMapped,
                name -> policy.required().test(name)
                        && !(query.usesTemporaryTable() && catalog(mariaDb).lacks(name)),
                (table, column) -> catalog(mariaDb).lacksColumn(asMapped(table), column));
    }

    /** The events for the tables that a write may have reached which was logged as its statement. */
    List<TableEvent> eventsOfWrite(LoggedStatement write, QueryEvent query, boolean mariaDb, String cause) {
        List<TableEvent> events = new ArrayList<>();
        Predicate<TableName> noting = name -> {
            if (!(query.usesTemporaryTable() && catalog(mariaDb).lacks(name))) {
                events.add(TableEvent.of(TableEvent.Kind.REPLACED, name, cause));
            }
            return false;
        };
        try {
            String unknown = writes.missed(
                    write,
                    query,
                    this::asMapped,
                    noting,
                    (table, column) -> catalog(mariaDb).lacksColumn(asMapped(table), column));
            return unknown == null ? events : List.of(TableEvent.unknown(cause));
        } catch (UnavailableException e) {
            // A transaction may be on the skip list for the very reason that the server does not tell.
            return List.of(TableEvent.unknown(cause));
        }
    }

    /** What a statement does to rows. It comes before {@link #follow}. */
    List<TableEvent> eventsOfDdl(QueryEvent query, boolean mariaDb) {
        if (query.tentative()) {
            return List.of();
        }
        List<TableEvent> events = TableEvents.of(
                SchemaChange.of(query.sql(), query.db(), query.sqlMode(), mariaDb),
                query,
                mariaDb,
                new Before(mariaDb));
        for (TableEvent event : events) {
            // Otherwise the rows still fit their last map, since a write would have brought a new one.
            if (event.kind() != TableEvent.Kind.REDUCED && event.kind() != TableEvent.Kind.RELINKED) {
                TableName name = folded(new TableName(event.db(), event.table()));
                if (name.table().isEmpty()) {
                    lastMapped.keySet().removeIf(each -> each.db().equals(name.db()));
                }
                lastMapped.remove(name);
            }
        }
        return events;
    }

    private TableName folded(TableName name) {
        return ignoresCase() ? name.lowerCased() : name;
    }

    /** Only a watched table is worth loading the parser for, or asking the server about. */
    private final class Before implements TableEvents.Known {
        private final boolean mariaDb;

        Before(boolean mariaDb) {
            this.mariaDb = mariaDb;
        }

        @Override
        public TableName asMapped(TableName table) {
            return TableResolver.this.asMapped(table);
        }

        @Override
        public @Nullable TableSchema schema(TableName table) {
            TableRef mapped = lastMapped.get(folded(table));
            if (mapped != null) {
                return mapped.layout().schema();
            }
            return schemaFetcher != null && policy.watched().test(asMapped(table))
                    ? catalog(mariaDb).schema(asMapped(table))
                    : null;
        }

        @Override
        public TableDetails details(TableName table) {
            if (schemaFetcher == null || !policy.watched().test(asMapped(table))) {
                return TableDetails.UNKNOWN;
            }
            try (MysqlConnection connection = schemaFetcher.open()) {
                return TableDetails.read(connection, asMapped(table));
            } catch (IOException e) {
                throw new UnavailableException(
                        "The definition of %s cannot be read: %s".formatted(table, e.getMessage()));
            }
        }

        @Override
        public boolean isBeingRebuilt(TableName table) {
            return writes.isBeingRebuilt(table);
        }
    }

    /** Follows a statement that may change tables. */
    void follow(QueryEvent query, boolean mariaDb) {
        List<SchemaChange> changes = SchemaChange.of(query.sql(), query.db(), query.sqlMode(), mariaDb);
        if (changes.isEmpty() || query.tentative()) {
            return;
        }
        byId.clear();
        writes.followTables(changes);
        Catalog catalog = catalog(mariaDb);
        if (schemaFetcher == null) {
            spellings.follow(query, changes, mariaDb);
        }
        if (schemaFetcher == null || schemaFetcher.logsFullMetadata()) {
            catalog.defer(query);
            return;
        }
        if (changes.get(0) instanceof SchemaChange.CreateTable create
                && policy.watched().test(asMapped(create.table()))
                && !catalog.knowsCharsetOf(create.table().db())) {
            schemaFetcher.lookUp(
                    asMapped(new TableName(create.table().db(), "")), BinlogPosition.of(writer.position()), catalog);
        }
        catalog.apply(query);
    }

    /** The name that rows have, of a table that a statement spells so. In files it stays as it is spelled. */
    TableName asMapped(TableName spelled) {
        return schemaFetcher == null ? spelled : schemaFetcher.asMapped(spelled);
    }

    private Catalog catalog(boolean mariaDb) {
        return new Catalog(writer.notes(), mariaDb, ignoresCase(), policy.strict());
    }

    void map(Event event) {
        ByteReader in = event.body();
        long id = RowsEvent.tableId(event, in);
        in.skip(2);
        Mapped last = byId.get(id);
        if (last == null
                || !Arrays.equals(last.map(), 0, last.map().length, in.array(), in.position(), in.limit())
                || (last.content() == RowsContent.UNKNOWN && isWorthAnotherTry(last.name()))) {
            mapBytes += in.remaining();
            byId.put(id, resolve(in.bytes(in.remaining()), event.isMariaDb()));
        }
    }

    private boolean isWorthAnotherTry(TableName name) {
        return policy.watched().test(name)
                && (!triedInVain.contains(name) || policy.required().test(name));
    }

    /** The event for a table map whose rows are left out. The map may be the very thing that cannot be read. */
    static TableEvent eventOfMap(Event event, String cause) {
        try {
            ByteReader in = event.body();
            RowsEvent.tableId(event, in);
            in.skip(2);
            return TableEvent.of(
                    TableEvent.Kind.REPLACED, new TableName(TableMaps.name(in), TableMaps.name(in)), cause);
        } catch (IndexOutOfBoundsException | CorruptEventException e) {
            return TableEvent.unknown(cause);
        }
    }

    private Mapped resolve(byte[] map, boolean mariaDb) {
        ByteReader in = new ByteReader().wrap(map);
        TableName name = new TableName(TableMaps.name(in), TableMaps.name(in));
        boolean watched = policy.watched().test(name);
        lastMapped.remove(folded(name));
        try {
            TableMaps.Parsed parsed = TableMaps.parse(in.wrap(map), mariaDb);
            ResolvedTable resolved = TableMapCheck.suffices(parsed, mariaDb)
                    ? TableMapCheck.alone(parsed, mariaDb)
                    : defined(parsed, mariaDb);
            if (resolved == null) {
                resolved = undefined(name, parsed, watched, mariaDb);
            }
            if (resolved == null) {
                noteTried(name, watched);
                return unknown(map, name, parsed.schema().columns());
            }
            RowsContent content = mariaDb && resolved.isSequence() ? RowsContent.SEQUENCE : RowsContent.ROWS;
            TableRef table = refer(resolved.schema());
            lastMapped.put(folded(name), table);
            return new Mapped(map, name, table, content, resolved.rowEnd());
        } catch (MillraceException | IndexOutOfBoundsException e) {
            if (policy.required().test(name) || (watched && e instanceof UnavailableException)) {
                throw e;
            }
            noteTried(name, watched);
            return new Mapped(map, name, unreadable(name), RowsContent.UNKNOWN, ResolvedTable.NOT_VERSIONED);
        }
    }

    private void noteTried(TableName name, boolean watched) {
        if (watched && triedInVain.add(name)) {
            LOG.warn(
                    "The rows of {} cannot be read, so each change of it has the tables resynced that its foreign keys"
                            + " cascade to. If that lasts, run millrace check.",
                    name);
        }
    }

    private @Nullable ResolvedTable defined(TableMaps.Parsed parsed, boolean mariaDb) {
        Catalog catalog = catalog(mariaDb);
        return schemaFetcher == null ? spellings.resolve(parsed, catalog, mariaDb) : catalog.resolve(parsed);
    }

    /** For a table that the catalog lacks. Null only if it is not required. */
    private @Nullable ResolvedTable undefined(
            TableName name, TableMaps.Parsed parsed, boolean watched, boolean mariaDb) {
        ResolvedTable fallback = mariaDb ? TableMapCheck.withoutDefinition(parsed) : null;
        if (!policy.strict()) {
            return fallback != null ? fallback : asLogged(name, parsed, mariaDb);
        }
        if (!watched) {
            return fallback;
        }
        BinlogPosition laterDdl = null;
        if (schemaFetcher != null) {
            Catalog catalog = catalog(mariaDb);
            laterDdl = schemaFetcher.lookUp(name, BinlogPosition.of(writer.position()), catalog);
            ResolvedTable resolved = catalog.resolve(parsed);
            if (resolved != null) {
                return resolved;
            }
        }
        if (!policy.required().test(name)) {
            return fallback;
        } else if (fallback == null && lastResort != null) {
            return lastResort.apply(parsed);
        } else if (fallback == null) {
            throw new UnreadableException(whyUndefined(name, laterDdl));
        }
        if (!parsed.fullMetadata() && !isReferred(fallback.schema())) {
            LOG.warn("The definition of {} is not known. It has the columns of a sequence, and is taken for one", name);
        }
        return fallback;
    }

    private ResolvedTable asLogged(TableName name, TableMaps.Parsed parsed, boolean mariaDb) {
        ResolvedTable resolved = TableMapCheck.alone(parsed, mariaDb);
        if (!isReferred(resolved.schema())) {
            LOG.warn(
                    parsed.fullMetadata()
                            ? "The binlog does not define {}, so a UUID or INET in it is read as BINARY, a time of MariaDB 5.3 as whole seconds, and any history row as a current one"
                            : "The binlog does not name the columns of {}, so they are called @1, @2, …",
                    name);
        }
        return resolved;
    }

    private String whyUndefined(TableName name, @Nullable BinlogPosition laterDdl) {
        if (schemaFetcher == null) {
            return "The files do not define the columns of %s. Add the earlier files, back to its CREATE DATABASE."
                    .formatted(name);
        }
        return laterDdl != null
                ? ("The columns that %s had then are not known, and DDL has changed it since. Take out the"
                                + " rules on it until the pipeline has passed %s, and then put them back.")
                        .formatted(name, laterDdl)
                : ("Its rows of %s fit neither the known definition nor the server's. Grant SELECT on the table."
                                + " If it was changed without the binlog, take out the rules on it until the"
                                + " pipeline has caught up.")
                        .formatted(name);
    }

    private Mapped unknown(byte[] map, TableName name, List<Column> columns) {
        List<Column> marked =
                columns.stream().map(column -> column.with(Column.Flag.UNKNOWN)).toList();
        TableRef table = refer(new TableSchema(name.db(), name.table(), marked, List.of()));
        return new Mapped(map, name, table, RowsContent.UNKNOWN, ResolvedTable.NOT_VERSIONED);
    }

    /** Stands for a table whose rows are left out. */
    TableRef unreadable(TableName name) {
        Column column = Column.of("@1", ColumnType.TINYINT).with(Column.Flag.UNKNOWN);
        return refer(new TableSchema(name.db(), name.table(), List.of(column), List.of()));
    }

    /** False if a map has given that id to a table that is not required. */
    boolean mayBeRequired(long id) {
        Mapped mapped = byId.get(id);
        return mapped == null || policy.required().test(mapped.name());
    }

    private TableRef refer(TableSchema schema) {
        return bySchema.computeIfAbsent(PackedSchema.of(schema), each -> writer.newTable(each.layout()));
    }

    private boolean isReferred(TableSchema schema) {
        return bySchema.containsKey(PackedSchema.of(schema));
    }

    @Nullable
    Mapped find(long id) {
        return byId.get(id);
    }

    /** Forgets what a transaction that never committed has said of tables. */
    void abandonTransaction() {
        if (writer.notes().hasChanged()) {
            spellings.doubt();
        }
        writer.notes().discard();
        byId.clear();
    }

    /** Called where no rows event can refer to an earlier map. */
    void betweenTransactions() {
        if (byId.size() > MAX_KNOWN || mapBytes > MAX_MAP_BYTES) {
            byId.clear();
            mapBytes = 0;
        }
        if (bySchema.size() > MAX_KNOWN) {
            bySchema.clear();
            lastMapped.clear();
        }
    }
}
