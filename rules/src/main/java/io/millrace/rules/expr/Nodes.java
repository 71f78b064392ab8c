package io.millrace.rules.expr;

import io.millrace.engine.settings.Spelling;
import io.millrace.rules.expr.Node.Binary;
import io.millrace.rules.expr.Node.Literal;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes the nodes for what the parser finds, and refuses unknown names. */
final class Nodes {
    private static final int MAX_ARGUMENTS = 32;

    private Nodes() {}

    /** A variable. A bare image has an empty column until {@code ['name']} follows it. */
    static Node variable(String name, Scope scope) {
        for (ChangeAttribute fact : scope.facts()) {
            if (fact.label().equals(name)) {
                return new Node.FactValue(fact);
            }
        }
        List<String> path = List.of(name.split("\\.", -1));
        for (Side side : scope.sides()) {
            if (side.label().equals(path.get(0)) && !path.contains("")) {
                return into(new Node.ColumnValue(side, ""), path);
            }
        }
        if (scope.inputs().contains(path.get(0)) && !path.contains("")) {
            return into(new Node.Input(path.get(0)), path);
        }
        List<String> known = new ArrayList<>(scope.inputs());
        String column = path.size() > 1 ? name.substring(name.indexOf('.')) : "." + name;
        scope.facts().stream().map(ChangeAttribute::label).forEach(known::add);
        scope.sides().stream().map(side -> side.label() + column).forEach(known::add);
        scope.inputs().stream().map(input -> input + column).forEach(known::add);
        throw new RuleException("There is no variable %s.%s".formatted(name, Spelling.hint(name, known)));
    }

    private static Node into(Node root, List<String> path) {
        Node node = root;
        for (String step : path.subList(1, path.size())) {
            node = binary(Operator.INDEX, node, new Literal(step));
        }
        return node;
    }

    static Node binary(Operator operator, Node left, Node right) {
        if (operator == Operator.INDEX
                && left instanceof Node.ColumnValue image
                && image.column().isEmpty()) {
            return new Node.ColumnValue(image.side(), quoted(right, "A column's name", "row['order-id']"));
        }
        if (operator == Operator.MATCH) {
            return new Binary(operator, left, regex(right));
        }
        return new Binary(operator, left, right);
    }

    static Node negate(Node operand) {
        return operand instanceof Literal literal && literal.value() instanceof Number number
                ? new Literal(Arithmetic.apply(Operator.SUBTRACT, 0L, number))
                : new Binary(Operator.SUBTRACT, new Literal(0L), operand);
    }

    static Node choice(Node condition, Node then, Node otherwise) {
        return new Node.Choice(condition, branch(then, otherwise), branch(otherwise, then));
    }

    /** A time that stands in for a column, as for its NULL, must compare as that column would. */
    private static Node branch(Node node, Node other) {
        return other instanceof Node.ColumnValue
                        && node instanceof Literal literal
                        && literal.value() instanceof String text
                ? new Literal(Times.guess(text, null))
                : node;
    }

    static Node and(Node left, Node right) {
        return new Node.And(flatten(Node.And.class, left, right));
    }

    static Node or(Node left, Node right) {
        return new Node.Or(flatten(Node.Or.class, left, right));
    }

    private static List<Node> flatten(Class<? extends Node> kind, Node left, Node right) {
        List<Node> terms = new ArrayList<>(kind.isInstance(left) ? left.children() : List.of(left));
        terms.addAll(kind.isInstance(right) ? right.children() : List.of(right));
        return List.copyOf(terms);
    }

    static Node call(String name, List<Node> arguments) {
        if (name.equals("with_meta")) { // What the parser makes of f(*arguments).
            throw GuardedLexer.notAnExpression("a * before an argument");
        }
        if (name.equals("changed")) {
            Node column = arguments.size() == 1 ? arguments.get(0) : new Literal(null);
            return new Node.Changed(quoted(column, "The one argument of changed", "changed('status')"));
        }
        Functions.checkCall(name, arguments.size());
        if (Functions.takesRegex(name)) {
            arguments.set(1, regex(arguments.get(1)));
        }
        if (name.equals("millis")
                && arguments.size() == 2
                && arguments.get(1) instanceof Literal zone
                && zone.value() != null) {
            Times.zoneOfMillis(ExpressionValues.string(name, zone.value()));
        }
        if (Functions.buildsCollection(name) && arguments.stream().allMatch(Nodes::isPlainLiteral)) {
            List<@Nullable Object> values = new ArrayList<>();
            arguments.forEach(argument -> values.add(((Literal) argument).value()));
            return new Literal(Functions.call(name, values));
        }
        if (arguments.size() > MAX_ARGUMENTS) {
            throw new RuleException("%s is given more than %d arguments. Only a list of literals may be longer."
                    .formatted(name, MAX_ARGUMENTS));
        }
        return new Node.Call(name, List.copyOf(arguments));
    }

    private static boolean isPlainLiteral(Node node) {
        return node instanceof Literal literal && !(literal.value() instanceof Regex);
    }

    private static Node regex(Node node) {
        return node instanceof Literal literal && literal.value() instanceof Regex
                ? node
                : new Literal(new Regex(quoted(node, "A regular expression", "row.code =~ /NEW-.*/")));
    }

    private static String quoted(Node node, String what, String example) {
        if (node instanceof Literal literal && literal.value() instanceof String text) {
            return text;
        }
        throw new RuleException("%s must be written out, as in %s.".formatted(what, example));
    }

    /** The same kind of node over those operands. */
    static Node withChildren(Node node, List<Node> children) {
        if (node instanceof Binary binary) {
            return new Binary(binary.operator(), children.get(0), children.get(1));
        } else if (node instanceof Node.Call call) {
            return new Node.Call(call.function(), children);
        } else if (node instanceof Node.Aggregate all) {
            return new Node.Aggregate(all.function(), all.side(), children.get(0));
        } else if (node instanceof Node.And) {
            return new Node.And(children);
        } else if (node instanceof Node.Or) {
            return new Node.Or(children);
        } else if (node instanceof Node.Not) {
            return new Node.Not(children.get(0));
        } else if (node instanceof Node.Choice) {
            return new Node.Choice(children.get(0), children.get(1), children.get(2));
        }
        return node;
    }

    /** The node, and all below it. */
    static Stream<Node> in(Node node) {
        return Stream.concat(Stream.of(node), node.children().stream().flatMap(Nodes::in));
    }

    /** Refuses what can be seen only in the whole tree. */
    static void check(Node node, int depth) {
        if (depth > GuardedLexer.MAX_DEPTH) {
            throw GuardedLexer.tooDeep();
        }
        if (node instanceof Node.ColumnValue image && image.column().isEmpty()) {
            throw new RuleException("%1$s needs a column, as in %1$s.id. For the kind of change, write op == 'insert'."
                    .formatted(image.side().label()));
        }
        if (node instanceof Literal literal && literal.value() instanceof Regex) {
            throw new RuleException("A regular expression belongs after =~, as in row.code =~ /NEW-.*/.");
        }
        boolean takesRegex = (node instanceof Binary binary && binary.operator() == Operator.MATCH)
                || (node instanceof Node.Call call && Functions.takesRegex(call.function()));
        List<Node> children = node.children();
        for (int i = 0; i < children.size(); i++) {
            if (!takesRegex || i != 1) {
                check(children.get(i), depth + 1);
            }
        }
    }
}
