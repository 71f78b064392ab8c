package io.millrace.engine.reconcile;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.position.Progress;
import io.millrace.engine.timeline.CommitTime;
import io.millrace.engine.timeline.TimeCoverage;
import io.millrace.engine.timeline.TimelinePosition;
import io.millrace.engine.write.Writes;
import java.util.List;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/**
 * One reconciliation's windows. It is given the changes of its sources in the order of their times, and has no clock of
 * its own, so the same changes always make the same alerts. One thread owns it, apart from {@link #figures}.
 */
public interface Reconciler extends AutoCloseable {
    /**
     * Counts since its state was begun.
     *
     * @param open the keys that wait for their other side, or for {@code expect} to hold
     * @param timeToMatch nanoseconds between the two sides by the sources' clocks, since this process started
     * @param openAlerts the alerts raised, less those that a {@code resolved} has ended
     * @param failing what cannot be evaluated now, each as {@code left: why}, {@code right: why} or {@code expect: why}
     */
    record Figures(
            long open,
            long matched,
            long missing,
            long mismatched,
            long duplicate,
            long unjudged,
            long resolved,
            long openAlerts,
            Histogram timeToMatch,
            List<String> failing) {
        /** Those of one that has raised no other kinds, and where nothing fails. */
        public Figures(long open, long matched, long missing, long mismatched, long resolved, Histogram timeToMatch) {
            this(
                    open,
                    matched,
                    missing,
                    mismatched,
                    0,
                    0,
                    resolved,
                    Math.max(0, missing + mismatched - resolved),
                    timeToMatch,
                    List.of());
        }

        /** How many alerts it has made, of all kinds. */
        public long reports() {
            return missing + mismatched + duplicate + unjudged + resolved;
        }
    }

    /** What the last {@link #commit} stored; {@link TimelinePosition#NONE} before the first. */
    TimelinePosition place();

    /** Whether opening it has dropped the stored windows, which no longer suit its sides. */
    default boolean hasDroppedWindows() {
        return false;
    }

    /** Has it report no side as missing that may lie in a gap of this coverage. Until then it knows of none. */
    void follow(TimeCoverage coverage);

    /**
     * Closes the windows that end before the change, and then takes it. The view is valid during the call.
     *
     * @return what could not be evaluated; each becomes a dead letter
     */
    List<Writes.Failure> accept(ChangeView change, CommitTime moment);

    /** Closes the windows that end before that time. No change that is still to come is earlier. */
    void advance(long micros);

    /** Whether it holds so much that it should be committed before it is given more. */
    boolean isFull();

    /** Whether a commit would store more than a later place and time. */
    default boolean hasUncommitted() {
        return true;
    }

    /** Stores the windows, the new alerts and the place, all or nothing. */
    void commit(TimelinePosition place);

    /** The committed alerts whose numbers are above that one, in order, and that many at most. */
    List<Alert> alertsAfter(long number, int limit);

    /** The alerts that a predecessor of an older release had open, as far as its note tells. Ask before any change. */
    default List<Alert> inheritedAlerts() {
        return List.of();
    }

    /** Lets the next commit drop the alerts up to that number. */
    void forgetAlerts(long number);

    /**
     * From where another instance would read the sources to rebuild the windows, as {@link #forgetAlerts} has last noted
     * it; null unless a lease is shared.
     */
    @Nullable
    Progress rebuildPlace();

    Figures figures();

    @Override
    void close();
}
