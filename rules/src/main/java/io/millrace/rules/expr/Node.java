package io.millrace.rules.expr;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** An expression as a tree. Equal nodes give equal answers. */
public sealed interface Node {
    default List<Node> children() {
        return List.of();
    }

    /** A constant: nil, a boolean, a number, text, a {@link Time}, a {@link Regex} or a collection of constants. */
    record Literal(@Nullable Object value) implements Node {}

    record ColumnValue(Side side, String column) implements Node {}

    record FactValue(ChangeAttribute fact) implements Node {}

    /** What a {@link MessageExpression} is given. */
    record Input(String name) implements Node {}

    record Changed(String column) implements Node {}

    record Binary(Operator operator, Node left, Node right) implements Node {
        @Override
        public List<Node> children() {
            return List.of(left, right);
        }
    }

    record Call(String function, List<Node> children) implements Node {}

    /** In a {@link PairCondition}: a value made of the argument's for each row of that side. */
    record Aggregate(Function function, Side side, Node argument) implements Node {
        /** As in SQL, each passes over NULL. */
        public enum Function {
            SUM,
            COUNT,
            MIN,
            MAX
        }

        @Override
        public List<Node> children() {
            return List.of(argument);
        }
    }

    record And(List<Node> children) implements Node {}

    record Or(List<Node> children) implements Node {}

    record Not(Node operand) implements Node {
        @Override
        public List<Node> children() {
            return List.of(operand);
        }
    }

    record Choice(Node condition, Node then, Node otherwise) implements Node {
        @Override
        public List<Node> children() {
            return List.of(condition, then, otherwise);
        }
    }
}
