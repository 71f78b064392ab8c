package io.millrace.engine.resync;

import java.util.concurrent.TimeUnit;

/** Lets the index trail while the lanes need the processors to catch up. The resyncer's thread owns it. */
final class IndexPacing {
    private static final long SAMPLE_NS = TimeUnit.MILLISECONDS.toNanos(200);
    private static final long MAX_TRAIL_NS = TimeUnit.SECONDS.toNanos(30);
    private static final long BEHIND_MS = 2000;
    private static final long BUSY_CHANGES_PER_SECOND = 10_000;

    private final ResyncSource source;
    private final ResyncLanes lanes;
    private long sampledNs;
    private long sampledChanges;
    private long atEndNs;
    private boolean catchingUp;

    IndexPacing(ResyncSource source, ResyncLanes lanes, long nowNs) {
        this.source = source;
        this.lanes = lanes;
        sampledNs = nowNs;
        atEndNs = nowNs;
    }

    void atEnd(long nowNs) {
        atEndNs = nowNs;
    }

    long trailsNs(long nowNs) {
        return nowNs - atEndNs;
    }

    boolean givesWay(long nowNs) {
        if (nowNs - sampledNs >= SAMPLE_NS) {
            long changes = lanes.changes();
            // A version is about the time of its commit.
            long behindMs = (source.nowMicros() - lanes.deliveredVersion(source.name(), lanes::isDelivering)) / 1000;
            catchingUp = behindMs > BEHIND_MS
                    && (changes - sampledChanges) * 1e9 / (nowNs - sampledNs) > BUSY_CHANGES_PER_SECOND;
            sampledNs = nowNs;
            sampledChanges = changes;
        }
        return catchingUp && trailsNs(nowNs) < MAX_TRAIL_NS && !source.journal().isFull();
    }
}
