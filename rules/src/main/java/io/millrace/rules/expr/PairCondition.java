package io.millrace.rules.expr;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.row.RowLayout;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A condition on two sets of rows, {@code left} and {@code right}, with the operators and functions of an {@link
 * Expression}, and aggregates. Unlike there, a NULL equals only the literal {@code nil}. Immutable, and shared by all
 * threads.
 */
public final class PairCondition {
    private final Node tree;
    private final List<AviatorProgram.Variable<Pair>> conjuncts;
    private final Reading left;
    private final Reading right;
    private final BiFunction<Side, RowLayout, @Nullable ZoneId> zones;

    /**
     * A side as the condition sees it.
     *
     * @param row any of its rows; the only one, if the condition {@link #readsOneRow}
     */
    public record Operand(ChangeView row, Totals totals) {}

    private record Pair(Operand left, Operand right) {
        Operand of(Side side) {
            return side == Side.LEFT ? left : right;
        }
    }

    /** What it reads of one side. Each aggregate has its argument at the same index. */
    private record Reading(
            List<String> columns,
            boolean oneRow,
            List<Node.Aggregate> aggregates,
            List<AviatorProgram<ChangeView>> arguments) {}

    /** The aggregates over some rows of one side. One thread owns it. */
    public static final class Totals {
        private final List<AviatorProgram<ChangeView>> arguments;
        private final Accumulator[] accumulators;

        private Totals(Reading side) {
            arguments = side.arguments();
            accumulators = new Accumulator[arguments.size()];
            for (int i = 0; i < accumulators.length; i++) {
                accumulators[i] = new Accumulator(side.aggregates().get(i).function());
            }
        }

        /**
         * Takes the row that many times, or with a negative number takes it out.
         *
         * @throws RuleException if it cannot evaluate the row, after which the totals are of no use
         */
        public void add(ChangeView row, long times) {
            for (int i = 0; i < accumulators.length; i++) {
                accumulators[i].add(arguments.get(i).run(row), times);
            }
        }
    }

    private PairCondition(Node tree, BiFunction<Side, RowLayout, @Nullable ZoneId> zones) {
        this.zones = zones;
        this.tree = tree;
        left = reading(Side.LEFT);
        right = reading(Side.RIGHT);
        conjuncts = (tree instanceof Node.And ? tree.children() : List.of(tree))
                .stream().map(this::compile).toList();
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

    private Reading reading(Side side) {
        List<Node.Aggregate> aggregates = Nodes.in(tree)
                .flatMap(node ->
                        node instanceof Node.Aggregate all && all.side() == side ? Stream.of(all) : Stream.empty())
                .distinct()
                .toList();
        List<String> columns = Nodes.in(tree)
                .flatMap(node -> node instanceof Node.ColumnValue value && value.side() == side
                        ? Stream.of(value.column())
                        : Stream.empty())
                .distinct()
                .toList();
        List<AviatorProgram<ChangeView>> arguments = aggregates.stream()
                .map(all -> new AviatorProgram<ChangeView>(
                        all.argument(), leaf -> row -> read((Node.ColumnValue) leaf, row)))
                .toList();
        return new Reading(columns, readsOneRow(tree, side), aggregates, arguments);
    }

    private static boolean readsOneRow(Node node, Side side) {
        return node instanceof Node.ColumnValue value
                ? value.side() == side
                : !(node instanceof Node.Aggregate)
                        && node.children().stream().anyMatch(child -> readsOneRow(child, side));
    }

    private @Nullable Object read(Node.ColumnValue column, ChangeView row) {
        return Columns.read(
                column, row, () -> zones.apply(column.side(), row.rows().layout()));
    }

    private AviatorProgram.Variable<Pair> compile(Node node) {
        Map<Node, AviatorProgram.Variable<Pair>> own = new HashMap<>();
        return new AviatorProgram<Pair>(
                withOwnAsInputs(node, own),
                leaf -> leaf instanceof Node.ColumnValue column
                        ? pair -> read(column, pair.of(column.side()).row())
                        : own.get(leaf))::run;
    }

    /** Puts an input in place of each node that an expression would not evaluate so, and notes how to read it. */
    private Node withOwnAsInputs(Node node, Map<Node, AviatorProgram.Variable<Pair>> own) {
        AviatorProgram.Variable<Pair> variable;
        if (node instanceof Node.Aggregate all) {
            int index = of(all.side()).aggregates().indexOf(all);
            variable = pair -> pair.of(all.side()).totals().accumulators[index].value();
        } else if (node instanceof Node.Binary binary
                && (binary.operator() == Operator.EQ || binary.operator() == Operator.NE)
                && !binary.children().contains(new Node.Literal(null))) {
            variable = equality(compile(binary.left()), compile(binary.right()), binary.operator() == Operator.EQ);
        } else {
            List<Node> children = new ArrayList<>();
            node.children().forEach(child -> children.add(withOwnAsInputs(child, own)));
            return Nodes.withChildren(node, children);
        }
        Node input = new Node.Input(Integer.toString(own.size()));
        own.put(input, variable);
        return input;
    }

    private static AviatorProgram.Variable<Pair> equality(
            AviatorProgram.Variable<Pair> one, AviatorProgram.Variable<Pair> other, boolean wanted) {
        return pair -> {
            Object value = one.read(pair);
            Object otherValue = other.read(pair);
            return wanted == (value != null && ExpressionValues.equal(value, otherValue));
        };
    }

    private Reading of(Side side) {
        return side == Side.LEFT ? left : right;
    }

    public Node tree() {
        return tree;
    }

    /** Whether it reads a column of that side outside an aggregate, so that the side must have one row. */
    public boolean readsOneRow(Side side) {
        return of(side).oneRow();
    }

    /** Whether it has an aggregate over that side. */
    public boolean readsAllRows(Side side) {
        return !of(side).aggregates().isEmpty();
    }

    /** The columns that it reads from that side. */
    public List<String> columns(Side side) {
        return of(side).columns();
    }

    /** Reports each column of that side that it cannot read from such a table. */
    public void checkColumns(Side side, RowLayout layout, Consumer<String> problems) {
        Columns.check(tree, side::equals, layout, problems);
    }

    /** Its aggregates over no row of that side. */
    public Totals newTotals(Side side) {
        return new Totals(of(side));
    }

    /**
     * Whether it is true of two sides, whose tables have passed {@link #checkColumns}. As in a rule, it is false if any
     * conjunct is, even if another cannot be evaluated.
     *
     * @throws RuleException if it cannot evaluate them
     */
    public boolean test(Operand left, Operand right) {
        Pair pair = new Pair(left, right);
        RuleException failure = null;
        for (AviatorProgram.Variable<Pair> conjunct : conjuncts) {
            try {
                if (!ExpressionValues.truth(conjunct.read(pair))) {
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
