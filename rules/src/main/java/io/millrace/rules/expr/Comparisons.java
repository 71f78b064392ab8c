package io.millrace.rules.expr;

import io.millrace.engine.schema.ColumnType;
import io.millrace.rules.expr.ValueType.Kind;
import java.util.Optional;
import java.util.regex.Pattern;

/** Tells from two types whether {@link ExpressionValues} can compare their values. */
final class Comparisons {
    private static final Pattern NUMBER = Pattern.compile("-?(0|[1-9]\\d*)(\\.\\d+)?");

    private Comparisons() {}

    /**
     * Why comparing them fails whenever neither is NULL, with the remedy.
     *
     * @param equality whether it asks only if they are equal
     */
    static Optional<String> failure(ValueType left, ValueType right, boolean equality) {
        if (left.suitsAll()
                || right.suitsAll()
                || (equality && left.isContainer() && right.isContainer())
                || compares(left, right)
                || compares(right, left)) {
            return Optional.empty();
        }
        String remedy = remedy(left, right)
                .or(() -> remedy(right, left))
                .orElse("Write both as one type, or convert one with str() or decimal().");
        return Optional.of("Cannot compare %s with %s. %s".formatted(left, right, remedy));
    }

    private static boolean compares(ValueType one, ValueType other) {
        if (one.isTime() && other.is(Kind.TEXT)) {
            return !(other.constant() instanceof String text) || Times.parse(text, timeKind(one)) != null;
        }
        return one.kind() == other.kind() ? !one.isContainer() : one.is(Kind.BINARY) && other.is(Kind.TEXT);
    }

    private static Time.Kind timeKind(ValueType time) {
        return time.is(Kind.DURATION) ? Time.Kind.DURATION : Time.Kind.DATETIME;
    }

    private static Optional<String> remedy(ValueType one, ValueType other) {
        Labels labels = one.labels();
        if (one.isContainer()) {
            return Optional.of("Pick one value in it, or test a list with include().");
        } else if (one.isTime()) {
            return Optional.of(
                    other.constant() != null
                            ? Times.remedy(timeKind(one))
                            : "Compare it with a time of its kind, or make a number of it with millis().");
        } else if (labels != null) {
            return Optional.of(
                    "Compare it with a label, as in '" + labels.names().get(0) + "'.");
        } else if (one.is(Kind.NUMBER) && other.constant() instanceof Boolean) {
            return Optional.of("Write 1 for true, and 0 for false.");
        } else if (one.is(Kind.NUMBER)
                && other.constant() instanceof String text
                && NUMBER.matcher(text).matches()) {
            return Optional.of("Write " + text + ", without quotes.");
        } else if (one.is(Kind.TEXT) && one.origin() != null && other.is(Kind.NUMBER)) {
            String converted = "decimal(" + one.name() + ")";
            if (one.isColumn(ColumnType.DECIMAL)) {
                return Optional.of("An alert has its decimals as text, so write " + converted + ".");
            }
            Object number = other.constant();
            String asText = number == null ? "str(" + other.name() + ")" : "'" + ExpressionValues.text(number) + "'";
            return Optional.of("Write " + converted + " to compare numbers, or " + asText + " to compare text.");
        }
        return Optional.empty();
    }
}
