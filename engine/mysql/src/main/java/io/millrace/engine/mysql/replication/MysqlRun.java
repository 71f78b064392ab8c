package io.millrace.engine.mysql.replication;

import io.millrace.engine.journal.Lookbacks;
import io.millrace.engine.mysql.position.BinlogPosition;
import io.millrace.engine.position.SourcePosition;
import io.millrace.engine.snapshot.Snapshots;
import io.millrace.engine.source.JournalTurns;
import io.millrace.engine.source.SourceContext;
import io.millrace.engine.source.SourceGauge;
import io.millrace.engine.source.SourceRun;
import io.millrace.engine.source.SourceSnapshots;
import io.millrace.engine.source.TableAccess;
import io.millrace.engine.source.TimeStanding;
import io.millrace.engine.thread.AgentThread;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One source's binlog reader and its snapshots, each on a thread of its own. */
final class MysqlRun implements SourceRun {
    private final Snapshots snapshots;
    private final @Nullable SchemaCheckpoint checkpoint;
    private final BinlogReader reader;
    private final Lookbacks lookbacks;
    private final BinlogLookback lookback;
    private final Consumer<Throwable> onFailure;
    private @Nullable AgentThread thread;

    MysqlRun(SourceSettings settings, SourceContext context) {
        onFailure = context.onFailure();
        snapshots = new Snapshots(
                settings.snapshot(), context.journal(), context.snapshotsFile(), context.snapshotTargets(), onFailure);
        Path file = context.checkpointFile();
        checkpoint = file == null ? null : new SchemaCheckpoint(file, settings.name(), context.watched());
        reader = new BinlogReader(
                settings,
                context.journal(),
                new ReadPolicy(context.watched(), context.required(), settings.skip(), true),
                context.requiredStart(),
                snapshots.handoff(),
                checkpoint);
        lookbacks = context.journal().lookbacks();
        lookback = new BinlogLookback(settings, reader.gauge()::state);
        lookbacks.readFrom(lookback);
    }

    @Override
    public SourceGauge gauge() {
        return reader.gauge();
    }

    @Override
    public SourceSnapshots snapshots() {
        return snapshots;
    }

    @Override
    public TableAccess newTableAccess() {
        return reader.tables().newAccess();
    }

    @Override
    public JournalTurns turns() {
        return snapshots.handoff().turns();
    }

    @Override
    public Supplier<TimeStanding> keepTime() {
        return reader.keepTime()::standing;
    }

    @Override
    public void start() {
        thread = new AgentThread(reader, Thread::onSpinWait, reader::stop, onFailure);
    }

    @Override
    public CompletableFuture<Void> streaming() {
        return reader.streaming();
    }

    /** The server keeps its binlog whoever has read it, so only the tables' definitions are moved on, for a standby. */
    @Override
    public boolean acknowledge(SourcePosition durable) {
        return checkpoint != null && checkpoint.moveTo(BinlogPosition.of(durable));
    }

    @Override
    public void stop() {
        lookbacks.stop();
        lookback.close();
        if (thread == null) {
            reader.onClose();
        } else {
            thread.stop();
        }
    }

    @Override
    public boolean join(Duration limit) {
        return thread == null || thread.join(limit);
    }
}
