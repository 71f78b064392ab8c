package io.millrace.rules.expr;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.row.RowLayout;
import java.time.ZoneId;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A condition on two rows, {@code left} and {@code right}, with the operators and functions of an {@link Expression}.
 * Immutable, and shared by all threads.
 */
public final class PairCondition {
    private final Node tree;
    private final List<AviatorProgram<Pair>> conjuncts;
    private final List<String> leftColumns;
    private final List<String> rightColumns;

    private final BiFunction<Side, RowLayout, @Nullable ZoneId> zones;

    private record Pair(ChangeView left, ChangeView right) {}

    private PairCondition(Node tree, BiFunction<Side, RowLayout, @Nullable ZoneId> zones) {
        this.zones = zones;
        this.tree = tree;
        conjuncts = (tree instanceof Node.And ? tree.children() : List.of(tree))
                .stream()
                        .map(conjunct -> new AviatorProgram<>(conjunct, this::variable))
                        .toList();
        leftColumns = columnsIn(tree, Side.LEFT);
        rightColumns = columnsIn(tree, Side.RIGHT);
    }

    /**
     * Parses and checks the text.
     *
     * @throws RuleException if it is not such a condition
     */
    public static PairCondition parse(String source) {
        Node tree = Expression.treeOf(source, Scope.PAIR);
        if (Nodes.in(tree).anyMatch(Node.Changed.class::isInstance)) {
            throw new RuleException(
                    "changed() describes one change, and this compares two rows. Move it to a side's when.");
        }
        return new PairCondition(tree, (side, layout) -> layout.schema().timeZone());
    }

    /** The same for rows of those sources. Where a side names none, its rows have the zone that was stored with them. */
    public PairCondition in(SourceZones sources, @Nullable String left, @Nullable String right) {
        return new PairCondition(tree, (side, layout) -> sources.of(side == Side.LEFT ? left : right, layout));
    }

    private AviatorProgram.Variable<Pair> variable(Node leaf) {
        Node.ColumnValue column = (Node.ColumnValue) leaf;
        return pair -> {
            ChangeView row = column.side() == Side.LEFT ? pair.left() : pair.right();
            return Columns.read(
                    column, row, () -> zones.apply(column.side(), row.rows().layout()));
        };
    }

    private static List<String> columnsIn(Node tree, Side side) {
        return Nodes.in(tree)
                .flatMap(node -> node instanceof Node.ColumnValue value && value.side() == side
                        ? Stream.of(value.column())
                        : Stream.empty())
                .distinct()
                .toList();
    }

    public Node tree() {
        return tree;
    }

    /** Whether it reads a column of that side outside an aggregate, so that the side must have one row. */
    public boolean readsOneRow(Side side) {
        return !columns(side).isEmpty();
    }

    /** The columns that it reads from that side. */
    public List<String> columns(Side side) {
        return side == Side.LEFT ? leftColumns : rightColumns;
    }

    /** Reports each column of that side that it cannot read from such a table. */
    public void checkColumns(Side side, RowLayout layout, Consumer<String> problems) {
        Columns.check(tree, side::equals, layout, problems);
    }

    /**
     * Whether it is true of the rows of two changes, whose tables have passed {@link #checkColumns}. As in a rule, it is
     * false if any conjunct is, even if another cannot be evaluated.
     *
     * @throws RuleException if it cannot evaluate them
     */
    public boolean test(ChangeView left, ChangeView right) {
        Pair pair = new Pair(left, right);
        RuleException failure = null;
        for (AviatorProgram<Pair> conjunct : conjuncts) {
            try {
                if (!ExpressionValues.truth(conjunct.run(pair))) {
                    return false;
                }
            } catch (RuleException e) {
                failure = failure == null ? e : failure;
            }
        }
        if (failure != null) {
            throw failure;
        }
        return true;
    }
}
