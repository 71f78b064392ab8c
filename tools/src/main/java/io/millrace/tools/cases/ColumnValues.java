package io.millrace.tools.cases;

import static io.millrace.engine.settings.Type.require;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.engine.charset.CharacterSet;
import io.millrace.engine.row.JsonValues;
import io.millrace.engine.row.RowEncoder;
import io.millrace.engine.schema.Column;
import io.millrace.engine.schema.ColumnType;
import io.millrace.engine.settings.Spelling;
import io.millrace.tools.config.YamlData;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.ZoneId;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Checks a written value against its column, and gives it as {@link RowEncoder} takes it. What a server would round, cut or
 * replace is refused. Immutable.
 *
 * @param zone that of times that name none
 * @param logged whether the values are from a line of {@code tail}, and so were once stored exactly as they stand
 */
record ColumnValues(ZoneId zone, boolean logged) {
    private static final Pattern NUMBER =
            Pattern.compile("[+-]?(\\d{1,400}(\\.\\d{0,400})?|\\.\\d{1,400})([eE][+-]?\\d{1,3})?");
    private static final Pattern GROUPED = Pattern.compile("[+-]?\\d{1,3}(_\\d{3})+(\\.\\d+)?");
    private static final Pattern BITS = Pattern.compile("0b([01]{1,64})|[bB]'([01]{1,64})'");
    private static final Pattern HEX = Pattern.compile("0x(\\p{XDigit}+)|[xX]'(\\p{XDigit}*)'");
    private static final String OCTET = "(25[0-5]|2[0-4]\\d|1?\\d?\\d)";
    private static final Pattern INET4 = Pattern.compile(OCTET + "(\\." + OCTET + "){3}");
    private static final Pattern INET6 = Pattern.compile("[\\p{XDigit}:]*:[\\p{XDigit}:.]*");

    /** Throws an {@link IllegalArgumentException} with the remedy. */
    byte[] read(Column column, YamlData value) {
        return switch (column.type()) {
            case TINYINT -> integer(column, value, 8);
            case SMALLINT -> integer(column, value, 16);
            case MEDIUMINT -> integer(column, value, 24);
            case INT -> integer(column, value, 32);
            case BIGINT -> integer(column, value, 64);
            case BIT -> integer(column.with(Column.Flag.UNSIGNED), value, column.length());
            case YEAR -> year(scalar(value).strip());
            case DECIMAL -> decimal(column, value);
            case FLOAT, DOUBLE -> utf8(String.valueOf(floating(value, column.type() == ColumnType.FLOAT)));
            case DATE, TIME, DATETIME, TIMESTAMP, OLD_TIME, OLD_DATETIME, OLD_TIMESTAMP ->
                utf8(TimeValues.read(column, scalar(value).strip(), zone, logged));
            case CHAR, VARCHAR, BLOB, GEOMETRY ->
                column.charset() == CharacterSet.BINARY ? binary(column, value) : text(column, value);
            case JSON -> json(value);
            case VECTOR -> vector(value);
            case ENUM -> {
                String label = scalar(value);
                boolean invalid = label.isEmpty() && !column.labels().contains("");
                yield utf8(String.valueOf(invalid ? 0 : 1 + indexOf(label, column)));
            }
            case SET -> members(column, value);
            case UUID -> uuid(scalar(value));
            case INET4, INET6 -> address(scalar(value), column.length());
        };
    }

    private static byte[] integer(Column column, YamlData value, int bits) {
        boolean unsigned = column.is(Column.Flag.UNSIGNED);
        BigInteger end = BigInteger.ONE.shiftLeft(unsigned ? bits : bits - 1);
        BigInteger least = unsigned ? BigInteger.ZERO : end.negate();
        String remedy = "Write a whole number from " + least + " to " + end.subtract(BigInteger.ONE) + ".";
        String text = scalar(value).strip();
        Matcher binary = BITS.matcher(text);
        Matcher hex = HEX.matcher(text);
        BigDecimal number;
        if (text.equalsIgnoreCase("true") || text.equalsIgnoreCase("false")) {
            number = Boolean.parseBoolean(text) ? BigDecimal.ONE : BigDecimal.ZERO;
        } else if (binary.matches() || hex.matches()) {
            number = new BigDecimal(
                    binary.matches() ? new BigInteger(digits(binary), 2) : new BigInteger("0" + digits(hex), 16));
        } else {
            number = number(value, remedy);
        }
        require(number.stripTrailingZeros().scale() <= 0, remedy);
        BigInteger whole = number.toBigInteger();
        require(whole.compareTo(least) >= 0 && whole.compareTo(end) < 0, remedy);
        return utf8(whole.toString());
    }

    private static String digits(Matcher literal) {
        return literal.group(1) != null ? literal.group(1) : literal.group(2);
    }

    private static byte[] year(String text) {
        int year = text.matches("0|\\d{4}") ? Integer.parseInt(text) : -1;
        require(year == 0 || (year >= 1901 && year <= 2155), "Write a year from 1901 to 2155, or 0.");
        return utf8(text);
    }

    private static byte[] decimal(Column column, YamlData value) {
        int wholeDigits = column.length() - column.scale();
        String remedy = "Write a number with at most %d digits before the point and %d after it."
                .formatted(wholeDigits, column.scale());
        BigDecimal number = number(value, remedy);
        require(number.stripTrailingZeros().scale() <= column.scale(), remedy);
        require(number.abs().compareTo(BigDecimal.TEN.pow(wholeDigits)) < 0, remedy);
        return utf8(number.setScale(column.scale()).toPlainString());
    }

    private static double floating(YamlData value, boolean single) {
        String remedy = "Write a number that a " + (single ? "FLOAT" : "DOUBLE") + " can hold, such as 0.5.";
        // A BigDecimal has no negative zero.
        String text = (value.text().strip().startsWith("-") ? "-" : "")
                + number(value, remedy).abs();
        double number = single ? Float.parseFloat(text) : Double.parseDouble(text);
        require(Double.isFinite(number), remedy);
        return number;
    }

    private static BigDecimal number(YamlData value, String remedy) {
        String typed = scalar(value).strip();
        String text = GROUPED.matcher(typed).matches() ? typed.replace("_", "") : typed;
        require(NUMBER.matcher(text).matches(), remedy);
        return new BigDecimal(text);
    }

    /** MariaDB's JSON is text, so a document may stand for its text. */
    private byte[] text(Column column, YamlData value) {
        String typed = column.type() == ColumnType.BLOB && !value.isScalar() ? WrittenJson.of(value) : scalar(value);
        String text = column.type() == ColumnType.CHAR ? typed.replaceFirst(" +\\z", "") : typed;
        CharacterSet charset = column.charset();
        require(
                logged || text.codePoints().allMatch(charset::holds),
                "Use only the characters of " + charset.label() + ".");
        long characters = text.codePointCount(0, text.length());
        if (column.type() == ColumnType.BLOB) {
            requireBytes(column, charset.isUtf8() && !logged ? utf8(text).length : characters);
        } else {
            int most = column.length() / charset.maxBytes();
            require(characters <= most, "Write at most " + most + " characters.");
        }
        return utf8(text);
    }

    /** Quoted, {@code 0x} may begin base64. */
    private static byte[] binary(Column column, YamlData value) {
        String remedy = "Write bytes in base64, as tail prints them, or in hexadecimal as x'c0ffee'.";
        String text = scalar(value);
        Matcher hex = HEX.matcher(text);
        byte[] bytes;
        try {
            if (hex.matches() && (value.isPlain() || text.endsWith("'"))) {
                bytes = HexFormat.of().parseHex(digits(hex));
            } else {
                require(text.length() % 4 == 0, remedy);
                bytes = Base64.getDecoder().decode(text);
            }
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(remedy, e);
        }
        requireBytes(column, bytes.length);
        return bytes;
    }

    private static void requireBytes(Column column, long bytes) {
        boolean sized = column.type() == ColumnType.CHAR || column.type() == ColumnType.VARCHAR;
        long most = sized ? column.length() : (1L << (8 * column.length())) - 1;
        require(bytes <= most, "Write at most " + most + " bytes.");
    }

    private byte[] json(YamlData value) {
        if (logged) {
            return utf8(WrittenJson.of(value));
        }
        boolean asText = value.text().stripLeading().matches("(?s)[\\[{].*");
        String json = asText ? value.text() : WrittenJson.of(value);
        require(JsonValues.isValid(utf8(json)), "Write valid JSON, or the document itself without quotes around it.");
        return utf8(WrittenJson.asStored(json));
    }

    private static byte[] vector(YamlData value) {
        require(value.isList(), "Write a list of numbers, such as [0.5, -1].");
        ByteBuffer bytes =
                ByteBuffer.allocate(Float.BYTES * value.items().size()).order(ByteOrder.LITTLE_ENDIAN);
        value.items().forEach(item -> bytes.putFloat((float) floating(item, true)));
        return bytes.array();
    }

    private static byte[] members(Column column, YamlData value) {
        List<String> labels = value.isList()
                ? value.items().stream().map(ColumnValues::scalar).toList()
                : scalar(value).isEmpty() ? List.of() : List.of(value.text().split(",", -1));
        long bits = 0;
        for (String label : labels) {
            bits |= 1L << indexOf(label, column);
        }
        return utf8(Long.toUnsignedString(bits));
    }

    /** A server takes a label in any case. */
    private static int indexOf(String label, Column column) {
        List<String> labels = column.labels();
        int index = labels.indexOf(label);
        for (int i = 0; index < 0 && i < labels.size(); i++) {
            index = labels.get(i).equalsIgnoreCase(label.strip()) ? i : -1;
        }
        if (index < 0) {
            throw new IllegalArgumentException("It has no such label. " + Spelling.remedy(label, labels));
        }
        return index;
    }

    private static byte[] uuid(String text) {
        String digits = text.replace("-", "");
        require(digits.matches("\\p{XDigit}{32}"), "Write a UUID, such as 123e4567-e89b-12d3-a456-426614174000.");
        return HexFormat.of().parseHex(digits);
    }

    private static byte[] address(String text, int length) {
        String remedy = "Write an address, such as " + (length == 4 ? "192.0.2.1." : "2001:db8::1.");
        require((length == 4 ? INET4 : INET6).matcher(text).matches(), remedy);
        try {
            // It is a literal, so no name is looked up.
            byte[] bytes = InetAddress.getByName(length == 4 ? text : "[" + text.toLowerCase(Locale.ROOT) + "]")
                    .getAddress();
            // Java gives four bytes for an address that maps one of IPv4.
            return bytes.length == length
                    ? bytes
                    : ByteBuffer.allocate(length)
                            .putLong(0)
                            .putInt(0xffff)
                            .put(bytes)
                            .array();
        } catch (UnknownHostException e) {
            throw new IllegalArgumentException(remedy, e);
        }
    }

    private static String scalar(YamlData value) {
        require(value.isScalar(), "Write one value. If it starts with [ or {, put it in quotes.");
        return value.text();
    }

    private static byte[] utf8(String text) {
        return text.getBytes(UTF_8);
    }
}
