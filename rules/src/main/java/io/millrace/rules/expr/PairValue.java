package io.millrace.rules.expr;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.row.RowLayout;
import java.time.ZoneId;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A value made of two rows, {@code left} and {@code right}. Immutable, and shared by all threads. */
public final class PairValue {
    private final Node tree;
    private final BiFunction<Side, RowLayout, @Nullable ZoneId> zones;
    private final AviatorProgram<Pair> program;

    private record Pair(@Nullable ChangeView left, @Nullable ChangeView right) {}

    /**
     * Compiles the text, given the zone of each side's times.
     *
     * @throws RuleException if it is not such a value
     */
    public PairValue(String source, BiFunction<Side, RowLayout, @Nullable ZoneId> zones) {
        this.zones = zones;
        tree = Expression.treeOf(source, Scope.PAIR);
        program = new AviatorProgram<>(tree, this::variable);
    }

    private AviatorProgram.Variable<Pair> variable(Node leaf) {
        if (!(leaf instanceof Node.ColumnValue column)) {
            throw new RuleException("An argument is made of one row of each side. Name a column, as in left.id.");
        }
        return pair -> {
            ChangeView row = column.side() == Side.LEFT ? pair.left() : pair.right();
            if (row == null) {
                return null;
            }
            RowLayout layout = row.rows().layout();
            Columns.require(column.column(), layout);
            return Columns.read(column, row, () -> zones.apply(column.side(), layout));
        };
    }

    /** The columns that it reads from that side. */
    public List<String> columns(Side side) {
        return Nodes.in(tree)
                .flatMap(node -> node instanceof Node.ColumnValue value && value.side() == side
                        ? Stream.of(value.column())
                        : Stream.empty())
                .toList();
    }

    /** Reports each column of that side that it cannot read from such a table. */
    public void checkColumns(Side side, RowLayout layout, Consumer<String> problems) {
        Columns.check(tree, side::equals, layout, problems);
    }

    /**
     * Its value for the rows of two changes. Every column of a side that is absent is NULL.
     *
     * @throws RuleException if it cannot evaluate them
     */
    public @Nullable Object of(@Nullable ChangeView left, @Nullable ChangeView right) {
        return program.run(new Pair(left, right));
    }
}
