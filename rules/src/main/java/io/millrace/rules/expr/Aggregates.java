package io.millrace.rules.expr;

import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Makes the nodes of the calls that read all rows of a side. */
final class Aggregates {
    private Aggregates() {}

    /** Null if the call is an ordinary one, as {@code min(a, b)} and {@code count(right.items)} are. */
    static @Nullable Node of(String name, List<Node> arguments) {
        if (name.equals("sum") && arguments.size() != 1) {
            throw new RuleException("sum takes one argument, as in sum(right.amount).");
        }
        if (arguments.size() != 1) {
            return null;
        }
        Node argument = arguments.get(0);
        if (name.equals("count")) {
            return argument instanceof Node.ColumnValue side && side.column().isEmpty()
                    ? new Node.Aggregate(Node.Aggregate.Function.COUNT, side.side(), new Node.Literal(1L))
                    : null;
        }
        if (!List.of("sum", "min", "max").contains(name)) {
            return null;
        }
        if (Nodes.in(argument).anyMatch(Node.Aggregate.class::isInstance)) {
            throw new RuleException(
                    name + " reads each row of a side, so it cannot hold sum, count, min or max of all.");
        }
        List<Side> sides = Nodes.in(argument)
                .filter(Node.ColumnValue.class::isInstance)
                .map(column -> ((Node.ColumnValue) column).side())
                .distinct()
                .toList();
        if (sides.size() == 1) {
            return new Node.Aggregate(
                    Node.Aggregate.Function.valueOf(name.toUpperCase(Locale.ROOT)), sides.get(0), argument);
        }
        if (name.equals("sum")) {
            throw new RuleException(
                    "sum reads the columns of one side, as in sum(right.amount). To count rows, write count(right).");
        }
        return null;
    }
}
