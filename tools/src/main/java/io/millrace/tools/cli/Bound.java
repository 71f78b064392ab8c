package io.millrace.tools.cli;

import io.millrace.engine.change.ChangeView;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoField;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/**
 * One end of a replay: a version, or a commit time in microseconds.
 *
 * @param last the same as {@code first}, but for a date, which stands for its whole day
 */
record Bound(boolean isVersion, long first, long last) {
    boolean startsAfter(ChangeView change) {
        return valueOf(change) < first;
    }

    boolean endsBefore(ChangeView change) {
        return valueOf(change) > last;
    }

    private long valueOf(ChangeView change) {
        return isVersion ? change.version() : change.transaction().commitMicros();
    }

    /** Reads a version or an ISO time, which is UTC unless it has an offset. */
    static final class Converter implements ITypeConverter<Bound> {
        @Override
        public Bound convert(String typed) {
            String text = typed.strip().replace(' ', 'T');
            try {
                if (text.matches("\\d{1,18}")) {
                    return new Bound(true, Long.parseLong(text), Long.parseLong(text));
                }
                if (text.matches("\\d{4}-\\d\\d-\\d\\d")) {
                    OffsetDateTime day = LocalDate.parse(text).atStartOfDay().atOffset(ZoneOffset.UTC);
                    return new Bound(false, micros(day), micros(day.plusDays(1)) - 1);
                }
                long micros = micros(OffsetDateTime.parse(text.matches("(?i).*T.*[Z+-].*") ? text : text + "Z"));
                return new Bound(false, micros, micros);
            } catch (DateTimeParseException | ArithmeticException e) {
                throw new TypeConversionException(
                        "'" + typed + "' is neither a version nor a time such as 2026-12-25T11:30:00Z.");
            }
        }

        private static long micros(OffsetDateTime time) {
            return Math.addExact(
                    Math.multiplyExact(time.toEpochSecond(), 1_000_000), time.getLong(ChronoField.MICRO_OF_SECOND));
        }
    }
}
