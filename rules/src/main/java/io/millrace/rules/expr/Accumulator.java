package io.millrace.rules.expr;

import java.math.BigDecimal;
import java.util.Collection;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** One aggregate's value, kept up as rows come and go. It does not depend on their order. One thread owns it. */
final class Accumulator {
    private final Node.Aggregate.Function function;
    private long count;
    private long fractions;
    private BigDecimal sum = BigDecimal.ZERO;
    /** How often each value is there, for the least and the greatest. */
    private @Nullable TreeMap<Object, Long> values;

    Accumulator(Node.Aggregate.Function function) {
        this.function = function;
    }

    /** Takes the value that many times, or with a negative number takes it out. A list stands for its elements. */
    void add(@Nullable Object value, long times) {
        if (value == null) {
            return;
        }
        if (value instanceof Collection<?> list) {
            list.forEach(element -> add(element, times));
            return;
        }
        count += times;
        if (function == Node.Aggregate.Function.SUM) {
            Number number = ExpressionValues.number("sum", value);
            fractions += number instanceof BigDecimal || number instanceof Double ? times : 0;
            sum = Arithmetic.bounded(sum.add(Arithmetic.decimal(number).multiply(BigDecimal.valueOf(times))));
        } else if (function != Node.Aggregate.Function.COUNT) {
            values = values == null ? new TreeMap<>(ExpressionValues::compare) : values;
            values.merge(value, times, (held, more) -> held + more == 0 ? null : held + more);
        }
    }

    /** As in SQL, all but a count are NULL where there is no value. */
    @Nullable
    Object value() {
        return switch (function) {
            case COUNT -> count;
            case SUM -> count == 0 ? null : fractions == 0 ? Arithmetic.narrow(sum.toBigInteger()) : sum;
            case MIN -> values == null || values.isEmpty() ? null : values.firstKey();
            case MAX -> values == null || values.isEmpty() ? null : values.lastKey();
        };
    }
}
