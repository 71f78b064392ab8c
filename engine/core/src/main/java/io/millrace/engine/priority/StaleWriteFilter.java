package io.millrace.engine.priority;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.position.Transaction;
import io.millrace.engine.priority.LastWriteIndex.Mark;
import io.millrace.engine.priority.LastWriteIndex.Undo;
import io.millrace.engine.write.Effect;
import io.millrace.engine.write.Hashing;
import io.millrace.engine.write.Write;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Holds one write at a time against the newer ones that came before it. The newer wins, but for a handover: a mirrored
 * row's removal does not touch what another row has taken earlier in the same transaction, whichever comes first. A
 * target is a key, or one member of it. The lock of {@link CrossLaneOrder} guards it.
 */
final class StaleWriteFilter {
    /** What {@link #evaluate} gives for a write that is not to be made. */
    static final long DROP = -1;

    // The kinds of mark. Any other number is a holder, and marks when that row last left the target.
    private static final long WRITTEN = 1;
    private static final long VACATED = 3;
    private static final long PART_WRITTEN = 5;
    private static final long PENDING = 7;

    private record Hash(long high, long low) {}

    private final MessageDigest digest;

    StaleWriteFilter() {
        try {
            // Users choose keys, and must not be able to make two collide.
            digest = MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    /**
     * The version under which the write is to be made, or {@link #DROP}. It is its own, unless the sink has had a later
     * removal that must not count.
     *
     * @param split whether its transaction may lie in several lanes, so that its lane has left the takeover of keys to this filter
     * @param undos where given, the write is remembered, and this is told how to take that back
     */
    long evaluate(Write write, LastWriteIndex lastWrites, boolean split, @Nullable Consumer<Undo> undos) {
        Case at = new Case(write, lastWrites, split);
        long decision = write.effect() == Effect.APPEND ? at.version : at.decision();
        if (undos != null) {
            at.remember(decision != DROP, undos);
        }
        return decision;
    }

    /** Remembers a write that is made whatever came before. */
    void remember(Write write, LastWriteIndex lastWrites, Consumer<Undo> undos) {
        new Case(write, lastWrites, false).remember(true, undos);
    }

    /** Notes a write that a lane has yet to make. */
    void notePending(Write write, LastWriteIndex lastWrites) {
        new Case(write, lastWrites, false).notePending();
    }

    /** Whether a write to the same target was noted as pending, and is of a change after that version. */
    boolean hasPendingAfter(long version, Write write, LastWriteIndex lastWrites) {
        return new Case(write, lastWrites, false).hasPendingAfter(version);
    }

    /** The version that last wrote to its target, where that is remembered and not before its transaction; else lower. */
    long lastWritten(Write write, LastWriteIndex lastWrites) {
        Case at = new Case(write, lastWrites, false);
        return at.get(at.target, WRITTEN).version();
    }

    private Hash hash(Write write, boolean member) {
        digest.update(ByteBuffer.allocate(Integer.BYTES)
                .putInt(member ? write.keyLength() : -1)
                .array());
        digest.update(write.bytes(), write.keyOffset(), write.keyLength());
        if (member) {
            digest.update(write.bytes(), write.valueOffset(), write.valueLength());
        }
        ByteBuffer sum = ByteBuffer.wrap(digest.digest());
        return new Hash(sum.getLong(), sum.getLong());
    }

    private final class Case {
        private final Write write;
        private final LastWriteIndex lastWrites;
        private final boolean split;
        private final Transaction transaction;
        private final long version;
        private final Hash key;
        private final Hash target;

        Case(Write write, LastWriteIndex lastWrites, boolean split) {
            ChangeView change = write.change();
            this.write = write;
            this.lastWrites = lastWrites;
            this.split = split;
            transaction = change.transaction();
            version = change.version();
            key = hash(write, false);
            target = write.effect() == Effect.MEMBER ? hash(write, true) : key;
        }

        long decision() {
            Mark written = get(target, WRITTEN);
            long vacated = get(target, VACATED).version();
            if (written.version() > version || vacated > transaction.lastVersion() || isOvertakenAtOtherLevel()) {
                return DROP;
            } else if (write.vacates()) {
                return split && isHandedOver(written) ? DROP : Math.max(version, vacated);
            }
            long removed =
                    write.holder() == 0 ? vacated : get(target, write.holder()).version();
            return removed > version ? DROP : Math.max(version, vacated);
        }

        /** A write to a whole key against those to its members or entries, and the other way round. */
        private boolean isOvertakenAtOtherLevel() {
            return write.effect() == Effect.MEMBER
                    ? get(key, WRITTEN).version() > version || get(key, VACATED).version() > version
                    : get(key, PART_WRITTEN).version() > version;
        }

        private boolean isHandedOver(Mark taken) {
            return taken.version() >= transaction.firstVersion()
                    && taken.holder() != 0
                    && taken.holder() != write.holder()
                    && get(target, taken.holder()).version() <= taken.version();
        }

        void notePending() {
            put(target, PENDING);
        }

        boolean hasPendingAfter(long passed) {
            return lastWrites
                            .get(target.high(), Hashing.mix(target.low(), PENDING), passed)
                            .version()
                    > passed;
        }

        void remember(boolean made, Consumer<Undo> undos) {
            if (write.isKeptMember()) {
                return;
            }
            if (split && write.vacates()) {
                undos.accept(put(target, write.holder()));
            }
            if (made && write.effect() != Effect.APPEND) {
                undos.accept(put(target, write.vacates() ? VACATED : WRITTEN));
            }
            if (made && write.effect() != Effect.REPLACE) {
                undos.accept(put(key, PART_WRITTEN));
            }
        }

        private Mark get(Hash of, long kind) {
            return lastWrites.get(of.high(), Hashing.mix(of.low(), kind), transaction.firstVersion());
        }

        private Undo put(Hash of, long kind) {
            return lastWrites.put(
                    of.high(),
                    Hashing.mix(of.low(), kind),
                    new Mark(version, write.holder()),
                    split ? transaction.lastVersion() : version);
        }
    }
}
