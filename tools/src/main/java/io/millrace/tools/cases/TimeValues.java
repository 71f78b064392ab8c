package io.millrace.tools.cases;

import static io.millrace.engine.settings.Type.require;
import static java.util.Objects.requireNonNullElse;

import io.millrace.engine.schema.Column;
import io.millrace.engine.schema.ColumnType;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads dates and times as {@code tail}, SQL and people write them. It throws {@link IllegalArgumentException} with the remedy. */
final class TimeValues {
    private static final Pattern TIME = Pattern.compile("(-?)(\\d{1,3}):([0-5]\\d)(?::([0-5]\\d)(?:\\.(\\d{1,9}))?)?");
    private static final Pattern DATETIME = Pattern.compile(
            "(\\d{4})[-/](\\d\\d?)[-/](\\d\\d?)"
                    + "(?:[Tt ]+([01]?\\d|2[0-3]):([0-5]\\d)(?::([0-5]\\d)(?:\\.(\\d{1,9}))?)? ?(Z|UTC|[+-]\\d\\d(?::?\\d\\d)?)?)?");
    private static final DateTimeFormatter SQL = DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss", Locale.ROOT);
    private static final String DATETIME_REMEDY = "Write a time that exists, such as 2026-12-25 11:30:00.";
    private static final int MAX_HOURS = 838;

    private TimeValues() {}

    /** As a SELECT in UTC prints it. Only a value that was {@code logged} may be a day that no month has. */
    static String read(Column column, String text, ZoneId zone, boolean logged) {
        ColumnType type = column.type().current();
        if (type == ColumnType.TIME) {
            return time(text, column.scale());
        }
        String remedy = type == ColumnType.DATE ? "Write a date that exists, such as 2026-12-25." : DATETIME_REMEDY;
        Matcher parts = DATETIME.matcher(text);
        require(parts.matches() && number(parts, 2) <= 12 && number(parts, 3) <= 31, remedy);
        String date =
                String.format(Locale.ROOT, "%04d-%02d-%02d", number(parts, 1), number(parts, 2), number(parts, 3));
        String clock =
                String.format(Locale.ROOT, "%02d:%02d:%02d", number(parts, 4), number(parts, 5), number(parts, 6));
        String fraction = fraction(parts.group(7), column.scale());
        boolean zeroInDate = number(parts, 2) == 0 || number(parts, 3) == 0;
        try {
            if (type == ColumnType.TIMESTAMP && !date.equals("0000-00-00")) {
                Instant instant = instant(parts, zone);
                require(
                        instant.isAfter(Instant.EPOCH) && instant.getEpochSecond() < 1L << 32,
                        "Write a time from 1970 to 2106, as a TIMESTAMP holds.");
                return SQL.format(instant.atOffset(ZoneOffset.UTC)) + fraction;
            } else if (type == ColumnType.DATETIME && parts.group(8) != null && !zeroInDate) {
                return SQL.format(instant(parts, zone).atZone(zone)) + fraction;
            }
            require(
                    logged
                            || zeroInDate
                            || number(parts, 3) <= firstOfMonth(parts).lengthOfMonth(),
                    remedy);
        } catch (DateTimeException e) {
            throw new IllegalArgumentException(remedy, e);
        }
        require(type != ColumnType.DATE || clock.equals("00:00:00"), remedy);
        return type == ColumnType.DATE ? date : date + " " + clock + fraction;
    }

    /** A time that names no zone is in that one. */
    static Instant instant(String text, ZoneId zone) {
        Matcher parts = DATETIME.matcher(text.strip());
        require(parts.matches(), DATETIME_REMEDY);
        try {
            return instant(parts, zone);
        } catch (DateTimeException e) {
            throw new IllegalArgumentException(DATETIME_REMEDY, e);
        }
    }

    private static Instant instant(Matcher parts, ZoneId zone) {
        int nanos = Integer.parseInt((requireNonNullElse(parts.group(7), "") + "0".repeat(9)).substring(0, 9));
        LocalDateTime local = firstOfMonth(parts)
                .withDayOfMonth(number(parts, 3))
                .atTime(number(parts, 4), number(parts, 5), number(parts, 6), nanos);
        return local.atZone(parts.group(8) == null ? zone : ZoneId.of(parts.group(8)))
                .toInstant();
    }

    private static LocalDate firstOfMonth(Matcher parts) {
        return LocalDate.of(number(parts, 1), number(parts, 2), 1);
    }

    private static String time(String text, int scale) {
        Matcher parts = TIME.matcher(text);
        require(parts.matches() && number(parts, 2) <= MAX_HOURS, "Write a time from -838:59:59 to 838:59:59.");
        return String.format(
                        Locale.ROOT,
                        "%s%02d:%02d:%02d",
                        parts.group(1),
                        number(parts, 2),
                        number(parts, 3),
                        number(parts, 4))
                + fraction(parts.group(5), scale);
    }

    private static String fraction(@Nullable String digits, int scale) {
        String needed = requireNonNullElse(digits, "").replaceFirst("0+$", "");
        require(needed.length() <= scale, "Write at most " + scale + " digits after the seconds.");
        return "." + needed;
    }

    private static int number(Matcher parts, int group) {
        return Integer.parseInt(requireNonNullElse(parts.group(group), "0"));
    }
}
