package io.millrace.engine.write;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.message.PartitionMove;
import io.millrace.engine.row.RowChange;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the rules made of one change. A rule thread fills it, and the sink stage then reads it. */
public final class Writes {
    private static final int KEEP_BYTES = 64 << 10;
    private static final Write[] NO_WRITES = {};
    private static final int GUESS_BYTES = 512;
    /** Both images name each column. */
    private static final int GUESS_BYTES_PER_COLUMN = 48;
    /** About what the objects of one write or one failure take. */
    private static final int OBJECT_BYTES = 96;

    /** The bound counts this many times the row on top, so that a few rules always fit. */
    private static final int ROW_COPIES = 4;

    /** A rule that could not evaluate the change. The reason holds no row value. */
    public record Failure(String rule, String reason) {}

    /**
     * Past that many bytes, a change gets a further write only once {@code awaitRoom} has returned.
     *
     * @param maxBytes past this, its further rules fail, since one change's writes are stored together. A value that several
     *     share counts half for each, since only the sink's copy repeats it.
     */
    public record Allowance(long bytes, Runnable awaitRoom, long maxBytes) {
        public Allowance(long bytes, Runnable awaitRoom) {
            this(bytes, awaitRoom, Runtime.getRuntime().maxMemory() / 8);
        }
    }

    private ChangeView change;
    private @Nullable Allowance allowance;
    private ByteWriter bytes;
    private Write[] writes = NO_WRITES;
    private int size;
    private boolean deferring;
    private long maxBytes = Long.MAX_VALUE / 4;
    private @Nullable String onlyRule;
    private @Nullable Set<String> leftOut;
    private boolean keysOnly;
    private @Nullable List<Failure> failures;

    public Writes(ChangeView change) {
        this(change, new ByteWriter(0));
    }

    /** Writes that use that empty space until {@link #leaveScratch}. */
    public Writes(ChangeView change, ByteWriter scratch) {
        this.change = change;
        bytes = scratch;
    }

    /** It holds until {@link #leaveScratch}. */
    public void keepTo(Allowance given) {
        allowance = given;
        maxBytes = given.maxBytes();
    }

    /** Leaves the other rules out. */
    public void takeOnly(String rule) {
        onlyRule = rule;
    }

    /** Leaves those rules out. */
    public void leaveOut(Set<String> rules) {
        leftOut = rules;
    }

    public boolean takes(String rule) {
        return (onlyRule == null || onlyRule.equals(rule)) && (leftOut == null || !leftOut.contains(rule));
    }

    /** Lets go of each rule's own value, unless it is a member, for a caller that only asks what is written to. */
    public void keepOnlyTargets() {
        keysOnly = true;
    }

    /** Follows each rule's writes. */
    public void endRule() {
        Write last = keysOnly && size > 0 ? writes[size - 1] : null;
        if (last != null
                && last.effect() != Effect.MEMBER
                && last.pending() == null
                && last.valueOffset() >= last.keyOffset() + last.keyLength()
                && last.valueOffset() + last.valueLength() == bytes.size()) {
            bytes.size(last.valueOffset());
            last.value(0, 0);
        }
    }

    private boolean exceedsBound(long madeBytes) {
        return madeBytes > maxBytes
                && madeBytes
                        > maxBytes
                                + (change.hasRows()
                                        ? ROW_COPIES
                                                * (change.rows().sizeBytes()
                                                        + change.rows().expandedBytes())
                                        : 0);
    }

    private MillraceException pastBound() {
        return new MillraceException(
                "The rules before it have made all of this change that the heap can hold at once. Retry the dead letter, and raise -Xmx or narrow the rules.");
    }

    public ChangeView change() {
        return change;
    }

    /** Goes on with another view of the same change. */
    public void moveTo(ChangeView copy) {
        change = copy;
    }

    /** Where keys and values are appended before {@link #add} names them. */
    public ByteWriter bytes() {
        return bytes;
    }

    public Write add(WriteKind kind, String rule, int keyOffset, int keyLength) {
        if (size > 0 && allowance != null && bytes.size() > allowance.bytes()) {
            allowance.awaitRoom().run();
            allowance = null;
        }
        // A removal takes no room.
        if (size > 0 && kind != WriteKind.DELETE && exceedsBound(keyOffset)) {
            bytes.size(keyOffset);
            throw pastBound();
        }
        if (size == writes.length) {
            writes = size == 0 ? new Write[4] : Arrays.copyOf(writes, size * 2);
        }
        Write write = new Write(this, kind, rule, keyOffset, keyLength);
        writes[size++] = write;
        return write;
    }

    /** Drops the write before the last, if it is the same rule's removal of what the last one writes or removes. */
    public void dropNeedlessRemoval() {
        if (size < 2) {
            return;
        }
        Write earlier = writes[size - 2];
        Write last = writes[size - 1];
        if ((earlier.vacates() || earlier.removesKey())
                && earlier.rule().equals(last.rule())
                && earlier.overlaps(last)) {
            writes[--size - 1] = last;
        }
    }

    /** Lets the values of this change wait, where a later write could make them needless. */
    public void deferValues() {
        deferring = true;
    }

    public boolean isDeferring() {
        return deferring;
    }

    /**
     * Ends an evaluation by making the values that have a builder, unless they may wait. A write whose value cannot be
     * made becomes a failure, and its {@link #removalFor} takes its place. Of an update that is in two partitions, only its own half's writes stay.
     */
    public void finish() {
        int kept = 0;
        PartitionMove half = change.half();
        deferring = deferring && (size <= ROW_COPIES || !exceedsBound(totalBytes() / 2));
        long sentBytes = 0;
        for (int i = 0; i < size; i++) {
            Write write = writes[i];
            if (!write.belongsTo(half)) {
                continue;
            }
            try {
                if (write.pending() != null
                        ? exceedsBound(Math.max(bytes.size(), sentBytes / 2))
                        : write.valueLength() > 0 && exceedsBound(sentBytes / 2)) {
                    throw pastBound();
                }
                if (!(deferring && write.effect() == Effect.REPLACE)) {
                    write.makeValue();
                }
                sentBytes += write.valueLength();
            } catch (MillraceException e) {
                fail(write.rule(), String.valueOf(e.getMessage()));
                write = removalFor(write);
            }
            if (write != null) {
                writes[kept++] = write;
            }
        }
        size = kept;
    }

    /**
     * What takes the place of a mirror's write that cannot be made, so that its key or member keeps no old value. Null for
     * another rule's write, and for a removal.
     */
    public static @Nullable Write removalFor(Write failed) {
        WriteKind kind = switch (failed.kind()) {
            case SET, HASH -> WriteKind.DELETE;
            case SET_ADD -> WriteKind.SET_REMOVE;
            case ZSET_ADD -> WriteKind.ZSET_REMOVE;
            default -> null;
        };
        if (kind == null || failed.holder() == 0) {
            return null;
        }
        int memberLength = kind == WriteKind.DELETE ? 0 : failed.valueLength();
        ByteWriter target = new ByteWriter(failed.keyLength() + memberLength)
                .put(failed.bytes(), failed.keyOffset(), failed.keyLength())
                .put(failed.bytes(), failed.valueOffset(), memberLength);
        Write removal = new Writes(failed.change(), target)
                .add(kind, failed.rule(), 0, failed.keyLength())
                .value(failed.keyLength(), memberLength)
                .fixedIndex(failed.hasFixedIndex());
        removal.vacatedBy(failed.holder());
        return removal;
    }

    /** Gives the builder's value to every write that waits for it. */
    void make(ValueBuilder builder) {
        int offset = bytes.size();
        builder.write(change, bytes);
        for (int i = 0; i < size; i++) {
            if (builder.equals(writes[i].pending())) {
                writes[i].value(offset, bytes.size() - offset);
            }
        }
    }

    /** Notes a failure, unless it follows one of the same rule: a rule has one dead letter for a change. */
    public boolean fail(String rule, String reason) {
        if (failures == null) {
            failures = new ArrayList<>();
        } else if (failures.get(failures.size() - 1).rule().equals(rule)) {
            return false;
        }
        return failures.add(new Failure(rule, reason));
    }

    public int size() {
        return size;
    }

    /** The length of all keys and values, with a shared value counted each time, and one that waits guessed generously. */
    public long totalBytes() {
        long total = 0;
        for (int i = 0; i < size; i++) {
            total += (long) writes[i].keyLength()
                    + (writes[i].pending() == null ? writes[i].valueLength() : guessValueBytes());
        }
        return total;
    }

    private long guessValueBytes() {
        RowChange rows = change.rows();
        return Math.max(GUESS_BYTES, GUESS_BYTES_PER_COLUMN * rows.layout().columnCount())
                + 2 * (rows.sizeBytes() + rows.expandedBytes());
    }

    /** About how much heap it keeps once it has left the scratch space, without the values that wait. */
    public long heapBytes() {
        long total = size == 0 ? 0 : bytes.array().length + (size + 2L) * OBJECT_BYTES;
        for (int i = 0; failures != null && i < failures.size(); i++) {
            total += OBJECT_BYTES + (long) failures.get(i).reason().length();
        }
        return total;
    }

    public Write get(int index) {
        return writes[index];
    }

    public List<Failure> failures() {
        return failures == null ? List.of() : failures;
    }

    /** Takes its bytes out of the scratch space that it was made with, which is then empty. */
    public void leaveScratch() {
        allowance = null;
        if (size == 0) {
            bytes.clear(KEEP_BYTES);
        } else {
            bytes = bytes.takeOut(KEEP_BYTES);
        }
    }
}
