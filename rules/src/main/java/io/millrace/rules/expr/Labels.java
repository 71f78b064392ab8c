package io.millrace.rules.expr;

import io.millrace.engine.schema.Column;
import io.millrace.engine.schema.ColumnType;
import io.millrace.engine.settings.Spelling;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The texts that an ENUM, a SET or the like can be.
 *
 * @param subject what has them, which a message shows by its {@code toString}
 */
record Labels(Object subject, List<String> names, Form form) {

    /** How labels make a value. */
    enum Form {
        ONE,
        /** An ENUM's invalid value is the empty text. */
        ONE_OR_EMPTY,
        /** Any of them, in their order, joined by commas. */
        JOINED
    }

    /** Null unless the column has labels, and all are known. */
    static @Nullable Labels of(ValueType.Origin origin) {
        Column column = origin.column();
        boolean set = column.type() == ColumnType.SET;
        List<String> names = column.labels();
        return names.isEmpty()
                        || names.stream()
                                .anyMatch(name -> name.startsWith(Column.DOUBTFUL_LABEL) || (set && name.isEmpty()))
                ? null
                : new Labels(origin, names, set ? Form.JOINED : Form.ONE_OR_EMPTY);
    }

    /** Those that the function of that name makes of them. */
    Labels through(String function, UnaryOperator<String> change) {
        return new Labels(
                function + " of " + subject, names.stream().map(change).toList(), form);
    }

    /** Those of the parts of a SET's value. */
    Labels split() {
        return new Labels(subject, names, Form.ONE_OR_EMPTY);
    }

    /** Why no value equals that text; null if one can. */
    @Nullable
    String whyNever(String text) {
        if (text.isEmpty() && form != Form.ONE) {
            return null;
        }
        List<String> parts = form == Form.JOINED ? List.of(text.split(",", -1)) : List.of(text);
        int next = 0;
        boolean ordered = true;
        for (String part : parts) {
            if (!names.contains(part)) {
                boolean ofCase = names.stream().anyMatch(part::equalsIgnoreCase);
                return "%s is never '%s'%s. %s"
                        .formatted(subject, text, ofCase ? ", since case matters" : "", Spelling.remedy(part, names));
            }
            int ahead = names.subList(next, names.size()).indexOf(part);
            ordered &= ahead >= 0;
            next += ahead + 1;
        }
        return ordered
                ? null
                : "%s is never '%s', since its labels come in the column's order. Write '%s'."
                        .formatted(
                                subject,
                                text,
                                names.stream().filter(parts::contains).collect(Collectors.joining(",")));
    }

    /** Why no value matches that pattern; null if one may. */
    @Nullable
    String whyNeverMatches(Regex pattern) {
        return form == Form.JOINED || pattern.matches("") || names.stream().anyMatch(pattern::matches)
                ? null
                : "No label of %s matches the pattern, which must match the whole of one. %s"
                        .formatted(subject, Spelling.remedy("", names));
    }

    /** Why no value passes a test for a part of its text; null if one may. */
    @Nullable
    String whyNeverHolds(String part, Predicate<String> test) {
        return part.isEmpty()
                        || (form == Form.JOINED && part.contains(","))
                        || names.stream().anyMatch(test)
                ? null
                : "No label of %s passes the test for '%s'. %s".formatted(subject, part, Spelling.remedy(part, names));
    }
}
