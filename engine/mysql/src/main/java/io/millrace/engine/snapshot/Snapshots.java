package io.millrace.engine.snapshot;

import io.millrace.engine.catalog.ServerSchemas;
import io.millrace.engine.change.Aim;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.source.SnapshotStatus;
import io.millrace.engine.source.SnapshotTargets;
import io.millrace.engine.source.SourceSnapshots;
import io.millrace.engine.source.TableSnapshot;
import io.millrace.engine.sql.TableName;
import io.millrace.engine.thread.AgentThread;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.agrona.IoUtil;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The snapshots of one source, which a thread of their own reads. Any thread may call it. */
public final class Snapshots implements SourceSnapshots {
    private static final Logger LOG = LoggerFactory.getLogger(Snapshots.class);
    private static final Duration LISTING_TIMEOUT = Duration.ofSeconds(30);

    private final String source;
    private final SnapshotSettings settings;
    private final SnapshotTargets lanes;
    private final boolean newJournal;
    private final SnapshotQueue jobs;
    private final PageHandoff handoff;
    private final CompletableFuture<Long> leastVersion = new CompletableFuture<>();
    private final SnapshotReader reader;
    private final AgentThread thread;
    private volatile boolean closed;

    /**
     * Starts the thread, which reads nothing before {@link #begin}.
     *
     * @param file keeps the snapshots that are not finished
     */
    public Snapshots(
            SnapshotSettings settings,
            Journal journal,
            Path file,
            SnapshotTargets lanes,
            Consumer<Throwable> onFailure) {
        this.settings = settings;
        this.lanes = lanes;
        source = journal.source();
        newJournal = journal.isEmpty();
        jobs = new SnapshotQueue(file);
        handoff = new PageHandoff(journal, jobs);
        Path copyFile = file.resolveSibling(source + ".rows");
        IoUtil.deleteIfExists(copyFile.toFile());
        reader = new SnapshotReader(
                source,
                jobs,
                copyFile,
                handoff,
                lanes,
                new SnapshotSchedule(jobs, lanes, settings.rowsPerSecond(), journal::use),
                leastVersion);
        thread = new AgentThread(reader, reader::idle, reader::stop, onFailure);
    }

    @Override
    public void begin(List<SourceProgress> progress) {
        begin(progress, progress.stream().anyMatch(SourceProgress::inSnapshot));
    }

    @Override
    public void takeOver(List<SourceProgress> progress) {
        begin(progress, false);
    }

    private void begin(List<SourceProgress> progress, boolean unfinished) {
        if (newJournal && !progress.isEmpty() && jobs.hasSnapshots()) {
            LOG.warn("source {} has a new journal in a snapshot. Its unfinished tables are read again.", source);
        } else if (newJournal && unfinished && settings.onFirstRun()) {
            LOG.warn("source {} lost its dataDir in a snapshot. Every table is read again.", source);
            jobs.wantEveryTable();
        } else if (newJournal && unfinished) {
            LOG.error(
                    "source {} lost its dataDir in a snapshot, so rows of that snapshot are missing."
                            + " Run millrace snapshot for its tables again.",
                    source);
        } else if (newJournal && progress.isEmpty() && settings.onFirstRun()) {
            jobs.wantEveryTable();
        }
        leastVersion.complete(
                progress.stream().mapToLong(SourceProgress::version).max().orElse(0) + 1);
    }

    @Override
    public String source() {
        return source;
    }

    /** The binlog reader's side. */
    public PageHandoff handoff() {
        return handoff;
    }

    @Override
    public List<TableName> tables() {
        FollowedServer upstream = handoff.upstream();
        try {
            if (upstream == null) {
                throw new IOException("it has not connected yet");
            }
            return tables(upstream, lanes::take);
        } catch (IOException e) {
            throw new MillraceException(
                    "source %s cannot list its tables: %s. Try again when it is up.".formatted(source, e.getMessage()),
                    e);
        }
    }

    static List<TableName> tables(FollowedServer upstream, Predicate<TableName> wanted) throws IOException {
        try (MysqlConnection connection = MysqlConnection.open(upstream.endpoint(), LISTING_TIMEOUT)) {
            return ServerSchemas.tables(connection).stream().filter(wanted).toList();
        }
    }

    @Override
    public List<TableSnapshot> request(List<TableName> tables) {
        return List.copyOf(jobs.add(tables));
    }

    @Override
    public TableSnapshot request(TableName table, Aim aim, boolean anew) {
        return jobs.add(table, aim, anew);
    }

    @Override
    public boolean fillsMirrors() {
        return settings.onFirstRun();
    }

    @Override
    public long rowsPerSecond() {
        return settings.rowsPerSecond();
    }

    @Override
    public void tidy() {
        reader.leaveOtherServers();
    }

    @Override
    public List<SnapshotStatus> status() {
        return jobs.all().stream()
                .filter(job -> !job.isResync())
                .map(job -> job.status(source, System.nanoTime()))
                .toList();
    }

    @Override
    public @Nullable List<TableSnapshot> unfinished() {
        return !leastVersion.isDone() || jobs.isEveryTableDue()
                ? null
                : jobs.all().stream()
                        .filter(job -> !job.isResync())
                        .map(TableSnapshot.class::cast)
                        .toList();
    }

    @Override
    public boolean isClosed() {
        return closed;
    }

    @Override
    public void close() {
        closed = true;
        thread.stop();
        thread.join(Duration.ofSeconds(1));
    }
}
