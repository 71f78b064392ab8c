package io.millrace.engine.lane;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.error.HeapUse;
import io.millrace.engine.message.ChangeOrigin;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.Writes;
import java.util.Set;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.concurrent.atomic.AtomicLongFieldUpdater;
import org.jspecify.annotations.Nullable;

/**
 * One change in the ring. The feeder makes it, one rule thread evaluates it, and the sink stage delivers it; the
 * ring's sequences hand it over. Only the links between changes of one slot are touched by two threads at once.
 */
@SuppressWarnings("UnusedVariable") // The volatile fields are read through their updaters.
final class RingEntry {
    static final long NO_SUCCESSOR = -1;
    /** As {@link #pullNs}: the change counts in no latency. */
    static final long NOT_TIMED = -1;

    static final int NO_SLOT = -1;

    private static final long FINISHED = -2;
    private static final AtomicIntegerFieldUpdater<RingEntry> WAITS =
            AtomicIntegerFieldUpdater.newUpdater(RingEntry.class, "waits");
    private static final AtomicLongFieldUpdater<RingEntry> FIRST_SUCCESSOR =
            AtomicLongFieldUpdater.newUpdater(RingEntry.class, "firstSuccessor");
    private static final AtomicLongFieldUpdater<RingEntry> SECOND_SUCCESSOR =
            AtomicLongFieldUpdater.newUpdater(RingEntry.class, "secondSuccessor");

    /** Replaced only when a thread that will not let go of it is left behind. */
    volatile ChangeView change = new ChangeView();

    private @Nullable Writes writes;

    /** False for an entry that only carries progress past changes that no rule names. */
    boolean hasChange;

    /** The one set that evaluates it. */
    @Nullable
    Rules rules;

    int sourceIndex;
    /** With this entry, the lane has passed its transaction's changes up to here. */
    long passedVersion;
    /** How many changes it stands for, with the unwatched ones before it. */
    long passedChanges;
    /** Where its block starts in the feeder's {@link BlockBuffer}. */
    long bufferPosition;
    /** How many bytes the entries before it have taken for decoding: see {@link LaneMemory#decodedBytes}. */
    long decodedPosition;

    /** Whether its values should wait. The feeder may set it while a rule thread reads it: either answer is right. */
    boolean expectsOverwrite;

    // What the sink stage asks of every entry is kept here, so that it touches little other memory.
    long lastVersionOfTransaction;
    int writeCount;
    int failureCount;
    long batchBytes;
    /** About how much heap its writes and failures keep until it is released. */
    long heapBytes;

    long pullNs;
    long journalNs;
    long publishedNs;
    long startedNs;
    long finishedNs;

    int firstSlot = NO_SLOT;
    /** The old ordering key's slot, where an update changed the key. */
    int secondSlot = NO_SLOT;

    private boolean linked;
    /** Its unfinished predecessors, and one more until a rule thread has claimed it. */
    private volatile int waits;

    private volatile long firstSuccessor;
    private volatile long secondSuccessor;

    /** What the rules made of it, once it is evaluated. */
    Writes writes() {
        return requireNonNull(writes);
    }

    boolean endsTransaction() {
        return passedVersion >= lastVersionOfTransaction;
    }

    void enterSlots(int first, int second) {
        firstSlot = first;
        secondSlot = second;
        FIRST_SUCCESSOR.lazySet(this, NO_SUCCESSOR);
        SECOND_SUCCESSOR.lazySet(this, NO_SUCCESSOR);
    }

    /** Makes this entry, at that sequence, wait for the slot's previous one unless that has finished. */
    void follow(RingEntry predecessor, int slot, long sequence) {
        if (!linked) {
            WAITS.lazySet(this, 1);
            linked = true;
        }
        WAITS.incrementAndGet(this);
        AtomicLongFieldUpdater<RingEntry> link = predecessor.firstSlot == slot ? FIRST_SUCCESSOR : SECOND_SUCCESSOR;
        if (!link.compareAndSet(predecessor, NO_SUCCESSOR, sequence)) {
            WAITS.decrementAndGet(this);
        }
    }

    /** Ends one of its waits. The caller that ends the last must evaluate it. */
    boolean endWait() {
        return !linked || WAITS.decrementAndGet(this) == 0;
    }

    /** Leaves its first slot, and returns the sequence that waits there, if any. */
    long leaveFirstSlot() {
        return firstSlot == NO_SLOT ? NO_SUCCESSOR : FIRST_SUCCESSOR.getAndSet(this, FINISHED);
    }

    long leaveSecondSlot() {
        return secondSlot == NO_SLOT ? NO_SUCCESSOR : SECOND_SUCCESSOR.getAndSet(this, FINISHED);
    }

    /** Runs the rules on its change, but for those left out. Their writes are put together in the rule thread's scratch space. */
    void evaluate(Rules.Evaluator evaluator, ByteWriter scratch, Writes.Allowance allowance, Set<String> leftOut) {
        writes = new Writes(change, scratch);
        writes.keepTo(allowance);
        if (!leftOut.isEmpty()) {
            writes.leaveOut(leftOut);
        }
        if (expectsOverwrite) {
            writes.deferValues();
        }
        goOn(evaluator);
    }

    /** Leaves the view that a stuck thread holds to that thread, pointing at nothing. */
    void disown() {
        ChangeView abandoned = change;
        change = abandoned.copy();
        writes().moveTo(change);
        abandoned.release();
    }

    /** Runs the rules that are still to run. */
    void goOn(Rules.Evaluator evaluator) {
        Writes made = writes();
        ChangeOrigin.Unreadable unreadable = change.unreadable();
        if (unreadable == null) {
            try {
                evaluator.evaluate(change, made);
            } catch (OutOfMemoryError e) {
                HeapUse.noteWrites(made.bytes().size());
                throw e;
            }
        } else {
            made.fail(ChangeOrigin.Unreadable.RULE, unreadable.reason());
        }
        made.leaveScratch();
        writeCount = made.size();
        failureCount = made.failures().size();
        // Each dead letter holds a copy of its change.
        batchBytes = made.totalBytes() + (failureCount == 0 ? 0 : failureCount * changeBytes());
        HeapUse.noteWrites(batchBytes);
        heapBytes = made.heapBytes() + (made.isDeferring() ? batchBytes : 0);
    }

    private long changeBytes() {
        ChangeOrigin.Unreadable unreadable = change.unreadable();
        if (unreadable != null) {
            return unreadable.message().sizeBytes();
        }
        String statement = change.statement();
        return (change.hasRows() ? change.rows().sizeBytes() : 0L) + (statement == null ? 0 : statement.length());
    }
}
