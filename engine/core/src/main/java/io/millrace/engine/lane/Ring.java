package io.millrace.engine.lane;

import com.lmax.disruptor.LiteBlockingWaitStrategy;
import com.lmax.disruptor.RingBuffer;
import com.lmax.disruptor.Sequence;
import com.lmax.disruptor.SequenceBarrier;
import io.millrace.engine.journal.SourceClock;
import io.millrace.engine.thread.Scheduler;
import io.millrace.engine.thread.Signal;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A Disruptor ring with its feeder and its rule threads, running from one progress on. To go back, a lane closes it
 * and starts another. The sink stage's thread makes every call, but for those about its lag.
 */
final class Ring implements AutoCloseable {
    /** Its usual number of entries: see {@link LaneMemory#ringSize}. */
    static final int SIZE = 8192;

    private static final long FEEDER_IDLE_NS = TimeUnit.SECONDS.toNanos(1);
    private static final Duration STOP_LIMIT = Duration.ofSeconds(5);

    /** With less than this still to come, waiting for a larger batch would only add latency. */
    private static final int BACKLOG_CHANGES = 256;

    private final RingBuffer<RingEvent> buffer;
    private final PayloadDeferral deferral = new PayloadDeferral();
    private final Sequence released = new Sequence();
    private final SequenceBarrier afterRuleThreads;
    private final WriteBudget budget;
    private final HistoryFilter history;
    private final List<RuleThread> ruleThreads;
    private final RingFeeder feeder;
    private final Signal feederSignal;
    private final Scheduler.Running readerThread;
    private final RuleThreadPool pool;

    Ring(LaneContext lane, LaneStart start, HistoryFilter history) {
        this.history = history;
        int size = lane.memory().ringSize(lane.settings());
        buffer = RingBuffer.createSingleProducer(RingEvent::new, size, new LiteBlockingWaitStrategy());
        feederSignal = lane.feederSignal();
        buffer.addGatingSequences(released);
        Sequence claimed = new Sequence();
        Sequence[] finished =
                Stream.generate(Sequence::new).limit(lane.settings().workers()).toArray(Sequence[]::new);
        budget = new WriteBudget(lane.memory().writeBytes(lane.settings()), released, finished);
        ruleThreads = IntStream.range(0, finished.length)
                .mapToObj(i -> new RuleThread(
                        "worker-" + lane.id() + "-" + i,
                        buffer,
                        claimed,
                        finished[i],
                        budget,
                        history,
                        lane.sinkSignal(),
                        lane.clock()))
                .toList();
        afterRuleThreads = buffer.newBarrier(finished);
        KeySequencer sequencer =
                new KeySequencer(buffer, deferral, lane.settings().orderingKeys());
        feeder = lane.input().open(lane, start, buffer, released, sequencer);
        readerThread = lane.scheduler()
                .start(feeder, () -> feederSignal.await(FEEDER_IDLE_NS), feederSignal::raise, lane.onFailure());
        pool = new RuleThreadPool(lane, ruleThreads);
    }

    int size() {
        return buffer.getBufferSize();
    }

    PayloadDeferral deferral() {
        return deferral;
    }

    HistoryFilter history() {
        return history;
    }

    RingEntry get(long sequence) {
        return buffer.get(sequence).entry();
    }

    /** The sequence up to which every change has been evaluated. */
    long evaluated() {
        return afterRuleThreads.getCursor();
    }

    long released() {
        return released.get();
    }

    /** How much heap the writes of its entries may take. */
    long writeBytes() {
        return budget.limitBytes();
    }

    /** Gives the entries up to that sequence back to the feeder, and the heap that their writes took to the rule threads. */
    void release(long sequence, long heapBytes) {
        budget.free(heapBytes);
        released.set(sequence);
        feederSignal.raise();
        ruleThreads.forEach(RuleThread::wake);
    }

    boolean isEmpty() {
        return buffer.getCursor() == released.get();
    }

    /** Whether many more changes will follow that sequence at once. */
    boolean hasBacklogAfter(long sequence) {
        return feeder.hasBacklog() || buffer.getCursor() - sequence >= BACKLOG_CHANGES;
    }

    /** Whether nothing can follow that sequence until entries are released. */
    boolean isBlockedAfter(long sequence) {
        return (feeder.isStarved() && buffer.getCursor() == sequence)
                || (budget.hasWaiters()
                        && ruleThreads.stream().anyMatch(ruleThread -> ruleThread.waitsAt(sequence + 1)));
    }

    /** Whether it has held a large row for that long, while another lane waits for the room. */
    boolean holdsOthersUp(long forNs, long nowNs) {
        return feeder.holdsOthersUp(forNs, nowNs);
    }

    /** Whether the feeder is so near the journals' ends that the ring holds all the lag. */
    boolean keepsUp() {
        return !feeder.isStarved() && buffer.getCursor() - released.get() < size() && feeder.isNearEnd();
    }

    /** The stage in front of which a backlog waits now. */
    Bottleneck queue() {
        if (budget.isSpent()) {
            return Bottleneck.SINK;
        }
        long last = buffer.getCursor();
        long unevaluated = last - evaluated();
        boolean feederWaits = feeder.isStarved() || last - released.get() >= size() || feeder.isNearEnd();
        if (unevaluated > (feederWaits ? 0 : BACKLOG_CHANGES)) {
            return Bottleneck.RULES;
        }
        return feederWaits ? Bottleneck.SINK : Bottleneck.READER;
    }

    /** What it holds. Entries may be replaced while they are counted, which only blurs the figure. */
    Lag lag() {
        Lag lag = Lag.NONE;
        long last = buffer.getCursor();
        for (long sequence = released.get() + 1; sequence <= last; sequence++) {
            RingEntry entry = buffer.get(sequence).entry;
            if (entry != null && entry.passedChanges > 0) {
                SourceClock clock = feeder.clock(entry.sourceIndex);
                lag = lag.plus(Lag.since(entry.change.transaction(), entry.passedChanges, clock));
            }
        }
        return lag;
    }

    /** For a lane that is stopping: whether all that it still delivers has passed through. */
    boolean isDrained() {
        return feeder.finish() && isEmpty();
    }

    @Override
    public void close() {
        readerThread.stop();
        pool.stop(STOP_LIMIT);
        readerThread.join(STOP_LIMIT);
    }
}
