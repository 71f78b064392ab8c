package io.millrace.engine.reconcile;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.deadletter.DeadLetter;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.journal.SourceClock;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.Transaction;
import io.millrace.engine.timeline.Timeline;
import io.millrace.engine.timeline.TimelinePosition;
import io.millrace.engine.write.Writes;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.agrona.CloseHelper;
import org.agrona.concurrent.NanoClock;

/** A timeline that feeds open windows, and what is not yet committed of that. Its stage owns it. */
final class ReconcileRun implements AutoCloseable {
    private static final int MAX_CHANGES_PER_CYCLE = 4096;
    private static final int MAX_PENDING_LETTERS = 256;
    private static final int MIN_CHANGES_PER_COMMIT = 64;
    private static final long ALERT_COMMIT_NS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final long BUSY_COMMIT_NS = TimeUnit.SECONDS.toNanos(1);

    /** Where only other tables' changes have passed, a commit does no more than free the journals. */
    private static final long QUIET_COMMIT_NS = TimeUnit.SECONDS.toNanos(10);

    private final Reconciler reconciler;
    private final Timeline timeline;
    private final NanoClock clock;
    private final ReconcileLatency latency;
    private final Map<String, SourceClock> sourceClocks;
    private final UnevaluatedChanges letters;
    private final List<Timeline.Source> sources;
    private final List<DeadLetter> pending = new ArrayList<>();
    private long maxChanges = Long.MAX_VALUE;
    private long changes;
    private long committedReports;
    private long committedNs;
    private long checkedNs;
    private boolean joined;
    private boolean urged;

    /** Opens the windows, and goes on from their place. */
    ReconcileRun(
            ReconcilePlan plan,
            Path folder,
            List<Timeline.Source> sources,
            UnevaluatedChanges letters,
            ReconcileLatency latency,
            NanoClock clock) {
        this.latency = latency;
        sourceClocks = sources.stream()
                .map(Timeline.Source::journal)
                .collect(Collectors.toMap(Journal::source, Journal::sourceClock));
        this.clock = clock;
        committedNs = clock.nanoTime();
        checkedNs = committedNs;
        this.letters = letters;
        this.sources = sources;
        reconciler = plan.windows().apply(folder);
        committedReports = reconciler.figures().reports();
        try {
            String label = "reconciliation " + plan.name();
            timeline = reconciler.hasDroppedWindows()
                    ? Timeline.again(label, sources, reconciler.place(), new SideTables(plan))
                    : Timeline.live(label, sources, reconciler.place(), new SideTables(plan), false);
        } catch (RuntimeException e) {
            reconciler.close();
            throw e;
        }
        reconciler.follow(timeline);
    }

    /** How many changes to commit at a time after this run's commit has found no room. */
    long smallerCommit() {
        return Math.max(MIN_CHANGES_PER_COMMIT, changes / 4);
    }

    /** Commits after that many changes at most, until it has caught up. */
    void limitCommits(long limit) {
        maxChanges = limit;
    }

    Reconciler reconciler() {
        return reconciler;
    }

    Timeline timeline() {
        return timeline;
    }

    /** Gives the windows some more changes, or at least the time, and tells whether there may be more at once. */
    boolean read() {
        for (int i = 0; i < MAX_CHANGES_PER_CYCLE && !isFull(); i++) {
            if (!timeline.next()) {
                reconciler.advance(timeline.watermarkMicros());
                return !timeline.isWaiting();
            }
            changes++;
            ChangeView change = timeline.change();
            long takenNs = clock.nanoTime();
            for (Writes.Failure failure : reconciler.accept(change, timeline.moment())) {
                pending.add(DeadLetter.of(change, failure.rule(), failure.reason()));
            }
            time(change.transaction(), takenNs);
        }
        return true;
    }

    private void time(Transaction transaction, long takenNs) {
        long nowNs = clock.nanoTime();
        long waitedMicros =
                requireNonNull(sourceClocks.get(transaction.source())).nowMicros() - transaction.receivedMicros();
        latency.record(
                transaction.pullNs(), Math.max(0, waitedMicros * 1000 - (nowNs - takenNs)), nowNs - takenNs, nowNs);
    }

    /** Whether it has taken a change or raised an alert since its last commit. */
    boolean hasNews(Reconciler.Figures figures) {
        return changes > 0 || figures.reports() != committedReports;
    }

    /** Has a commit fall due although there may be nothing to store. */
    void commitSoon() {
        urged = true;
    }

    /** Whether a commit would store more than a later time, which reading again would give as well. */
    boolean hasMoved() {
        Progress stored = reconciler.place().progress();
        Progress shared = reconciler.rebuildPlace();
        return changes > 0
                || reconciler.hasUncommitted()
                || !timeline.place().progress().equals(stored)
                || (shared != null && !shared.equals(stored));
    }

    /** Whether it reads no more before a commit. */
    boolean isFull() {
        return reconciler.isFull() || changes >= maxChanges || pending.size() >= MAX_PENDING_LETTERS;
    }

    /** New alerts are committed at once, unless it is catching up, when they are late anyway. */
    boolean isCommitDue(Reconciler.Figures figures, long nowNs) {
        boolean reported = figures.reports() != committedReports;
        long sinceNs = nowNs - committedNs;
        if (hasJoined() || (reported && timeline.isWaiting() && sinceNs >= ALERT_COMMIT_NS)) {
            return true;
        } else if (sinceNs < BUSY_COMMIT_NS) {
            return false;
        } else if (urged || changes > 0 || reported) {
            return true;
        }
        boolean awaited = sources.stream().anyMatch(source -> source.journal().isFull());
        if (!awaited && nowNs - checkedNs < QUIET_COMMIT_NS) {
            return false;
        }
        checkedNs = nowNs;
        return hasMoved();
    }

    /** Whether it has found where it begins in a source, which must be stored at once. */
    private boolean hasJoined() {
        Set<String> stored = reconciler.place().clocks().keySet();
        joined = joined || (stored.size() == sources.size() && stored.containsAll(sourceClocks.keySet()));
        return !joined && !stored.equals(timeline.place().clocks().keySet());
    }

    /** False if the dead letters, which must be durable first, have no room. */
    boolean commit() {
        if (!pending.isEmpty() && !letters.store(pending, reconciler.place().progress())) {
            return false;
        }
        pending.clear();
        TimelinePosition place = timeline.place();
        reconciler.commit(place);
        timeline.release(place);
        changes = 0;
        maxChanges = timeline.isWaiting() ? Long.MAX_VALUE : maxChanges;
        committedReports = reconciler.figures().reports();
        committedNs = clock.nanoTime();
        checkedNs = committedNs;
        urged = false;
        return true;
    }

    @Override
    public void close() {
        CloseHelper.closeAll(timeline, reconciler);
    }
}
