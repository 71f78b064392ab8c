package io.millrace.engine.query;

import io.millrace.engine.catalog.ServerSchemas;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.lookup.Query;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.engine.mysql.Prepared;
import io.millrace.engine.mysql.QueryErrors;
import io.millrace.engine.mysql.ResultColumn;
import io.millrace.engine.mysql.ServerError;
import io.millrace.engine.row.RowEncoder;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.sql.KeyedSelect;
import io.millrace.engine.sql.Quoting;
import java.io.IOException;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A question, prepared on one connection. That connection's thread owns it. */
final class PreparedQuery {
    final Prepared prepared;
    private final @Nullable TableSchema table;
    private final ZoneOffset offset;
    private final MysqlConnection connection;
    private @Nullable ResultImages images;

    /** Its shape, until it is first merged. */
    private @Nullable KeyedSelect keyed;

    private @Nullable MergedQuery merged;

    private PreparedQuery(MysqlConnection connection, String sql, @Nullable TableSchema table, ZoneOffset offset)
            throws IOException {
        this.offset = offset;
        this.connection = connection;
        prepared = connection.prepare(sql);
        keyed = KeyedSelect.of(sql).orElse(null);
        this.table = table;
    }

    /** A {@link MillraceException} says that the question makes no sense on this server. */
    static PreparedQuery prepare(MysqlConnection connection, Query question) throws IOException {
        if (!(question instanceof Query.RowByKey row)) {
            return new PreparedQuery(connection, ((Query.Select) question).sql(), null, question.offset());
        }
        TableSchema defined = ServerSchemas.read(connection, row.table());
        if (defined == null) {
            throw new MillraceException("The account sees no table " + row.table() + ". GRANT SELECT on it.");
        }
        TableSchema table = new RowEncoder(defined).layout().schema();
        List<String> key = table.primaryKey().stream()
                .map(column -> table.columns().get(column).name())
                .toList();
        if (key.isEmpty()) {
            throw new MillraceException(row.table() + " has no primary key to find a row by. Give it one.");
        } else if (key.size() != row.keyColumns()) {
            throw new MillraceException(
                    "The primary key of %s is %s, but %d values are given. Give one for each, in that order."
                            .formatted(row.table(), key, row.keyColumns()));
        }
        // By name, since * leaves out invisible columns.
        String sql = table.columns().stream()
                        .map(column -> Quoting.quoteIdentifier(column.name()))
                        .collect(Collectors.joining(", ", "SELECT ", " FROM " + Quoting.quoteTable(row.table())))
                + key.stream()
                        .map(name -> Quoting.quoteIdentifier(name) + " = ?")
                        .collect(Collectors.joining(" AND ", " WHERE ", ""));
        return new PreparedQuery(connection, sql, table, question.offset());
    }

    /** Gives the collector a result for each call, in order. */
    void execute(List<byte[]> calls, ResultCollector collector) throws IOException {
        MergedQuery many = collector.streams() || calls.size() < MergedQuery.MIN_KEYS ? null : merged();
        int done = 0;
        while (many != null && many.isUsable() && calls.size() - done >= MergedQuery.MIN_KEYS) {
            List<byte[]> part = calls.subList(done, Math.min(calls.size(), done + MergedQuery.KEYS));
            if (!many.answer(connection, part, collector)) {
                connection.execute(prepared, part, collector);
            }
            done += part.size();
        }
        connection.execute(prepared, calls.subList(done, calls.size()), collector);
    }

    private @Nullable MergedQuery merged() throws IOException {
        if (keyed != null) {
            try {
                merged = new MergedQuery(connection.prepare(keyed.forKeys(MergedQuery.KEYS)));
            } catch (ServerError e) {
                if (QueryErrors.passes(e)) {
                    throw e;
                }
            }
            keyed = null;
        }
        return merged;
    }

    @SuppressWarnings("ReferenceEquality") // Prepared keeps the list while it holds.
    ResultImages imagesOf(List<ResultColumn> columns) {
        if (images == null || (images.described != columns && !images.described.equals(columns))) {
            images = new ResultImages(columns, table, offset);
        }
        return images;
    }
}
