package io.millrace.engine.lane;

import static java.util.Objects.requireNonNull;

import com.lmax.disruptor.AlertException;
import com.lmax.disruptor.RingBuffer;
import com.lmax.disruptor.Sequence;
import com.lmax.disruptor.SequenceBarrier;
import com.lmax.disruptor.TimeoutException;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.thread.Signal;
import io.millrace.engine.write.RuleTimer;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.Writes;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.LongPredicate;
import org.agrona.collections.LongArrayList;
import org.agrona.concurrent.Agent;
import org.agrona.concurrent.AgentTerminationException;
import org.agrona.concurrent.NanoClock;
import org.jspecify.annotations.Nullable;

/**
 * One of a lane's handler group. It claims the next change; if that change's predecessor is unfinished, it leaves the
 * change to whoever finishes that one, and claims another. So a key's changes are evaluated in order and never at once,
 * and no rule thread waits behind another's key. Its thread owns it, until {@link #takeOver} hands it to another.
 */
final class RuleThread implements Agent {
    /** Under load the sink stage need not hear of every change. */
    private static final long SIGNAL_MASK = 1023;

    private static final long SLOW_CHANGE_NS = 200_000;
    private static final int CHANGES_PER_CYCLE = 64;
    /** It adds to the budget in steps, so that the rule threads share no counter for each change. */
    private static final long BUDGET_STEP_BYTES = 32 << 10;

    private static final long BUDGET_WAIT_NS = TimeUnit.SECONDS.toNanos(1);
    private static final long NOT_WAITING = -1;

    private final String name;
    private final NanoClock clock;
    private final RingBuffer<RingEvent> ring;
    private final SequenceBarrier barrier;
    private final Sequence claimed;

    private final Signal sinkStage;
    /** Everything that this rule thread has evaluated, or ever will, up to here is finished. */
    private final Sequence finished;

    private final WriteBudget budget;
    private final HistoryFilter history;
    private final Writes.Allowance allowance;
    private final Signal freed = new Signal();

    private final LongArrayList inherited = new LongArrayList();
    private final ByteWriter scratch = new ByteWriter(0);
    private long available = -1;
    private boolean lastWasSlow;
    private RuleTimer watch = new RuleTimer();
    private @Nullable Rules rules;
    private Rules.@Nullable Evaluator evaluator;
    private long current;
    /** Whether it has claimed the current sequence, which the feeder has not published yet. */
    private boolean aheadOfReader;

    private boolean takenOver;
    private long uncountedBytes;
    private boolean budgetSpent;
    private volatile long waitingAt = NOT_WAITING;

    /** All rule threads of a ring share {@code claimed}. */
    RuleThread(
            String name,
            RingBuffer<RingEvent> ring,
            Sequence claimed,
            Sequence finished,
            WriteBudget budget,
            HistoryFilter history,
            Signal sinkStage,
            NanoClock clock) {
        this.clock = clock;
        this.finished = finished;
        this.budget = budget;
        this.history = history;
        allowance = new Writes.Allowance(budget.changeBytes(), () -> await(budget::isFirst));
        this.name = name;
        this.ring = ring;
        this.claimed = claimed;

        this.sinkStage = sinkStage;
        barrier = ring.newBarrier();
    }

    @Override
    public String roleName() {
        return name;
    }

    /** Whether it waits for the budget before it evaluates the change at that sequence. */
    boolean waitsAt(long sequence) {
        return waitingAt == sequence;
    }

    /** Tells it that entries have been released. */
    void wake() {
        freed.raise();
    }

    /** Ends its wait for the feeder or the budget, and with that the rule thread. */
    void halt() {
        barrier.alert();
        wake();
    }

    RuleTimer watch() {
        return watch;
    }

    /** Takes it from its thread, unless that call has ended. The caller then starts another, which goes on with it. */
    boolean takeOver(long call, Duration limit) {
        RuleTimer next = new RuleTimer();
        Rules.Evaluator successor = watch.takeOver(call, limit, next);
        if (successor == null) {
            return false;
        }
        watch = next;
        evaluator = successor;
        takenOver = true;
        entryAt(current).disown();
        return true;
    }

    @Override
    public int doWork() {
        if (takenOver) {
            takenOver = false;
            entryAt(current).goOn(requireNonNull(evaluator));
            // It is a successor of the evaluator that hung, which may be only a part of the lane's.
            rules = null;
            leave(entryAt(current));
        }
        for (int i = 0; i < CHANGES_PER_CYCLE; i++) {
            if (!inherited.isEmpty()) {
                moveTo(takeEarliestInherited());
                evaluate(entryAt(current));
            } else if (!claimNext()) {
                return i;
            }
        }
        return CHANGES_PER_CYCLE;
    }

    /** Returns false if the change that it has claimed is not published yet. */
    private boolean claimNext() {
        if (!aheadOfReader) {
            moveTo(claimed.incrementAndGet());
        }
        if (current > available) {
            available = ring.getCursor();
        }
        aheadOfReader = current > available;
        if (aheadOfReader) {
            return false;
        }
        RingEntry entry = entryAt(current);
        if (entry.hasChange && entry.endWait()) {
            evaluate(entry);
        }
        return true;
    }

    /** Waits until the change that it has claimed is published, or it is halted. */
    void idle() {
        sinkStage.raise();
        try {
            available = barrier.waitFor(current);
        } catch (AlertException | InterruptedException | TimeoutException e) {
            // Its thread ends if it was halted, and otherwise looks again.
        }
    }

    /** Sequences only rise: a successor comes after its predecessor, and was claimed before it is inherited. */
    private void moveTo(long sequence) {
        finished.set(sequence - 1);
        current = sequence;
        if (lastWasSlow || (sequence & SIGNAL_MASK) == 0) {
            lastWasSlow = false;
            sinkStage.raise();
        }
    }

    private RingEntry entryAt(long sequence) {
        return ring.get(sequence).entry();
    }

    private long takeEarliestInherited() {
        int earliest = 0;
        for (int i = 1; i < inherited.size(); i++) {
            earliest = inherited.getLong(i) < inherited.getLong(earliest) ? i : earliest;
        }
        return inherited.fastUnorderedRemove(earliest);
    }

    @SuppressWarnings("ReferenceEquality") // Each reload makes new rules.
    private void evaluate(RingEntry entry) {
        if (budgetSpent) {
            if (!budget.admits(current) && !await(budget::admits)) {
                throw new AgentTerminationException();
            }
            budgetSpent = budget.isSpent();
        }
        if (entry.rules != rules) {
            rules = requireNonNull(entry.rules);
            evaluator = rules.newEvaluator(watch);
        }
        entry.startedNs = clock.nanoTime();
        entry.evaluate(requireNonNull(evaluator), scratch, allowance, history.rulesLeftOut(entry.change));
        leave(entry);
    }

    /** Waits until the current change may go on, and returns false if the rule thread is halted first. */
    private boolean await(LongPredicate admitted) {
        budget.countWaiters(1);
        while (!admitted.test(current) && !barrier.isAlerted()) {
            waitingAt = current;
            sinkStage.raise();
            freed.await(BUDGET_WAIT_NS);
        }
        waitingAt = NOT_WAITING;
        budget.countWaiters(-1);
        return !barrier.isAlerted();
    }

    private void leave(RingEntry entry) {
        entry.finishedNs = clock.nanoTime();
        uncountedBytes += entry.heapBytes;
        if (uncountedBytes >= BUDGET_STEP_BYTES) {
            budgetSpent = budget.add(uncountedBytes);
            uncountedBytes = 0;
        }
        lastWasSlow = entry.finishedNs - entry.startedNs > SLOW_CHANGE_NS;
        inherit(entry.leaveFirstSlot());
        inherit(entry.leaveSecondSlot());
    }

    private void inherit(long successor) {
        if (successor != RingEntry.NO_SUCCESSOR && entryAt(successor).endWait()) {
            inherited.addLong(successor);
        }
    }
}
