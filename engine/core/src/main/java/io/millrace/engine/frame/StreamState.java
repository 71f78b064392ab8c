package io.millrace.engine.frame;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.position.SnapshotPhase;
import io.millrace.engine.position.SourcePosition;
import io.millrace.engine.position.StoredPosition;
import io.millrace.engine.position.Transaction;
import org.jspecify.annotations.Nullable;

/** Where a reader of frames stands: what the checkpoint, position, transaction and snapshot frames have said so far. */
final class StreamState {
    private @Nullable StreamCheckpoint checkpoint;
    private @Nullable Transaction transaction;

    private SnapshotMark snapshot = SnapshotMark.NONE;

    /** Takes in a frame of one of those types. A checkpoint or a position counts as a transaction without changes. */
    Transaction apply(int type, ByteReader body) {
        Transaction next;
        if (type == Frames.TRANSACTION) {
            next = readTransaction(body, transaction());

        } else if (type == Frames.SNAPSHOT) {
            next = readPage(body, transaction());
        } else if (type == Frames.POSITION) {
            next = emptyAt(StoredPosition.read(body).decode(), transaction().lastVersion());
        } else {
            StreamCheckpoint read = StreamCheckpoint.read(body);
            checkpoint = read;
            next = emptyAt(read.position(), read.lastVersion());
        }
        transaction = next;
        return next;
    }

    boolean hasStarted() {
        return transaction != null;
    }

    Transaction transaction() {
        return requireNonNull(transaction, "no checkpoint");
    }

    /** The checkpoint that would be written here. */
    StreamCheckpoint checkpoint() {
        StreamCheckpoint first = requireNonNull(checkpoint);
        Transaction last = transaction();
        return new StreamCheckpoint(
                first.source(), first.journalId(), first.segment(), last.lastVersion(), last.end(), first.continued());
    }

    private Transaction emptyAt(SourcePosition position, long lastVersion) {
        StreamCheckpoint first = requireNonNull(checkpoint);

        return new Transaction(
                first.source(), first.journalId(), lastVersion + 1, 0, 0, 0, position.emptySpan(), phase(), null);
    }

    private Transaction readTransaction(ByteReader in, Transaction previous) {
        return new Transaction(
                previous.source(),
                previous.journalId(),
                in.i64(),
                in.i64(),
                in.i64(),
                in.i64(),
                previous.span().readNext(in),
                phase(),
                null);
    }

    private Transaction readPage(ByteReader in, Transaction previous) {
        long firstVersion = in.i64();
        long count = in.i64();
        long micros = in.i64();
        snapshot = SnapshotMark.read(in);
        return new Transaction(
                previous.source(),
                previous.journalId(),
                firstVersion,
                count,
                micros,
                micros,
                previous.span().emptyAtEnd(),
                count == 0 ? phase() : snapshot.isUnderWay() ? SnapshotPhase.PAGE : SnapshotPhase.RESYNC_PAGE,
                null);
    }

    private SnapshotPhase phase() {
        return snapshot.isUnderWay() ? SnapshotPhase.UNDER_WAY : SnapshotPhase.NONE;
    }

    SnapshotMark snapshotMark() {
        return snapshot;
    }
}
