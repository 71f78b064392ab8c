package io.millrace.engine.reconcile;

import io.millrace.engine.journal.Journal;
import io.millrace.engine.position.AlertPosition;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.source.TimeStanding;
import java.time.Duration;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/**
 * Copies a reconciliation's committed alerts and its stalls into their journal, and follows how far the lanes have
 * delivered them. The reconciliation's thread owns it.
 */
final class AlertPublisher implements AutoCloseable {
    private static final int MAX_ALERTS_PER_CYCLE = 256;

    private final Journal alerts;
    private final ReconcileStage.Lanes lanes;
    private Stalls stalls;
    private final @Nullable ReportedStalls reported;
    private final Runnable pause;

    /** Null while an empty journal waits for the lanes, whose versions it must go on from. */
    private @Nullable AlertJournal journal;

    private boolean unpublished = true;

    /** A drain reports the source whose stop has caused it, and none of those that it stops itself. */
    private boolean stallsSettled;

    /**
     * Makes one that has yet to open the journal.
     *
     * @param reported null unless a lease is shared
     * @param pause waits a moment while the journal is full, or throws to give up
     */
    AlertPublisher(
            Journal alerts,
            ReconcileStage.Lanes lanes,
            Stalls stalls,
            @Nullable ReportedStalls reported,
            Runnable pause) {
        this.alerts = alerts;
        this.lanes = lanes;
        this.stalls = stalls;
        this.reported = reported;
        this.pause = pause;
    }

    /** Follows the times of the plan's sources from now on. */
    void watch(ReconcilePlan plan, Map<String, Supplier<TimeStanding>> times) {
        stalls = new Stalls(plan.name(), plan.within(), times);
    }

    /** Notes that the reconciliation has left the configuration. */
    void unwatch() {
        stalls = new Stalls("", Duration.ZERO, Map.of());
    }

    /** Any thread may ask. */
    AlertsStatus status() {
        return new AlertsStatus(0, "", List.of());
    }

    /** Notes that the windows may hold new committed alerts. */
    void expectAlerts() {
        unpublished = true;
    }

    /** Copies some of the committed alerts from where their journal ends, and tells whether there were any. */
    boolean publish(Reconciler reconciler) {
        if (journal == null && (!alerts.isEmpty() || lanes.contacted().isDone())) {
            journal = new AlertJournal(
                    alerts,
                    delivered().flatMap(Stream::ofNullable).toList(),
                    reported == null ? List.of() : reported.sources(),
                    pause);
        }
        if (journal == null || !unpublished) {
            return false;
        }
        List<Alert> next = reconciler.alertsAfter(journal.number(), MAX_ALERTS_PER_CYCLE);
        journal.append(next);
        unpublished = !next.isEmpty();
        return unpublished;
    }

    /** Has the windows forget what is delivered, and journals stalls. False if the journal is not open yet. */
    boolean tick(Reconciler reconciler, boolean draining) {
        if (journal == null) {
            return false;
        }
        LongSummaryStatistics numbers = delivered()
                .mapToLong(lane -> lane == null ? 0 : ((AlertPosition) lane.position()).number())
                .summaryStatistics();
        // The windows keep an alert until every sink has it, so a journal that is lost takes none with it.
        reconciler.forgetAlerts(Math.min(journal.number(), numbers.getMin()));
        if (!stallsSettled) {
            stalls.check(journal, numbers.getMax(), alerts.sourceClock().nowMicros());
            stallsSettled = draining;
        }
        journal.tick();
        return true;
    }

    /** The sources whose stall has been journalled, and has not ended. */
    List<String> stalled() {
        return journal == null ? List.of() : journal.stalled();
    }

    /** Notes the stalls for a successor, once every sink has been told of them. */
    void noteReportedStalls() {
        if (reported != null && journal != null && delivered().allMatch(journal::isDeliveredTo)) {
            reported.update(journal.stalled());
        }
    }

    /** For each lane; null for one that has no progress in the alerts. */
    private Stream<@Nullable SourceProgress> delivered() {
        return lanes.delivered().get().stream().map(lane -> lane.of(alerts.source()));
    }

    @Override
    public void close() {
        CloseHelper.close(journal);
    }
}
