package io.millrace.rules.reconcile;

import io.millrace.engine.reconcile.Alert;
import io.millrace.engine.reconcile.Reconciler;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.HdrHistogram.Histogram;

/** A reconciliation's figures. The reconciler's thread counts; any thread may read. */
final class ReconcileCounts {
    private final Histogram timeToMatch = new Histogram(2);
    /** A copy for readers, who may ask too often to be given one each. */
    private Histogram published = timeToMatch.copy();

    private long open;
    private long matched;
    private long missing;
    private long mismatched;
    private long resolved;
    private long duplicate;
    private long unjudged;
    private long ended;

    ReconcileCounts(CommitSummary.Counts counts) {
        open = counts.open();
        matched = counts.matched();
        missing = counts.missing();
        mismatched = counts.mismatched();
        resolved = counts.resolved();
        duplicate = counts.duplicate();
        unjudged = counts.unjudged();
        ended = counts.ended();
    }

    synchronized void addOpen(int windows) {
        open += windows;
    }

    synchronized void matchedAfter(long micros) {
        matched++;
        timeToMatch.recordValue(Math.min(Long.MAX_VALUE / 4, TimeUnit.MICROSECONDS.toNanos(micros)));
    }

    synchronized void reported(Alert.Kind kind) {
        missing += kind == Alert.Kind.MISSING ? 1 : 0;
        mismatched += kind == Alert.Kind.MISMATCH ? 1 : 0;
        duplicate += kind == Alert.Kind.DUPLICATE ? 1 : 0;
        unjudged += kind == Alert.Kind.UNJUDGED ? 1 : 0;
    }

    /** Counts a {@code resolved} that ends that many alerts. */
    synchronized void resolved(int alerts) {
        resolved++;
        ended += alerts;
    }

    /** Undoes what was counted for a second time while the windows were rebuilt. */
    synchronized void resetMatched(long count) {
        matched = count;
        timeToMatch.reset();
        published = timeToMatch.copy();
    }

    /** Lets readers see the times to match so far. */
    synchronized void publish() {
        if (published.getTotalCount() != timeToMatch.getTotalCount()) {
            published = timeToMatch.copy();
        }
    }

    synchronized CommitSummary.Counts counts() {
        return new CommitSummary.Counts(open, matched, missing, mismatched, resolved, duplicate, unjudged, ended);
    }

    synchronized Reconciler.Figures figures(List<String> failing) {
        long openAlerts = Math.max(0, missing + mismatched + duplicate + unjudged - ended);
        return new Reconciler.Figures(
                open, matched, missing, mismatched, duplicate, unjudged, resolved, openAlerts, published, failing);
    }
}
