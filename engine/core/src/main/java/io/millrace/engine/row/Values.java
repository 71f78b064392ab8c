package io.millrace.engine.row;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.schema.Column;
import io.millrace.engine.schema.ColumnType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.Base64;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Turns a logged value into JSON, text or an object. A value that is not what its column says ends in an {@link
 * IllegalArgumentException} or an {@link IndexOutOfBoundsException}.
 */
final class Values {
    static final int COMPACT_DIGITS = 18;
    static final int FIRST_YEAR = 1900;

    private Values() {}

    /** The common forms alone, so that the JIT has little to compile before the hot path is fast. */
    static void writeJson(Field field, byte[] bytes, int at, ByteWriter out) {
        switch (field.form) {
            case SIGNED -> out.putDigits(Numbers.signedLittleEndian(bytes, at, field.width));
            case UTF8 -> JsonText.write(bytes, field.contentStart(at), field.textEnd(bytes, at), out);
            case ENUM -> out.put(field.labelsJson[enumIndex(field, bytes, at)]);
            case DECIMAL -> {
                Decimals.write(bytes, at, field.length, field.scale, out.putByte('"'));
                out.putByte('"');
            }
            case TEMPORAL -> {
                Temporals.write(field, bytes, at, out.putByte('"'));
                out.putByte('"');
            }
            default -> writeOtherJson(field, bytes, at, out);
        }
    }

    private static void writeOtherJson(Field field, byte[] bytes, int at, ByteWriter out) {
        switch (field.form) {
            case TEXT, SET -> {
                ByteWriter text = ValueScratch.take();
                writeText(field, bytes, at, text);
                JsonText.write(text.array(), 0, text.size(), out);
                ValueScratch.release(text);
            }
            case BINARY, ADDRESS -> {
                writeText(field, bytes, at, out.putByte('"'));
                out.putByte('"');
            }
            case JSON -> {
                int start = field.contentStart(at);
                int end = field.end(bytes, at);
                if (field.column.is(Column.Flag.JSON_TEXT)) {
                    out.put(bytes, start, end - start);
                } else {
                    BinaryJson.document(bytes, start, end).write(0, BinaryJson.outputLimit(end - start, out), out);
                }
            }
            default -> writeText(field, bytes, at, out);
        }
    }

    static void writeText(Field field, byte[] bytes, int at, ByteWriter out) {
        switch (field.form) {
            case SIGNED, YEAR -> out.putDigits(integer(field, bytes, at));
            case UNSIGNED, BIT -> Numbers.writeUnsigned(integer(field, bytes, at), out);
            case DECIMAL -> Decimals.write(bytes, at, field.length, field.scale, out);
            case FLOATING -> out.putUtf8(Numbers.floating(bytes, at, field.width));
            case TEMPORAL -> Temporals.write(field, bytes, at, out);
            case UTF8, TEXT -> writeDecoded(field, bytes, at, out);
            case BINARY -> out.put(Base64.getEncoder().encode(content(field, bytes, at)));
            case ENUM -> out.put(field.labelsUtf8[enumIndex(field, bytes, at)]);
            case SET -> writeSet(field, Numbers.littleEndian(bytes, at, field.width), out);
            case JSON -> {
                int start = out.size();
                writeOtherJson(field, bytes, at, out);
                unquote(start, out);
            }
            case VECTOR -> out.putUtf8(vector(field, bytes, at).collect(Collectors.joining(",", "[", "]")));
            case ADDRESS -> out.putUtf8(address(field, bytes, at));
        }
    }

    static @Nullable Object get(Field field, byte[] bytes, int at) {
        return switch (field.form) {
            case SIGNED, YEAR -> integer(field, bytes, at);
            case UNSIGNED, BIT -> unsigned(integer(field, bytes, at));
            case DECIMAL ->
                field.length <= COMPACT_DIGITS
                        ? BigDecimal.valueOf(Decimals.unscaled(bytes, at, field.length, field.scale), field.scale)
                        : new BigDecimal(text(field, bytes, at));
            case FLOATING ->
                field.width == Double.BYTES
                        ? Double.longBitsToDouble(Numbers.word(bytes, at))
                        : Double.parseDouble(Numbers.floating(bytes, at, field.width));
            case UTF8 -> {
                int start = field.contentStart(at);
                yield new String(bytes, start, field.textEnd(bytes, at) - start, UTF_8);
            }
            case TEMPORAL, TEXT, SET, ADDRESS -> text(field, bytes, at);
            case BINARY -> content(field, bytes, at);
            case ENUM -> field.labels.get(enumIndex(field, bytes, at));
            case JSON -> {
                ByteWriter json = new ByteWriter(field.end(bytes, at) - at);
                writeOtherJson(field, bytes, at, json);
                yield JsonValues.parse(json.toArray(), field.untyped);
            }
            case VECTOR -> vector(field, bytes, at).map(Double::valueOf).toList();
        };
    }

    static long integer(Field field, byte[] bytes, int at) {
        return switch (field.form) {
            case SIGNED -> Numbers.signedLittleEndian(bytes, at, field.width);
            case UNSIGNED -> Numbers.littleEndian(bytes, at, field.width);
            case BIT -> Numbers.bigEndian(bytes, at, field.width);
            case YEAR -> bytes[at] == 0 ? 0 : FIRST_YEAR + (bytes[at] & 0xff);
            default -> throw new IllegalStateException(field.column.name() + " is not an integer column");
        };
    }

    static int enumIndex(Field field, byte[] bytes, int at) {
        int index = field.width == 1 ? bytes[at] & 0xff : (int) Numbers.littleEndian(bytes, at, 2);
        if (index >= field.labelsJson.length) {
            throw new IllegalArgumentException("an ENUM value has no label");
        }
        requireCertain(field, index);
        return index;
    }

    private static void requireCertain(Field field, int label) {
        if (field.doubtfulLabels != null && field.doubtfulLabels.get(label)) {
            throw new IllegalArgumentException("the server showed this value's label with a ?, which may stand for"
                    + " another character (for later rows, set binlog_row_metadata = FULL or repeat the column's"
                    + " definition in an ALTER TABLE)");
        }
    }

    /** If the JSON from that offset on is a string, replaces it with its text. */
    static void unquote(int start, ByteWriter out) {
        if (out.array()[start] == '"') {
            Object text = JsonValues.parse(Arrays.copyOfRange(out.array(), start, out.size()));
            out.size(start);
            out.putUtf8(String.valueOf(text));
        }
    }

    private static Number unsigned(long bits) {
        if (bits >= 0) {
            return bits;
        }
        return BigInteger.valueOf(bits & Long.MAX_VALUE).setBit(Long.SIZE - 1);
    }

    private static String text(Field field, byte[] bytes, int at) {
        ByteWriter scratch = ValueScratch.take();
        writeText(field, bytes, at, scratch);
        String text = scratch.toString();
        ValueScratch.release(scratch);
        return text;
    }

    private static void writeDecoded(Field field, byte[] bytes, int at, ByteWriter out) {
        int start = out.size();
        if (field.compressed) {
            byte[] expanded = content(field, bytes, at);
            field.column.charset().toUtf8(expanded, 0, expanded.length, out);
        } else {
            field.column.charset().toUtf8(bytes, field.contentStart(at), field.end(bytes, at), out);
        }
        if (field.type == ColumnType.CHAR) {
            out.size(Field.withoutSpaces(out.array(), start, out.size()));
        }
    }

    /** A copy of a string's bytes, expanded, and with the final zeros that the log drops from a BINARY. */
    static byte[] content(Field field, byte[] bytes, int at) {
        int start = field.contentStart(at);
        int end = field.end(bytes, at);
        if (field.compressed) {
            return CompressedValues.expand(bytes, start, end);
        }
        int size = switch (field.type) {
            case CHAR -> field.form == Field.Form.BINARY ? field.length : end - start;
            case INET4 -> 4;
            case UUID, INET6 -> 16;
            default -> end - start;
        };
        if (end - start > size) {
            throw new IllegalArgumentException("a value is longer than its column");
        }
        byte[] content = new byte[size];
        System.arraycopy(bytes, start, content, 0, end - start);
        return content;
    }

    private static void writeSet(Field field, long members, ByteWriter out) {
        if (Long.SIZE - Long.numberOfLeadingZeros(members) > field.labelsUtf8.length) {
            throw new IllegalArgumentException("a SET member has no label");
        }
        int start = out.size();
        for (long left = members; left != 0; left &= left - 1) {
            // Like the server, this puts no comma after an empty first label.
            if (out.size() > start) {
                out.putByte(',');
            }
            int member = Long.numberOfTrailingZeros(left);
            requireCertain(field, member);
            out.put(field.labelsUtf8[member]);
        }
    }

    private static Stream<String> vector(Field field, byte[] bytes, int at) {
        int start = field.contentStart(at);
        int size = field.end(bytes, at) - start;
        if (size % Float.BYTES != 0) {
            throw new IllegalArgumentException("a VECTOR ends inside a number");
        }
        return IntStream.range(0, size / Float.BYTES)
                .mapToObj(i -> Numbers.floating(bytes, start + i * Float.BYTES, Float.BYTES));
    }

    private static String address(Field field, byte[] bytes, int at) {
        byte[] address = content(field, bytes, at);
        return switch (field.type) {
            case UUID -> Addresses.uuid(address);
            case INET4 -> Addresses.inet4(address, 0);
            default -> Addresses.inet6(address);
        };
    }
}
