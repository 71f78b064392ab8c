package io.millrace.engine.reconcile;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.datadir.DataFiles;
import io.millrace.engine.datadir.ReconcileFolder;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.Outage;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.journal.DiskFaultException;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.journal.UnusableJournalException;
import io.millrace.engine.lookup.UnansweredException;
import io.millrace.engine.position.Progress;
import io.millrace.engine.source.TimeStanding;
import io.millrace.engine.thread.Signal;
import io.millrace.engine.timeline.Timeline;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.LongPredicate;
import java.util.function.Supplier;
import org.agrona.CloseHelper;
import org.agrona.concurrent.AgentTerminationException;
import org.agrona.concurrent.NanoClock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs the reconciliation of one name, through its edits, its errors and its removal: reads its sources into its windows,
 * commits them, and copies the committed alerts into their journal. It never waits for a sink. Its pool owns it once it has
 * begun; any thread may call what is public.
 */
public final class ReconcileStage {
    private static final Logger LOG = LoggerFactory.getLogger(ReconcileStage.class);
    private static final long TICK_NS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final long IDLE_TICK_NS = TimeUnit.SECONDS.toNanos(1);
    /** For this long after a change of its own or an alert, it follows its sources and the lanes closely. */
    private static final long ACTIVE_NS = TimeUnit.SECONDS.toNanos(2);

    /** A quiet reconciliation closes a window later by this share of its length at most. */
    private static final int DELAYS_PER_WINDOW = 10;

    /** Nobody waits for the time of a source that is further behind, as a replica may be for hours. */
    private static final Duration MAX_AWAITED_LAG = Duration.ofSeconds(5);

    private static final long FIRST_RETRY_NS = TimeUnit.SECONDS.toNanos(1);
    private static final long MAX_RETRY_NS = TimeUnit.MINUTES.toNanos(1);

    /**
     * The lanes, as far as a reconciliation needs them.
     *
     * @param contacted completes when each has tried its sink
     * @param delivered up to where each one's sink has every write
     */
    public record Lanes(CompletableFuture<?> contacted, Supplier<List<Progress>> delivered) {}

    /** What its next duty cycle does. */
    enum State {
        /** It reads changes into the windows, and commits them now and then. */
        READING,
        /** The windows are closed, for lack of room or after an error, and are opened again as they were last committed. */
        REOPENING,
        /** It reads what is left, commits, and journals its last alerts. */
        DRAINING,
        /** It journals its last alerts, and then lets go of everything. */
        REMOVING,
        /** It does nothing unless it is given a plan again. */
        REMOVED,
        /** It does nothing more. */
        DRAINED
    }

    /** What a reload asks for. Without a plan, it is the removal. */
    private record Order(
            @Nullable ReconcilePlan plan, Map<String, Supplier<TimeStanding>> times, CompletableFuture<Void> done) {}

    private final ReconcileContext context;
    private final NanoClock clock;
    private final ReconcileFolder folder;
    private final ReconcileSources sources;
    private final Journal alerts;
    private final UnevaluatedChanges letters;
    private final ReconcileLatency latency;
    private final ReconcileGauge gauge;
    private final Outage outage;
    private final Progress start;
    private final Queue<Order> orders = new ConcurrentLinkedQueue<>();
    private final AwaitedAlerts awaited = new AwaitedAlerts();
    private final Signal signal = new Signal();
    private final CompletableFuture<Void> drained = new CompletableFuture<>();

    private volatile ReconcilePlan plan;
    private volatile Progress stored = Progress.NONE;
    private volatile Progress rebuildPlace = Progress.NONE;
    private volatile boolean holding = true;
    private volatile boolean removed;
    private volatile long drainByNs;
    private volatile boolean draining;
    private volatile boolean stopping;

    private @Nullable ReconcileRun run;
    private @Nullable AlertPublisher publisher;
    private Lanes lanes = new Lanes(new CompletableFuture<>(), List::of);
    private Map<String, Supplier<TimeStanding>> sourceTimes = Map.of();
    private boolean removing;
    private long changesPerCommit = Long.MAX_VALUE;
    private long seenSequence = -1;
    private long observedNs;
    private long tickNs;
    private long activeUntilNs;
    private long maxDelayNs;
    private long quietDelayNs;
    private long reopenNs;
    private long retryNs = FIRST_RETRY_NS;

    /** Opens its windows, which fixes where a new one begins. If that fails, it is tried again once it has begun. */
    public ReconcileStage(ReconcilePlan plan, Journal alerts, UnevaluatedChanges letters, ReconcileContext context) {
        this.plan = plan;
        this.alerts = alerts;
        this.letters = letters;
        this.context = context;
        clock = context.clock();
        folder = new ReconcileFolder(context.dataDir(), plan.name());
        sources = new ReconcileSources(folder);
        latency = new ReconcileLatency(
                context.dataDir().resolve(DataFiles.LATENCY), plan.name(), context.latencyInterval());
        gauge = new ReconcileGauge(letters);
        outage = new Outage(LOG, "reconciliation " + plan.name());
        tickNs = clock.nanoTime();
        observedNs = tickNs - TICK_NS;
        activeUntilNs = tickNs + ACTIVE_NS;
        sources.follow(journalsOf(plan));
        guarded(this::open);
        start = stored;
    }

    private List<Journal> journalsOf(ReconcilePlan of) {
        return of.sources().stream().map(context.journals()).toList();
    }

    /** Whether the source's journal must keep, or be pulled again from, what follows its places. */
    public boolean reads(String source) {
        return holding && plan.sources().contains(source);
    }

    /** How far it had read its sources when it was opened. */
    public Progress start() {
        return start;
    }

    /** How far its stored windows have read its sources. */
    public Progress stored() {
        return stored;
    }

    /** From where a successor would read its sources. */
    public Progress rebuildPlace() {
        return rebuildPlace;
    }

    public ReconcileStatus status() {
        return gauge.status(plan);
    }

    /** Has the pool run it, given how the time of each of its sources stands. */
    public void begin(Map<String, Supplier<TimeStanding>> times, Lanes lanes, ReconcilePool pool) {
        pool.add(begin(times, lanes));
    }

    ReconcilePool.Task begin(Map<String, Supplier<TimeStanding>> times, Lanes lanes) {
        AlertPublisher made = context.alerts().publisher(plan.name(), alerts, lanes, this::pause);
        made.watch(plan, times);
        sourceTimes = times;
        publisher = made;
        this.lanes = lanes;
        gauge.follow(made::status);
        context.alerts().add(this);
        return new DutyCycle();
    }

    /** Has it go on under that plan as after a restart, or begin anew if it was removed. */
    public CompletableFuture<Void> edit(ReconcilePlan next, Map<String, Supplier<TimeStanding>> times) {
        return order(new Order(next, times, new CompletableFuture<>()));
    }

    /** Has it commit what it has read, journal its last alerts, and end. */
    public CompletableFuture<Void> remove() {
        return order(new Order(null, Map.of(), new CompletableFuture<>()));
    }

    private CompletableFuture<Void> order(Order order) {
        orders.add(order);
        return order.done();
    }

    /**
     * Gives a place in its journal of alerts that follows each alert which is due by now, apart from those that a mute holds
     * back. It does not complete while the reconciliation {@link #isAtRest}, unless that was removed before.
     */
    public CompletableFuture<Progress> alertsDueByNow() {
        return removed
                ? CompletableFuture.completedFuture(endOfAlerts())
                : awaited.add(journalsOf(plan).stream()
                        .mapToLong(journal -> journal.sourceClock().nowMicros())
                        .max()
                        .orElse(0));
    }

    private Progress endOfAlerts() {
        return alerts.isEmpty() ? Progress.NONE : Progress.NONE.with(alerts.source(), alerts.end());
    }

    /** Whether it has stopped or been removed, and so judges nothing. */
    public boolean isAtRest() {
        return removed || gauge.isStopped();
    }

    /** Whether it has been removed, and has journalled its last alert. */
    public boolean isRemoved() {
        return removed;
    }

    /** Completes when it has read on for that long at most, committed, and journalled its alerts, or cannot. */
    public CompletableFuture<Void> drain(Duration limit) {
        drainByNs = clock.nanoTime() + limit.toNanos();
        draining = true;
        signal.raise();
        return drained;
    }

    /** Only for one that has not begun, since otherwise its pool closes it. */
    public void closeIfNotBegun() {
        if (publisher == null) {
            closeWindows();
        }
    }

    /** Only its owner may ask. */
    State state() {
        if (drained.isDone()) {
            return State.DRAINED;
        } else if (removing || removed) {
            return removed ? State.REMOVED : State.REMOVING;
        }
        return run == null ? State.REOPENING : draining ? State.DRAINING : State.READING;
    }

    private final class DutyCycle implements ReconcilePool.Task {
        @Override
        public boolean isDue(long nowNs, long delayNs) {
            if (drained.isDone()) {
                return false;
            } else if (draining || !orders.isEmpty() || (!removed && nowNs - tickNs >= 0)) {
                return true;
            }
            quietDelayNs = Math.min(delayNs, maxDelayNs);
            boolean delayed = awaited.isEmpty() && nowNs - activeUntilNs >= 0 && nowNs - observedNs < quietDelayNs;
            return run != null && !delayed && sources.sequence() != seenSequence;
        }

        @Override
        public boolean doWork() {
            return guarded(ReconcileStage.this::step);
        }

        @Override
        public void stop() {
            stopping = true;
            signal.raise();
        }

        @Override
        public void close() {
            drained.complete(null);
            CloseHelper.closeAll(publisher, run, latency);
        }
    }

    /** An error stops this reconciliation alone, unless only the pipeline can mend it. */
    private boolean guarded(BooleanSupplier step) {
        try {
            return step.getAsBoolean();
        } catch (UnansweredException e) {
            retrySoon(String.valueOf(e.getMessage()));
        } catch (UnavailableException e) {
            waitForRoom(String.valueOf(e.getMessage()));
        } catch (AgentTerminationException e) {
            drained.complete(null);
        } catch (InternalError e) {
            end(new DiskFaultException(alerts.directory(), e));
        } catch (UnusableJournalException | DiskFaultException | OutOfMemoryError e) {
            end(e);
        } catch (RuntimeException | Error e) {
            stopAlone(e);
        }
        return false;
    }

    private void end(Throwable failure) {
        context.onFailure().accept(failure);
        drained.complete(null);
    }

    private boolean step() {
        Order order = drained.isDone() ? null : orders.poll();
        if (order != null) {
            take(order);
            return true;
        }
        return switch (state()) {
            case READING -> publish() || read(requireNonNull(run));
            case REOPENING -> reopen();
            case DRAINING -> publish() || readToEnd(requireNonNull(run));
            case REMOVING -> finishRemoval();
            case REMOVED, DRAINED -> {
                giveUpDrain();
                yield false;
            }
        };
    }

    private void take(Order order) {
        ReconcileRun current = run;
        ReconcilePlan next = order.plan();
        if (current != null) {
            guarded(() -> commit(current));
        }
        removing = next == null;
        if (next != null) {
            closeWindows();
            plan = next;
            sourceTimes = order.times();
            removed = false;
            sources.follow(journalsOf(next));
            retryNs = FIRST_RETRY_NS;
            guarded(() -> {
                requireNonNull(publisher).watch(next, order.times());
                return open();
            });
        }
        order.done().complete(null);
    }

    private boolean finishRemoval() {
        AlertPublisher own = requireNonNull(publisher);
        ReconcileRun current = run;
        tickNs = clock.nanoTime() + TICK_NS;
        if (current != null && !lanes.contacted().isDone()) {
            giveUpDrain();
            return false;
        } else if (current != null && publish()) {
            return true;
        }
        long open = current == null ? 0 : current.reconciler().figures().open();
        closeWindows();
        folder.markRemoved();
        own.unwatch();
        release();
        latency.close();
        LOG.info("reconciliation {} is removed, with {} open windows", plan.name(), open);
        removing = false;
        removed = true;
        return true;
    }

    private boolean open() {
        if (folder.isRemoved()) {
            beginAnew();
        }
        holding = !folder.isReleased();
        ReconcileRun opened = newRun();
        if (!holding) {
            if (!sources.reach(opened.reconciler().place().progress())) {
                LOG.error(
                        "reconciliation {} begins anew, without its {} open windows: while it was stopped, the journals"
                                + " had to let go of changes that it had yet to read. millrace replay checks what they still have.",
                        plan.name(),
                        opened.reconciler().figures().open());
                closeWindows();
                beginAnew();
                opened = newRun();
            }
            folder.clearReleased();
            holding = true;
        }
        Reconciler reconciler = opened.reconciler();
        stored = reconciler.place().progress();
        rebuildPlace = Objects.requireNonNullElse(reconciler.rebuildPlace(), Progress.NONE);
        gauge.counted(reconciler.figures());
        if (gauge.isTroubled()) {
            // Only a commit shows that the trouble is over.
            opened.commitSoon();
        }
        if (publisher != null) {
            publisher.expectAlerts();
        }
        return true;
    }

    private ReconcileRun newRun() {
        List<Timeline.Source> held = sources.hold(plan.within());
        letters.open();
        ReconcileRun opened = new ReconcileRun(plan, folder.windows(), held, letters, latency, clock);
        opened.limitCommits(changesPerCommit);
        run = opened;
        return opened;
    }

    private void beginAnew() {
        folder.setWindowsAside();
        stored = Progress.NONE;
        rebuildPlace = Progress.NONE;
    }

    private boolean reopen() {
        long nowNs = clock.nanoTime();
        if (nowNs - reopenNs >= 0) {
            return open();
        }
        tickNs = Math.min(reopenNs, nowNs + IDLE_TICK_NS);
        if (gauge.isStopped()) {
            giveWay();
        }
        giveUpDrain();
        return false;
    }

    /** One that cannot go on keeps its changes in the journals only until that would pause a source for all others. */
    private void giveWay() {
        String source = sources.heldUp(stored, lanes.delivered().get());
        if (source != null) {
            if (holding) {
                LOG.error(
                        "reconciliation {} no longer keeps its unread changes, since the journal of source {} is full of them",
                        plan.name(),
                        source);
            }
            folder.markReleased();
            release();
        }
    }

    private void release() {
        holding = false;
        sources.release();
    }

    private boolean publish() {
        return requireNonNull(publisher).publish(requireNonNull(run).reconciler());
    }

    private boolean read(ReconcileRun current) {
        if (!awaited.isEmpty() && lanes.contacted().isDone()) {
            awaited.journalled(this::endOfAlerts);
        }

        // It comes first, so that stalls are reported although reading fails each time.
        boolean ticks = clock.nanoTime() - tickNs >= 0;
        if (ticks) {
            tick(current, clock.nanoTime());
        }
        seenSequence = sources.sequence();
        boolean more = current.read();
        long nowNs = clock.nanoTime();
        boolean due = current.isFull();
        if (ticks || !more || nowNs - observedNs >= TICK_NS) {
            Reconciler.Figures figures = observe(current, nowNs);
            due |= current.isCommitDue(figures, nowNs);
            if (current.hasNews(figures)) {
                activeUntilNs = nowNs + ACTIVE_NS;
                tickNs = Math.min(tickNs, nowNs + TICK_NS);
            }
        }
        if (!awaited.isEmpty() && lanes.contacted().isDone() && commitAwaited(current)) {
            return true;
        } else if (due) {
            return commit(current);
        }
        return (ticks && publish()) || more;
    }

    /** Commits the alerts that somebody waits for, if it has read that far, and tells whether it has. */
    private boolean commitAwaited(ReconcileRun current) {
        Timeline timeline = current.timeline();
        Supplier<TimeStanding> slowest = sourceTimes.get(timeline.slowestSource());
        boolean heldBack = timeline.isWaiting()
                && slowest != null
                && slowest.get().behind().compareTo(MAX_AWAITED_LAG) > 0;
        LongPredicate reached = micros -> heldBack || timeline.watermarkMicros() >= micros;
        if (!awaited.anyOf(reached) || (current.hasNews(observe(current, clock.nanoTime())) && !commit(current))) {
            return false;
        }
        awaited.committed(reached);
        return true;
    }

    private boolean readToEnd(ReconcileRun current) {
        if (current.read() && clock.nanoTime() - drainByNs < 0 && (!current.isFull() || commit(current))) {
            return true;
        }
        tick(current, clock.nanoTime());
        if (current.hasMoved()) {
            commit(current);
        }
        observe(current, clock.nanoTime());
        while (publish()) {
            // Each round is bounded, and the lanes deliver meanwhile.
        }
        drained.complete(null);
        return false;
    }

    private boolean commit(ReconcileRun current) {
        if (!current.commit()) {
            gauge.pause("Its dead letters cannot be stored. Make room on the disk.");
            return false;
        }
        stored = current.reconciler().place().progress();
        retryNs = FIRST_RETRY_NS;
        outage.end();
        if (gauge.isStopped()) {
            LOG.info("reconciliation {} runs again", plan.name());
        }
        gauge.resume();
        requireNonNull(publisher).expectAlerts();
        return true;
    }

    private void tick(ReconcileRun current, long nowNs) {
        long periodNs = nowNs - activeUntilNs < 0 ? TICK_NS : IDLE_TICK_NS;
        // All stages tick together, so that the pool's threads wake once for them.
        tickNs = nowNs - Math.floorMod(nowNs, periodNs) + periodNs;
        requireNonNull(publisher).tick(current.reconciler(), draining);
        rebuildPlace = Objects.requireNonNullElse(current.reconciler().rebuildPlace(), Progress.NONE);
        latency.writeIfDue(nowNs);
    }

    private Reconciler.Figures observe(ReconcileRun current, long nowNs) {
        observedNs = nowNs;
        Reconciler.Figures figures = current.reconciler().figures();
        Timeline timeline = current.timeline();
        gauge.counted(figures);
        maxDelayNs = figures.open() == 0
                ? IDLE_TICK_NS
                : Math.min(IDLE_TICK_NS, TimeUnit.NANOSECONDS.convert(plan.within()) / DELAYS_PER_WINDOW);
        gauge.reached(sources.clockOf(timeline.slowestSource()), timeline.watermarkMicros(), quietDelayNs / 1000);
        return figures;
    }

    /**
     * What was not committed is still in the journals. What they keep for retention alone may fill the disk, and a smaller
     * commit needs less of it.
     */
    private void waitForRoom(String why) {
        changesPerCommit = run == null ? changesPerCommit : run.smallerCommit();
        closeWindows();
        sources.freeDisk();
        retrySoon(why);
    }

    private void retrySoon(String why) {
        closeWindows();
        outage.failed(why);
        gauge.pause(why);
        reopenAfter(FIRST_RETRY_NS);
    }

    private void stopAlone(Throwable failure) {
        // Another exception's message may quote a row.
        String why = failure instanceof MillraceException
                ? String.valueOf(failure.getMessage())
                : "It failed with a %s, which the log shows."
                        .formatted(failure.getClass().getSimpleName());
        if (gauge.stop(why)) {
            LOG.error(
                    "reconciliation {} has stopped, and is tried again while all else goes on: {}",
                    plan.name(),
                    why,
                    failure instanceof MillraceException ? null : failure);
        }
        closeWindows();
        reopenAfter(retryNs);
        retryNs = Math.min(MAX_RETRY_NS, 2 * retryNs);
    }

    private void reopenAfter(long ns) {
        reopenNs = clock.nanoTime() + ns;
        tickNs = Math.min(reopenNs, clock.nanoTime() + IDLE_TICK_NS);
        giveUpDrain();
    }

    private void closeWindows() {
        CloseHelper.quietClose(run);
        run = null;
    }

    private void pause() {
        gauge.pause("Its journal of alerts is full, and waits for a lane or for room on the disk.");
        if (run != null) {
            run.commitSoon();
        }
        giveUpDrain();
        signal.await(TICK_NS);
        if (stopping) {
            throw new AgentTerminationException();
        }
    }

    /** A drain does not wait for what cannot go on. */
    private void giveUpDrain() {
        if (draining) {
            drained.complete(null);
        }
    }
}
