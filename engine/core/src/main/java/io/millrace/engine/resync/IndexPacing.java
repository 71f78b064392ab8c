package io.millrace.engine.resync;

import java.util.concurrent.TimeUnit;

/** Lets the index trail while the lanes need the processors to catch up. The resyncer's thread owns it. */
final class IndexPacing {
    private static final long SAMPLE_NS = TimeUnit.MILLISECONDS.toNanos(500);
    private static final long MAX_TRAIL_NS = TimeUnit.SECONDS.toNanos(30);

    /** The lanes have this long to get up to speed. */
    private static final long START_NS = TimeUnit.SECONDS.toNanos(1);

    private static final long BEHIND_MS = 2000;
    private static final long BACKLOG_BYTES = 256 << 10;
    private static final long BUSY_CHANGES_PER_SECOND = 10_000;

    private final ResyncSource source;
    private final ResyncLanes lanes;
    private long sampledNs;
    private long sampledChanges;
    private long atEndNs;
    private boolean busy;

    IndexPacing(ResyncSource source, ResyncLanes lanes, long nowNs) {
        this.source = source;
        this.lanes = lanes;
        sampledNs = nowNs;
        atEndNs = nowNs;
    }

    void atEnd(long nowNs) {
        atEndNs = nowNs;
    }

    boolean givesWay(long unreadBytes, long nowNs) {
        if (nowNs - sampledNs >= SAMPLE_NS) {
            long changes = lanes.changes();
            busy = (changes - sampledChanges) * 1e9 / (nowNs - sampledNs) > BUSY_CHANGES_PER_SECOND;
            sampledNs = nowNs;
            sampledChanges = changes;
        }
        long trailsNs = nowNs - atEndNs;
        return unreadBytes > BACKLOG_BYTES
                && trailsNs < (busy ? MAX_TRAIL_NS : START_NS)
                && areLanesBehind()
                && !source.journal().isFull();
    }

    /** A version is about the time of its commit. */
    private boolean areLanesBehind() {
        return (source.nowMicros() - lanes.deliveredVersion(source.name(), lanes::isDelivering)) / 1000 > BEHIND_MS;
    }
}
