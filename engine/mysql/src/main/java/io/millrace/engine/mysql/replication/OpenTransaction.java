package io.millrace.engine.mysql.replication;

import io.millrace.engine.binlog.Event;
import io.millrace.engine.change.TableEvent;
import io.millrace.engine.frame.Commit;
import io.millrace.engine.frame.FrameWriter;
import io.millrace.engine.frame.Savepoints;
import io.millrace.engine.frame.TransactionBuffer;
import io.millrace.engine.journal.SourceClock;
import io.millrace.engine.mysql.position.BinlogSpan;
import io.millrace.engine.mysql.position.Gtid;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The transaction whose events are arriving. Nothing of it reaches the writer before its end. */
final class OpenTransaction implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(OpenTransaction.class);

    /** The source's clock is known to a round trip, so an honest commit time may seem a little ahead of it. */
    private static final long CLOCK_SLACK_MICROS = 2_000_000;

    /** The cause of a skipped transaction's events. */
    static final String SKIP = "a skipped transaction";

    private static final int MAX_PREPARED = 10_000;

    private final FrameWriter writer;
    private final ReadPolicy policy;
    private final SourceClock clock;
    private final @Nullable WatermarkEmitter watermarks;
    private final Path spoolDirectory;
    private final Savepoints savepoints;
    private final MissedChanges missed;
    private final LockWaits waits = new LockWaits();
    private TransactionBuffer changes;
    private boolean started;
    private boolean skipped;
    private long serverId;
    private String file = "";
    private long startOffset;
    private @Nullable Gtid gtid;
    private long commitMicros;

    OpenTransaction(
            FrameWriter writer,
            ReadPolicy policy,
            SourceClock clock,
            @Nullable WatermarkEmitter watermarks,
            Path spoolDirectory) {
        this.watermarks = watermarks;
        this.writer = writer;
        this.policy = policy;
        this.clock = clock;
        this.spoolDirectory = spoolDirectory;
        savepoints = writer.newSavepoints(spoolDirectory);
        changes = writer.newBuffer(spoolDirectory);
        missed = new MissedChanges(writer);
    }

    /** Begins one, with its commit time if that is known already. */
    void start(long serverId, String file, long offset, @Nullable Gtid gtid, long commitMicros) {
        this.serverId = serverId;
        this.file = file;
        startOffset = offset;
        this.gtid = gtid;
        this.commitMicros = commitMicros;
        started = true;
        skipped = !policy.skip().isEmpty()
                && (policy.skip().contains(file + ":" + offset) || policy.skip().contains(String.valueOf(gtid)));
        if (skipped) {
            LOG.warn("The transaction {} is left out, as the source's skip list says", name());
        }
    }

    boolean isStarted() {
        return started;
    }

    boolean isSkipped() {
        return started && skipped;
    }

    /** What names it in the skip list. */
    String id() {
        return gtid != null ? gtid.toString() : file + ":" + startOffset;
    }

    String name() {
        return "at " + file + ":" + startOffset + (gtid == null ? "" : " (GTID " + gtid + ")");
    }

    long startOffset() {
        return startOffset;
    }

    LockWaits waits() {
        return waits;
    }

    TransactionBuffer changes() {
        return changes;
    }

    /** Notes something that it does to tables, and that none of its changes tells of. */
    void miss(TableEvent event) {
        missed.add(event);
    }

    void savepoint(String name) {
        savepoints.set(name, changes.mark());
    }

    void rollBackTo(String name) {
        TransactionBuffer.Mark mark = savepoints.rollBackTo(name);
        if (mark == null) {
            // The server leaves out a savepoint that was set before the transaction's first write.
            changes.close();
        } else {
            changes.rollBackTo(mark);
        }
    }

    void end(Event last, long endOffset, boolean committed) {
        if (!committed) {
            changes.close();
        }
        Commit commit = commit(last, endOffset);
        // A rollback is logged only where it could not undo everything.
        missed.commit();
        writer.commit(commit, changes);
        close();
    }

    void prepare(Event last, long endOffset, String xid) {
        if (!skipped && writer.preparedCount() >= MAX_PREPARED) {
            throw new UnreadableException(
                    "It prepares an XA transaction while " + MAX_PREPARED
                            + " others wait for their commit, which is the limit. XA RECOVER lists those that were left behind.");
        }
        Commit commit = commit(last, endOffset);
        missed.prepare(xid);
        writer.prepare(commit, xid, changes);
        changes = writer.newBuffer(spoolDirectory);
        close();
    }

    void resolve(Event last, long endOffset, String xid, boolean committed) {
        if (committed && !skipped && !writer.isPrepared(xid)) {
            if (writer.isContinued()) {
                throw new UnreadableException(
                        "It commits an XA transaction that was prepared before this journal began, in a binlog file that is"
                                + " purged, so its rows are not known.");
            }
            LOG.warn(
                    "The XA transaction that commits {} was prepared in a binlog file that is not at hand, and is left out",
                    name());
        }
        Commit commit = commit(last, endOffset);
        missed.resolve(xid);
        if (committed && (skipped || !writer.isPrepared(xid))) {
            missed.add(TableEvent.unknown(skipped ? SKIP : "an XA transaction that is not in the binlog"));
        }
        if (committed) {
            missed.commit();
        }
        writer.resolve(commit, xid, committed && !skipped);
        close();
    }

    private Commit commit(Event last, long endOffset) {
        long nowMicros = clock.nowMicros();
        long micros = commitMicros != 0 ? commitMicros : last.seconds() * 1_000_000;
        if (commitMicros == 0 && waits.hasDelayed(last, watermarks == null || watermarks.isOwn(last.serverId()))) {
            writer.doubt(nowMicros);
        }
        if (watermarks != null) {
            watermarks.onCommit(writer, last.serverId(), micros);
        }
        // A client can SET timestamp, and one date in the future would drag every later version along.
        long capped = micros > nowMicros + CLOCK_SLACK_MICROS ? nowMicros : micros;
        BinlogSpan previous = (BinlogSpan) writer.lastSpan();
        return new Commit(previous.next(serverId, file, startOffset, endOffset, gtid), capped, nowMicros);
    }

    /** Forgets it. */
    @Override
    public void close() {
        started = false;
        changes.close();
        savepoints.close();
        missed.clear();
    }
}
