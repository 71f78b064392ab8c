package io.millrace.engine.pipeline;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.Aim;
import io.millrace.engine.frame.Commit;
import io.millrace.engine.frame.FrameWriter;
import io.millrace.engine.frame.SnapshotMark;
import io.millrace.engine.frame.TransactionBuffer;
import io.millrace.engine.position.PartitionPosition;
import io.millrace.engine.position.SourcePosition;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.row.RowsKind;
import io.millrace.engine.schema.Column;
import io.millrace.engine.schema.ColumnType;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.source.JournalTurns;
import io.millrace.engine.source.JournalledSource;
import io.millrace.engine.source.RequiredStart;
import io.millrace.engine.source.SnapshotStatus;
import io.millrace.engine.source.SourceContext;
import io.millrace.engine.source.SourceGauge;
import io.millrace.engine.source.SourceRun;
import io.millrace.engine.source.SourceSnapshots;
import io.millrace.engine.source.TableAccess;
import io.millrace.engine.source.TableSnapshot;
import io.millrace.engine.source.TimeStanding;
import io.millrace.engine.sql.TableName;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/** A source that is no database: the test's thread writes its journal. Transaction N ends at the offset N. */
final class ManualSource implements JournalledSource, SourceRun {
    static final String NAME = "manual";

    private static final RowLayout LAYOUT =
            new RowLayout(new TableSchema("db", "t", List.of(Column.of("id", ColumnType.INT)), List.of(0)));

    private final SourceGauge gauge = new SourceGauge(Duration.ofSeconds(1));
    private final SourceSnapshots snapshots = new NoSnapshots();
    private final CompletableFuture<SourceContext> context = new CompletableFuture<>();
    private final CompletableFuture<Void> streaming = new CompletableFuture<>();
    private volatile @Nullable FrameWriter writer;
    private volatile long acknowledged = -1;

    static SourcePosition at(long offset) {
        return new PartitionPosition("log", 0, offset);
    }

    /** Begins the journal where the pipeline needs it to, and returns that. */
    Optional<RequiredStart> connect() {
        Optional<RequiredStart> start = context.thenCompose(SourceContext::requiredStart)
                .orTimeout(30, TimeUnit.SECONDS)
                .join();
        writer = context.join()
                .journal()
                .begin(
                        start.map(RequiredStart::lastVersion).orElse(0L),
                        start.map(RequiredStart::position).orElse(at(0)),
                        start.isPresent(),
                        SnapshotMark.NONE,
                        () -> {});
        streaming.complete(null);
        return start;
    }

    void commit() {
        FrameWriter out = requireNonNull(writer);
        long offset = out.position().stored().offset();
        byte[] body = new ByteWriter(6).putByte(1).putByte(0).putInt(1).toArray();
        TransactionBuffer rows = out.newBuffer(context.join().journal().directory());
        rows.addRows(out.newTable(LAYOUT), RowsKind.INSERT, 1, body, 0, body.length);
        out.commit(new Commit(new PartitionPosition("log", 0, 0).span(offset, offset + 1, null), 0, 0), rows);
        out.flush();
    }

    /** The offset that it was last told is durable; -1 before the first. */
    long acknowledged() {
        return acknowledged;
    }

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public SourceRun open(SourceContext given) {
        context.complete(given);
        return this;
    }

    @Override
    public SourceGauge gauge() {
        return gauge;
    }

    @Override
    public SourceSnapshots snapshots() {
        return snapshots;
    }

    @Override
    public Supplier<TimeStanding> keepTime() {
        throw new UnsupportedOperationException();
    }

    @Override
    public TableAccess newTableAccess() {
        throw new UnsupportedOperationException();
    }

    @Override
    public JournalTurns turns() {
        throw new UnsupportedOperationException();
    }

    @Override
    public void start() {}

    @Override
    public CompletableFuture<Void> streaming() {
        return streaming;
    }

    @Override
    public boolean acknowledge(SourcePosition durable) {
        acknowledged = durable.stored().offset();
        return true;
    }

    @Override
    public void stop() {
        CloseHelper.close(writer);
        writer = null;
    }

    @Override
    public boolean join(Duration limit) {
        return true;
    }

    private static final class NoSnapshots implements SourceSnapshots {
        @Override
        public String source() {
            return NAME;
        }

        @Override
        public void begin(List<SourceProgress> progress) {}

        @Override
        public void takeOver(List<SourceProgress> progress) {}

        @Override
        public List<TableName> tables() {
            return List.of();
        }

        @Override
        public List<TableSnapshot> request(List<TableName> tables) {
            return List.of();
        }

        @Override
        public TableSnapshot request(TableName table, Aim aim, boolean anew) {
            throw new UnsupportedOperationException();
        }

        @Override
        public boolean fillsMirrors() {
            return false;
        }

        @Override
        public long rowsPerSecond() {
            return 0;
        }

        @Override
        public void tidy() {}

        @Override
        public List<SnapshotStatus> status() {
            return List.of();
        }

        @Override
        public List<TableSnapshot> unfinished() {
            return List.of();
        }

        @Override
        public boolean isClosed() {
            return false;
        }

        @Override
        public void close() {}
    }
}
