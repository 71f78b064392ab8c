package io.millrace.rules.reconcile;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.rules.expr.Side;
import java.util.Arrays;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** What pairs a left with a right, as UTF-8. Immutable. Keys are in the order of their bytes, as in the store. */
final class JoinKey implements Comparable<JoinKey> {
    static final JoinKey LEAST = new JoinKey(new byte[0]);

    private static final byte NOT_UTF8 = (byte) 0xff;

    final byte[] bytes;
    private final int hash;

    JoinKey(byte[] bytes) {
        this.bytes = bytes;
        hash = Arrays.hashCode(bytes);
    }

    /** One that no other row has, for a row of that side whose key is NULL or cannot be evaluated. */
    static JoinKey ofNull(Side side, long identity) {
        return new JoinKey(new ByteWriter(10)
                .putByte(NOT_UTF8)
                .putByte(side == Side.LEFT ? 0 : 1)
                .putLong(identity)
                .toArray());
    }

    boolean standsForNull() {
        return bytes.length > 0 && bytes[0] == NOT_UTF8;
    }

    /** The least key above this one. */
    JoinKey next() {
        return new JoinKey(Arrays.copyOf(bytes, bytes.length + 1));
    }

    String text() {
        return standsForNull() ? "null" : new String(bytes, UTF_8);
    }

    /** Unlike {@link #text}, it tells NULL keys apart. */
    String uniqueText() {
        return standsForNull() ? "\0" + HexFormat.of().formatHex(bytes) : text();
    }

    @Override
    public int compareTo(JoinKey other) {
        return Arrays.compareUnsigned(bytes, other.bytes);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof JoinKey key && Arrays.equals(bytes, key.bytes);
    }

    @Override
    public int hashCode() {
        return hash;
    }
}
