package io.millrace.engine.catalog;

import static io.millrace.engine.sql.Quoting.quoteLiteral;

import io.millrace.engine.charset.CharacterSet;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.engine.schema.Column;
import io.millrace.engine.schema.ColumnType;
import io.millrace.engine.schema.DeclaredTypes;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.sql.Quoting;
import io.millrace.engine.sql.TableName;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Reads tables from {@code information_schema}, as a table map with full metadata would give them, but with MariaDB's
 * UUID and INET types. It needs only SELECT, and sees only what the account may select.
 */
public final class ServerSchemas {
    private static final String USER_TABLES = TableName.SYSTEM_DATABASES.stream()
            .map(Quoting::quoteLiteral)
            .collect(Collectors.joining(", ", "TABLE_SCHEMA NOT IN (", ")"));
    private static final int PAGE_TABLES = 250;

    /** About 6 MiB of heap. */
    private static final int PAGE_COLUMNS = 10_000;

    private static final String TABLES = "SELECT TABLE_SCHEMA, TABLE_NAME, TABLE_TYPE, TABLE_COLLATION, ENGINE"
            + " FROM information_schema.TABLES WHERE TABLE_TYPE NOT LIKE '%VIEW' AND TABLE_TYPE <> 'TEMPORARY' AND ";
    private static final String COLUMNS = "SELECT TABLE_SCHEMA, TABLE_NAME, ORDINAL_POSITION, COLUMN_NAME, DATA_TYPE,"
            + " COLUMN_TYPE, CHARACTER_SET_NAME, IS_NULLABLE, COLUMN_KEY, GENERATION_EXPRESSION = 'ROW END'"
            + " FROM information_schema.COLUMNS WHERE ";
    private static final String KEYS = "SELECT TABLE_SCHEMA, TABLE_NAME, SEQ_IN_INDEX, INDEX_NAME, NON_UNIQUE,"
            + " COLUMN_NAME, SUB_PART, INDEX_TYPE FROM information_schema.STATISTICS WHERE ";

    /** A row of one of those queries. NULL reads as empty. */
    private record Row(List<@Nullable String> values) {
        String text(int column) {
            return Objects.requireNonNullElse(values.get(column), "");
        }

        int number(int column) {
            return text(column).isEmpty() ? 0 : Integer.parseInt(text(column));
        }
    }

    /**
     * What a server has.
     *
     * @param unreadable the other tables, each with the reason
     */
    record Found(Map<TableName, TableDefinition> tables, Map<TableName, String> unreadable) {}

    private ServerSchemas() {}

    /** Every table outside the server's own databases, by name. Views and sequences are not tables. */
    public static List<TableName> tables(MysqlConnection connection) throws IOException {
        return byTable(
                        connection,
                        "SELECT TABLE_SCHEMA, TABLE_NAME FROM information_schema.TABLES"
                                + " WHERE TABLE_TYPE IN ('BASE TABLE', 'SYSTEM VERSIONED') AND " + USER_TABLES)
                .keySet()
                .stream()
                .sorted(Comparator.comparing(TableName::db).thenComparing(TableName::table))
                .toList();
    }

    /** Null if there is no such table. */
    public static @Nullable TableSchema read(MysqlConnection connection, TableName table) throws IOException {
        TableDescription described = describe(connection, table);
        return described == null ? null : described.schema();
    }

    /** The same, with its unique keys. */
    public static @Nullable TableDescription describe(MysqlConnection connection, TableName table) throws IOException {
        Found found = definitions(connection, table);
        for (String why : found.unreadable().values()) {
            throw new MillraceException("Cannot read %s: %s. Change that, or upgrade Millrace.".formatted(table, why));
        }
        // A server that ignores the case of names answers with its own spelling.
        TableName name =
                found.tables().size() == 1 ? found.tables().keySet().iterator().next() : table;
        TableDefinition definition = found.tables().get(name);
        return definition == null
                ? null
                : new TableDescription(definition.toSchema(name, connection.isMariaDb()), definition.uniqueKeys());
    }

    /** The default character set of each database; null where it is not known. */
    static Map<String, @Nullable CharacterSet> databases(MysqlConnection connection) throws IOException {
        Map<String, @Nullable CharacterSet> databases = new HashMap<>();
        for (List<@Nullable String> values :
                connection.query("SELECT SCHEMA_NAME, DEFAULT_CHARACTER_SET_NAME FROM information_schema.SCHEMATA"
                        + " WHERE " + USER_TABLES.replace("TABLE_SCHEMA", "SCHEMA_NAME"))) {
            Row row = new Row(values);
            databases.put(row.text(0), CharacterSet.named(row.text(1)));
        }
        return databases;
    }

    static Found definitions(MysqlConnection connection, TableName only) throws IOException {
        String where = "TABLE_SCHEMA = " + quoteLiteral(only.db()) + " AND TABLE_NAME = " + quoteLiteral(only.table());
        return definitions(connection, byTable(connection, TABLES + where), columns(connection, where), where);
    }

    /** Reads all tables outside the server's own databases, in pages that the heap can hold. */
    static void allDefinitions(MysqlConnection connection, Consumer<Found> pages) throws IOException {
        Map<TableName, List<Row>> tables = byTable(connection, TABLES + USER_TABLES);
        if (tables.size() <= PAGE_TABLES && readPage(connection, tables, USER_TABLES, pages)) {
            return;
        }
        // A server opens only the tables that are asked for if the condition names one database.
        for (List<TableName> names : tables.keySet().stream()
                .collect(Collectors.groupingBy(TableName::db))
                .values()) {
            int pageTables = PAGE_TABLES;
            for (int from = 0; from < names.size(); ) {
                List<TableName> page = names.subList(from, Math.min(names.size(), from + pageTables));
                String where = "TABLE_SCHEMA = " + quoteLiteral(page.get(0).db())
                        + page.stream()
                                .map(name -> quoteLiteral(name.table()))
                                .collect(Collectors.joining(", ", " AND TABLE_NAME IN (", ")"));
                if (readPage(
                        connection, page.stream().collect(Collectors.toMap(name -> name, tables::get)), where, pages)) {
                    from += page.size();
                } else {
                    pageTables = page.size() / 2;
                }
            }
        }
    }

    /** Passes those tables on, unless they are several and have too many columns together. */
    private static boolean readPage(
            MysqlConnection connection, Map<TableName, List<Row>> tables, String where, Consumer<Found> pages)
            throws IOException {
        boolean several = tables.size() > 1;
        Map<TableName, List<Row>> columns = columns(connection, several ? where + " LIMIT " + PAGE_COLUMNS : where);
        if (several && columns.values().stream().mapToInt(List::size).sum() == PAGE_COLUMNS) {
            return false;
        }
        pages.accept(definitions(connection, tables, columns, where));
        return true;
    }

    private static Map<TableName, List<Row>> columns(MysqlConnection connection, String where) throws IOException {
        if (!connection.isMariaDb()) {
            connection.query("SET @millrace = 1 /*!80030 , show_gipk_in_create_table_and_information_schema = ON */");
        }
        return byTable(connection, COLUMNS + where);
    }

    /** Reads those tables, given their rows of {@link #TABLES} and {@link #COLUMNS}, and a condition that covers them. */
    private static Found definitions(
            MysqlConnection connection,
            Map<TableName, List<Row>> tables,
            Map<TableName, List<Row>> columns,
            String where)
            throws IOException {
        Map<TableName, List<Row>> keys = byTable(connection, KEYS + where);
        Found found = new Found(new LinkedHashMap<>(), new HashMap<>());
        for (Map.Entry<TableName, List<Row>> table : tables.entrySet()) {
            TableName name = table.getKey();
            try {
                Row row = table.getValue().get(0);
                List<Row> keyRows = keys.getOrDefault(name, List.of());
                found.tables().put(name, definition(connection, name, row, columns.get(name), keyRows));
            } catch (NotUnderstoodException e) {
                found.unreadable().put(name, String.valueOf(e.getMessage()));
            }
        }
        return found;
    }

    private static Map<TableName, List<Row>> byTable(MysqlConnection connection, String sql) throws IOException {
        Map<TableName, List<Row>> rows = new LinkedHashMap<>();
        for (List<@Nullable String> values : connection.query(sql)) {
            Row row = new Row(values);
            rows.computeIfAbsent(new TableName(row.text(0), row.text(1)), name -> new ArrayList<>())
                    .add(row);
        }
        return rows;
    }

    private static TableDefinition definition(
            MysqlConnection connection, TableName name, Row table, @Nullable List<Row> columnRows, List<Row> keyRows)
            throws IOException {
        if (columnRows == null) {
            throw new NotUnderstoodException("the account may not select its columns");
        }
        columnRows.sort(Comparator.comparingInt(row -> row.number(2)));
        List<Column> columns = new ArrayList<>();
        String rowEnd = table.text(2).equals("SYSTEM VERSIONED") ? TableDefinition.IMPLICIT_ROW_END : "";
        for (Row row : columnRows) {
            columns.add(column(connection, name, row));
            rowEnd = row.number(9) == 1 ? row.text(3) : rowEnd;
        }
        Set<String> primary = columnRows.stream()
                .filter(row -> row.text(8).equals("PRI"))
                .map(row -> row.text(3))
                .collect(Collectors.toSet());
        List<TableIndex> keys =
                keys(keyRows, connection.isMariaDb() && !table.text(4).equals("MEMORY"));
        // MySQL 8 lists keys in no order, but marks the columns of the one that stands in for the primary key.
        keys.sort(Comparator.comparing(key -> !primary.equals(
                key.parts().stream().map(TableIndex.Part::column).collect(Collectors.toSet()))));
        return new TableDefinition(Charsets.ofCollation(table.text(3)), columns, keys, rowEnd);
    }

    private static Column column(MysqlConnection connection, TableName table, Row row) throws IOException {
        String typeName = row.text(4).toLowerCase(Locale.ROOT);
        String full = row.text(5);
        CharacterSet charset = row.text(6).isEmpty() ? CharacterSet.BINARY : CharacterSet.named(row.text(6));
        if (charset == null) {
            throw new NotUnderstoodException("it has the unknown character set " + row.text(6));
        }
        Column column;
        if (typeName.equals("enum") || typeName.equals("set")) {
            column = new DataType(typeName, -1, 0, false, DeclaredTypes.labels(full))
                    .toColumn(row.text(3), charset, connection.isMariaDb());
            column = ServerLabels.restore(connection, table, column, charset);
        } else {
            int open = full.indexOf('(');
            String[] sizes = (open < 0 ? "-1" : full.substring(open + 1, full.indexOf(')'))).split(",", -1);
            int scale = sizes.length > 1 ? Integer.parseInt(sizes[1]) : 0;
            column = new DataType(typeName, Long.parseLong(sizes[0]), scale, full.contains("unsigned"), List.of())
                    .toColumn(row.text(3), charset, connection.isMariaDb());
            column = full.contains("COMPRESSED") ? DataType.compressed(column) : column;
            if (full.contains("mariadb-5.3") || full.contains("5.5 binary format")) {
                column = column.withType(ColumnType.valueOf("OLD_" + column.type()), 0, column.scale());
            }
        }
        return row.text(7).equals("YES") ? column.with(Column.Flag.NULLABLE) : column;
    }

    /** Given whether a unique HASH key has a hidden column behind it. */
    private static List<TableIndex> keys(List<Row> rows, boolean hashesInColumns) {
        Map<String, List<Row>> byName = new LinkedHashMap<>();
        rows.forEach(row ->
                byName.computeIfAbsent(row.text(3), name -> new ArrayList<>()).add(row));
        List<TableIndex> keys = new ArrayList<>();
        byName.forEach((name, parts) -> {
            boolean unique = parts.get(0).number(4) == 0;
            boolean hashed = hashesInColumns
                    && unique
                    && !name.equals(TableIndex.PRIMARY)
                    && parts.get(0).text(7).equals("HASH");
            keys.add(new TableIndex(
                    name,
                    unique,
                    hashed,
                    parts.stream()
                            .sorted(Comparator.comparingInt(row -> row.number(2)))
                            .map(row -> new TableIndex.Part(row.text(5), row.number(6)))
                            .toList()));
        });
        return keys;
    }
}
