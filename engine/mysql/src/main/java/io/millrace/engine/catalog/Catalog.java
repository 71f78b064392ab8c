package io.millrace.engine.catalog;

import io.millrace.engine.binlog.QueryEvent;
import io.millrace.engine.binlog.TableMaps;
import io.millrace.engine.catalog.CatalogEntries.Database;
import io.millrace.engine.charset.CharacterSet;
import io.millrace.engine.frame.JournalMetadata;
import io.millrace.engine.schema.Column;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.sql.SchemaChange;
import io.millrace.engine.sql.TableName;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Every table's definition at the point that the binlog has been read to. It has no state but the journal's notes, so
 * it commits and recovers with them. A statement never fails here: its table becomes unknown. The binlog reader's
 * thread owns it.
 */
public final class Catalog {
    private static final Logger LOG = LoggerFactory.getLogger(Catalog.class);
    private static final int MAX_DEFERRED = 200;

    private final CatalogEntries entries;
    private final boolean mariaDb;
    private final boolean strict;

    /**
     * Makes a view of the notes.
     *
     * @param ignoresCase whether the server does, in the names of tables and databases
     * @param strict false for looking at a file, where IF NOT EXISTS is taken to create what was not seen before
     */
    public Catalog(JournalMetadata notes, boolean mariaDb, boolean ignoresCase, boolean strict) {
        entries = new CatalogEntries(notes, ignoresCase);
        this.mariaDb = mariaDb;
        this.strict = strict;
    }

    /** How the map's rows are read; null if the table is unknown, or its definition does not fit the map. */
    public @Nullable ResolvedTable resolve(TableMaps.Parsed map) {
        settle();
        TableDefinition definition =
                entries.table(new TableName(map.schema().db(), map.schema().table()));
        return definition == null ? null : TableMapCheck.merge(map, definition, mariaDb, strict);
    }

    /** Null if the table is unknown. */
    public @Nullable TableSchema schema(TableName table) {
        settle();
        TableDefinition definition = entries.table(table);
        return definition == null ? null : definition.toSchema(table, mariaDb);
    }

    /** Whether it is known that there is no such table. */
    public boolean lacks(TableName table) {
        settle();
        return !entries.has(table) && isListed(table.db());
    }

    /** Whether it is known that the table has no such column. */
    public boolean lacksColumn(TableName table, String column) {
        settle();
        TableDefinition definition = entries.table(table);
        return definition != null && TableDefinition.indexOf(definition.columns(), column) < 0;
    }

    /** Whether a new table's default character set would be known in that database. */
    public boolean knowsCharsetOf(String db) {
        settle();
        return charsetOf(db) != null;
    }

    /** Whether the note with that key bears on those tables. Such notes alone make a catalog that knows no others. */
    public static boolean concerns(String key, Predicate<TableName> tables) {
        return CatalogEntries.concerns(key, tables);
    }

    /** Starts from all that a server has at this point. */
    public void begin(FetchedSchemas survey) {
        survey.databases.forEach((db, charset) -> entries.put(db, new Database(true, true, charset)));
        survey.tables.forEach(entries::putEncoded);
        entries.markAllListed();
    }

    /**
     * Adds what is not known yet, and replaces what is known of one table. The fetched schemas must hold at this point.
     */
    public void learn(FetchedSchemas survey, TableName replaced) {
        settle();
        survey.databases.forEach((db, charset) -> {
            if (charset != null && charsetOf(db) == null) {
                entries.put(db, new Database(true, isListed(db), charset));
            }
        });
        survey.tables.forEach((name, definition) -> {
            if (definition.length > 0 && (name.equals(replaced) || !entries.isDefined(name))) {
                entries.putEncoded(name, definition);
            }
        });
    }

    /** Keeps a statement until a definition is needed. With full metadata that may be never, so no parser is loaded. */
    public void defer(QueryEvent query) {
        if (entries.defer(query) >= MAX_DEFERRED) {
            settle();
        }
    }

    public void apply(QueryEvent query) {
        settle();
        follow(query);
    }

    private void settle() {
        entries.takeDeferred().forEach(this::follow);
    }

    private void follow(QueryEvent query) {
        for (SchemaChange change : SchemaChange.of(query.sql(), query.db(), query.sqlMode(), mariaDb)) {
            if (change instanceof SchemaChange.CreateTable create) {
                if (creates(create.table(), create.ifNotExists())) {
                    define(create.table(), () -> create(create, query));
                }
            } else if (change instanceof SchemaChange.CopyTable copy) {
                if (creates(copy.table(), copy.ifNotExists())) {
                    entries.put(copy.table(), query.usesTemporaryTable() ? null : entries.table(copy.original()));
                }
            } else if (change instanceof SchemaChange.AlterTable alter) {
                alter(alter, query);
            } else if (change instanceof SchemaChange.RenameTable rename) {
                rename(rename, query);
            } else if (change instanceof SchemaChange.DropTable drop) {
                entries.remove(drop.table());
            } else {
                followDatabase(change, CharacterSet.ofCollation(query.serverCollation()));
            }
        }
    }

    private TableDefinition create(SchemaChange.CreateTable create, QueryEvent query) {
        // The copy of a temporary table has that table's default, which the server leaves out.
        CharacterSet charset = query.rewritten() && query.usesTemporaryTable()
                ? null
                : charsetOf(create.table().db());
        TableDefinition created = editor(new TableDefinition(charset, List.of(), List.of(), ""), create.table(), query)
                .create(create.body());
        if (!query.rewritten()) {
            return created;
        }
        List<Column> columns =
                created.columns().stream().map(ServerLabels::doubt).toList();
        return new TableDefinition(created.charset(), columns, created.keys(), created.rowEnd());
    }

    private void alter(SchemaChange.AlterTable alter, QueryEvent query) {
        TableDefinition before = entries.table(alter.table());
        if (before != null && query.usesTemporaryTable()) {
            entries.put(alter.table(), null);
        } else if (before != null) {
            define(alter.table(), () -> editor(before, alter.table(), query).alter(alter.clauses()));
        }
    }

    private void rename(SchemaChange.RenameTable rename, QueryEvent query) {
        if (query.usesTemporaryTable()) {
            entries.put(rename.from(), null);
            entries.put(rename.to(), null);
        } else if (entries.has(rename.from()) || !isListed(rename.from().db())) {
            TableDefinition definition = entries.table(rename.from());
            entries.remove(rename.from());
            entries.put(rename.to(), definition);
        } else if (!entries.has(rename.to())) {
            // It is a view, or was made without the binlog. If the new name is taken, IF EXISTS found nothing.
            entries.put(rename.to(), null);
        }
    }

    private void followDatabase(SchemaChange change, @Nullable CharacterSet serverCharset) {
        if (change instanceof SchemaChange.CreateDatabase create) {
            Database known = entries.database(create.db());
            if (!create.ifNotExists() || (known == null ? !strict : !known.exists())) {
                CharacterSet charset = Charsets.after(create.options(), serverCharset, serverCharset);
                entries.put(create.db(), new Database(true, true, charset));
            }
        } else if (change instanceof SchemaChange.AlterDatabase alter) {
            CharacterSet charset = Charsets.after(alter.options(), charsetOf(alter.db()), serverCharset);
            entries.put(alter.db(), new Database(true, isListed(alter.db()), charset));
        } else if (change instanceof SchemaChange.DropDatabase drop) {
            entries.removeTablesOf(drop.db());
            entries.put(drop.db(), new Database(false, true, null));
        }
    }

    /** MySQL logs CREATE TABLE IF NOT EXISTS also when it did nothing. */
    private boolean creates(TableName table, boolean ifNotExists) {
        return !ifNotExists || (!entries.has(table) && (!strict || isListed(table.db())));
    }

    private TableEditor editor(TableDefinition before, TableName table, QueryEvent query) {
        return new TableEditor(before, charsetOf(table.db()), query, mariaDb);
    }

    private void define(TableName table, Supplier<TableDefinition> definition) {
        try {
            entries.put(table, definition.get());
        } catch (NotUnderstoodException | IllegalArgumentException | IndexOutOfBoundsException e) {
            // Only our own messages are sure not to quote the statement.
            String why = e instanceof NotUnderstoodException ? e.getMessage() : "its form is not known";
            LOG.info("The definition of {} is unknown after a statement, since {}", table, why);
            entries.put(table, null);
        }
    }

    private boolean isListed(String db) {
        Database database = entries.database(db);
        return database != null && database.listed();
    }

    private @Nullable CharacterSet charsetOf(String db) {
        Database database = entries.database(db);
        return database == null ? null : database.charset();
    }
}
