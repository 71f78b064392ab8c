package io.millrace.engine.timeline;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.TableEvent;
import io.millrace.engine.frame.Blocks;
import io.millrace.engine.frame.Commit;
import io.millrace.engine.frame.FrameWriter;
import io.millrace.engine.frame.SnapshotMark;
import io.millrace.engine.frame.StreamCheckpoint;
import io.millrace.engine.frame.TableRef;
import io.millrace.engine.frame.TransactionBuffer;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.journal.JournalSettings;
import io.millrace.engine.position.PartitionPosition;
import io.millrace.engine.position.SourcePosition;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.row.RowsKind;
import io.millrace.engine.schema.Column;
import io.millrace.engine.schema.ColumnType;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.sql.TableName;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.List;

/** Writes one source's journal as a binlog reader would. */
final class Scribe implements AutoCloseable {
    private static final RowLayout WANTED = layout("t");
    private static final RowLayout OTHER = layout("other");

    final Journal journal;
    final FrameWriter writer;
    private final TableRef wanted;
    private final TableRef other;
    private Instant now = Instant.EPOCH;

    Scribe(Path folder, String source) {
        InstantSource time = () -> now;
        journal = Journal.open(
                source,
                folder.resolve(source),
                new JournalSettings(Duration.ofHours(8), 64 << 20),
                time.withZone(ZoneOffset.UTC));
        SourcePosition start = new PartitionPosition("log", 0, 4);
        writer = journal.isEmpty()
                ? journal.begin(0, start, false, SnapshotMark.NONE, () -> {})
                : journal.resume(() -> {});
        wanted = writer.newTable(WANTED);
        other = writer.newTable(OTHER);
    }

    /** One that writes what came before another's journal into those blocks. It is not closed. */
    Scribe(Scribe later, Blocks blocks) {
        journal = later.journal;
        writer = new FrameWriter(
                new StreamCheckpoint(journal.source(), "", 0, 0, new PartitionPosition("log", 0, 0), false), blocks);
        wanted = writer.newTable(WANTED);
        other = writer.newTable(OTHER);
    }

    private static RowLayout layout(String table) {
        return new RowLayout(new TableSchema("db", table, List.of(Column.of("id", ColumnType.INT)), List.of(0)));
    }

    /** A transaction that inserts those ids: into the wanted table, or if negative into another. */
    Scribe commit(long micros, int... ids) {
        return commitPadded(micros, 0, ids);
    }

    /** The same with a statement of that size before each row. */
    Scribe commitPadded(long micros, int paddingBytes, int... ids) {
        long offset = writer.position().stored().offset();
        Commit commit = new Commit(
                new PartitionPosition("log", 0, 0).span(offset, offset + 10, null), micros, TimelineTest.RECEIVED);
        writer.commit(commit, rows(RowsKind.INSERT, paddingBytes, ids));
        return this;
    }

    Scribe page(long micros, int... ids) {
        writer.snapshot(rows(RowsKind.SNAPSHOT, 0, ids), 0, micros, SnapshotMark.NONE);
        return this;
    }

    private TransactionBuffer rows(RowsKind kind, int paddingBytes, int... ids) {
        TransactionBuffer buffer = writer.newBuffer(journal.directory());
        for (int id : ids) {
            buffer.addStatement(new byte[paddingBytes], 0, paddingBytes);
            byte[] body = new ByteWriter(6).putByte(1).putByte(0).putInt(id).toArray();
            buffer.addRows(id < 0 ? other : wanted, kind, 1, body, 0, body.length);
        }
        return buffer;
    }

    /** Truncates the wanted table at that time. */
    Scribe empty(long micros) {
        writer.precedeWith(TableEvent.of(TableEvent.Kind.EMPTIED, new TableName("db", "t"), "TRUNCATE"));
        return commit(micros);
    }

    Scribe clock(long micros) {
        writer.clock(micros);
        return flush();
    }

    Scribe flush() {
        writer.flush();
        return this;
    }

    Scribe roll() {
        now = now.plus(Duration.ofHours(9));
        writer.tick();
        return this;
    }

    @Override
    public void close() {
        writer.close();
        journal.close();
    }
}
