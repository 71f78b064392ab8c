package io.millrace.rules.expr;

import io.millrace.engine.charset.CharacterSet;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.schema.Column;
import io.millrace.engine.schema.ColumnType;
import io.millrace.engine.schema.TableSchema;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What is known of an expression's value before any row is seen. Any value may also be NULL.
 *
 * @param constant the value, if it is written out
 * @param labels the only texts that it can be, if there are few
 * @param members of a list, the types that its members have; empty if unknown
 */
record ValueType(
        Kind kind,
        @Nullable Origin origin,
        @Nullable Object constant,
        @Nullable Labels labels,
        List<ValueType> members) {

    static final ValueType UNKNOWN = of(Kind.UNKNOWN);
    static final ValueType BOOLEAN = of(Kind.BOOLEAN);
    static final ValueType NUMBER = of(Kind.NUMBER);
    static final ValueType TEXT = of(Kind.TEXT);

    /** The classes of values that {@link ExpressionValues} tells apart. */
    enum Kind {
        /** Only the row says, as for a value in a JSON column. */
        UNKNOWN("a value"),
        NULL("nil"),
        BOOLEAN("a boolean"),
        NUMBER("a number"),
        TEXT("text"),
        BINARY("binary data"),
        /** A DATE, DATETIME or TIMESTAMP. */
        DATE("a date"),
        DURATION("a TIME"),
        LIST("a list"),
        /** The JSON object of an alert's left row. */
        LEFT_ROW("a row"),
        RIGHT_ROW("a row");

        private final String label;

        Kind(String label) {
            this.label = label;
        }
    }

    /**
     * The column that a value is read from.
     *
     * @param prefix what stands before its name in an expression
     * @param table null for a field of an alert
     */
    record Origin(String prefix, Column column, @Nullable TableSchema table) {
        String name() {
            return prefix + "." + column.name();
        }

        @Override
        public String toString() {
            if (table == null) {
                return name();
            }
            String type = column.type().current().name();
            boolean text = column.charset() != CharacterSet.BINARY;
            String declared = column.type() == ColumnType.BLOB
                    ? (text ? "TEXT" : type)
                    : text ? type : type.replace("CHAR", "BINARY");
            return "%s (%s in %s)".formatted(name(), declared, table.qualifiedName());
        }
    }

    static ValueType of(Kind kind) {
        return new ValueType(kind, null, null, null, List.of());
    }

    static ValueType listOf(List<ValueType> members) {
        return new ValueType(Kind.LIST, null, null, null, members);
    }

    static ValueType oneOf(Labels labels) {
        return new ValueType(Kind.TEXT, null, null, labels, List.of());
    }

    static ValueType ofLiteral(@Nullable Object value) {
        if (value instanceof Collection<?> values) {
            List<ValueType> members = new ArrayList<>();
            values.forEach(member -> members.add(ofLiteral(member)));
            return listOf(members);
        }
        Kind kind = value == null
                ? Kind.NULL
                : value instanceof Number
                        ? Kind.NUMBER
                        : value instanceof Boolean ? Kind.BOOLEAN : value instanceof String ? Kind.TEXT : Kind.UNKNOWN;
        return new ValueType(kind, null, value, null, List.of());
    }

    /** As {@link Columns#read} gives that column. */
    static ValueType ofColumn(String prefix, RowLayout layout, int index) {
        Column column = layout.schema().columns().get(index);
        if (column.is(Column.Flag.UNTYPED) || column.is(Column.Flag.UNKNOWN)) {
            return UNKNOWN;
        }
        Time.Kind time = Time.Kind.of(layout, index);
        Kind kind = switch (layout.kind(index)) {
            case INTEGER, UNSIGNED_LONG, DECIMAL, FLOATING -> Kind.NUMBER;
            case STRING, ENUM -> time == null ? Kind.TEXT : time == Time.Kind.DURATION ? Kind.DURATION : Kind.DATE;
            case BINARY -> Kind.BINARY;
            case VECTOR -> Kind.LIST;
            case JSON -> Kind.UNKNOWN;
        };
        Origin origin = new Origin(prefix, column, layout.schema());
        return new ValueType(kind, origin, null, Labels.of(origin), List.of());
    }

    /** The same column as it is read back from its JSON form, in which only numbers that are not decimals are not text. */
    ValueType throughJson() {
        boolean text = is(Kind.BINARY) || isTime() || isColumn(ColumnType.DECIMAL);
        return text ? new ValueType(Kind.TEXT, origin, null, null, List.of()) : this;
    }

    /** What is known of a value that is either this or the other. */
    ValueType or(ValueType other) {
        if (is(Kind.NULL) || other.is(Kind.NULL)) {
            return of(is(Kind.NULL) ? other.kind : kind);
        }
        return kind == other.kind ? of(kind) : UNKNOWN;
    }

    boolean is(Kind wanted) {
        return kind == wanted;
    }

    boolean isColumn(ColumnType type) {
        return origin != null && origin.column().type() == type;
    }

    /** Whether no operation can be said to fail on it. */
    boolean suitsAll() {
        return is(Kind.UNKNOWN) || is(Kind.NULL);
    }

    boolean isTime() {
        return is(Kind.DATE) || is(Kind.DURATION);
    }

    boolean isContainer() {
        return is(Kind.LIST) || is(Kind.LEFT_ROW) || is(Kind.RIGHT_ROW);
    }

    /** How a remedy names it. */
    String name() {
        return origin == null ? "…" : origin.name();
    }

    /** How a message names it. */
    @Override
    public String toString() {
        if (origin != null) {
            return origin.toString();
        } else if (constant instanceof String text) {
            return "the text '" + text + "'";
        }
        return constant == null ? kind.label : (is(Kind.NUMBER) ? "the number " : "") + ExpressionValues.text(constant);
    }
}
