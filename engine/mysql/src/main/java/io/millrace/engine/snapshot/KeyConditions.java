package io.millrace.engine.snapshot;

import io.millrace.engine.charset.CharacterSet;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.engine.schema.Column;
import io.millrace.engine.schema.ColumnType;
import io.millrace.engine.source.TableAccess;
import io.millrace.engine.sql.Quoting;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** The conditions that find the rows whose columns equal some keys. Immutable. */
final class KeyConditions {
    /** From 1,000 values on, MariaDB makes a subquery of a list, which may go without the index. */
    private static final int MAX_LISTED = 960;

    /** From 200 on, a server goes by its statistics in place of the index, and may then scan the table. */
    private static final int MAX_LISTED_ROWS = 192;

    /** Alternatives are tried one by one on each row, and too many make the optimizer give up the index. */
    private static final int MAX_ALTERNATIVES = 64;

    /** Well below any server's {@code max_allowed_packet}. */
    private static final int MAX_CHARS = 256 << 10;

    private static final String NULL = "NULL";

    private final List<Column> columns;
    private final List<String> operands;

    /** MySQL 5.7 takes three times as long for a list of rows as for alternatives. */
    private final boolean listsRows;

    private KeyConditions(List<Column> columns, boolean listsRows) {
        this.listsRows = listsRows;
        this.columns = columns;
        operands = columns.stream().map(KeyConditions::operand).toList();
    }

    /** Null if the table lacks one of the columns. */
    static @Nullable KeyConditions on(MysqlConnection connection, SelectedTable table, List<String> names) {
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
        return new KeyConditions(columns, !connection.serverVersion().startsWith("5."));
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
    List<String> of(List<TableAccess.Key> keys) {
        boolean listable = !columns.isEmpty() && columns.stream().allMatch(this::isListable);
        Set<String> listed = new LinkedHashSet<>();
        Set<String> alternatives = new LinkedHashSet<>();
        for (TableAccess.Key key : keys) {
            List<String> literals = literals(key);
            if (literals != null && listable && !literals.contains(NULL)) {
                listed.add(row(literals));
            } else if (literals != null) {
                alternatives.add(equalTo(literals));
            }
        }
        List<String> conditions = new ArrayList<>();
        int maxListed = columns.size() < 2 ? MAX_LISTED : Math.min(MAX_LISTED_ROWS, MAX_LISTED / columns.size());
        join(listed, maxListed, row(operands) + " IN (", ",", conditions);
        join(alternatives, MAX_ALTERNATIVES, "(", " OR ", conditions);
        return conditions;
    }

    /** A list compares no documents. In a list of rows, MySQL takes an ENUM's number for a label, and a SET gets no index. */
    private boolean isListable(Column column) {
        return switch (column.type()) {
            case JSON -> false;
            case ENUM, SET -> columns.size() == 1;
            default -> columns.size() == 1 || listsRows;
        };
    }

    /** Null if no row can have the key. */
    private @Nullable List<String> literals(TableAccess.Key key) {
        List<String> literals = new ArrayList<>(columns.size());
        for (int i = 0; i < columns.size(); i++) {
            int column = key.columns()[i];
            String literal = key.image().isNull(column) ? NULL : KeyLiterals.of(columns.get(i), key.image(), column);
            if (literal == null) {
                return null;
            }
            literals.add(literal);
        }
        return literals;
    }

    private static String row(List<String> values) {
        return values.size() == 1 ? values.get(0) : "(" + String.join(",", values) + ")";
    }

    private String equalTo(List<String> literals) {
        StringJoiner all = new StringJoiner(" AND ").setEmptyValue("TRUE");
        for (int i = 0; i < columns.size(); i++) {
            // IS NULL would find zero dates too.
            all.add(
                    literals.get(i).equals(NULL)
                            ? Quoting.quoteIdentifier(columns.get(i).name()) + " <=> NULL"
                            : operands.get(i) + " = " + literals.get(i));
        }
        return all.toString();
    }

    private static void join(Set<String> terms, int maxTerms, String start, String separator, List<String> into) {
        for (Iterator<String> left = terms.iterator(); left.hasNext(); ) {
            StringJoiner condition = new StringJoiner(separator, start, ")");
            for (int count = 0; count < maxTerms && left.hasNext() && condition.length() < MAX_CHARS; count++) {
                condition.add(left.next());
            }
            into.add(condition.toString());
        }
    }
}
