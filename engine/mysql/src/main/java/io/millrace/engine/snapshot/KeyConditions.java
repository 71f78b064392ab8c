package io.millrace.engine.snapshot;

import io.millrace.engine.charset.CharacterSet;
import io.millrace.engine.schema.Column;
import io.millrace.engine.schema.ColumnType;
import io.millrace.engine.source.TableAccess.Key;
import io.millrace.engine.sql.Quoting;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** The conditions that find the rows whose columns equal some keys. Immutable. */
final class KeyConditions {
    /** From 1,000 values on, MariaDB makes a subquery of a list, which may go without the index. */
    private static final int MAX_LISTED = 512;

    /** Alternatives are tried one by one on each row, and too many make the optimizer give up the index. */
    private static final int MAX_ALTERNATIVES = 64;

    /** Well below any server's {@code max_allowed_packet}. */
    private static final int MAX_CHARS = 256 << 10;

    private final List<Column> columns;
    private final List<String> operands;

    private KeyConditions(List<Column> columns) {
        this.columns = columns;
        operands = columns.stream().map(KeyConditions::operand).toList();
    }

    /** Null if the table lacks one of the columns. */
    static @Nullable KeyConditions on(SelectedTable table, List<String> names) {
        List<Column> selectable = table.defined().columns().stream()
                .filter(column -> !column.is(Column.Flag.HIDDEN))
                .toList();
        List<Column> columns = new ArrayList<>();
        for (String name : names) {
            int column = table.encoder().layout().indexOf(name);
            if (column < 0) {
                return null;
            }
            columns.add(selectable.get(column));
        }
        return new KeyConditions(columns);
    }

    private static String operand(Column column) {
        String name = Quoting.quoteIdentifier(column.name());
        return switch (column.type()) {
            // An image has a document's dates and bytes as text.
            case JSON -> "CAST(CAST(" + name + " AS CHAR) AS JSON)";
            case GEOMETRY, VECTOR -> "CAST(" + name + " AS BINARY)";
            default -> name;
        };
    }

    /** Whether a row can meet two of the conditions, since a collation takes different keys for equal. */
    boolean mayOverlap() {
        return columns.stream()
                .anyMatch(column -> column.charset() != CharacterSet.BINARY
                        || column.type() == ColumnType.SET
                        || column.type() == ColumnType.JSON);
    }

    /** One for each statement; none if no row can have any of the keys. */
    List<String> of(List<Key> keys) {
        boolean listable = columns.size() == 1 && columns.get(0).type() != ColumnType.JSON;
        Set<String> seen = new HashSet<>();
        List<String> listed = new ArrayList<>();
        List<String> alternatives = new ArrayList<>();
        for (Key key : keys) {
            boolean list = listable && !key.image().isNull(key.columns()[0]);
            String term = list ? KeyLiterals.of(columns.get(0), key.image(), key.columns()[0]) : equalTo(key);
            if (term != null && seen.add(term)) {
                (list ? listed : alternatives).add(term);
            }
        }
        List<String> conditions = new ArrayList<>();
        if (listable) {
            join(listed, MAX_LISTED, operands.get(0) + " IN (", ",", conditions);
        }
        join(alternatives, MAX_ALTERNATIVES, "(", " OR ", conditions);
        return conditions;
    }

    private @Nullable String equalTo(Key key) {
        StringJoiner all = new StringJoiner(" AND ").setEmptyValue("TRUE");
        for (int i = 0; i < columns.size(); i++) {
            int column = key.columns()[i];
            if (key.image().isNull(column)) {
                // IS NULL would find zero dates too.
                all.add(Quoting.quoteIdentifier(columns.get(i).name()) + " <=> NULL");
                continue;
            }
            String literal = KeyLiterals.of(columns.get(i), key.image(), column);
            if (literal == null) {
                return null;
            }
            all.add(operands.get(i) + " = " + literal);
        }
        return all.toString();
    }

    private static void join(List<String> terms, int maxTerms, String start, String separator, List<String> into) {
        for (int next = 0; next < terms.size(); ) {
            StringJoiner condition = new StringJoiner(separator, start, ")");
            for (int count = 0; count < maxTerms && next < terms.size() && condition.length() < MAX_CHARS; count++) {
                condition.add(terms.get(next++));
            }
            into.add(condition.toString());
        }
    }
}
