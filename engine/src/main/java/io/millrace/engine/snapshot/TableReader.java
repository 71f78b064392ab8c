package io.millrace.engine.snapshot;

import io.millrace.engine.catalog.ServerSchemas;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.engine.row.RowEncoder;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.sql.Quoting;
import io.millrace.engine.sql.TableName;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One table as it is defined now, and the reading of its pages. The reader's thread owns it. */
final class TableReader {
    private final MysqlConnection connection;
    private final PageQuery query;
    private final String order;
    private final long estimatedRows;
    private final Page page;
    private final Page uncommitted;

    /** Reads the definition. */
    TableReader(MysqlConnection connection, TableName table) throws IOException {
        this.connection = connection;
        connection.query("SET character_set_results = utf8mb4");
        // This waits for DDL that is logged but not finished.
        connection.query("SELECT 1 FROM " + Quoting.quoteTable(table) + " LIMIT 0");
        TableSchema defined = ServerSchemas.read(connection, table);
        if (defined == null) {
            throw new MillraceException("It is no longer a table. Create it again.");
        }
        RowEncoder encoder = new RowEncoder(defined);
        TableSchema schema = encoder.layout().schema();
        if (schema.primaryKey().isEmpty()) {
            throw new MillraceException("It has no primary key, so it cannot be read in pages. Give it one.");
        }
        Map<@Nullable String, String> types = new HashMap<>();
        for (List<@Nullable String> column : connection.query("SHOW FULL COLUMNS FROM " + Quoting.quoteTable(table))) {
            types.put(column.get(0), column.subList(0, 3).toString());
        }
        order = schema.primaryKey().stream()
                .map(column -> schema.columns().get(column).name())
                .map(name -> types.getOrDefault(name, name))
                .collect(Collectors.joining());
        query = new PageQuery(
                encoder, connection.isMariaDb() || connection.serverVersion().startsWith("5."));
        page = new Page(encoder);
        uncommitted = new Page(encoder);
        estimatedRows = estimateRows(connection, table);
        connection.query("SET character_set_results = binary");
    }

    private static long estimateRows(MysqlConnection connection, TableName table) throws IOException {
        String rows = connection.value("SELECT COALESCE(MAX(TABLE_ROWS), 0) FROM information_schema.TABLES"
                + " WHERE TABLE_SCHEMA = " + Quoting.quoteLiteral(table.db())
                + " AND TABLE_NAME = " + Quoting.quoteLiteral(table.table()));
        // The column is unsigned, and may not fit.
        return (long) Double.parseDouble(rows);
    }

    /** By the server's statistics, which can be far off; 0 if it has none. */
    long estimatedRows() {
        return estimatedRows;
    }

    /** See {@link Place#order}. */
    String order() {
        return order;
    }

    Page page() {
        return page;
    }

    /** Fills the page with up to that many rows after the key, and tells whether the table ends with them. */
    boolean read(byte[] lastKey, int limit) throws IOException {
        return fill(page, query.after(lastKey, limit)) < limit && !page.isFull();
    }

    /**
     * The same on a server that cannot say which of its logged transactions are visible. One that is not still holds its
     * rows, and an uncommitted read shows it. So a row that reads the same both ways lacks no logged change.
     */
    boolean readTwice(byte[] lastKey, int limit) throws IOException {
        connection.query("SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED");
        fill(uncommitted, query.after(lastKey, limit));
        Set<ByteBuffer> seen = new HashSet<>();
        for (int row = 0; row < uncommitted.rows(); row++) {
            seen.add(uncommitted.image(row));
        }
        boolean last = read(lastKey, limit);
        for (int row = 0; row < page.rows(); row++) {
            page.doubtful.set(row, !seen.contains(page.image(row)));
        }
        return last;
    }

    private int fill(Page target, String sql) throws IOException {
        target.clear();
        connection.stream(sql, row -> {
            if (!target.isFull()) {
                target.add(row);
            }
        });
        return target.rows();
    }
}
