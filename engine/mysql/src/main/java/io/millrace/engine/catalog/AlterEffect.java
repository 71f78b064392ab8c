package io.millrace.engine.catalog;

import io.millrace.engine.binlog.QueryEvent;
import io.millrace.engine.charset.CharacterSet;
import io.millrace.engine.schema.Column;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.sql.Clause;
import io.millrace.engine.sql.SchemaChange;
import io.millrace.engine.sql.TableName;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What the clauses of one ALTER TABLE do to the rows that exist. It needs no definition of the table, and asks for one only
 * where that can prove a clause harmless or show that it touches the key.
 */
final class AlterEffect {
    static final String ALTER = "ALTER TABLE";
    private static final String NEW_KEY = "a change of primary key";

    /** Those that keep what they are given, and nothing else. */
    private static final Set<String> STORING_ENGINES =
            Set.of("innodb", "myisam", "aria", "memory", "heap", "rocksdb", "tokudb", "archive", "s3", "csv");

    /** Each takes one value. */
    private static final String[] HARMLESS_OPTIONS =
            ("ALGORITHM,LOCK,COMMENT,AUTO_INCREMENT,AUTOEXTEND_SIZE,ROW_FORMAT,"
                            + "AVG_ROW_LENGTH,CHARSET,CHARACTER SET,CHAR SET,COLLATE,CHECKSUM,TABLE_CHECKSUM,COMPRESSION,"
                            + "DATA DIRECTORY,INDEX DIRECTORY,DELAY_KEY_WRITE,ENCRYPTION,ENCRYPTED,ENCRYPTION_KEY_ID,"
                            + "ENGINE_ATTRIBUTE,SECONDARY_ENGINE,SECONDARY_ENGINE_ATTRIBUTE,INSERT_METHOD,KEY_BLOCK_SIZE,MAX_ROWS,"
                            + "MIN_ROWS,PACK_KEYS,PAGE_CHECKSUM,PAGE_COMPRESSED,PAGE_COMPRESSION_LEVEL,PASSWORD,STATS_AUTO_RECALC,"
                            + "STATS_PERSISTENT,STATS_SAMPLE_PAGES,STORAGE,TABLESPACE,TRANSACTIONAL")
                    .split(",", -1);

    private final TableName table;
    private final QueryEvent query;
    private final boolean mariaDb;
    private final TableEvents.Known known;
    private final Set<String> columns = new HashSet<>();
    private boolean anyColumn;
    private boolean relinks;
    private @Nullable String replacement;
    private @Nullable TableSchema schema;
    private @Nullable TableDetails details;

    AlterEffect(SchemaChange.AlterTable alter, QueryEvent query, boolean mariaDb, TableEvents.Known known) {
        table = alter.table();
        this.query = query;
        this.mariaDb = mariaDb;
        this.known = known;
        alter.clauses().forEach(this::follow);
    }

    /** The cause, if any row may be gone, changed or new. */
    @Nullable
    String replacement() {
        return replacement;
    }

    boolean altersRows() {
        return anyColumn || !columns.isEmpty();
    }

    /** Those that may show other values, in lower case; none if any may. */
    Set<String> columns() {
        return anyColumn ? Set.of() : columns;
    }

    boolean relinks() {
        return relinks;
    }

    /** Whether that column or constraint declares a foreign key. */
    static boolean references(Clause definition) {
        return has(definition, "REFERENCES");
    }

    /** Whether those options name an engine whose rows are other tables', or another server's. */
    static boolean keepsRowsElsewhere(Clause options) {
        options.takeUntil("ENGINE");
        options.accept("ENGINE =", "ENGINE");
        return !options.atEnd() && !STORING_ENGINES.contains(lowerCased(options.take()));
    }

    private static boolean has(Clause in, String... phrases) {
        Clause rest = in.copy();
        rest.takeUntil(phrases);
        return !rest.atEnd();
    }

    private static String lowerCased(String name) {
        return name.toLowerCase(Locale.ROOT);
    }

    private void follow(Clause in) {
        if (in.at("ADD SYSTEM VERSIONING", "DROP SYSTEM VERSIONING")) {
            anyColumn = true;
        } else if (in.accept("ADD")) {
            in.accept("COLUMN");
            boolean ifNotExists = in.accept("IF NOT EXISTS");
            (in.at("(") ? in.takeBracket().takeList() : List.of(in)).forEach(each -> add(each, ifNotExists));
        } else if (in.accept("DROP")) {
            drop(in);
        } else if (in.at("CHANGE", "MODIFY")) {
            change(in);
        } else if (in.accept("RENAME COLUMN")) {
            in.accept("IF EXISTS");
            columns.add(lowerCased(in.take()));
            in.accept("TO");
            columns.add(lowerCased(in.take()));
        } else if (in.accept("CONVERT TO")) {
            convert();
        } else if (!in.at("ALTER", "RENAME INDEX", "RENAME KEY")) {
            options(in);
        }
    }

    private void add(Clause in, boolean ifNotExists) {
        relinks |= references(in);
        if (!IndexEditor.isAtKey(in)) {
            String name = in.takeColumn();
            if (ifNotExists && indexOf(name) >= 0) {
                return;
            }
            columns.add(lowerCased(name));
            followKeysOfColumn(in);
        } else if (has(in, "PRIMARY")) {
            replacement = NEW_KEY;
        } else if (has(in, "UNIQUE")) {
            mayGainKey();
        }
    }

    private void followKeysOfColumn(Clause attributes) {
        Clause in = attributes.copy();
        while (!in.atEnd()) {
            if (in.accept("UNIQUE KEY", "UNIQUE", "SERIAL")) {
                mayGainKey();
            } else if (in.accept("KEY")) {
                replacement = NEW_KEY;
            } else {
                in.skip();
            }
        }
        anyColumn |= has(attributes, "WITH SYSTEM VERSIONING");
    }

    /** A server takes the first unique key without NULLs for the primary key of a table that has none. */
    private void mayGainKey() {
        TableSchema before = schema();
        if (before != null && before.primaryKey().isEmpty()) {
            replacement = NEW_KEY;
        }
    }

    private void mayLoseKey() {
        TableSchema before = schema();
        if (before != null && !before.primaryKey().isEmpty() && !details().declaresPrimaryKey()) {
            replacement = NEW_KEY;
        }
    }

    private void drop(Clause in) {
        relinks |= in.at("FOREIGN KEY", "CONSTRAINT");
        if (in.accept("PRIMARY KEY")) {
            replacement = NEW_KEY;
        } else if (in.accept("INDEX", "KEY", "CONSTRAINT")) {
            in.accept("IF EXISTS");
            if (in.take().equalsIgnoreCase(TableIndex.PRIMARY)) {
                replacement = NEW_KEY;
            } else {
                mayLoseKey();
            }
        } else if (!in.at("FOREIGN KEY", "CHECK", "PERIOD FOR", "PERIOD IF")) {
            in.accept("COLUMN");
            boolean ifExists = in.accept("IF EXISTS");
            String name = in.takeColumn();
            if (!ifExists || schema() == null || indexOf(name) >= 0) {
                changeValues(name);
            }
        }
    }

    private void change(Clause in) {
        boolean renames = in.take().equalsIgnoreCase("CHANGE");
        in.accept("COLUMN");
        boolean ifExists = in.accept("IF EXISTS");
        String oldName = (renames ? in : in.copy()).takeColumn();
        int index = indexOf(oldName);
        TableSchema before = schema();
        if (ifExists && before != null && index < 0) {
            return;
        }
        Clause definition = in.copy();
        String name = in.takeColumn();
        relinks |= references(in);
        followKeysOfColumn(in);
        Column old = before == null || index < 0 ? null : before.columns().get(index);
        Column now = old == null || has(in, "AS") ? null : ifShowsSame(old, definition);
        if (old == null || now == null) {
            changeValues(oldName);
            columns.add(lowerCased(name));
            details().generated().forEach(this::changeValues);
        } else if (!name.equals(old.name()) || moves(index, in)) {
            columns.addAll(List.of(lowerCased(oldName), lowerCased(name)));
        }
        if (old != null && now != null && !old.is(Column.Flag.NULLABLE) && now.is(Column.Flag.NULLABLE)) {
            if (isInKey(oldName)) {
                mayLoseKey();
            }
        } else if (old != null && old.is(Column.Flag.NULLABLE) && has(in, "NOT NULL")) {
            mayGainKey();
        }
    }

    /** The column as that definition makes it, if it is sure to show every value as before. */
    private @Nullable Column ifShowsSame(Column old, Clause definition) {
        try {
            ColumnClause clause = new ColumnClause(definition, query, mariaDb);
            DataType type = clause.parsed.type();
            boolean inherits = clause.parsed.charset() == null
                    && (type.isText() || !old.labels().isEmpty());
            CharacterSet charset = inherits ? details().charset() : null;
            Column now = clause.toColumn(charset, null);
            return (!inherits || charset != null) && ColumnWidening.showsSame(old, now, type) ? now : null;
        } catch (NotUnderstoodException | IllegalArgumentException | IndexOutOfBoundsException e) {
            return null;
        }
    }

    /** Tools that write DDL name the place that a column has already. */
    private boolean moves(int index, Clause in) {
        in.takeUntil("FIRST", "AFTER");
        if (in.accept("AFTER")) {
            String after = in.take();
            return index == 0 || indexOf(after) != index - 1 || columns.contains(lowerCased(after));
        }
        return in.at("FIRST") && index > 0;
    }

    private void convert() {
        TableSchema before = schema();
        if (before == null) {
            anyColumn = true;
            return;
        }
        List<Column> texts = before.columns().stream()
                .filter(column -> column.charset() != CharacterSet.BINARY
                        || column.is(Column.Flag.UNKNOWN)
                        || !column.labels().isEmpty())
                .toList();
        texts.forEach(column -> changeValues(column.name()));
        if (!texts.isEmpty()) {
            details().generated().forEach(this::changeValues);
        }
    }

    private void options(Clause in) {
        while (!in.atEnd()) {
            if (in.accept("WITH SYSTEM VERSIONING")) {
                anyColumn = true;
            } else if (in.at("ENGINE") && !keepsRowsElsewhere(in.copy())) {
                in.accept("ENGINE =", "ENGINE");
                in.take();
            } else if (in.accept(HARMLESS_OPTIONS) || isQuotedOption(in)) {
                in.accept("=");
                in.take();
            } else if (!in.accept(
                    "DEFAULT",
                    "FORCE",
                    "ENABLE KEYS",
                    "DISABLE KEYS",
                    "WITH VALIDATION",
                    "WITHOUT VALIDATION",
                    "SECONDARY_LOAD",
                    "SECONDARY_UNLOAD",
                    "UPGRADE PARTITIONING")) {
                replacement = ALTER;
                return;
            }
        }
    }

    /** MariaDB prints an engine's own options in quotes. It takes the name. */
    private static boolean isQuotedOption(Clause in) {
        boolean found = in.peek(0).kind() == Clause.Kind.QUOTED_NAME
                && List.of(HARMLESS_OPTIONS).contains(in.peek(0).text().toUpperCase(Locale.ROOT));
        if (found) {
            in.take();
        }
        return found;
    }

    private void changeValues(String column) {
        columns.add(lowerCased(column));
        if (isInKey(column)) {
            replacement = NEW_KEY;
        }
    }

    private boolean isInKey(String column) {
        TableSchema before = schema();
        return before != null && before.primaryKey().contains(indexOf(column));
    }

    /** Below zero if it is not known to exist. */
    private int indexOf(String column) {
        TableSchema before = schema();
        return before == null ? -1 : TableDefinition.indexOf(before.columns(), column);
    }

    private @Nullable TableSchema schema() {
        if (schema == null) {
            schema = known.schema(table);
        }
        return schema;
    }

    private TableDetails details() {
        if (details == null) {
            details = known.details(table);
        }
        return details;
    }
}
