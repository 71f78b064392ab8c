package io.millrace.rules.expr;

import io.millrace.engine.schema.ColumnType;
import io.millrace.rules.expr.ValueType.Kind;
import java.util.List;
import java.util.Optional;

/**
 * The types that one of the {@link Functions}, or an {@link Operator}, takes and gives.
 *
 * @param parameters any further argument may have any type
 */
record Signature(Kind result, List<Parameter> parameters) {

    /** What an argument must be, unless it is NULL. */
    enum Parameter {
        TEXT("text", "Convert it with str()."),
        NUMBER("a number", "Convert it with decimal() or millis()."),
        INTEGER("an integer", "Convert it with long()."),
        NUMBER_OR_TEXT("a number or text", "For a time, use millis()."),
        LIST("a list", "Write one as in seq.list(1, 2), or make one of a SET with string.split(row.tags, ',')."),
        COUNTABLE("text or a list", "To test for NULL, write == nil."),
        SCALAR("a single value", "Pick one value in it."),
        CONDITION("true or false", "Compare it with something, as in row.flag == 1."),
        /** It is read from its text. */
        SCORE("a number", "For a date or a time, use millis().");

        private final String wanted;
        private final String remedy;

        Parameter(String wanted, String remedy) {
            this.wanted = wanted;
            this.remedy = remedy;
        }

        private boolean takes(ValueType type) {
            return switch (this) {
                case TEXT -> type.is(Kind.TEXT) || type.isTime();
                case NUMBER -> type.is(Kind.NUMBER);
                case INTEGER ->
                    type.is(Kind.NUMBER)
                            && !type.isColumn(ColumnType.DECIMAL)
                            && !type.isColumn(ColumnType.FLOAT)
                            && !type.isColumn(ColumnType.DOUBLE);
                case NUMBER_OR_TEXT -> type.is(Kind.NUMBER) || type.is(Kind.TEXT);
                case LIST -> type.is(Kind.LIST);
                case COUNTABLE -> !type.is(Kind.NUMBER) && !type.is(Kind.BOOLEAN);
                case SCALAR -> !type.isContainer();
                case CONDITION -> type.is(Kind.BOOLEAN);
                case SCORE -> type.is(Kind.NUMBER) || type.is(Kind.TEXT) || type.is(Kind.BINARY);
            };
        }

        /** Why that user of a value fails on it, with the remedy. */
        Optional<String> failure(String user, ValueType type) {
            if (type.suitsAll() || takes(type)) {
                return Optional.empty();
            }
            boolean alertDecimal = type.is(Kind.TEXT) && type.isColumn(ColumnType.DECIMAL);
            return Optional.of("%s needs %s, but gets %s. %s%s"
                    .formatted(user, wanted, type, alertDecimal ? "An alert has its decimals as text. " : "", remedy));
        }
    }

    private Signature(Kind result, Parameter... parameters) {
        this(result, List.of(parameters));
    }

    /** A function that is not listed takes and gives anything. */
    static Signature of(String function) {
        return switch (function) {
            case "string.contains", "string.startsWith", "string.endsWith" ->
                new Signature(Kind.BOOLEAN, Parameter.TEXT, Parameter.TEXT);
            case "string.indexOf", "string.length", "millis" ->
                new Signature(Kind.NUMBER, Parameter.TEXT, Parameter.TEXT);
            case "string.substring" -> new Signature(Kind.TEXT, Parameter.TEXT, Parameter.NUMBER, Parameter.NUMBER);
            case "string.split" -> new Signature(Kind.LIST, Parameter.TEXT, Parameter.SCALAR, Parameter.NUMBER);
            case "lower", "upper", "string.replace_all", "string.replace_first" ->
                new Signature(Kind.TEXT, Parameter.TEXT, Parameter.SCALAR, Parameter.TEXT);
            case "string.join" -> new Signature(Kind.TEXT, Parameter.LIST, Parameter.TEXT);
            case "json" -> new Signature(Kind.UNKNOWN, Parameter.TEXT);
            case "str" -> new Signature(Kind.TEXT, Parameter.SCALAR);
            case "long", "bigint", "decimal", "double" -> new Signature(Kind.NUMBER, Parameter.NUMBER_OR_TEXT);
            case "include" -> new Signature(Kind.BOOLEAN, Parameter.LIST);
            case "count" -> new Signature(Kind.NUMBER, Parameter.COUNTABLE);
            case "is_empty" -> new Signature(Kind.BOOLEAN, Parameter.COUNTABLE);
            case "seq.contains_key" -> new Signature(Kind.BOOLEAN);
            case "seq.min", "seq.max" -> new Signature(Kind.UNKNOWN, Parameter.LIST);
            default ->
                function.startsWith("math.")
                        ? new Signature(Kind.NUMBER, Parameter.NUMBER, Parameter.NUMBER)
                        : new Signature(Kind.UNKNOWN);
        };
    }

    /** For an operator that neither compares nor indexes, with those operands. */
    static Signature of(Operator operator, ValueType left, ValueType right) {
        if (operator == Operator.ADD) {
            if (left.is(Kind.TEXT) || right.is(Kind.TEXT) || (left.isTime() && right.isTime())) {
                return new Signature(Kind.TEXT, Parameter.SCALAR, Parameter.SCALAR);
            } else if (left.suitsAll() || right.suitsAll()) {
                return new Signature(Kind.UNKNOWN);
            }
        }
        return switch (operator) {
            case MATCH -> new Signature(Kind.BOOLEAN, Parameter.TEXT);
            case ADD, SUBTRACT, MULTIPLY, DIVIDE, REMAINDER, POWER ->
                new Signature(Kind.NUMBER, Parameter.NUMBER, Parameter.NUMBER);
            default -> new Signature(Kind.NUMBER, Parameter.INTEGER, Parameter.INTEGER);
        };
    }

    /** Why it fails on such arguments whenever none is NULL, with the remedy. */
    Optional<String> failure(String user, List<ValueType> arguments) {
        Optional<String> failure = Optional.empty();
        for (int i = 0; i < Math.min(arguments.size(), parameters.size()) && failure.isEmpty(); i++) {
            failure = parameters.get(i).failure(user, arguments.get(i));
        }
        return failure;
    }
}
