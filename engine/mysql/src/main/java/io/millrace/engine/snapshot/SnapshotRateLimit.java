package io.millrace.engine.snapshot;

import io.millrace.engine.source.ReadAheadLimit;
import io.millrace.engine.source.SnapshotTargets;
import io.millrace.engine.sql.TableName;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.TimeUnit;

/** Keeps a snapshot to its rate, and only a little ahead of the lanes. The reader's thread owns it. */
final class SnapshotRateLimit {
    private static final int FIRST_PAGE_ROWS = 32;
    private static final int MAX_PAGE_ROWS = 4096;
    private static final int PAGES_PER_SECOND = 10;

    private static final int MAX_AHEAD_BYTES = 4 << 20;

    private record Sent(TableName table, long lastVersion, long rows, long bytes, long rowsAhead, long atNs) {}

    private final long rowsPerSecond;
    private final SnapshotTargets lanes;
    private final Deque<Sent> ahead = new ArrayDeque<>();
    private final ReadAheadLimit window = new ReadAheadLimit();
    private long aheadRows;
    private long aheadBytes;
    private long dueNs = System.nanoTime();
    private long pageRows = FIRST_PAGE_ROWS;

    SnapshotRateLimit(long rowsPerSecond, SnapshotTargets lanes) {
        this.rowsPerSecond = rowsPerSecond;
        this.lanes = lanes;
    }

    /** The next table's rows may be far wider. */
    void startTable(TableName table) {
        window.startTable(lanes.maxRate(table));
        pageRows = FIRST_PAGE_ROWS;
    }

    int pageRows() {
        // Half, so that one page is read while another is delivered.
        long rows = Math.min(pageRows, window.rows() / 2);
        return (int) Math.max(1, rowsPerSecond == 0 ? rows : Math.min(rows, rowsPerSecond / PAGES_PER_SECOND));
    }

    boolean allowsPage(long nowNs) {
        while (!ahead.isEmpty()
                && lanes.deliveredVersion(ahead.getFirst().table())
                        >= ahead.getFirst().lastVersion()) {
            Sent delivered = ahead.removeFirst();
            aheadRows -= delivered.rows();
            aheadBytes -= delivered.bytes();
            window.delivered(delivered.rowsAhead(), nowNs - delivered.atNs());
        }
        return nowNs - dueNs >= 0 && aheadRows + pageRows() <= window.rows() && aheadBytes <= MAX_AHEAD_BYTES;
    }

    /** Notes a page whose reading began then, of which that many rows were written. */
    void sent(TableName table, SnapshotPage page, long startNs, long writtenRows, long lastVersion) {
        if (rowsPerSecond > 0) {
            dueNs = startNs + page.rows() * TimeUnit.SECONDS.toNanos(1) / rowsPerSecond;
        }
        long fitting = (long) SnapshotPage.MAX_BYTES * page.rows() / Math.max(1, page.images.size());
        // A page that was cut short is followed by a small one, which gives its rows less time to change.
        pageRows = Math.min(Math.min(MAX_PAGE_ROWS, fitting), Math.max(1, 4 * writtenRows));
        if (writtenRows > 0) {
            aheadRows += writtenRows;
            ahead.add(new Sent(table, lastVersion, writtenRows, page.images.size(), aheadRows, System.nanoTime()));
            aheadBytes += page.images.size();
        }
    }
}
