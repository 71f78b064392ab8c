package io.millrace.engine.frame;

import io.millrace.engine.change.TableEvent;
import io.millrace.engine.position.SourcePosition;
import io.millrace.engine.position.Span;
import io.millrace.engine.row.RowLayout;
import java.nio.file.Path;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Numbers committed transactions, and writes them as frames. Small ones share a block until {@link #flush}. It knows
 * where the stream stands, which is where the binlog reader resumes. The binlog reader's thread owns it.
 */
public final class FrameWriter implements AutoCloseable {
    /** Room for a transaction's own frames, beside its changes. */
    private static final int OVERHEAD_BYTES = 512;

    private final Blocks blocks;
    private final BlockCutter cutter;
    private final StreamCheckpoint origin;
    private final FrameEncoder frames;
    private final PreparedTransactions prepared = new PreparedTransactions();

    private final JournalMetadata notes = new JournalMetadata();
    private final List<TableEvent> dueEvents = new ArrayList<>();
    private long dueEventBytes;
    private long lastDelayMicros;
    private long clockMicros;
    private long doubtedMicros;
    private SnapshotMark snapshot = SnapshotMark.NONE;
    private @Nullable CommitWatcher watcher;

    /** Stays set if writing fails half-way, so that the half is never marked as committed. */
    private boolean writing;

    private boolean largeNotes;
    private int lastTableId;
    private long segment;
    private long lastVersion;
    private long changeCount;
    private Span last;

    /** Goes on from the checkpoint. The first call of {@link Blocks#prepare} must begin a segment. */
    public FrameWriter(StreamCheckpoint from, Blocks blocks) {
        this.blocks = blocks;
        cutter = new BlockCutter(blocks);
        frames = new FrameEncoder(cutter);
        origin = from;
        segment = from.segment();
        lastVersion = from.lastVersion();
        last = from.position().emptySpan();
    }

    /** Takes over the prepared transactions that an earlier writer left. It comes before any other call. */
    void adopt(PreparedTransactions transactions) {
        transactions.forEach(prepared::put);
        transactions.forEach((xid, buffer) ->
                buffer.tables().forEach(table -> lastTableId = Math.max(lastTableId, table.id())));
    }

    /** Takes over how far the snapshots have come. It comes before anything is written. */
    public void adopt(SnapshotMark mark) {
        snapshot = mark;
    }

    void adoptClock(long micros) {
        clockMicros = micros;
    }

    /** Writes the source's zone with each table from now on, so that readers need no server to know it. */
    public void timeZone(@Nullable ZoneId zone) {
        frames.timeZone(zone);
    }

    public TableRef newTable(RowLayout layout) {
        return new TableRef(++lastTableId, layout);
    }

    /** Just after the last transaction. */
    public SourcePosition position() {
        return last.end();
    }

    /** Ends at the {@link #position}, and costs nothing to ask for. A source builds its next span on it. */
    public Span lastSpan() {
        return last;
    }

    /** How long after its commit the last transaction was received. */
    public long lastDelayMicros() {
        return lastDelayMicros;
    }

    public JournalMetadata notes() {
        return notes;
    }

    /** Writes the notes that have changed, although no transaction has come. */
    public void saveNotes() {
        begin(0);
        notes.writeChanged(cutter);
        end(0);
        flush();
    }

    public String journalId() {
        return origin.journalId();
    }

    /** Whether a write has failed half-way, after which it takes no more. */
    public boolean isBroken() {
        return writing;
    }

    public boolean isContinued() {
        return origin.continued();
    }

    /** Writes a committed transaction, and empties the buffer. */
    public void commit(Commit commit, TransactionBuffer changes) {
        begin(changes.bytes());
        putTransaction(commit, changes);
        end(changes.bytes());
        changes.close();
    }

    /** Writes a page of a snapshot where the stream stands, and empties the buffer. */
    public void snapshot(TransactionBuffer rows, long leastVersion, long nowMicros, SnapshotMark mark) {
        begin(rows.bytes());
        snapshot = mark;
        frames.putTables(rows);
        putSnapshot(
                rows.changes() == 0 ? lastVersion + 1 : Math.max(lastVersion + 1, Math.max(leastVersion, nowMicros)),
                rows.changes(),
                nowMicros);
        rows.copyTo(cutter);
        end(rows.bytes());
        rows.close();
    }

    private void putSnapshot(long firstVersion, long count, long micros) {
        frames.putSnapshot(firstVersion, count, micros, snapshot);
        lastVersion = firstVersion + count - 1;
        changeCount += count;
    }

    public SnapshotMark snapshotMark() {
        return snapshot;
    }

    public long changeCount() {
        return changeCount;
    }

    public long lastVersion() {
        return lastVersion;
    }

    /** Shows what it commits from now on to that watcher, or to none. */
    public void watch(@Nullable CommitWatcher next) {
        watcher = next;
    }

    /** Keeps an XA transaction until it is resolved. The buffer now belongs to this writer. */
    public void prepare(Commit commit, String xid, TransactionBuffer changes) {
        prepared.fit(changes);
        begin(changes.bytes());
        putTransaction(commit, null);
        frames.putPrepared(xid, changes);
        prepared.put(xid, changes);
        end(changes.bytes());
    }

    /** A buffer that spools to that folder, and has the journal make room there if it must. */
    public TransactionBuffer newBuffer(Path spoolDirectory) {
        return new TransactionBuffer(spoolDirectory, blocks::freeDisk);
    }

    /** Savepoints that spool as {@link #newBuffer} does. */
    public Savepoints newSavepoints(Path spoolDirectory) {
        return new Savepoints(spoolDirectory, blocks::freeDisk);
    }

    public boolean isPrepared(String xid) {
        return prepared.get(xid) != null;
    }

    public int preparedCount() {
        return prepared.count();
    }

    /** Commits or drops a prepared transaction. Its changes take their versions here. */
    public void resolve(Commit commit, String xid, boolean committed) {
        TransactionBuffer changes = prepared.get(xid);
        long bytes = committed && changes != null ? changes.bytes() : 0;
        begin(bytes);
        frames.putNamed(Frames.RESOLVED, xid);
        putTransaction(commit, committed ? changes : null);
        prepared.remove(xid);
        end(bytes);
    }

    /** Records that no transaction to come was committed before that time, and returns the latest such time. */
    public long clock(long micros) {
        if (micros > clockMicros) {
            begin(0);
            clockMicros = micros;
            frames.putTime(Frames.CLOCK, micros);
            end(0);
        }
        return clockMicros;
    }

    /** Records that transactions may be missing here, up to that time. */
    public void gap(long untilMicros) {
        begin(0);
        frames.putTime(Frames.GAP, untilMicros);
        end(0);
    }

    /**
     * Records an event for what the next transaction or jump passes over. They are written together, so no crash and no
     * segment's end comes between. A reader may get it twice, so it must not say that rows are gone.
     */
    public void precedeWith(TableEvent event) {
        dueEvents.add(event);
        dueEventBytes += Frames.HEADER_BYTES + event.toBytes().length;
    }

    private void putDueEvents() {
        if (dueEventBytes > 0) {
            dueEvents.forEach(frames::putTableEvent);
            dueEvents.clear();
            dueEventBytes = 0;
        }
    }

    /**
     * Keeps the next transaction from moving the source's time. It was committed no later than that. If that is just
     * when it was received, it says instead that the commit may have come any time after the transaction's own.
     */
    public void doubt(long latestMicros) {
        doubtedMicros = latestMicros;
    }

    /** Records that the source has come this far with no further transaction. */
    public void moveTo(SourcePosition later) {
        begin(0);
        putPosition(later);
        end(0);
    }

    /** Gives up all before that position, and the notes and prepared transactions, whose DDL and commits may be lost. */
    public void jumpTo(SourcePosition later) {
        List<String> xids = prepared.xids();
        long bytes = (long) xids.size() * OVERHEAD_BYTES;
        notes.keys("").forEach(notes::remove);
        begin(bytes);
        for (String xid : xids) {
            frames.putNamed(Frames.RESOLVED, xid);
            prepared.remove(xid);
        }
        notes.writeChanged(cutter);
        putDueEvents();
        putPosition(later);
        end(bytes);
        flush();
    }

    /** Lets readers see all that is committed. */
    public void flush() {
        if (!writing) {
            writing = true;
            cutter.emit(Blocks.End.COMMIT);
            writing = false;
        }
    }

    /** Begins a segment if one is due, although nothing is to be written. */
    public void tick() {
        flush();
        begin(0);
        end(0);
    }

    private void begin(long changeBytes) {
        if (writing) {
            throw new IllegalStateException("An earlier write to the journal failed half-way");
        }
        long noteBytes = notes.changedBytes() + dueEventBytes;
        long bytes = changeBytes + noteBytes + OVERHEAD_BYTES;
        largeNotes = noteBytes > 0 && bytes > Blocks.MAX_BYTES;
        if (bytes > Blocks.MAX_BYTES - cutter.size()) {
            flush();
        }
        while (cutter.size() == 0
                && blocks.prepare(
                        Math.max(bytes, Blocks.MAX_BYTES),
                        prepared.bytes() + notes.writtenBytes() + Blocks.MAX_BYTES)) {
            putCheckpoint();
        }
        writing = true;
    }

    private void end(long changeBytes) {
        writing = false;
        if (changeBytes + OVERHEAD_BYTES > Blocks.MAX_BYTES || largeNotes) {
            flush();
        }
    }

    private void putCheckpoint() {
        writing = true;
        frames.putCheckpoint(new StreamCheckpoint(
                origin.source(), origin.journalId(), ++segment, lastVersion, position(), origin.continued()));
        if (snapshot.isUnderWay() || snapshot.place().length > 0) {
            putSnapshot(lastVersion + 1, 0, 0);
        }
        // A reader that resumes here passes over the clock frames of earlier segments.
        if (clockMicros != 0) {
            frames.putTime(Frames.CLOCK, clockMicros);
        }
        notes.writeAll(cutter);
        prepared.forEach(frames::putPrepared);
        writing = false;
        flush();
    }

    private void putPosition(SourcePosition position) {
        last = position.emptySpan();
        frames.putPosition(position);
    }

    private void putTransaction(Commit commit, @Nullable TransactionBuffer changes) {
        lastDelayMicros = commit.receivedMicros() - commit.commitMicros();
        if (!commit.span().continues(last)) {
            putPosition(commit.span().start());
        }
        notes.writeChanged(cutter);
        putDueEvents();
        long count = changes == null ? 0 : changes.changes();
        long firstVersion = count == 0 ? lastVersion + 1 : Math.max(lastVersion + 1, commit.commitMicros());

        if (changes != null && count > 0) {
            frames.putTables(changes);
        }
        if (doubtedMicros != 0) {
            frames.putTime(Frames.DOUBT, doubtedMicros);
            doubtedMicros = 0;
        }
        frames.putTransaction(commit, firstVersion, count);
        if (changes != null && count > 0) {
            changes.copyTo(cutter);
            if (watcher != null) {
                changes.showTo(watcher);
            }
        }
        lastVersion = firstVersion + count - 1;
        changeCount += count;
        last = commit.span();
    }

    @Override
    public void close() {
        prepared.close();
    }
}
