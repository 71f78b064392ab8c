package io.millrace.engine.snapshot;

import io.millrace.engine.catalog.ServerSchemas;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.engine.row.RowEncoder;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.sql.Quoting;
import io.millrace.engine.sql.TableName;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * How a table's rows are selected and encoded, for as long as its definition stays the same.
 *
 * @param defined with the types that the server has, where the encoder's layout may have others
 * @param order see {@link SnapshotPosition#order}
 * @param virtualColumns see {@link RowKeys#RowKeys}. A table with a key needs none.
 */
record SelectedTable(
        TableSchema defined, RowEncoder encoder, PageQuery query, String order, Set<String> virtualColumns) {
    /** The place of that field in {@code SHOW FULL COLUMNS}. */
    private static final int EXTRA = 6;

    /** Waits for DDL that is logged but not finished. In a transaction, it keeps DDL out until that ends. */
    static void open(MysqlConnection connection, TableName table) throws IOException {
        connection.query("SELECT 1 FROM " + Quoting.quoteTable(table) + " LIMIT 0");
    }

    /** Null if it is no table. It leaves the connection ready for the {@link #query}. */
    static @Nullable SelectedTable read(MysqlConnection connection, TableName table) throws IOException {
        connection.query("SET character_set_results = utf8mb4");
        TableSchema defined = ServerSchemas.read(connection, table);
        SelectedTable selected = defined == null ? null : of(connection, table, defined);
        connection.query("SET character_set_results = binary");
        return selected;
    }

    private static SelectedTable of(MysqlConnection connection, TableName table, TableSchema defined)
            throws IOException {
        RowEncoder encoder = new RowEncoder(defined);
        TableSchema schema = encoder.layout().schema();
        boolean keyless = schema.primaryKey().isEmpty();
        Map<@Nullable String, String> types = new HashMap<>();
        Set<String> virtualColumns = new HashSet<>();
        for (List<@Nullable String> column : connection.query("SHOW FULL COLUMNS FROM " + Quoting.quoteTable(table))) {
            types.put(column.get(0), column.subList(0, 3).toString());
            if (keyless && String.valueOf(column.get(EXTRA)).contains("VIRTUAL")) {
                virtualColumns.add(String.valueOf(column.get(0)).toLowerCase(Locale.ROOT));
            }
        }
        String order = (keyless
                        ? schema.columns().stream()
                        : schema.primaryKey().stream().map(schema.columns()::get))
                .map(column -> types.getOrDefault(column.name(), column.name()))
                .collect(Collectors.joining("", keyless ? "no key " : "", ""));
        PageQuery query = new PageQuery(
                encoder, connection.isMariaDb() || connection.serverVersion().startsWith("5."));
        return new SelectedTable(defined, encoder, query, order, virtualColumns);
    }

    boolean isKeyless() {
        return RowKeys.isKeyless(encoder.layout());
    }
}
