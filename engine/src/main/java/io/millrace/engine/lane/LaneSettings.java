package io.millrace.engine.lane;

import java.time.Duration;

/**
 * How one lane runs.
 *
 * @param maxDelay how long a batch may wait for more writes when the lane is idle
 */
public record LaneSettings(int workers, int maxWrites, long maxBytes, Duration maxDelay, OnReset onReset) {
    public static final LaneSettings DEFAULT = new LaneSettings(
            Math.min(8, Math.max(2, Runtime.getRuntime().availableProcessors() - 2)),
            2000,
            4L << 20,
            Duration.ZERO,
            OnReset.REWRITE);

    /** What to do when the sink has lost data. */
    public enum OnReset {
        /** Write it again from the journal. */
        REWRITE,
        /** Go on from where the lane was. */
        RESUME,
        STOP
    }
}
