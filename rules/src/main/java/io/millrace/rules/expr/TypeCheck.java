package io.millrace.rules.expr;

import io.millrace.engine.row.RowLayout;
import io.millrace.rules.expr.Signature.Parameter;
import io.millrace.rules.expr.ValueType.Kind;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Infers the types in an expression. It finds the operations that fail on every row that gives them no NULL, and the labels
 * and fields that no row has. What only a row can tell passes. Unlike {@link Columns#check}, it never keeps a rule from
 * running, so a table that is altered later changes nothing until a value really fails.
 */
public final class TypeCheck {
    private static final Node COMMA = new Node.Literal(new Regex(","));

    private final TypeScope scope;
    private final Consumer<String> failures;
    private final MissingNames missing;

    /** What an expression's value is for. */
    public enum Use {
        CONDITION,
        /** All of a sorted set's score. */
        SCORE,
        /** A value for a query's {@code ?}. */
        ARGUMENT,
        TEMPLATE
    }

    private TypeCheck(TypeScope scope, Consumer<String> failures, MissingNames missing) {
        this.scope = scope;
        this.failures = failures;
        this.missing = missing;
    }

    /** Reports what fails on those tables, and notes the names that they lack. Each message has the cause and the remedy. */
    public static void run(Node tree, Use use, TypeScope scope, Consumer<String> failures, MissingNames missing) {
        ValueType type = new TypeCheck(scope, failures, missing).typeOf(tree);
        Labels labels = type.labels();
        if (use == Use.SCORE && labels != null && labels.names().stream().noneMatch(TypeCheck::hasDigit)) {
            failures.accept("A score needs a number, but no label of %s is one. Choose a number for each with ?:."
                    .formatted(labels.subject()));
        }
        Optional<String> failure = switch (use) {
            case CONDITION -> Parameter.CONDITION.failure("A condition", type);
            case SCORE -> Parameter.SCORE.failure("A score", type);
            case ARGUMENT -> Parameter.SCALAR.failure("A query", type);
            case TEMPLATE -> Optional.empty();
        };
        failure.ifPresent(failures);
    }

    private static boolean hasDigit(String label) {
        return label.chars().anyMatch(Character::isDigit);
    }

    private ValueType typeOf(Node node) {
        if (node instanceof Node.Literal literal) {
            return ValueType.ofLiteral(literal.value());
        } else if (node instanceof Node.ColumnValue value) {
            return scope.typeOf(value);
        } else if (node instanceof Node.FactValue value) {
            return TypeScope.typeOf(value.fact());
        } else if (node instanceof Node.Choice choice) {
            return choice(choice);
        } else if (node instanceof Node.And || node instanceof Node.Or) {
            chain(node.children(), node instanceof Node.Or);
            return ValueType.BOOLEAN;
        } else if (node instanceof Node.Not || node instanceof Node.Changed) {
            node.children().forEach(this::condition);
            return ValueType.BOOLEAN;
        }
        List<ValueType> operands = node.children().stream().map(this::typeOf).toList();
        if (node instanceof Node.Binary binary) {
            return binary(binary, operands.get(0), operands.get(1));
        }
        if (node instanceof Node.Aggregate aggregate) {
            // A list stands for its elements.
            return aggregate(aggregate.function(), operands.get(0).is(Kind.LIST) ? ValueType.UNKNOWN : operands.get(0));
        }
        return node instanceof Node.Call call ? call(call, operands) : ValueType.UNKNOWN;
    }

    private ValueType aggregate(Node.Aggregate.Function function, ValueType argument) {
        if (function == Node.Aggregate.Function.SUM) {
            Parameter.NUMBER.failure("sum", argument).ifPresent(failures);
        }
        return switch (function) {
            case SUM, COUNT -> ValueType.NUMBER;
            case MIN, MAX -> argument;
        };
    }

    private void condition(Node node) {
        Parameter.CONDITION.failure("A condition", typeOf(node)).ifPresent(failures);
    }

    /** A term such as {@code table == 'orders'} keeps the others from the tables that they are not meant for. */
    private void chain(List<Node> terms, boolean settling) {
        if (terms.stream().noneMatch(term -> scope.settles(term, settling))) {
            terms.forEach(this::condition);
        }
    }

    private ValueType choice(Node.Choice choice) {
        condition(choice.condition());
        if (scope.settles(choice.condition(), true)) {
            return typeOf(choice.then());
        }
        return scope.settles(choice.condition(), false)
                ? typeOf(choice.otherwise())
                : typeOf(choice.then()).or(typeOf(choice.otherwise()));
    }

    private ValueType binary(Node.Binary node, ValueType left, ValueType right) {
        Operator operator = node.operator();
        if (operator == Operator.INDEX) {
            return element(node, left, right);
        } else if (operator.compares()) {
            compare(node, left, List.of(right), operator == Operator.EQ || operator == Operator.NE);
            return ValueType.BOOLEAN;
        }
        if (operator == Operator.MATCH) {
            findMatch(node, left.labels(), right.constant());
        }
        Signature signature = Signature.of(operator, left, right);
        Optional<String> failure = signature.failure(operator.symbol(), List.of(left, right));
        failure.ifPresent(failures);
        return failure.isPresent() ? ValueType.UNKNOWN : ValueType.of(signature.result());
    }

    private void compare(Node node, ValueType one, List<ValueType> others, boolean equality) {
        Map<String, String> absent = new LinkedHashMap<>();
        Optional<String> failure = Optional.empty();
        for (ValueType other : others) {
            failure = failure.or(() -> Comparisons.failure(one, other, equality));
            if (equality) {
                findLabel(one, other, absent);
                findLabel(other, one, absent);
            }
        }
        missing.note(node, absent);
        failure.filter(message -> !isReportedAsTime(node)).ifPresent(failures);
    }

    private static void findLabel(ValueType value, ValueType wanted, Map<String, String> absent) {
        Labels labels = value.labels();
        if (labels != null && wanted.constant() instanceof String text) {
            absent.computeIfAbsent(text, labels::whyNever);
        }
    }

    /** Whether {@link Columns#check} says so already. */
    private boolean isReportedAsTime(Node node) {
        List<String> reported = new ArrayList<>();
        for (Side side : Side.values()) {
            RowLayout layout = scope.layoutOf(side);
            if (layout != null) {
                boolean paired = side == Side.LEFT || side == Side.RIGHT || side == Side.ALERT;
                Predicate<Side> sides = paired ? side::equals : List.of(Side.ROW, Side.BEFORE, Side.AFTER)::contains;
                TimeCheck.check(node, sides, layout, reported::add);
            }
        }
        return !reported.isEmpty();
    }

    private ValueType element(Node node, ValueType container, ValueType key) {
        Map<String, String> absent = new LinkedHashMap<>();
        ValueType type = ValueType.UNKNOWN;
        if (container.is(Kind.LIST)
                && key.is(Kind.NUMBER)
                && container.members().size() == 1) {
            type = container.members().get(0);
        } else if (key.constant() instanceof String name && container.isContainer()) {
            if (container.is(Kind.LIST)) {
                absent.put(
                        name,
                        "%s has no member %s, since it is a list. Pick an element first, as in %s[0]['%2$s']."
                                .formatted(container, name, container.name()));
            } else {
                Side side = container.is(Kind.LEFT_ROW) ? Side.LEFT : Side.RIGHT;
                type = scope.typeOfMember(side, name, message -> absent.put(name, message));
            }
        }
        missing.note(node, absent);
        return type;
    }

    private ValueType call(Node.Call node, List<ValueType> arguments) {
        String function = node.function();
        if (Functions.buildsCollection(function)) {
            return ValueType.listOf(arguments);
        }
        Signature signature = Signature.of(function);
        Optional<String> failure = signature.failure(function, arguments);
        if (failure.isPresent()) {
            failures.accept(failure.get());
            return ValueType.UNKNOWN;
        }
        ValueType first = arguments.isEmpty() ? ValueType.UNKNOWN : arguments.get(0);
        Labels labels = first.labels();
        switch (function) {
            case "seq.get" -> {
                return element(node, first, arguments.get(1));
            }
            case "min", "max" -> {
                compare(node, first, arguments.subList(1, arguments.size()), false);
                return arguments.stream().reduce(first, ValueType::or);
            }
            case "include" -> compare(node, arguments.get(1), first.members(), true);
            case "string.contains", "string.startsWith", "string.endsWith" ->
                findPart(node, labels, arguments.get(1).constant());
            default -> {
                return labels == null ? ValueType.of(signature.result()) : onLabels(node, labels, signature);
            }
        }
        return ValueType.BOOLEAN;
    }

    private void findPart(Node.Call test, @Nullable Labels labels, @Nullable Object part) {
        Map<String, String> absent = new LinkedHashMap<>();
        if (labels != null && part instanceof String text) {
            absent.computeIfAbsent(
                    text,
                    unused -> labels.whyNeverHolds(
                            text, label -> Boolean.TRUE.equals(Functions.call(test.function(), List.of(label, text)))));
        }
        missing.note(test, absent);
    }

    private void findMatch(Node test, @Nullable Labels labels, @Nullable Object pattern) {
        Map<String, String> absent = new LinkedHashMap<>();
        if (labels != null && pattern instanceof Regex regex) {
            absent.computeIfAbsent("=~", unused -> labels.whyNeverMatches(regex));
        }
        missing.note(test, absent);
    }

    /** What a function gives whose first argument has those labels. */
    private static ValueType onLabels(Node.Call node, Labels labels, Signature signature) {
        String function = node.function();
        List<Node> rest = node.children().subList(1, node.children().size());
        if (function.equals("string.split") && labels.form() == Labels.Form.JOINED && rest.equals(List.of(COMMA))) {
            return ValueType.listOf(List.of(ValueType.oneOf(labels.split())));
        }
        return switch (function) {
            case "str" -> ValueType.oneOf(labels);
            case "lower" -> ValueType.oneOf(labels.through("lower()", label -> label.toLowerCase(Locale.ROOT)));
            case "upper" -> ValueType.oneOf(labels.through("upper()", label -> label.toUpperCase(Locale.ROOT)));
            default -> ValueType.of(signature.result());
        };
    }
}
