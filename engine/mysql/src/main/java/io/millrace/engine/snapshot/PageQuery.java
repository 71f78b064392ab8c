package io.millrace.engine.snapshot;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.row.RowEncoder;
import io.millrace.engine.schema.Column;
import io.millrace.engine.schema.ColumnType;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.sql.Quoting;
import io.millrace.engine.sql.TableName;
import java.math.BigDecimal;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The SELECT for a table's next page. The server alone compares keys, so every collation pages as it sorts. */
final class PageQuery {
    private final List<Column> key;
    private final String select;
    private final String orderBy;

    PageQuery(RowEncoder encoder, boolean hasQueryCache) {
        TableSchema table = encoder.layout().schema();
        key = table.primaryKey().stream().map(table.columns()::get).toList();
        select = IntStream.range(0, table.columns().size())
                .mapToObj(column ->
                        encoder.expression(column, name(table.columns().get(column))))
                .collect(Collectors.joining(
                        ", ",
                        hasQueryCache ? "SELECT SQL_NO_CACHE " : "SELECT ",
                        " FROM " + Quoting.quoteTable(new TableName(table.db(), table.table()))));
        orderBy = key.stream().map(PageQuery::name).collect(Collectors.joining(", ", " ORDER BY ", ""));
    }

    private static String name(Column column) {
        return Quoting.quoteIdentifier(column.name());
    }

    String wholeTable() {
        return select;
    }

    String where(String condition, int limit) {
        return select + " WHERE " + condition + " LIMIT " + limit;
    }

    /** For a table with no key, whose rows come as they are stored unless the server picks an index. */
    String atOffset(@Nullable String condition, long offset, int limit) {
        return select + (condition == null ? " USE INDEX ()" : " WHERE " + condition) + " LIMIT " + offset + ", "
                + limit;
    }

    /** Spelled out column by column, since servers do not use an index for {@code (a, b) > (1, 2)}. */
    String after(@Nullable String condition, byte[] lastKey, int limit) {
        String filter = condition == null ? "" : " WHERE " + condition;
        StringJoiner where =
                new StringJoiner(" OR ", condition == null ? " WHERE (" : filter + " AND (", ")").setEmptyValue(filter);
        StringBuilder equalSoFar = new StringBuilder();
        ByteReader values = new ByteReader().wrap(lastKey);
        for (int i = 0; values.remaining() > 0; i++) {
            Column column = key.get(i);
            String value = literal(column, values.bytes(values.i32()));
            // A SET is compared as a double, which has too few bits.
            String name = column.type() == ColumnType.SET ? "CAST(" + name(column) + " AS UNSIGNED)" : name(column);
            where.add("(" + equalSoFar + greater(column, name, value) + ")");
            equalSoFar.append(name + " = " + value + " AND ");
        }
        return select + where + orderBy + " LIMIT " + limit;
    }

    /** An index on an ENUM serves only equality. */
    private static String greater(Column column, String name, String value) {
        if (column.type() != ColumnType.ENUM || column.labels().isEmpty()) {
            return name + " > " + value;
        }
        StringJoiner later = new StringJoiner(",", name + " IN (", ")").setEmptyValue("FALSE");
        IntStream.rangeClosed(Integer.parseInt(value) + 1, column.labels().size())
                .forEach(index -> later.add(Integer.toString(index)));
        return later.toString();
    }

    private static String literal(Column column, byte[] value) {
        String text = new String(value, US_ASCII);
        return switch (column.type()) {
            case TINYINT, SMALLINT, MEDIUMINT, INT, BIGINT, DECIMAL, BIT, YEAR, ENUM, SET ->
                new BigDecimal(text).toPlainString();
            case FLOAT, DOUBLE -> new BigDecimal(text).toPlainString() + "e0";
            case DATE, TIME, DATETIME, TIMESTAMP -> Quoting.quoteLiteral(text);
            default -> KeyLiterals.string(column.charset(), value);
        };
    }
}
