package io.millrace.engine.reconcile;

import io.millrace.engine.frame.Commit;
import io.millrace.engine.frame.FrameWriter;
import io.millrace.engine.frame.SnapshotMark;
import io.millrace.engine.frame.TableRef;
import io.millrace.engine.frame.TransactionBuffer;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.position.AlertPosition;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.row.RowsKind;
import java.util.List;
import java.util.function.Consumer;

/** Writes one reconciliation's alerts into the journal that the lanes read. The reconciliation's thread owns it. */
final class AlertJournal implements AutoCloseable {
    private static final String STALLED = "stalled ";

    private final Journal journal;
    private final FrameWriter writer;
    private final TableRef table;

    /**
     * An empty journal begins before every alert. The lanes go by position, so they pass over those that they have.
     *
     * @param lanes how far each lane has come in these alerts
     * @param pause waits a moment while the journal is full, or throws to give up
     */
    AlertJournal(Journal journal, List<SourceProgress> lanes, Runnable pause) {
        this.journal = journal;
        long version = lanes.stream().mapToLong(SourceProgress::version).max().orElse(0);
        writer = journal.isEmpty()
                ? journal.begin(version, AlertPosition.START, version > 0, SnapshotMark.NONE, pause)
                : journal.resume(pause);
        table = writer.newTable(AlertTable.LAYOUT);
    }

    /** Where it ends. */
    AlertPosition position() {
        return (AlertPosition) writer.position();
    }

    void append(List<AlertStore.Entry> messages) {
        messages.forEach(message -> write(message.body(), message.number(), new AlertPosition(message.number(), 0), 1));
        writer.flush();
    }

    /** The notice takes no number from those that the windows make. */
    void append(StallNotice notice, ReconcilePlan plan) {
        AlertPosition end = notice.position();
        write(
                AlertTable.body(notice.alertOf(plan), notice.sinks()),
                end.offset(),
                end.at(end.number() == position().number() ? position().offset() : 1),
                end.offset());
        writer.flush();
    }

    /** Hands over the sources whose stalls an older release has noted here, and takes the notes out. */
    void handOverStalls(Consumer<String> successor) {
        for (String key : List.copyOf(writer.notes().keys(STALLED))) {
            successor.accept(key.substring(STALLED.length()));
            writer.notes().remove(key);
            writer.saveNotes();
        }
    }

    private void write(byte[] body, long micros, AlertPosition start, long end) {
        long nowMicros = Math.max(micros, journal.sourceClock().nowMicros());
        try (TransactionBuffer row = writer.newBuffer(journal.directory())) {
            row.addRows(table, RowsKind.INSERT, 1, body, 0, body.length);
            writer.commit(new Commit(start.span(start.offset(), end, null), micros, nowMicros), row);
        }
    }

    /** Ends an old segment, so that retention can take it although no alert comes. */
    void tick() {
        writer.tick();
    }

    @Override
    public void close() {
        writer.close();
    }
}
