package io.millrace.engine.snapshot;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.frame.FrameWriter;
import io.millrace.engine.frame.SnapshotMark;
import io.millrace.engine.frame.TableRef;
import io.millrace.engine.frame.TransactionBuffer;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.journal.SourceClock;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.row.RowsKind;
import io.millrace.engine.schema.TableSchema;
import java.util.HashMap;
import java.util.Map;

/** Writes a page to the journal as its rows stand at that point of the stream. The binlog reader's thread owns it. */
final class PageWriter {
    /** Bodies that fit in a block are read in place. */
    private static final int BODY_BYTES = 32 << 10;

    private static final int MAX_KNOWN_TABLES = 16;

    private final FrameWriter writer;
    private final TransactionBuffer buffer;
    private final SourceClock clock;
    private final SnapshotQueue jobs;
    private final Map<TableSchema, TableRef> tables = new HashMap<>();
    private final ByteWriter body = new ByteWriter(0);

    PageWriter(FrameWriter writer, Journal journal, SnapshotQueue jobs) {
        this.jobs = jobs;
        this.writer = writer;
        buffer = writer.newBuffer(journal.directory());
        clock = journal.sourceClock();
    }

    /**
     * Writes the rows up to the first whose present value is not known.
     *
     * @param leastVersion above what any lane has delivered, even from a tail of the journal that was lost
     */
    void write(SnapshotPage page, ConcurrentChanges watch, SnapshotPosition from, boolean last, long leastVersion) {
        SnapshotJob job = jobs.find(from.job());
        if (job == null) {
            return;
        }
        if (job.aim != null) {
            buffer.addAim(job.aim);
        }
        int runStart = 0;
        int row = 0;
        long written = 0;
        for (; row < page.rows(); row++) {
            ConcurrentChanges.Latest latest = watch.of(page, row);
            if (latest instanceof ConcurrentChanges.Unknown || (latest == null && page.doubtful.get(row))) {
                break;
            }
            if (latest != null || page.start(row + 1) - page.start(runStart) > BODY_BYTES) {
                addRun(page, runStart, row);
                runStart = latest == null ? row : row + 1;
            }
            if (latest instanceof ConcurrentChanges.Logged logged) {
                buffer.addRows(table(logged.layout()), RowsKind.SNAPSHOT, 1, logged.body(), 0, logged.body().length);
            }
            written += latest instanceof ConcurrentChanges.Gone ? 0 : 1;
        }
        addRun(page, runStart, row);
        boolean ended = last && row == page.rows();
        if (row > 0 || ended) {
            byte[] key = ended ? new byte[0] : page.key(row - 1);
            SnapshotPosition to = new SnapshotPosition(from.job(), ended, from.rows() + written, from.order(), key);
            SnapshotPlaces places =
                    SnapshotPlaces.read(writer.snapshotMark().place()).with(job, to, id -> jobs.find(id) != null);
            boolean underWay = !job.isResync() || jobs.hasUnreadSnapshots();
            writer.snapshot(buffer, leastVersion, clock.nowMicros(), new SnapshotMark(underWay, places.toBytes()));
        }
        buffer.close();
        body.clear(2 * BODY_BYTES);
    }

    /** Records that nothing more is to be read. */
    void end() {
        writer.snapshot(
                buffer,
                0,
                clock.nowMicros(),
                new SnapshotMark(false, writer.snapshotMark().place()));
    }

    private void addRun(SnapshotPage page, int from, int to) {
        if (to > from) {
            body.clear().put(page.encoder.bitmap());
            body.put(page.images.array(), page.start(from), page.start(to) - page.start(from));
            buffer.addRows(table(page.encoder.layout()), RowsKind.SNAPSHOT, to - from, body.array(), 0, body.size());
        }
    }

    private TableRef table(RowLayout layout) {
        if (tables.size() > MAX_KNOWN_TABLES) {
            tables.clear();
        }
        return tables.computeIfAbsent(layout.schema(), schema -> writer.newTable(layout));
    }
}
