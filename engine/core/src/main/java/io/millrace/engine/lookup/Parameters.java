package io.millrace.engine.lookup;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.error.MillraceException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Encodes the values for a query's {@code ?} marks. Equal values give equal bytes. Like a row image, the encoding is
 * MySQL's own, so that connector sends it as it is.
 */
public final class Parameters {
    private static final int MAX_BYTES = 1 << 20;
    private static final int DOUBLE = 5;
    private static final int NULL = 6;
    private static final int LONGLONG = 8;
    private static final int DECIMAL = 246;
    private static final int BLOB = 252;
    private static final int VAR_STRING = 253;
    private static final int UNSIGNED = 0x8000;
    private static final int LONE_HEAD_BYTES = 4;
    private static final int ONE_BYTE_LENGTHS = 251;
    private static final int EIGHT_BYTE_LENGTH = 254;

    private Parameters() {}

    /**
     * Takes nulls, booleans, numbers, text and bytes.
     *
     * @throws MillraceException for anything else, or too much
     */
    public static byte[] of(@Nullable Object[] values) {
        if (values.length == 0) {
            return new byte[0];
        }
        // A bitmap of the NULLs, a flag that types follow, the types, and then the values.
        int types = (values.length + 7) / 8 + 1;
        ByteWriter out = new ByteWriter(types + 10 * values.length);
        out.size(types + 2 * values.length);
        out.array()[types - 1] = 1;
        for (int i = 0; i < values.length; i++) {
            Object value = values[i];
            int type = value == null ? NULL : put(value, out);
            out.array()[i / 8] |= (byte) (value == null ? 1 << (i % 8) : 0);
            out.array()[types + 2 * i] = (byte) type;
            out.array()[types + 2 * i + 1] = (byte) (type >> 8);
        }
        if (out.size() > MAX_BYTES) {
            throw new MillraceException("The arguments have more than 1 MiB. Ask by a key.");
        }
        return out.size() == out.array().length ? out.array() : out.toArray();
    }

    /** The values of a call that has that many: nulls, {@code BigDecimal}s, text and bytes. */
    public static List<@Nullable Object> valuesOf(byte[] call, int count) {
        List<@Nullable Object> values = new ArrayList<>();
        if (count == 0) {
            return values;
        }
        int types = (count + 7) / 8 + 1;
        ByteReader type = new ByteReader().wrap(call, types, call.length);
        ByteReader in = new ByteReader().wrap(call, types + 2 * count, call.length);
        while (values.size() < count) {
            values.add(
                    switch (type.u16()) {
                        case NULL -> null;
                        case LONGLONG -> BigDecimal.valueOf(in.i64());
                        case LONGLONG | UNSIGNED -> new BigDecimal(Long.toUnsignedString(in.i64()));
                        case DOUBLE -> BigDecimal.valueOf(Double.longBitsToDouble(in.i64()));
                        case DECIMAL -> new BigDecimal(new String(in.bytes(in.packed()), UTF_8));
                        case BLOB -> in.bytes(in.packed());
                        default -> new String(in.bytes(in.packed()), UTF_8);
                    });
        }
        return values;
    }

    /** The value of a call that is one signed integer, else null. */
    public static @Nullable Long loneInteger(byte[] call) {
        boolean is = call.length == LONE_HEAD_BYTES + Long.BYTES && call[0] == 0 && call[2] == LONGLONG && call[3] == 0;
        return is ? new ByteReader().wrap(call, LONE_HEAD_BYTES, call.length).i64() : null;
    }

    /** Whether the call is one NULL. */
    public static boolean isLoneNull(byte[] call) {
        return call.length == LONE_HEAD_BYTES && call[2] == NULL;
    }

    private static int put(Object value, ByteWriter out) {
        if (value instanceof Long || value instanceof Integer) {
            out.putLong(((Number) value).longValue());
            return LONGLONG;
        } else if (value instanceof String text) {
            return putBytes(text.getBytes(UTF_8), VAR_STRING, out);
        } else if (value instanceof byte[] bytes) {
            return putBytes(bytes, BLOB, out);
        } else if (value instanceof Boolean truth) {
            return put(truth ? 1L : 0L, out);
        } else if (value instanceof Double number) {
            out.putLong(Double.doubleToLongBits(number));
            return DOUBLE;
        } else if (value instanceof BigDecimal number) {
            return putBytes(number.toPlainString().getBytes(UTF_8), DECIMAL, out);
        } else if (value instanceof BigInteger number) {
            if (number.bitLength() < Long.SIZE || (number.bitLength() == Long.SIZE && number.signum() > 0)) {
                out.putLong(number.longValue());
                return number.bitLength() == Long.SIZE ? LONGLONG | UNSIGNED : LONGLONG;
            }
            return put(new BigDecimal(number), out);
        }
        throw new MillraceException("An argument is a JSON object or a list. Pick one value in it, as in row.doc.id.");
    }

    private static int putBytes(byte[] bytes, int type, ByteWriter out) {
        if (bytes.length < ONE_BYTE_LENGTHS) {
            out.putByte(bytes.length);
        } else {
            out.putByte(EIGHT_BYTE_LENGTH).putLong(bytes.length);
        }
        out.put(bytes);
        return type;
    }
}
