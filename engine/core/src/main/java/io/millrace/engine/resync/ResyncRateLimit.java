package io.millrace.engine.resync;

import io.millrace.engine.source.ReadAheadLimit;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/** Keeps a source's resyncs to its {@code snapshotRate}, and only a little ahead of the lanes. The resyncer's thread owns it. */
final class ResyncRateLimit {
    /** The stream waits while a page is compared with the index. */
    private static final int MAX_PAGE_ROWS = 1024;

    private static final int PAGE_BYTES = 512 << 10;
    private static final int PAGES_PER_SECOND = 10;

    private record Sent(long lastVersion, Set<String> sinks, long rows, long rowsAhead, long atNs) {}

    private final String source;
    private final long rowsPerSecond;
    private final ResyncLanes lanes;
    private final Deque<Sent> ahead = new ArrayDeque<>();
    private final ReadAheadLimit window = new ReadAheadLimit();
    private long aheadRows;
    private long fittingRows = MAX_PAGE_ROWS;
    private long dueNs;

    /** A rate of 0 is no limit. */
    ResyncRateLimit(String source, long rowsPerSecond, ResyncLanes lanes, long nowNs) {
        this.source = source;
        this.rowsPerSecond = rowsPerSecond;
        this.lanes = lanes;
        dueNs = nowNs;
        window.startTable(lanes.maxRate());
    }

    int pageRows() {
        // Half, so that one page is read while another is delivered.
        long rows = Math.min(fittingRows, window.rows() / 2);
        return (int) Math.max(1, rowsPerSecond == 0 ? rows : Math.min(rows, rowsPerSecond / PAGES_PER_SECOND));
    }

    /** A sink that is down holds up no other: its pages wait in the journal. */
    boolean allowsPage(long nowNs) {
        while (!ahead.isEmpty()) {
            Sent first = ahead.getFirst();
            if (lanes.deliveredVersion(source, sink -> first.sinks.contains(sink) && lanes.isDelivering(sink))
                            < first.lastVersion
                    || (!first.sinks.isEmpty() && !lanes.isAnyDelivering())) {
                break;
            }
            ahead.removeFirst();
            aheadRows -= first.rows;
            window.delivered(first.rowsAhead, nowNs - first.atNs);
        }
        return nowNs - dueNs >= 0 && aheadRows + pageRows() <= window.rows();
    }

    /** Notes a step that began then and had that many rows, of which some count against the rate. */
    void sent(long startNs, long nowNs, int rows, int pacedRows, long lastVersion, Set<String> sinks) {
        if (rowsPerSecond > 0) {
            dueNs = startNs + pacedRows * TimeUnit.SECONDS.toNanos(1) / rowsPerSecond;
        }
        if (rows > 0) {
            aheadRows += rows;
            ahead.add(new Sent(lastVersion, sinks, rows, aheadRows, nowNs));
        }
    }

    void rowsTake(long bytesPerRow) {
        fittingRows = Math.max(1, Math.min(MAX_PAGE_ROWS, PAGE_BYTES / Math.max(1, bytesPerRow)));
    }
}
