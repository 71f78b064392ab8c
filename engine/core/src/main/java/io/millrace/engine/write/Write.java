package io.millrace.engine.write;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.message.PartitionMove;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.agrona.collections.Hashing;
import org.jspecify.annotations.Nullable;

/** One write of one rule. It belongs to its {@link Writes}, and is valid as long as they are. */
public final class Write {
    private final Writes owner;
    private final WriteKind kind;
    private final String rule;
    private final int keyOffset;
    private final int keyLength;
    private final int keyHash;
    private @Nullable ValueBuilder pending;
    private @Nullable PendingLookup draft;
    private @Nullable RelayMetadata envelope;
    private int valueOffset;
    private int valueLength;
    private long ttlMs;
    private boolean ofOldRow;
    private boolean fixedIndex;
    private boolean ifPresent;
    private boolean ifKeyPresent;
    private boolean keptMember;
    /** The most entries, or the bits of the score. */
    private long operand;
    /** The mirrored row that it is for, as a hash whose lowest bit says whether the row leaves; 0 if none. */
    private long holder;

    Write(Writes owner, WriteKind kind, String rule, int keyOffset, int keyLength) {
        this.owner = owner;
        this.kind = kind;
        this.rule = rule;
        this.keyOffset = keyOffset;
        this.keyLength = keyLength;
        keyHash = hash(bytes(), keyOffset, keyOffset + keyLength);
    }

    private static int hash(byte[] bytes, int from, int to) {
        int hash = 0;
        for (int i = from; i < to; i++) {
            hash = hash * 131 + bytes[i];
        }
        return Hashing.hash(hash);
    }

    /** Says how the value is made. {@link Writes#finish} or {@link #makeValue} then makes it. */
    public Write value(ValueBuilder builder) {
        pending = builder;
        return this;
    }

    @Nullable
    ValueBuilder pending() {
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

    public Write draft(@Nullable PendingLookup draft) {
        this.draft = draft;
        return this;
    }

    /** What look-ups must first make of it; null if a sink can take it as it is. */
    public @Nullable PendingLookup draft() {
        return draft;
    }

    public Write envelope(RelayMetadata envelope) {
        this.envelope = envelope;
        return this;
    }

    /** Null unless it is for a topic. */
    public @Nullable RelayMetadata envelope() {
        return envelope;
    }

    public Write ttlMs(long ttlMs) {
        this.ttlMs = ttlMs;
        return this;
    }

    /** How long the key lives after this write; 0 for no limit. */
    public long ttlMs() {
        return ttlMs;
    }

    public Write maxLen(long maxLen) {
        operand = maxLen;
        return this;
    }

    /** How many of its newest entries a list or stream keeps after this write; 0 for all. */
    public long maxLen() {
        return kind.effect() == Effect.APPEND ? operand : 0;
    }

    public Write score(double score) {
        operand = Double.doubleToRawLongBits(score);
        return this;
    }

    /** The finite score of a {@link WriteKind#ZSET_ADD}. */
    public double score() {
        return Double.longBitsToDouble(operand);
    }

    /** Says that a mirrored row, known by that hash, now holds the key or member. See {@link KeyTakeoverFilter}. */
    public void takenBy(long row) {
        holder = (row | 2) & ~1L;
    }

    /** Says that this write removes what that mirrored row held. */
    public void vacatedBy(long row) {
        holder = row | 3;
    }

    /** Says that it removes what an updated row had before, which is the part of {@link PartitionMove#LEAVING}. */
    public void markOfOldRow() {
        ofOldRow = true;
    }

    public Write fixedIndex(boolean fixedIndex) {
        this.fixedIndex = fixedIndex;
        return this;
    }

    /** Whether its rule names its search index outright, so that no row has chosen it. */
    public boolean hasFixedIndex() {
        return fixedIndex;
    }

    public Write ifPresent(boolean only) {
        ifPresent = only;
        return this;
    }

    /** Whether it is to be made only if the sink has its key, or for a member that member. */
    public boolean isIfPresent() {
        return ifPresent;
    }

    public Write ifKeyPresent(boolean only) {
        ifKeyPresent = only;
        return this;
    }

    /** Whether its member is to be added only if the sink has the set, or had it before the same batch emptied it. */
    public boolean isIfKeyPresent() {
        return ifKeyPresent;
    }

    /** For a {@link WriteKind#SET_REMOVE}, the write that makes sure of the member instead, since another row holds it. */
    Write asKeptMember() {
        Writes others = new Writes(change());
        others.bytes().put(bytes(), keyOffset, keyLength).put(bytes(), valueOffset, valueLength);
        Write add = others.add(WriteKind.SET_ADD, rule, 0, keyLength).value(keyLength, valueLength);
        add.keptMember = true;
        return add;
    }

    /** Whether it stands for a removal that was not to be made. It makes no other write needless. */
    public boolean isKeptMember() {
        return keptMember;
    }

    boolean belongsTo(PartitionMove half) {
        return half == PartitionMove.WHOLE || ofOldRow == (half == PartitionMove.LEAVING);
    }

    public boolean vacates() {
        return (holder & 1) != 0;
    }

    /** The hash of the mirrored row that takes or leaves the target: even, and 0 if there is none. */
    public long holder() {
        return holder & ~1L;
    }

    /** Whether both are about the same key and, if both name a member, the same member. */
    public boolean overlaps(Write other) {
        return hasKeyOf(other)
                && (kind.effect() != Effect.MEMBER
                        || other.kind.effect() != Effect.MEMBER
                        || Arrays.equals(
                                bytes(),
                                valueOffset,
                                valueOffset + valueLength,
                                other.bytes(),
                                other.valueOffset,
                                other.valueOffset + other.valueLength));
    }

    /** Adds a copy of this write, whose value has been made, to those. */
    public Write copyTo(Writes others) {
        return copyTo(others, bytes(), valueOffset, valueLength).draft(draft);
    }

    /** A copy of this write, whose look-ups were pending, that a sink can take, with that value. */
    public Write finishedAs(ByteWriter value) {
        return copyTo(new Writes(change(), new ByteWriter(keyLength + value.size())), value.array(), 0, value.size());
    }

    private Write copyTo(Writes others, byte[] value, int from, int length) {
        int offset = others.bytes().size();
        others.bytes().put(bytes(), keyOffset, keyLength).put(value, from, length);
        Write copy = others.add(kind, rule, offset, keyLength).value(offset + keyLength, length);
        copy.ttlMs = ttlMs;
        copy.operand = operand;
        copy.holder = holder;
        copy.fixedIndex = fixedIndex;
        copy.ifPresent = ifPresent;
        copy.ifKeyPresent = ifKeyPresent;
        copy.keptMember = keptMember;
        copy.envelope = envelope;
        return copy;
    }

    /** For a write that replaces its key, the one that leaves the key as it is once its {@code ttl} has passed. */
    public Write asExpired() {
        Write removal = new Writes(change(), new ByteWriter(keyLength).put(bytes(), keyOffset, keyLength))
                .add(WriteKind.DELETE, rule, 0, keyLength);
        removal.holder = holder;
        return removal;
    }

    /** For the sink. The engine goes by {@link #effect}. */
    public WriteKind kind() {
        return kind;
    }

    public Effect effect() {
        return kind.effect();
    }

    /** Whether it replaces its key with nothing. */
    public boolean removesKey() {
        return kind == WriteKind.DELETE;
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
