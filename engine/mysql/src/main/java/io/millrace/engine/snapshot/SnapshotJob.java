package io.millrace.engine.snapshot;

import io.millrace.engine.change.Aim;
import io.millrace.engine.source.SnapshotStatus;
import io.millrace.engine.source.SnapshotTargets;
import io.millrace.engine.source.TableSnapshot;
import io.millrace.engine.sql.TableName;
import org.jspecify.annotations.Nullable;

/** One table's snapshot. The reader's thread changes it; any thread may read it. */
final class SnapshotJob implements TableSnapshot {
    static final long UNREAD = -1;

    /** How many rows it had when the server gave its estimate. */
    private record Outset(long estimatedRows, long rows, long atNs) {}

    final long id;

    /** Null if it is for every rule that takes a snapshot. */
    final @Nullable Aim aim;

    /** The version that the lanes must reach, once its last page is in the journal. */
    volatile long endVersion = UNREAD;

    volatile long rows;

    /** Whether some of its rows may have been read. */
    volatile boolean started;

    private final TableName table;
    private volatile Outset outset = new Outset(0, 0, 0);
    private volatile boolean ended;
    private volatile @Nullable String problem;

    SnapshotJob(long id, TableName table, @Nullable Aim aim) {
        this.id = id;
        this.table = table;
        this.aim = aim;
    }

    boolean isResync() {
        return aim != null && aim.isResync();
    }

    boolean isRead() {
        return endVersion != UNREAD;
    }

    /** Those of the lanes that are to take its rows. */
    SnapshotTargets among(SnapshotTargets lanes) {
        return aim == null ? lanes : lanes.aimedAt(aim);
    }

    @Override
    public TableName table() {
        return table;
    }

    @Override
    public long rows() {
        return rows;
    }

    @Override
    public boolean isEnded() {
        return ended;
    }

    @Override
    public @Nullable String problem() {
        return problem;
    }

    /** Notes the server's estimate, and that the reading goes on after that many rows. */
    void expect(long estimatedRows, long fromRows, long nowNs) {
        outset = new Outset(estimatedRows, fromRows, nowNs);
    }

    @Override
    public SnapshotStatus status(String source, long nowNs) {
        long read = rows;
        Outset from = outset;
        boolean unread = !isRead();
        String state = unread ? started ? "reading" : "queued" : "delivering";
        if (!unread || read >= from.estimatedRows()) {
            return new SnapshotStatus(source, table.toString(), state, read, null, null);
        }
        Long secondsLeft = null;
        if (read > from.rows()) {
            double secondsPerRow = (nowNs - from.atNs()) / 1e9 / (read - from.rows());
            secondsLeft = Math.max(1, Math.round(secondsPerRow * (from.estimatedRows() - read)));
        }
        return new SnapshotStatus(source, table.toString(), state, read, from.estimatedRows(), secondsLeft);
    }

    void end(@Nullable String why) {
        problem = why;
        ended = true;
    }
}
