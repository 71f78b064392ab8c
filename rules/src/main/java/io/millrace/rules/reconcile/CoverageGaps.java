package io.millrace.rules.reconcile;

import io.millrace.engine.timeline.TimeCoverage;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Excuses a side whose partner may have come while that one's sources were not read, and says once how many it has
 * excused. The reconciler's thread owns it.
 */
final class CoverageGaps {
    private static final Logger LOG = LoggerFactory.getLogger(CoverageGaps.class);

    /** What rounding may add to a deadline. */
    private static final long ROUNDING_MICROS = 1_000_000;

    private final ReconcileSpec spec;
    private TimeCoverage coverage = TimeCoverage.COMPLETE;
    private long excused;
    private long gapEndMicros;

    CoverageGaps(ReconcileSpec spec) {
        this.spec = spec;
    }

    void follow(TimeCoverage next) {
        coverage = next;
    }

    /**
     * Is asked at the deadline of a window that would be reported, with the sides of which an unseen row could put it
     * right. One that was opened {@link Window#NEVER} is from before the start.
     */
    boolean excuse(long openedMicros, long deadlineMicros, boolean leftMayLack, boolean rightMayLack) {
        if (openedMicros == Window.NEVER) {
            return true;
        }
        OptionalLong end = coverage.gapEnd(
                source -> (leftMayLack && reads(spec.left(), source)) || (rightMayLack && reads(spec.right(), source)),
                openedMicros - TimeUnit.MICROSECONDS.convert(spec.within()),
                deadlineMicros);
        if (end.isPresent()) {
            excused++;
            gapEndMicros = Math.max(gapEndMicros, end.getAsLong());
        }
        return end.isPresent();
    }

    private static boolean reads(ReconcileSpec.Side side, String source) {
        return side.source() == null || source.equals(side.source());
    }

    /** Logs the count if no window that the gap touches can be open any more at that time. */
    void tell(long nowMicros) {
        if (excused > 0
                && nowMicros - gapEndMicros - ROUNDING_MICROS > 2 * TimeUnit.MICROSECONDS.convert(spec.within())) {
            tell();
        }
    }

    void tell() {
        if (excused > 0) {
            LOG.warn(
                    "reconciliation {} has passed over {} {} whose other side is unknown, since a source of that side"
                            + " was not read for a time before {}. Compare the tables for that time.",
                    spec.name(),
                    excused,
                    excused == 1 ? "key" : "keys",
                    Instant.EPOCH.plus(gapEndMicros, ChronoUnit.MICROS));
            excused = 0;
        }
    }
}
