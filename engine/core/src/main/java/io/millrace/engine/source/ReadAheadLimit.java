package io.millrace.engine.source;

import java.util.concurrent.TimeUnit;

/**
 * How many rows of a snapshot or a resync may wait for the lanes. A live change waits behind them, so they are as many as the slowest
 * lane has lately delivered in a tenth of a second, beyond what a single row takes. The reader's thread owns it.
 */
public final class ReadAheadLimit {
    private static final long DELAY_NS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final long MAX_ROWS = 12_288;

    /** The next table may go to a slower sink. */
    private static final long MAX_ROWS_OF_NEW_TABLE = 16;

    /** Rows that make no write pass at once, and the next may all make one. So a known rate sets a limit, down to this. */
    private static final long LEAST_LIMIT_ROWS = 128;

    private long rows = 1;
    private long limitRows = MAX_ROWS;
    private long singleRowNs = Long.MAX_VALUE;

    public long rows() {
        return rows;
    }

    public void startTable(double maxWritesPerSecond) {
        limitRows = (long) Math.max(LEAST_LIMIT_ROWS, Math.min(MAX_ROWS, maxWritesPerSecond / 2));
        rows = Math.min(rows, MAX_ROWS_OF_NEW_TABLE);
    }

    /** Notes that a page took that long, with that many rows waiting once it was written. */
    public void delivered(long waitingRows, long tookNs) {
        // Measuring it anew lets a snapshot get on beside a lane that is always behind.
        singleRowNs = waitingRows == 1 ? tookNs : Math.min(singleRowNs, tookNs);
        long targetNs = singleRowNs + Math.max(DELAY_NS, singleRowNs / 2);
        double fitting = (double) waitingRows * targetNs / Math.max(1, tookNs);
        rows = tookNs > targetNs
                ? Math.max(1, Math.min(rows, (long) fitting))
                : Math.max(rows, Math.min(2 * rows, (long) Math.ceil(fitting)));
        rows = Math.min(rows, limitRows);
    }
}
