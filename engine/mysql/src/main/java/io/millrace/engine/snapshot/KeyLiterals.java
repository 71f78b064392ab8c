package io.millrace.engine.snapshot;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.charset.CharacterSet;
import io.millrace.engine.row.RowImage;
import io.millrace.engine.schema.Column;
import io.millrace.engine.schema.ColumnType;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Writes a value of any image as a literal of a column's present type. A literal of another type would be compared
 * without the index, and loosely: as numbers, {@code 'abc'} equals 0. Every literal is a number, a time or hexadecimal.
 */
final class KeyLiterals {
    private static final int MAX_DIGITS = 65;
    private static final BigDecimal MIN_SIGNED = BigDecimal.valueOf(Long.MIN_VALUE);
    private static final BigDecimal MAX_SIGNED = BigDecimal.valueOf(Long.MAX_VALUE);
    private static final BigDecimal MAX_UNSIGNED = new BigDecimal(Long.toUnsignedString(-1));
    private static final String MIDNIGHT = "00:00:00";
    private static final String ZERO_DATE = "0000-00-00";
    private static final Pattern YEAR = Pattern.compile("0|190[1-9]|19[1-9]\\d|20\\d\\d|21[0-4]\\d|215[0-5]");
    private static final Pattern TIME =
            Pattern.compile("(-?(?:[0-7]?\\d\\d|8[0-2]\\d|83[0-8]):[0-5]\\d:[0-5]\\d)(?:\\.(\\d{1,6}))?");
    private static final Pattern DATE_TIME = Pattern.compile("(\\d{4}-(?:0\\d|1[0-2])-(?:[0-2]\\d|3[01]))"
            + "(?:[T ]((?:[01]\\d|2[0-3]):[0-5]\\d:[0-5]\\d)(?:\\.(\\d{1,6}))?Z?)?");

    private KeyLiterals() {}

    /** Null if the column cannot hold the value, which must not be NULL. */
    static @Nullable String of(Column target, RowImage image, int column) {
        Column source = image.column(column);
        return switch (target.type().current()) {
            case TINYINT, SMALLINT, MEDIUMINT, INT, BIGINT ->
                integer(text(image, column), target.is(Column.Flag.UNSIGNED));
            case BIT -> integer(text(image, column), true);
            case YEAR -> {
                String year = integer(text(image, column), true);
                yield year != null && YEAR.matcher(year).matches() ? year : null;
            }
            case DECIMAL -> {
                BigDecimal number = number(text(image, column), target.scale());
                yield number == null ? null : number.toPlainString();
            }
            case FLOAT, DOUBLE -> floating(text(image, column), target.type() == ColumnType.FLOAT);
            case DATE, DATETIME, TIMESTAMP -> dateTime(text(image, column), target);
            case TIME -> {
                Matcher time = TIME.matcher(text(image, column));
                yield time.matches() ? withFraction(time.group(1), time.group(2), target.scale()) : null;
            }
            case ENUM, SET -> labels(target, source, text(image, column));
            case JSON ->
                "CAST(CONVERT(" + string(CharacterSet.UTF8MB4, image.json(column)) + " USING utf8mb4) AS JSON)";
            case UUID, INET4, INET6 ->
                image.get(column) instanceof byte[] bytes
                        ? string(CharacterSet.BINARY, bytes)
                        : utf8(text(image, column));
            default -> string(target.charset(), source, image, column);
        };
    }

    /** With the column's character set, a literal takes the column's collation. */
    static String string(CharacterSet charset, byte[] bytes) {
        return "_" + charset.name().toLowerCase(Locale.ROOT) + " X'"
                + HexFormat.of().formatHex(bytes) + "'";
    }

    private static @Nullable String string(CharacterSet charset, Column source, RowImage image, int column) {
        boolean isString = switch (source.type()) {
            case CHAR, VARCHAR, BLOB, GEOMETRY, VECTOR -> true;
            default -> false;
        };
        // Some character sets have bytes that do not come back from Unicode.
        if (isString && (charset == source.charset() || charset == CharacterSet.BINARY)) {
            return string(charset, image.content(column));
        }
        String text = text(image, column);
        if (isString && source.charset() == CharacterSet.BINARY) {
            byte[] bytes = image.content(column);
            text = charset.decode(bytes, 0, bytes.length);
        }
        if (charset == CharacterSet.BINARY) {
            return string(charset, text.getBytes(UTF_8));
        }
        return text.codePoints().allMatch(charset::holds) ? utf8(text) : null;
    }

    private static String utf8(String text) {
        return string(CharacterSet.UTF8MB4, text.getBytes(UTF_8));
    }

    /** By label, since an ALTER may have renumbered them. */
    private static @Nullable String labels(Column target, Column source, String text) {
        if (source.type() == target.type() && source.labels().isEmpty()) {
            return text;
        }
        if (target.type() == ColumnType.ENUM) {
            int label = labelOf(target, text);
            return label >= 0 || text.isEmpty() ? Integer.toString(label + 1) : null;
        }
        for (String member : text.split(",", -1)) {
            if (!member.isEmpty() && labelOf(target, member) < 0) {
                return null;
            }
        }
        // A SET's number is compared as a double, which has too few bits.
        return utf8(String.join(
                ",",
                Pattern.compile(",")
                        .splitAsStream(text)
                        .sorted((one, other) -> labelOf(target, one) - labelOf(target, other))
                        .toList()));
    }

    private static int labelOf(Column column, String text) {
        int label = column.labels().indexOf(text);
        for (int i = 0; label < 0 && i < column.labels().size(); i++) {
            label = column.labels().get(i).equalsIgnoreCase(text) ? i : -1;
        }
        return label;
    }

    private static @Nullable String integer(String text, boolean unsigned) {
        BigDecimal number = number(text, 0);
        boolean fits = number != null
                && number.compareTo(unsigned ? BigDecimal.ZERO : MIN_SIGNED) >= 0
                && number.compareTo(unsigned ? MAX_UNSIGNED : MAX_SIGNED) <= 0;
        return fits ? Objects.requireNonNull(number).toPlainString() : null;
    }

    private static @Nullable BigDecimal number(String text, int scale) {
        try {
            BigDecimal number = new BigDecimal(text.strip()).stripTrailingZeros();
            return number.scale() <= scale && (long) number.precision() - number.scale() <= MAX_DIGITS ? number : null;
        } catch (NumberFormatException | ArithmeticException e) {
            return null;
        }
    }

    /** A FLOAT is compared as the double that it widens to. */
    private static @Nullable String floating(String text, boolean single) {
        try {
            double value = single ? Float.parseFloat(text) : Double.parseDouble(text);
            String literal = Double.toString(value);
            return !Double.isFinite(value) ? null : literal.contains("E") ? literal : literal + "e0";
        } catch (NumberFormatException e) {
            return null;
        }
    }

    private static @Nullable String dateTime(String text, Column target) {
        Matcher parts = DATE_TIME.matcher(text);
        if (!parts.matches()) {
            return null;
        }
        String date = parts.group(1);
        String time = Objects.requireNonNullElse(parts.group(2), MIDNIGHT);
        String literal = withFraction(date + " " + time, parts.group(3), target.scale());
        return switch (target.type().current()) {
            case DATE -> literal != null && time.equals(MIDNIGHT) ? "'" + date + "'" : null;
            case TIMESTAMP -> (date.equals(ZERO_DATE) ? time.equals(MIDNIGHT) : isSinceEpoch(date)) ? literal : null;
            default -> literal;
        };
    }

    private static boolean isSinceEpoch(String date) {
        try {
            return LocalDate.parse(date).toEpochDay() >= 0;
        } catch (DateTimeException e) {
            return false;
        }
    }

    /** With exactly the column's digits, since some servers compare a list of times as text. */
    private static @Nullable String withFraction(String whole, @Nullable String fraction, int scale) {
        String digits = Objects.requireNonNullElse(fraction, "") + "000000";
        if (digits.chars().skip(scale).anyMatch(digit -> digit != '0')) {
            return null;
        }
        return "'" + whole + (scale == 0 ? "" : "." + digits.substring(0, scale)) + "'";
    }

    private static String text(RowImage image, int column) {
        ByteWriter text = new ByteWriter(32);
        image.writeText(column, text);
        return text.toString();
    }
}
