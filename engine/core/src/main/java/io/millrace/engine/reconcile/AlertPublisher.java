package io.millrace.engine.reconcile;

import io.millrace.engine.error.MillraceException;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.position.AlertPosition;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.source.TimeStanding;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Moves a reconciliation's committed alerts into its ledger, copies what that releases and the notices of stalls into
 * their journal, and follows how far the lanes have delivered them. One thread at a time owns it, apart from its status.
 */
final class AlertPublisher implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(AlertPublisher.class);
    private static final int ALERTS_PER_READ = 256;
    private static final long JOURNAL_TICK_MS = 60_000;

    private static final Comparator<AlertPosition> ORDER =
            Comparator.comparingLong(AlertPosition::number).thenComparingLong(AlertPosition::offset);

    private final String name;
    private final PipelineAlerts pipeline;
    private final Stalls stalls;
    private final AlertAdmin.Member own;
    private final AlertLedger ledger;
    private final Journal alerts;
    private final ReconcileStage.Lanes lanes;
    private final Runnable pause;

    /** Null while the journal is empty and nothing is to be sent. */
    private @Nullable AlertJournal journal;

    /** Null before it watches, and while the reconciliation is out of the configuration. */
    private volatile @Nullable StallWatch watch;

    private boolean removed;
    private boolean begun;

    /** Whether the windows may hold committed alerts that the ledger lacks. */
    private boolean untaken = true;

    /** The journal has every message up to this number that it is to get. */
    private long sent;

    /** Its notices that the journal lacks. */
    private List<StallNotice> notices = List.of();

    private long journalTickMs;

    /** A drain reports the source whose stop has caused it, and none of those that it stops itself. */
    private boolean stallsSettled;

    /**
     * Makes one that has yet to open the journal.
     *
     * @param pause waits a moment while the journal is full, or throws to give up
     */
    AlertPublisher(
            String name,
            PipelineAlerts pipeline,
            AlertAdmin.Member own,
            Journal alerts,
            ReconcileStage.Lanes lanes,
            Runnable pause) {
        this.name = name;
        this.pipeline = pipeline;
        this.own = own;
        this.alerts = alerts;
        this.lanes = lanes;
        this.pause = pause;
        stalls = pipeline.stalls();
        ledger = own.ledger();
    }

    /** Follows the times of the plan's sources from now on. After {@link #unwatch}, it begins with no open alert. */
    void watch(ReconcilePlan plan, Map<String, Supplier<TimeStanding>> times) {
        StallWatch next = new StallWatch(plan, times, () -> ledger.summary().isMuted(), nowMicros());
        stalls.add(next);
        watch = next;
        pipeline.admin().add(name, own);
        try {
            load();
        } catch (MillraceException e) {
            // The next cycle meets it again, and stops this reconciliation alone.
            LOG.debug("the alerts of {} cannot be read", name, e);
        }
    }

    private void load() {
        if (removed) {
            ledger.clear();
            removed = false;
        }
        ledger.load();
    }

    /** Notes that the reconciliation has left the configuration. */
    void unwatch() {
        pipeline.admin().remove(name);
        stalls.remove(name);
        ledger.release();
        watch = null;
        removed = true;
    }

    /** Any thread may ask. */
    AlertsStatus status() {
        AlertStore.Summary summary = ledger.summary();
        StallWatch current = watch;
        return new AlertsStatus(
                summary.open(),
                summary.isMuted() ? Instant.ofEpochMilli(summary.mutedUntilMs()).toString() : "",
                current == null ? List.of() : current.stalled());
    }

    /** Notes that the windows may hold new committed alerts. */
    void expectAlerts() {
        untaken = true;
    }

    /** Moves some alerts on, and tells whether there were any. */
    boolean publish(Reconciler reconciler) {
        StallWatch current = watch;
        if (current == null) {
            return false;
        }

        begin(current, reconciler);
        if (send(current.plan)) {
            return true;
        }
        untaken = untaken && ledger.take(number -> reconciler.alertsAfter(number, ALERTS_PER_READ));
        return untaken;
    }

    /** Opens what an earlier run has left. That can fail, which must stop no other reconciliation. */
    private void begin(StallWatch current, Reconciler reconciler) {
        if (begun && !removed) {
            return;
        }

        load();

        if (!alerts.isEmpty()) {
            journal().handOverStalls(source -> stalls.adopt(current, source));
        }
        if (ledger.summary().taken() == 0) {
            // Only a notice can have moved a journal past alerts that it has never had.
            ledger.inherit(
                    reconciler.inheritedAlerts(),
                    position().offset() == 1 ? position().number() : 0);
        }
        sent = Math.max(ledger.summary().delivered(), position().number());

        pipeline.handOverReportedStalls(name, source -> stalls.adopt(current, source));
        findNotices();
        begun = true;
    }

    private void findNotices() {
        stalls.journalled(name, position());
        notices = stalls.carriedBy(name).stream()
                .filter(notice -> !position().includes(notice.position()))
                .toList();
    }

    private boolean send(ReconcilePlan plan) {
        long released = ledger.summary().released();
        // An empty journal goes on from the lanes' versions.
        if ((sent >= released && notices.isEmpty())
                || (journal == null && !lanes.contacted().isDone())) {
            return false;
        }

        StallNotice notice = notices.isEmpty() ? null : notices.get(0);
        long upTo =
                notice == null ? released : Math.min(released, notice.position().number());
        if (sent < upTo) {
            List<AlertStore.Entry> next = ledger.messages(sent, upTo);
            if (!next.isEmpty()) {
                journal().append(next);
            }
            sent = next.isEmpty() ? upTo : position().number();
            return true;
        }

        if (notice == null || released < notice.after()) {
            return false;
        }
        journal().append(notice, plan);
        sent = Math.max(sent, position().number());
        findNotices();
        return true;
    }

    private AlertJournal journal() {
        if (journal == null) {
            journal = new AlertJournal(
                    alerts, delivered().flatMap(Stream::ofNullable).toList(), pause);
        }
        return journal;
    }

    private AlertPosition position() {
        return journal == null ? AlertPosition.START : journal.position();
    }

    /** Ends a mute that is over, has what is delivered forgotten, and notices stalls. A {@link #publish} should follow. */
    void tick(Reconciler reconciler, boolean draining) {
        StallWatch current = watch;
        if (current == null) {
            return;
        }

        begin(current, reconciler);
        ledger.tick();
        forgetDelivered();
        AlertCopy copy = own.copy();
        if (copy != null) {
            copy.saveIfDue();
        }
        reconciler.forgetAlerts(copy == null ? ledger.summary().delivered() : copy.covered());

        if (!stallsSettled) {
            if (stalls.check(current, nowMicros(), draining, lanes.contacted().isDone() ? this::nextPlace : null)) {
                // Before any sink has the notice, so that a successor makes no second one.
                boolean unused = pipeline.admin().awaitCopy();
                findNotices();
            }
            stallsSettled = draining;
        }

        long nowMs = pipeline.clock().millis();
        if (journal != null && Math.abs(nowMs - journalTickMs) >= JOURNAL_TICK_MS) {
            journalTickMs = nowMs;
            journal.tick();
        }
    }

    private void forgetDelivered() {
        AlertStore.Summary summary = ledger.summary();
        if (summary.delivered() < summary.released() || !stalls.carriedBy(name).isEmpty()) {
            AlertPosition slowest = positions().min(ORDER).orElse(position());
            ledger.delivered(Math.min(
                    Math.min(sent, summary.released()),
                    slowest.includes(position()) ? Long.MAX_VALUE : slowest.number()));
            stalls.forget(name, position(), slowest);
        }
    }

    /** After all that is released, and after whatever a lane has passed in a journal that was lost. */
    private Stalls.Place nextPlace() {
        long released = ledger.summary().released();
        own.save();
        AlertPosition last = Stream.of(
                        positions(),
                        stalls.carriedBy(name).stream().map(StallNotice::position),
                        Stream.of(position(), new AlertPosition(released, 1)))
                .flatMap(Function.identity())
                .max(ORDER)
                .orElseThrow();
        return new Stalls.Place(released, last.at(Math.max(last.offset() + 1, nowMicros())));
    }

    private long nowMicros() {
        return ChronoUnit.MICROS.between(Instant.EPOCH, pipeline.clock().instant());
    }

    private Stream<AlertPosition> positions() {
        return delivered().map(lane -> lane == null ? AlertPosition.START : (AlertPosition) lane.position());
    }

    /** For each lane; null for one that has no progress in the alerts. */
    private Stream<@Nullable SourceProgress> delivered() {
        return lanes.delivered().get().stream().map(lane -> lane.of(alerts.source()));
    }

    @Override
    public void close() {
        try {
            if (begun) {
                own.save();
            }
        } catch (MillraceException e) {
            // The windows' note for a successor has not passed the older copy.
            LOG.debug("the copy of the alerts of {} is not saved", name, e);
        } finally {
            CloseHelper.closeAll(ledger, journal);
        }
    }
}
