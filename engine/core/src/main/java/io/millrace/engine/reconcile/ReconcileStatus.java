package io.millrace.engine.reconcile;

import java.util.List;
import org.HdrHistogram.Histogram;

/**
 * How one reconciliation stands. Its counts run from its first start, through restarts.
 *
 * @param state {@code running}; {@code paused} while it lacks room; or {@code stopped} after an error, until an attempt succeeds
 * @param lagMs how far its time is behind the clock of its slowest source
 * @param openAlerts those raised, less those resolved
 * @param mutedUntil when its mute ends, in UTC; empty if it has none
 * @param stalled the sources whose clocks hold its windows open
 * @param failing what cannot be evaluated now, each as {@code left: why}, {@code right: why} or {@code expect: why}
 * @param deadLetters those that wait now
 * @param problem why it is not running; empty if it is
 * @param owner empty if nobody is named
 */
public record ReconcileStatus(
        String name,
        String state,
        long lagMs,
        long open,
        long matched,
        long missing,
        long mismatched,
        long duplicate,
        long unjudged,
        long resolved,
        long openAlerts,
        String mutedUntil,
        TimeToMatch timeToMatch,
        List<String> stalled,
        List<String> failing,
        long deadLetters,
        String problem,
        String owner) {

    /** The time between a key's two sides by the sources' clocks, for the matches since the process started. */
    public record TimeToMatch(long count, double p50Ms, double p99Ms, double maxMs) {
        static TimeToMatch of(Histogram nanoseconds) {
            return new TimeToMatch(
                    nanoseconds.getTotalCount(),
                    millis(nanoseconds.getValueAtPercentile(50)),
                    millis(nanoseconds.getValueAtPercentile(99)),
                    millis(nanoseconds.getMaxValue()));
        }

        private static double millis(long ns) {
            return Math.round(ns / 1e3) / 1e3;
        }
    }
}
