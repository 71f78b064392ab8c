package io.millrace.engine.lane;

import io.millrace.engine.latency.BusyTime;
import io.millrace.engine.position.Progress;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.agrona.concurrent.NanoClock;
import org.jspecify.annotations.Nullable;

/** How a lane stands. Its sink stage tells; any thread may ask. */
public final class LaneGauge {
    /** Most sinks have longer time-outs than someone who watches can wait. */
    private static final long SILENCE_LIMIT_SECONDS = 5;

    private final LaneInput input;
    private final NanoClock clock;
    private final LongSupplier lookupNs;
    private final BusyTime committing;
    private final BusyTime throttled;
    private volatile State state = State.CONNECTING;
    private volatile String problem = "";
    private volatile @Nullable Ring ring;
    private volatile Progress delivered;
    private volatile boolean calling;
    private volatile long calledNs;
    private volatile boolean mayEvictAppends;

    /** It outlasts the state: some sinks open without a word to their server, and then the lane seems to run. */
    private volatile String lastFailure = "";

    /** What the lane is doing. */
    public enum State {
        CONNECTING,
        RUNNING,
        /** Its writes wait for {@code maxRate}. */
        THROTTLED,
        /** Its dead letters are full. */
        PAUSED,
        UNAVAILABLE
    }

    LaneGauge(LaneInput input, Progress delivered, LongSupplier lookupNs, NanoClock clock) {
        this.clock = clock;
        committing = new BusyTime(clock);
        throttled = new BusyTime(clock);
        this.lookupNs = lookupNs;
        this.input = input;
        this.delivered = delivered;
    }

    void enter(State next, String why) {
        if (state != next || !problem.equals(why)) {
            problem = why;
            state = next;
            throttled.set(next == State.THROTTLED);
        }
    }

    /** Begins or ends a wait for the sink. */
    void calling(boolean now) {
        if (now) {
            calledNs = clock.nanoTime();
        }
        calling = now;
    }

    void failed(String why) {
        lastFailure = why;
        enter(State.UNAVAILABLE, why);
        calling = false;
    }

    void recovered() {
        lastFailure = "";
    }

    /** Why the lane has stopped; empty if it moves, however slowly. */
    public String stoppage() {
        String why = problem;
        why = why.isEmpty() ? lastFailure : why;
        if (!why.isEmpty()) {
            return why;
        }
        long silentSeconds = calling ? TimeUnit.NANOSECONDS.toSeconds(clock.nanoTime() - calledNs) : 0;
        if (silentSeconds >= SILENCE_LIMIT_SECONDS) {
            return "It has waited " + silentSeconds + " s for an answer from its sink, or from a look-up.";
        }
        // A worker's lanes connect again at each rebalance.
        return state == State.CONNECTING && !hasReportedLag() ? "It is still connecting." : "";
    }

    void committing(boolean now) {
        committing.set(now);
    }

    void follow(@Nullable Ring next, Progress from) {
        delivered = from;
        ring = next;
    }

    void delivered(Progress progress) {
        delivered = progress;
    }

    Progress delivered() {
        return delivered;
    }

    void mayEvictAppends(boolean may) {
        mayEvictAppends = may;
    }

    /** Whether rules append to lists or streams that the sink's server may evict. */
    public boolean mayEvictAppends() {
        return mayEvictAppends;
    }

    public State state() {
        return state;
    }

    /** Why it does not deliver; empty if it does. */
    public String problem() {
        return problem;
    }

    /** Whether {@link #lag} goes by ends that brokers report. It is then cheap, and grows while they are silent. */
    public boolean hasReportedLag() {
        return input.hasReportedLag();
    }

    public LaneLoad load() {
        Ring current = ring;
        return new LaneLoad(
                clock.nanoTime(),
                committing.totalNs(),
                lookupNs.getAsLong(),
                throttled.totalNs(),
                current == null ? Bottleneck.SINK : current.queue());
    }

    /** It may read the journals, which must stay open meanwhile. That many lanes share the time for that. */
    public Lag lag(int lanes) {
        return input.lag(ring, delivered, lanes);
    }
}
