package io.millrace.engine.write;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.engine.change.ChangeView;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.agrona.collections.Hashing;
import org.jspecify.annotations.Nullable;

/** One write of one rule. A flyweight that belongs to its {@link Writes}, and is valid as long as they are. */
public final class Write {
    private final Writes owner;
    private WriteKind kind = WriteKind.SET;
    private String rule = "";
    private int keyOffset;
    private int keyLength;
    private int keyHash;
    private @Nullable Recipe pending;
    private int valueOffset;
    private int valueLength;
    private long ttlMs;

    Write(Writes owner) {
        this.owner = owner;
    }

    void reset(WriteKind kind, String rule, int keyOffset, int keyLength) {
        this.kind = kind;
        this.rule = rule;
        this.keyOffset = keyOffset;
        this.keyLength = keyLength;
        keyHash = hash(bytes(), keyOffset, keyOffset + keyLength);
        pending = null;
        valueOffset = 0;
        valueLength = 0;
        ttlMs = 0;
    }

    private static int hash(byte[] bytes, int from, int to) {
        int hash = 0;
        for (int i = from; i < to; i++) {
            hash = hash * 131 + bytes[i];
        }
        return Hashing.hash(hash);
    }

    /** Says how the value is made. {@link Writes#finish} or {@link #makeValue} then makes it. */
    public Write value(Recipe recipe) {
        pending = recipe;
        return this;
    }

    @Nullable
    Recipe pending() {
        return pending;
    }

    /**
     * Makes the value if it still waits, and tells whether it did.
     *
     * @throws MillraceException if it cannot be made
     */
    public boolean makeValue() {
        if (pending == null) {
            return false;
        }
        owner.make(pending);
        return true;
    }

    /** Sets the value to a part of {@link Writes#bytes}. Several writes may share one. */
    public Write value(int offset, int length) {
        pending = null;
        valueOffset = offset;
        valueLength = length;
        return this;
    }

    public Write ttlMs(long ttlMs) {
        this.ttlMs = ttlMs;
        return this;
    }

    /** How long the key lives after this write; 0 for no limit. */
    public long ttlMs() {
        return ttlMs;
    }

    public WriteKind kind() {
        return kind;
    }

    public String rule() {
        return rule;
    }

    public ChangeView change() {
        return owner.change();
    }

    /** The array that holds the key and the value. */
    public byte[] bytes() {
        return owner.bytes().array();
    }

    public int keyOffset() {
        return keyOffset;
    }

    public int keyLength() {
        return keyLength;
    }

    /** A well-spread hash of the key. */
    public int keyHash() {
        return keyHash;
    }

    public boolean hasKeyOf(Write other) {
        return Arrays.equals(
                bytes(),
                keyOffset,
                keyOffset + keyLength,
                other.bytes(),
                other.keyOffset,
                other.keyOffset + other.keyLength);
    }

    public int valueOffset() {
        return valueOffset;
    }

    public int valueLength() {
        return valueLength;
    }

    public String keyText() {
        return new String(bytes(), keyOffset, keyLength, UTF_8);
    }

    /** A copy that wraps a whole array, and compares by content. */
    public ByteBuffer copyOfKey() {
        return ByteBuffer.wrap(Arrays.copyOfRange(bytes(), keyOffset, keyOffset + keyLength));
    }

    public byte[] copyOfValue() {
        return Arrays.copyOfRange(bytes(), valueOffset, valueOffset + valueLength);
    }
}
