package io.millrace.engine.lane;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.deadletter.DeadLetters;
import io.millrace.engine.deadletter.Redelivery;
import io.millrace.engine.deadletter.SinkGrant;
import io.millrace.engine.error.Outage;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.latency.LaneLatency;
import io.millrace.engine.position.Progress;
import io.millrace.engine.priority.OrderedLaneSink;
import io.millrace.engine.thread.Futures;
import io.millrace.engine.write.EvictingSink;
import io.millrace.engine.write.LaneSink;
import io.millrace.engine.write.LookupTimer;
import io.millrace.engine.write.Outcome;
import io.millrace.engine.write.PipelinedSink;
import io.millrace.engine.write.RecoverableSink;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.Write;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.agrona.concurrent.Agent;
import org.agrona.concurrent.NanoClock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows the rule threads in commit order, and commits their writes to the sink with the progress, one batch at a time.
 * After any doubt it reads the sink's progress back, and goes on from there. Its own thread owns it, apart from {@link
 * #drain}.
 *
 * <pre>
 * DISCONNECTED ── open ──► READY ◄──► PROBING, COMMITTING
 *       ▲                    │              │
 *       └────────────────────┴──────────────┘ the sink is unavailable, or its progress is not the expected one
 * </pre>
 *
 * The batch has a {@link BatchWindow.Phase} of its own, which outlasts a connection.
 */
final class SinkStage implements Agent {
    private static final Logger LOG = LoggerFactory.getLogger(SinkStage.class);
    private static final long PROBE_INTERVAL_NS = TimeUnit.SECONDS.toNanos(1);

    /** Progress past changes that made no write can wait for a batch that has some. */
    private static final long QUIET_PROGRESS_DELAY_NS = TimeUnit.SECONDS.toNanos(1);

    private static final long BUSY_WAIT_NS = TimeUnit.MILLISECONDS.toNanos(2);
    private static final long IDLE_WAIT_NS = TimeUnit.MILLISECONDS.toNanos(100);

    /** A stop does not wait for a slow {@code maxRate}: the rest stays in the journal. */
    private static final long MAX_DRAINING_WAIT_NS = TimeUnit.SECONDS.toNanos(1);
    /** How long a lane that cannot deliver keeps a large row while others wait for the room. */
    private static final long LARGE_ROW_HOLD_NS = TimeUnit.MILLISECONDS.toNanos(500);

    private enum State {
        /** The sink's progress is in doubt. It is opened when the back-off has passed. */
        DISCONNECTED,
        /** The sink's progress is known, and no call is out. */
        READY,
        /** A check of the sink's progress is out. */
        PROBING,
        /** The sealed batch is out. */
        COMMITTING
    }

    private final LaneContext lane;
    private final NanoClock clock;
    private final LaneSink sink;
    private final EvictingSink evicting;
    private final LocalCheckpoint checkpoint;
    private final DeadLetters deadLetters;
    private final LetterGate letterGate;
    private final LaneLatency latency;
    private final LaneCounters counters;
    private final Outage outage;
    private final SinkAccess sinkAccess;
    private final WriteRateLimit rateLimit;
    private final LaneGauge gauge;
    private final Consumer<LaneSink> onNoProgress;
    private final CompletableFuture<Progress> firstContact = new CompletableFuture<>();
    private final CompletableFuture<Progress> firstFound = new CompletableFuture<>();
    private final CompletableFuture<Void> drained = new CompletableFuture<>();
    private final Downtime downtime = new Downtime();
    private final ProbeRequests probes = new ProbeRequests();
    private volatile boolean draining;

    private State state = State.DISCONNECTED;
    /** Null only while it is disconnected. */
    private @Nullable BatchWindow window;
    /** The last probe or commit. */
    private CompletableFuture<Outcome> call = CompletableFuture.completedFuture(Outcome.DONE);
    /** What the sink was last known to hold. */
    private Progress stored = Progress.NONE;

    /** Whether the lane is known to have had its place when it last opened the sink. */
    private boolean confirmed;

    private boolean lentLast;
    private long openedNs;
    private long retryAtNs;
    private long probeAtNs;
    private long upToDateNs;
    private long sentNs;
    private volatile long repliedNs;

    SinkStage(LaneContext lane, Lane.Parts parts, LocalCheckpoint checkpoint) {
        this.lane = lane;
        this.checkpoint = checkpoint;
        clock = lane.clock();
        retryAtNs = clock.nanoTime();
        probeAtNs = retryAtNs;
        sink = parts.sink();
        evicting = EvictingSink.of(sink);
        deadLetters = parts.deadLetters();
        letterGate = new LetterGate(lane, parts);
        onNoProgress = parts.onNoProgress();
        latency = parts.meters().latency();
        counters = parts.meters().counters();
        sinkAccess = new SinkAccess(lane.sinkSignal());
        rateLimit = new WriteRateLimit(lane.settings().maxRate(), clock.nanoTime());
        gauge = new LaneGauge(lane.input(), checkpoint.progress(), LookupTimer.of(sink)::lookupNs, clock);
        outage = new Outage(LOG, lane.label());
    }

    @Override
    public String roleName() {
        return "sink-" + lane.id();
    }

    /** Where the lane goes on from, as far as that is known after the first attempt to reach the sink. */
    CompletableFuture<Progress> firstContact() {
        return firstContact;
    }

    CompletableFuture<Progress> firstFound() {
        return firstFound;
    }

    Progress resumePoint() {
        return checkpoint.progress();
    }

    Progress delivered() {
        return gauge.delivered();
    }

    /** Completes when all that the journals hold is delivered, or nothing more can be. Any thread may call it. */
    CompletableFuture<Void> drain() {
        draining = true;
        lane.sinkSignal().raise();
        return drained;
    }

    BooleanSupplier verify() {
        BooleanSupplier verified = probes.ask();
        lane.sinkSignal().raise();
        return verified;
    }

    LaneGauge gauge() {
        return gauge;
    }

    SinkGrant.Source turns() {
        return sinkAccess;
    }

    @Override
    public int doWork() {
        long nowNs = clock.nanoTime();
        checkpoint.saveIfDue(nowNs);
        long calledNs = state == State.COMMITTING ? sentNs : nowNs;
        try {
            return switch (state) {
                case PROBING, COMMITTING -> call.isDone() ? settle(requireNonNull(window)) : 0;
                case READY, DISCONNECTED -> betweenCalls(nowNs);
            };
        } catch (UnavailableException e) {
            downtime.failed(calledNs);
            gauge.committing(false);
            state = State.DISCONNECTED;
            retryAtNs = clock.nanoTime()
                    + outage.failed(String.valueOf(e.getMessage())).toNanos();
            gauge.failed(String.valueOf(e.getMessage()));
            firstContact.complete(checkpoint.progress());
            stopDraining();
            return 1;
        }
    }

    private int betweenCalls(long nowNs) {
        // Never twice running, so that the lane gets on between a retry's turns.
        lentLast = !lentLast && sinkAccess.isWanted();
        if (lentLast) {
            if (!sinkAccess.lend(new SinkGrant(deadLetters, sink, this::requireStored))) {
                state = State.DISCONNECTED;
            }
            return 1;
        }
        if (window != null && isStalled(window, nowNs) && window.ring().holdsOthersUp(LARGE_ROW_HOLD_NS, nowNs)) {
            // It goes on from the sink's progress, as after a restart.
            closeWindow();
            state = State.DISCONNECTED;
        }
        if (state == State.READY) {
            return advance(requireNonNull(window), nowNs);
        }
        // Connecting fences, and would disturb whoever has the lane's place now.
        return nowNs - retryAtNs < 0 || !isOwned(nowNs) ? 0 : connect();
    }

    private boolean isStalled(BatchWindow current, long nowNs) {
        return state == State.DISCONNECTED
                || gauge.state() == LaneGauge.State.PAUSED
                || (current.isSealed() && rateLimit.waitNs(nowNs) > LARGE_ROW_HOLD_NS);
    }

    private void closeWindow() {
        if (window != null) {
            gauge.follow(null, gauge.delivered());
            window.ring().close();
            window = null;
        }
    }

    private Progress requireStored() {
        if (state == State.DISCONNECTED) {
            throw new UnavailableException(
                    "The %s cannot be reached, and the pipeline's log says why. Try again when it is back."
                            .formatted(lane.label()));
        }
        if (!lane.input().isOwned(clock.nanoTime())) {
            throw new UnavailableException(
                    "The worker may have lost its partitions. Try again when its group answers.");
        }
        return stored;
    }

    private boolean isOwned(long nowNs) {
        boolean owned = lane.input().isOwned(nowNs);
        if (!owned) {
            waitForGroup();
        }
        return owned;
    }

    /**
     * Comparing progress stops a batch only if the lane read the progress before its successor's fence. So its group must
     * vouch for it after each reading. A clock cannot, since that stands still in a suspended machine.
     */
    private boolean mayWrite(long nowNs) {
        confirmed = confirmed || lane.input().wasOwnedAt(openedNs);
        if (!confirmed && nowNs - openedNs > PROBE_INTERVAL_NS) {
            waitForGroup();
        }
        return confirmed && isOwned(nowNs);
    }

    private void waitForGroup() {
        gauge.enter(LaneGauge.State.UNAVAILABLE, "It waits to hear from its group that it still has its partitions.");
        stopDraining();
    }

    void idle() {
        boolean calling = state == State.PROBING || state == State.COMMITTING;
        if (!calling && sinkAccess.isWanted()) {
            return;
        }
        boolean connected = state != State.DISCONNECTED;
        boolean sealed = window != null && window.isSealed();
        boolean gathering =
                connected && !sealed && window != null && !window.ring().isEmpty();
        long waitNs = gathering ? BUSY_WAIT_NS : IDLE_WAIT_NS;
        if (!calling && sealed && gauge.state() == LaneGauge.State.THROTTLED) {
            waitNs = Math.min(waitNs, rateLimit.waitNs(clock.nanoTime()));
        }
        long untilRetryNs = retryAtNs - clock.nanoTime();
        lane.sinkSignal().await(connected || untilRetryNs <= 0 ? waitNs : Math.min(waitNs, untilRetryNs));
    }

    private int connect() {
        gauge.calling(true);
        evicting.expectAtLeast(checkpoint.progress());
        Progress found = sink.open();
        gauge.calling(false);
        noteEviction();
        firstFound.complete(found);
        if (window == null
                && found.equals(Progress.NONE)
                && checkpoint.progress().equals(Progress.NONE)) {
            onNoProgress.accept(sink);
        }
        if (window != null
                && window.isSealed()
                && !found.equals(stored)
                && found.equals(window.batch().progress())) {
            repliedNs = clock.nanoTime();
            committed(window);
        } else if (window == null || !found.equals(stored)) {
            rewind(found);
        }
        new Redelivery(deadLetters, sink).reconcile();
        state = State.READY;
        openedNs = clock.nanoTime();
        confirmed = lane.input().wasOwnedAt(openedNs);
        gauge.enter(LaneGauge.State.RUNNING, "");
        return 1;
    }

    private void rewind(Progress found) {
        LaneStart start = LaneStart.decide(
                lane, found, RecoverableSink.remainsOf(sink, found), checkpoint, stored.union(checkpoint.progress()));
        closeWindow();
        Progress from = start.of(lane.input());
        OrderedLaneSink ordered = lane.orderedSink();
        if (ordered != null && !found.includes(from)) {
            ordered.goOnFrom(from);
        }
        checkpoint.remember(start.history());
        if (!start.healing()) {
            lane.mirrors().readsFrom(from);
        }
        checkpoint.moveTo(from);
        deadLetters.expectRepeats();
        window = new BatchWindow(lane, start, new HistoryFilter(lane, checkpoint.history(), deadLetters), rateLimit);
        stored = found;
        gauge.follow(window.ring(), from);
        upToDateNs = clock.nanoTime();
        firstContact.complete(from);
    }

    private int advance(BatchWindow current, long nowNs) {
        letterGate.followUp();
        if (nowNs - probeAtNs >= 0 || probes.isWanted()) {
            probes.begin();
            probeAtNs = nowNs + PROBE_INTERVAL_NS;
            gauge.calling(true);
            return start(State.PROBING, sink.probe());
        }
        return current.isSealed() ? send(current, nowNs) : gather(current, nowNs);
    }

    private int gather(BatchWindow current, long nowNs) {
        Batch batch = current.batch();
        if (batch.progress().equals(stored)) {
            upToDateNs = nowNs;
        }
        boolean filled = current.fill(nowNs, draining);
        if (filled && !current.isSealed()) {
            gauge.delivered(batch.progress());
            batch.finish(latency, counters, downtime, nowNs, nowNs);
        }
        boolean atEnd = draining && current.ring().isDrained();
        boolean behind = !batch.progress().equals(stored);
        if (behind && (atEnd || nowNs - upToDateNs >= QUIET_PROGRESS_DELAY_NS)) {
            current.seal();
        }
        if (atEnd && !current.isSealed()) {
            stopDraining();
        }
        return current.isSealed() || filled ? 1 : 0;
    }

    private int send(BatchWindow current, long nowNs) {
        Batch batch = current.batch();
        if (!mayWrite(nowNs)) {
            return 0;
        }
        long waitNs = batch.survivors().isEmpty() ? 0 : rateLimit.waitNs(nowNs);
        if (waitNs > 0) {
            gauge.enter(LaneGauge.State.THROTTLED, "");
            if (waitNs > MAX_DRAINING_WAIT_NS) {
                stopDraining();
            }
            return 0;
        }
        current.ring().history().requestRewrites();
        if (!letterGate.clears(current)) {
            gauge.enter(LaneGauge.State.PAUSED, "Its dead letters are full. The log says why.");
            stopDraining();
            return 0;
        }
        sentNs = nowNs;
        rateLimit.sent(batch.survivors().size(), nowNs);
        gauge.enter(LaneGauge.State.RUNNING, "");
        gauge.committing(true);
        gauge.calling(true);
        // A feeder hears of a stop only while no batch is sealed, and with an overlap one always is.
        PipelinedSink pipelined = PipelinedSink.of(sink);
        boolean ahead = !draining && pipelined.sendsAhead() && letterGate.allowsSendingAhead();
        List<Write> next = ahead ? current.nextWrites(nowNs) : List.of();
        return start(State.COMMITTING, pipelined.commit(batch.survivors(), batch.progress(), next));
    }

    private int start(State waiting, CompletableFuture<Outcome> future) {
        state = waiting;
        call = future.whenComplete((outcome, failure) -> repliedNs = clock.nanoTime());
        CompletableFuture<?> unused =
                call.whenComplete((outcome, failure) -> lane.sinkSignal().raise());
        return 1;
    }

    private int settle(BatchWindow current) {
        boolean wasCommit = state == State.COMMITTING;
        state = State.READY;
        gauge.calling(false);
        gauge.committing(false);
        Outcome outcome = Futures.join(call);
        if (!wasCommit) {
            noteEviction();
        }
        letterGate.keepLateRefusals(current);
        if (outcome instanceof Outcome.Diverged) {
            state = State.DISCONNECTED;
        } else if (outcome instanceof Outcome.Rejected rejected) {
            current.batch().reject(rejected.rejections());
        } else if (wasCommit) {
            committed(current);
        } else if (!current.isSealed()) {
            recovered(clock.nanoTime());
            noteResumePoint();
        }
        if (!wasCommit && state == State.READY) {
            probes.succeeded();
        }
        return 1;
    }

    private void committed(BatchWindow current) {
        Batch batch = current.batch();
        recovered(sentNs);
        stored = batch.progress();
        upToDateNs = repliedNs;
        noteResumePoint();
        gauge.delivered(stored);
        current.ring().history().committed(stored);
        batch.finish(latency, counters, downtime, sentNs, repliedNs);
        current.moveOn();
    }

    private void recovered(long calledNs) {
        outage.end();
        gauge.recovered();
        downtime.succeeded(calledNs);
    }

    /** Until its first commit after a loss that is not healed, the sink holds less than the lane goes on from. */
    private void noteResumePoint() {
        Progress point = sink.resumePoint();
        if (point.includes(checkpoint.progress())) {
            checkpoint.moveTo(point);
        }
    }

    private void noteEviction() {
        boolean endangered = evicting.evictsAnyKey()
                && !lane.ruleSets().newest(lane.id()).appending().equals(Rules.NONE);
        if (endangered && !gauge.mayEvictAppends()) {
            LOG.warn(
                    "{} may evict a list or stream, with entries that nobody has read. Send those to a server that does not evict.",
                    lane.label());
        }
        gauge.mayEvictAppends(endangered);
    }

    private void stopDraining() {
        if (draining) {
            drained.complete(null);
        }
    }

    @Override
    public void onClose() {
        sinkAccess.close();
        drained.complete(null);
        checkpoint.save();
        if (window != null) {
            window.ring().close();
        }
    }
}
