package io.millrace.engine.catalog;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.charset.CharacterSet;
import io.millrace.engine.schema.Column;
import io.millrace.engine.schema.ColumnType;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.sql.TableName;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A table as its DDL describes it: what reads its rows, and what a later ALTER builds on.
 *
 * @param charset the default for new columns; null if it is not known
 * @param columns unlike in a schema, an ENUM or SET has the character set that its labels are stored in
 * @param keys in the server's order
 * @param rowEnd the column that ends a row's period if MariaDB versions the table; else empty
 */
record TableDefinition(@Nullable CharacterSet charset, List<Column> columns, List<TableIndex> keys, String rowEnd) {
    static final String IMPLICIT_ROW_START = "row_start";
    static final String IMPLICIT_ROW_END = "row_end";
    static final int PERIOD_SCALE = 6;

    /** A server compares the names of columns in lower case. Java's own comparison would take ı for i. */
    static final Comparator<String> NAME_ORDER = (one, other) -> Arrays.compare(lowerCased(one), lowerCased(other));

    /** The shortest limit of any engine. MariaDB hashes a unique key that is longer than its engine's. */
    private static final int MAX_PLAIN_KEY_BYTES = 1000;

    private static final int MAX_INNODB_KEY_BYTES = 3072;

    /** The columns that a table map has, apart from those behind keys. */
    List<Column> loggedColumns() {
        List<Column> logged = new ArrayList<>(columns);
        if (!rowEnd.isEmpty() && indexOf(columns, rowEnd) < 0) {
            logged.add(Column.of(IMPLICIT_ROW_START, ColumnType.TIMESTAMP, 0, PERIOD_SCALE));
            logged.add(Column.of(rowEnd, ColumnType.TIMESTAMP, 0, PERIOD_SCALE));
        }
        return logged;
    }

    /** How many hidden columns a table map may have after those. */
    long maxHiddenColumns(boolean mariaDb) {
        return mariaDb
                ? keys.stream()
                        .filter(key -> isHashed(key, MAX_PLAIN_KEY_BYTES))
                        .count()
                : keys.stream()
                        .flatMap(key -> key.parts().stream())
                        .filter(part -> part.column().isEmpty())
                        .count();
    }

    private boolean isHashed(TableIndex key, int maxBytes) {
        long bytes = 0;
        for (TableIndex.Part part : key.parts()) {
            int index = indexOf(columns, part.column());
            if (index >= 0) {
                Column column = columns.get(index);
                boolean unbounded = column.type() == ColumnType.BLOB || column.type() == ColumnType.GEOMETRY;
                bytes += part.prefix() > 0
                        ? (long) part.prefix() * column.charset().maxBytes()
                        : unbounded ? Integer.MAX_VALUE : column.length();
            }
        }
        return key.unique() && !key.isPrimary() && (key.hashed() || bytes > maxBytes);
    }

    /** As a table map with full metadata gives it. */
    TableSchema toSchema(TableName name, boolean mariaDb) {
        List<Column> logged = loggedColumns();
        logged.replaceAll(column -> column.labels().isEmpty() ? column : column.withCharset(CharacterSet.BINARY));
        long hashes = keys.stream().filter(key -> mariaDb && key.hashed()).count();
        for (int n = 1; n <= hashes; n++) {
            logged.add(Column.of("DB_ROW_HASH_" + n, ColumnType.BIGINT)
                    .with(Column.Flag.UNSIGNED)
                    .with(Column.Flag.NULLABLE)
                    .with(Column.Flag.HIDDEN));
        }
        return new TableSchema(name.db(), name.table(), List.copyOf(logged), primaryKey(logged));
    }

    /** The primary key among those columns, or else the first unique key that the server takes for it; without the row end. */
    List<Integer> primaryKey(List<Column> logged) {
        List<Integer> indexes = new ArrayList<>();
        keys.stream()
                .filter(TableIndex::isPrimary)
                .findFirst()
                .or(() -> keys.stream().filter(key -> standsIn(key, logged)).findFirst())
                .ifPresent(key -> key.parts().forEach(part -> indexes.add(indexOf(logged, part.column()))));
        int end = rowEndAmong(logged);
        return indexes.contains(-1)
                ? List.of()
                : indexes.stream().filter(column -> column != end).toList();
    }

    /** See {@link TableDescription#uniqueKeys}. Current rows all have the same row end. */
    List<List<String>> uniqueKeys() {
        return keys.stream()
                .filter(key -> key.unique() && !key.isPeriod())
                .map(key -> key.parts().stream()
                        .map(TableIndex.Part::column)
                        .filter(column -> !column.isEmpty() && !isSameName(column, rowEnd))
                        .toList())
                .toList();
    }

    int rowEndAmong(List<Column> logged) {
        return rowEnd.isEmpty() ? ResolvedTable.NOT_VERSIONED : indexOf(logged, rowEnd);
    }

    boolean standsIn(TableIndex key, List<Column> logged) {
        return key.unique()
                && !isHashed(key, MAX_INNODB_KEY_BYTES)
                && key.parts().stream().allMatch(part -> isWholeAndNotNull(part, logged));
    }

    private static boolean isWholeAndNotNull(TableIndex.Part part, List<Column> logged) {
        int index = indexOf(logged, part.column());
        if (index < 0) {
            return false;
        }
        Column column = logged.get(index);
        return !column.is(Column.Flag.NULLABLE)
                && (part.prefix() == 0 || part.prefix() * column.charset().maxBytes() == column.length());
    }

    private static int[] lowerCased(String name) {
        return name.chars().map(Character::toLowerCase).toArray();
    }

    static boolean isSameName(String one, @Nullable String other) {
        return one.equalsIgnoreCase(other) && NAME_ORDER.compare(one, requireNonNull(other)) == 0;
    }

    static int indexOf(List<Column> columns, String name) {
        for (int i = 0; i < columns.size(); i++) {
            if (isSameName(columns.get(i).name(), name)) {
                return i;
            }
        }
        return -1;
    }
}
