package io.millrace.engine.mysql.replication;

import io.millrace.engine.source.SourceGauge;
import io.millrace.engine.source.TimeStanding;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How a source's time stands. Its binlog reader and its poller tell; any thread may ask. */
final class TimeGauge {
    /** A healthy server is polled several times within this. */
    private static final long SILENCE_NS = TimeUnit.SECONDS.toNanos(1);
    /** It is asked many times a second, unless this process was suspended. */
    private static final long ABSENCE_NS = TimeUnit.SECONDS.toNanos(3);

    /** A replica's time is its primary's, whose clock may be a little ahead. */
    private static final long SET_BACK_MICROS = 2_500_000;

    private record Poll(long atNs, String why) {}

    private final SourceGauge source;
    private final SteadyClock clock;
    private final LongSupplier nanoTime;
    private volatile long blamelessNs;
    private volatile long askedNs;
    private volatile boolean tried;
    private volatile @Nullable Poll poll;
    private volatile String failure = "";
    private volatile long journalledMicros;
    private volatile long excusedNs;
    private volatile long levelNs;

    TimeGauge(SourceGauge source, SteadyClock clock, LongSupplier nanoTime) {
        this.source = source;
        this.clock = clock;
        this.nanoTime = nanoTime;
        blamelessNs = nanoTime.getAsLong();
        askedNs = blamelessNs;
        excusedNs = blamelessNs;
        levelNs = blamelessNs;
    }

    /** Notes that the server has answered, and how long its time may rest without anything being wrong. */
    void polled(String why, Duration allowance) {
        failure = "";
        long nowNs = nanoTime.getAsLong();
        poll = new Poll(nowNs, why);
        // So that a short fault, late in the wait for a heartbeat, is not blamed for all of that wait.
        if (seen(nowNs).compareTo(allowance) < 0) {
            excusedNs = nowNs;
        }
    }

    private Duration behind() {
        return Duration.of(Math.abs(clock.nowMicros() - journalledMicros), ChronoUnit.MICROS);
    }

    private Duration seen(long nowNs) {
        return Collections.min(List.of(behind(), Duration.ofNanos(nowNs - blamelessNs)));
    }

    void failed(String why) {
        failure = why;
    }

    void journalled(long micros) {
        if (micros > journalledMicros) {
            journalledMicros = micros;
        }
    }

    /** Notes that the binlog reader has all that the server had at that time. */
    void level(long atNs) {
        levelNs = atNs;
    }

    /** Why the time rests, if the server's clock is behind what is journalled; else empty. */
    String ahead() {
        return journalledMicros - clock.nowMicros() <= SET_BACK_MICROS
                ? ""
                : ("Its clock has been set back, so its time rests until the clock reaches %s again. No window closes"
                                + " on it before then, and its changes until then count as made then.")
                        .formatted(Instant.EPOCH.plus(journalledMicros, ChronoUnit.MICROS));
    }

    TimeStanding standing() {
        long nowNs = nanoTime.getAsLong();
        Poll last = poll;
        boolean answers = last != null && nowNs - last.atNs() < SILENCE_NS;
        // A binlog reader that hears nothing soon gives its connection up, so one that still streams is busy, and one
        // that still connects waits for the server to find its place.
        SourceGauge.State state = source.state();
        boolean catchingUp = state == SourceGauge.State.PAUSED
                || (state == SourceGauge.State.CONNECTING && answers)
                || (state == SourceGauge.State.STREAMING && answers && nowNs - levelNs > SILENCE_NS);
        // Until the server has answered or failed to, the time goes on our own start, or on waiting for a sink.
        if (last != null || !failure.isEmpty() || !source.problem().isEmpty()) {
            tried = true;
        }
        if (catchingUp || !tried || nowNs - askedNs > ABSENCE_NS) {
            blamelessNs = nowNs;
        }
        askedNs = nowNs;
        Duration overdue = Collections.min(List.of(seen(nowNs), Duration.ofNanos(nowNs - excusedNs)));
        String why = Stream.of(source.problem(), failure, ahead(), last != null && answers ? last.why() : "")
                .filter(text -> !text.isEmpty())
                .findFirst()
                .orElse(answers ? "Its server does not send its binlog." : "Its server does not answer.");
        return new TimeStanding(behind(), overdue.isNegative() ? Duration.ZERO : overdue, why);
    }
}
