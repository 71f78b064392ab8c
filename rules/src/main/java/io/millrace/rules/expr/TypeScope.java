package io.millrace.rules.expr;

import io.millrace.engine.api.Op;
import io.millrace.engine.output.Selection;
import io.millrace.engine.reconcile.Alert;
import io.millrace.engine.reconcile.AlertTable;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.settings.Spelling;
import io.millrace.rules.expr.ValueType.Kind;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The tables that an expression's variables are read from, as far as they are known. Immutable. */
public final class TypeScope {
    private static final SideTable ANY_SIDE = new SideTable(null, Selection.ALL);

    /** Any column may have any type here. */
    public static final TypeScope UNKNOWN = new TypeScope(null, null, ANY_SIDE, ANY_SIDE);

    private static final ValueType OP = ValueType.oneOf(new Labels(
            "op",
            Stream.of(Op.values()).filter(op -> op != Op.DDL).map(Op::label).toList(),
            Labels.Form.ONE));

    private static final Labels ALERT_KINDS = new Labels(
            "alert.kind", Stream.of(Alert.Kind.values()).map(Alert.Kind::label).toList(), Labels.Form.ONE);

    private final @Nullable String source;
    private final @Nullable RowLayout row;
    private final SideTable left;
    private final SideTable right;

    /**
     * A table of a reconciliation's side.
     *
     * @param layout null if it is not known
     * @param shown the columns that an alert has of its rows
     */
    public record SideTable(@Nullable RowLayout layout, Selection shown) {}

    private TypeScope(@Nullable String source, @Nullable RowLayout row, SideTable left, SideTable right) {
        this.source = source;
        this.row = row;
        this.left = left;
        this.right = right;
    }

    /** For a change to that table, of that source if it is known. */
    public static TypeScope ofChange(@Nullable String source, RowLayout table) {
        return new TypeScope(source, table, ANY_SIDE, ANY_SIDE);
    }

    /** For the rows of two sides, and the alerts about them. */
    public static TypeScope ofSides(SideTable left, SideTable right) {
        return new TypeScope(null, null, left, right);
    }

    @Nullable
    RowLayout layoutOf(Side side) {
        return switch (side) {
            case ROW, BEFORE, AFTER -> row;
            case LEFT -> left.layout();
            case RIGHT -> right.layout();
            case ALERT -> AlertTable.LAYOUT;
        };
    }

    /** Unknown for a column that the table lacks, which {@link Columns#check} reports. */
    ValueType typeOf(Node.ColumnValue value) {
        RowLayout layout = layoutOf(value.side());
        int index = layout == null ? -1 : layout.indexOf(value.column());
        if (layout == null || index < 0) {
            return ValueType.UNKNOWN;
        }
        ValueType type = ValueType.ofColumn(value.side().label(), layout, index);
        if (value.side() != Side.ALERT) {
            return type;
        }
        ValueType.Origin field =
                new ValueType.Origin("alert", layout.schema().columns().get(index), null);
        String name = field.column().name();
        ValueType known = switch (name) {
            case "kind" -> ValueType.oneOf(ALERT_KINDS);
            case "left" -> ValueType.of(Kind.LEFT_ROW);
            case "right" -> ValueType.of(Kind.RIGHT_ROW);
            case "leftRows" -> ValueType.listOf(List.of(ValueType.of(Kind.LEFT_ROW)));
            case "rightRows" -> ValueType.listOf(List.of(ValueType.of(Kind.RIGHT_ROW)));
            case "leftCount", "rightCount" -> ValueType.NUMBER;
            default -> type;
        };
        return new ValueType(known.kind(), field, null, known.labels(), known.members());
    }

    static ValueType typeOf(ChangeAttribute fact) {
        return switch (fact) {
            case OP -> OP;
            case TXN_ROWS -> ValueType.NUMBER;
            case SOURCE, DB, TABLE, TXN_STATEMENT -> ValueType.TEXT;
        };
    }

    /** The type of a member of an alert's row. It reports why the row has no such member. */
    ValueType typeOfMember(Side side, String name, Consumer<String> missing) {
        SideTable table = side == Side.LEFT ? left : right;
        RowLayout layout = table.layout();
        Selection shown = table.shown();
        String prefix = "alert." + side.label();
        String always = prefix + "." + name + " is always null, since ";
        if (layout != null && !layout.names().contains(name)) {
            boolean ofCase = layout.indexOf(name) >= 0;
            missing.accept("%s%s has no column %s%s.%s"
                    .formatted(
                            always,
                            layout.schema().qualifiedName(),
                            name,
                            ofCase ? ", and case matters here" : "",
                            Spelling.hint(name, layout.names())));
        } else if (shown.omit().stream().anyMatch(name::equalsIgnoreCase)) {
            missing.accept(always + side.label() + ".omit hides it. Take it out of omit, or do not read it.");
        } else if (!shown.columns().isEmpty() && shown.columns().stream().noneMatch(name::equalsIgnoreCase)) {
            missing.accept(always + side.label() + ".columns leaves it out. Add it there, or do not read it.");
        } else if (layout != null) {
            return ValueType.ofColumn(prefix, layout, layout.indexOf(name)).throughJson();
        }
        return ValueType.UNKNOWN;
    }

    /** Whether a condition has that value for every change of the table, by its source's name and its own. */
    public boolean settles(Node condition, boolean value) {
        if (condition instanceof Node.And || condition instanceof Node.Or) {
            Stream<Node> terms = condition.children().stream();
            return condition instanceof Node.Or == value
                    ? terms.anyMatch(term -> settles(term, value))
                    : terms.allMatch(term -> settles(term, value));
        } else if (condition instanceof Node.Not not) {
            return settles(not.operand(), !value);
        } else if (!isConstant(condition)) {
            return false;
        }
        try {
            return ExpressionValues.truth(
                            new AviatorProgram<TypeScope>(condition, leaf -> scope -> scope.nameOf(leaf)).run(this))
                    == value;
        } catch (RuleException reportedByItsTypes) {
            return false;
        }
    }

    private boolean isConstant(Node node) {
        List<Node> children = node.children();
        return children.isEmpty()
                ? node instanceof Node.Literal || nameOf(node) != null
                : !(node instanceof Node.Aggregate) && children.stream().allMatch(this::isConstant);
    }

    private @Nullable String nameOf(Node leaf) {
        if (row == null || !(leaf instanceof Node.FactValue value)) {
            return null;
        }
        return switch (value.fact()) {
            case SOURCE -> source;
            case DB -> row.schema().db();
            case TABLE -> row.schema().table();
            case OP, TXN_ROWS, TXN_STATEMENT -> null;
        };
    }
}
