package io.millrace.engine.foreign;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.millrace.engine.schema.ColumnType;
import io.millrace.engine.schema.DeclaredTypes;
import java.util.List;
import java.util.Locale;
import java.util.function.BiFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads Canal's {@code mysqlType}, which is a column's type as SQL declares it. */
final class CanalTypes {
    private static final Pattern TYPE =
            Pattern.compile("\\s*(\\w+)\\s*(?:\\(\\s*(\\d{1,9})\\s*(?:,\\s*(\\d{1,9})\\s*)?\\))?");
    private static final int MAX_BINARY_BYTES = 255;

    private CanalTypes() {}

    /** A type that it does not know keeps the message's text. */
    static Cell cellOf(String declared) {
        Matcher type = TYPE.matcher(declared);
        if (!type.lookingAt()) {
            return Cell.TEXT;
        }
        int length = type.group(2) == null ? -1 : Integer.parseInt(type.group(2));
        int scale = type.group(3) != null ? Integer.parseInt(type.group(3)) : length < 0 ? -1 : 0;
        int digits = Math.min(Math.max(length, 0), Cell.MAX_TIME_SCALE);
        String rest = declared.substring(type.end());
        String name = type.group(1).toLowerCase(Locale.ROOT);
        return switch (DeclaredTypes.isGeometry(name) ? "blob" : name) {
            case "tinyint", "smallint", "mediumint", "int", "integer", "bool", "boolean", "year" -> Cell.INTEGER;
            case "bigint" -> rest.toLowerCase(Locale.ROOT).contains("unsigned") ? Cell.UNSIGNED : Cell.INTEGER;
            case "bit" -> Cell.UNSIGNED;
            case "decimal", "numeric", "dec", "fixed" -> Cell.decimal(length, scale);
            case "float", "double", "real" -> Cell.DOUBLE;
            case "date" -> Cell.DATE;
            case "time" -> Cell.temporal(ColumnType.TIME, digits);
            case "datetime" -> Cell.temporal(ColumnType.DATETIME, digits);
            case "timestamp" -> Cell.temporal(ColumnType.TIMESTAMP, digits);
            case "binary" -> Cell.binary(Math.min(length, MAX_BINARY_BYTES), CanalTypes::bytes);
            case "varbinary", "tinyblob", "blob", "mediumblob", "longblob" -> Cell.binary(0, CanalTypes::bytes);
            case "json" -> Cell.JSON;
            case "enum" -> labelled(DeclaredTypes.labels(rest), CanalTypes::member);
            case "set" -> labelled(DeclaredTypes.labels(rest), CanalTypes::members);
            default -> Cell.TEXT;
        };
    }

    /** Canal sends a byte as the character of that number. */
    private static byte[] bytes(String text) {
        Cell.require(text.chars().allMatch(character -> character <= 0xff));
        return text.getBytes(ISO_8859_1);
    }

    /** Canal sends numbers. Tools that copy its format may send the labels, or name none. */
    private static Cell labelled(List<String> labels, BiFunction<List<String>, Long, String> naming) {
        return Cell.TEXT.after(value -> {
            String text = Cell.string(value);
            boolean numbered = !labels.isEmpty()
                    && !text.isEmpty()
                    && text.chars().allMatch(c -> c == '-' || (c >= '0' && c <= '9'));
            return numbered
                    ? naming.apply(labels, text.startsWith("-") ? Long.parseLong(text) : Long.parseUnsignedLong(text))
                    : text;
        });
    }

    private static String member(List<String> labels, long number) {
        Cell.require(number >= 0 && number <= labels.size());
        return number == 0 ? "" : labels.get((int) number - 1);
    }

    private static String members(List<String> labels, long bits) {
        Cell.require(Long.SIZE - Long.numberOfLeadingZeros(bits) <= labels.size());
        StringBuilder text = new StringBuilder();
        for (long left = bits; left != 0; left &= left - 1) {
            text.append(text.isEmpty() ? "" : ",").append(labels.get(Long.numberOfTrailingZeros(left)));
        }
        return text.toString();
    }
}
