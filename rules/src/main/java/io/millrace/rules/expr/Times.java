package io.millrace.rules.expr;

import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads dates and times in their JSON form. */
final class Times {
    private static final Pattern TIME = Pattern.compile("(-?)(\\d{1,3}):([0-5]\\d):([0-5]\\d(?:\\.\\d{1,9})?)");
    private static final Pattern ZONED = Pattern.compile(".{16,29}(?:Z|[+-]\\d\\d:\\d\\d)");
    private static final int DATE_CHARS = "2026-01-31".length();

    private Times() {}

    /** Milliseconds since 1970, taking a time with no zone as UTC. A TIME gives its length. */
    static long millis(String text) {
        Matcher time = TIME.matcher(text);
        if (time.matches()) {
            long minutes = Long.parseLong(time.group(2)) * 60 + Long.parseLong(time.group(3));
            long millis = minutes * 60_000
                    + new BigDecimal(time.group(4)).movePointRight(3).longValue();
            return time.group(1).isEmpty() ? millis : -millis;
        }
        try {
            return parse(text.replace(' ', 'T')).toInstant().toEpochMilli();
        } catch (DateTimeException | ArithmeticException e) {
            throw new RuleException("millis got text that is not a valid date or time, such as a zero date."
                    + " Test for it first, as in row.paid_at > '1000'.");
        }
    }

    private static OffsetDateTime parse(String iso) {
        if (iso.length() == DATE_CHARS) {
            return LocalDate.parse(iso).atStartOfDay().atOffset(ZoneOffset.UTC);
        }
        return ZONED.matcher(iso).matches()
                ? OffsetDateTime.parse(iso)
                : LocalDateTime.parse(iso).atOffset(ZoneOffset.UTC);
    }
}
