package io.millrace.engine.mysql.replication;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.binlog.CorruptEventException;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.Outage;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.frame.FrameWriter;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.journal.SourceClock;
import io.millrace.engine.mysql.Endpoint;
import io.millrace.engine.mysql.Galera;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.engine.mysql.ServerError;
import io.millrace.engine.mysql.position.BinlogPosition;
import io.millrace.engine.snapshot.FollowedTables;
import io.millrace.engine.snapshot.PageHandoff;
import io.millrace.engine.source.RequiredStart;
import io.millrace.engine.source.SourceGauge;
import java.io.IOException;
import java.time.Duration;
import java.time.ZoneId;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.agrona.CloseHelper;
import org.agrona.concurrent.Agent;
import org.agrona.concurrent.AgentTerminationException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows one source into its journal. The journal's last commit is its only resume point, so a connection may be cut
 * at any byte. Its own thread calls {@link #doWork}, which waits for the server; any thread may call {@link #stop}.
 */
final class BinlogReader implements Agent {

    private static final Logger LOG = LoggerFactory.getLogger(BinlogReader.class);
    private static final Duration PAUSE = Duration.ofMillis(100);

    /** On that server, the position's file has turned out to be another than the one that was read. */
    private record Replaced(String identity, BinlogPosition position) {}

    private final SourceSettings settings;
    private final Journal journal;
    private final ReadPolicy policy;
    private final PageHandoff snapshots;
    private final FollowedTables tables;
    private final JournalStart journalStart;
    private final Outage outage;
    private final PrimaryFinder primaryFinder;
    private final SourceGauge gauge = new SourceGauge(BinlogDump.HEARTBEAT);
    private final DumpErrors dumpErrors;
    private final CompletableFuture<Void> streaming = new CompletableFuture<>();
    private final CountDownLatch stopped = new CountDownLatch(1);
    private final SchemaFetcher schemaFetcher;
    private final @Nullable SchemaCheckpoint checkpoint;
    private volatile @Nullable MysqlConnection connection;
    private volatile @Nullable WatermarkEmitter watermarks;
    private @Nullable FrameWriter writer;
    private @Nullable ReplicationSession session;
    private int host;
    private @Nullable BinlogPosition failedAfter;
    private @Nullable Replaced replaced;

    /**
     * Makes a binlog reader that has not connected yet.
     *
     * @param origin where the lanes need an empty journal to begin; if nowhere, the source's {@code start} decides
     * @param checkpoint null unless a lease is shared
     */
    BinlogReader(
            SourceSettings settings,
            Journal journal,
            ReadPolicy policy,
            CompletableFuture<Optional<RequiredStart>> origin,
            PageHandoff snapshots,
            @Nullable SchemaCheckpoint checkpoint) {
        this.checkpoint = checkpoint;
        this.snapshots = snapshots;
        tables = new FollowedTables(settings.name(), snapshots, BinlogFilter::covers);
        this.settings = settings;
        this.journal = journal;
        schemaFetcher = new SchemaFetcher(policy.required());
        journalStart = new JournalStart(settings, journal, schemaFetcher, origin, checkpoint);
        this.policy = policy;
        outage = new Outage(LOG, "source " + settings.name());
        primaryFinder = new PrimaryFinder(settings, policy.required());
        dumpErrors = new DumpErrors(settings);
    }

    @Override
    public String roleName() {
        return "puller-" + settings.name();
    }

    SourceGauge gauge() {
        return gauge;
    }

    FollowedTables tables() {
        return tables;
    }

    /** Has it journal the source's time, which a reconciliation needs. Any thread may call it, at any time. */
    synchronized TimeGauge keepTime() {
        WatermarkEmitter emitter = watermarks != null ? watermarks : new WatermarkEmitter(settings, gauge);
        watermarks = emitter;
        return emitter.gauge();
    }

    /** Completes when the server has first begun to send events. */
    CompletableFuture<Void> streaming() {
        return streaming;
    }

    @Override
    public int doWork() {
        try {
            if (session == null) {
                connect();
            } else if (watermarks != null && session.canBeginKeepingTime()) {
                // What the source's time depends on is asked before the binlog is.
                disconnect();
            } else {
                pull(session);
            }
        } catch (IOException e) {
            retry(dumpErrors.explain(settings.hosts().get(host), e, position(), streaming.isDone()));
        } catch (UnavailableException e) {
            retry(Objects.requireNonNullElse(e.getMessage(), e.toString()));
        } catch (CorruptEventException e) {
            // This may stop the source, so the transactions that were whole are journalled first.
            abandonConnection();
            backOff(dumpErrors.explainCorrupt(e, position()));
        }
        return 1;
    }

    private void pull(ReplicationSession open) throws IOException {
        boolean searching = !open.hasFoundPosition();
        if (!open.pull()) {
            return;
        }
        // A failure in mid-stream may come again at the same transaction, after events that prove nothing.
        if (failedAfter == null || open.isAtEnd() || !failedAfter.equals(position())) {
            failedAfter = null;
            outage.end();
        }
        gauge.heard(requireNonNull(writer), open.isIdle(), open.isInTransaction());
        streaming.complete(null);
        if (searching && open.hasFoundPosition()) {
            requireNonNull(connection).timeout(BinlogDump.SILENCE_LIMIT);
        }
        if (open.isIdle() && primaryFinder.findsUnusable(open.server())) {
            // Connecting again tells why, and tries the other hosts.
            disconnect();
        } else if (open.isIdle()) {
            Endpoint current = settings.hosts().get(host);
            primaryFinder
                    .betterHost(current, requireNonNull(position()).gtids())
                    .ifPresent(better -> {
                        LOG.warn(
                                "source {} moves from {}, which is idle, to {}, which has newer writes",
                                settings.name(),
                                current,
                                better);
                        disconnect();
                        host = settings.hosts().indexOf(better);
                    });
        }
    }

    private void connect() throws IOException {
        if (writer == null && !journal.isEmpty()) {
            writer = followed(journal.resume(this::pause));
        }
        if (writer == null && !journalStart.isKnown()) {
            pause(Duration.ofMillis(5));
            return;
        }
        Endpoint endpoint = settings.hosts().get(host);
        MysqlConnection opened = MysqlConnection.open(endpoint, BinlogDump.SILENCE_LIMIT);
        connection = opened;
        ServerInfo server = inspect(endpoint, opened);
        setClock(opened);
        if (writer == null) {
            schemaFetcher.follow(server);
            writer = followed(journalStart.begin(server, opened, snapshots.firstMark(), this::pause));
            disconnect();
            return;
        }
        resume(writer, server, opened);
    }

    private void resume(FrameWriter into, ServerInfo found, MysqlConnection opened) throws IOException {
        BinlogPosition position = BinlogPosition.of(into.position());
        Replaced doubt = new Replaced(found.identity(), position);
        BinlogContinuity continuity = BinlogContinuity.of(
                found, opened, position, BinlogFingerprint.read(into.notes(), position), doubt.equals(replaced));
        requireContinues(continuity, found, into);
        ServerInfo server = continuity.named();
        schemaFetcher.follow(server);
        if (dumpErrors.allowsGapAfter(position)) {
            journalStart.jump(into, server, opened);
            disconnect();
            dumpErrors.forget();
            return;
        }
        if (continuity.mayHaveLostAnonymous()) {
            throw new ServerError(
                    DumpErrors.CANNOT_SEND_BINLOG,
                    "it does not have that file, and the transactions that came next may have had no GTIDs");
        }
        ZoneId zone = settings.timeZone() != null ? settings.timeZone() : ServerZone.read(opened);
        into.timeZone(zone);
        WatermarkEmitter emitter = watermarks;
        if (emitter != null) {
            emitter.connected(server.upstream(), opened);
        }
        BinlogDump dump = new ResumePoint(server, position, dumpErrors.hasRefused(server.endpoint(), position))
                .open(opened, journalStart.replicaId(into.journalId()));
        if (!continuity.confirms(dump.file(), dump.fileSeconds())) {
            replaced = doubt;
            disconnect();
            return;
        }
        session = new ReplicationSession(
                settings.name(), server, dump, into, policy, journal, schemaFetcher, snapshots, emitter);
        tables.follow(server.upstream(), zone);
        snapshots.connected(server.upstream(), into);
        LOG.info(
                "source {} reads {} ({}) from {}",
                settings.name(),
                server.endpoint(),
                opened.serverVersion(),
                position);
    }

    private void requireContinues(BinlogContinuity continuity, ServerInfo server, FrameWriter into) throws IOException {
        // A version is at least its change's commit time, but what was left out has no version.
        boolean leavesOut = !settings.skip().isEmpty() || settings.acceptGapAfter() != null;
        String mismatch = continuity.mismatch(leavesOut ? 0 : into.lastVersion() / 1_000_000);
        if (mismatch == null) {
            mismatch = continuity.divergence(RowSample.read(into.notes()));
        }
        if (mismatch == null) {
            return;
        }
        // A cluster's node catches up, and its address may lead to another node next time.
        if (settings.hosts().size() > 1 || server.galera().isPresent()) {
            throw new UnavailableException(mismatch + " It is refused; waiting for a host that has them.");
        }
        throw new MillraceException("source %s stopped: %s Point it at the right server. %s"
                .formatted(settings.name(), mismatch, JournalStart.AFRESH_REMEDY));
    }

    /** A host that cannot be used stops the source only if there is no other. */
    private ServerInfo inspect(Endpoint endpoint, MysqlConnection opened) throws IOException {
        boolean several = settings.hosts().size() > 1;
        ServerInfo server;
        try {
            server = ServerInfo.inspect(endpoint, opened);
            boolean hidesChanges = server.replicating() && !server.logsWhatItApplies();
            server.requireUsable(several || (hidesChanges && ReplicationFilter.mayApply(opened, policy.required())));
            BinlogFilter.requireLogged(endpoint, opened, policy.required());
        } catch (MillraceException e) {
            throw several ? new UnavailableException(String.valueOf(e.getMessage()), e) : e;
        }
        if (writer != null && several && !server.hasGtids() && !streaming.isDone()) {
            LOG.warn(
                    "source {} cannot follow a failover, since {} has GTIDs off. Set gtid_mode = ON.",
                    settings.name(),
                    endpoint);
        }
        if (writer != null && !streaming.isDone()) {
            server.galera()
                    .flatMap(Galera::obstacle)
                    .ifPresent(why ->
                            LOG.warn("source {} cannot move to another node of its cluster: {}", settings.name(), why));
        }
        return server;
    }

    private void setClock(MysqlConnection opened) throws IOException {
        SourceClock clock = journal.sourceClock();
        long beforeMicros = clock.nowMicros();
        clock.set(opened.nowMicros(), beforeMicros, clock.nowMicros());
    }

    private FrameWriter followed(FrameWriter opened) {
        if (checkpoint != null) {
            checkpoint.follow(opened);
        }
        return opened;
    }

    /** How far the journal has come; null before it has begun. */
    private @Nullable BinlogPosition position() {
        return writer == null ? null : BinlogPosition.of(writer.position());
    }

    private void retry(String why) {
        abandonConnection();
        backOff(why);
    }

    private void abandonConnection() {
        BinlogPosition position = position();
        if (position != null
                && (session != null || dumpErrors.hasRefused(settings.hosts().get(host), position))) {
            failedAfter = position;
        }
        disconnect();
    }

    private void backOff(String why) {
        if (stopped.getCount() > 0) {
            host = (host + 1) % settings.hosts().size();
            gauge.enter(SourceGauge.State.UNAVAILABLE, why);
            pause(outage.failed(why));
        }
    }

    private void disconnect() {
        snapshots.disconnected();
        CloseHelper.quietClose(connection);
        ReplicationSession ended = session;
        session = null;
        CloseHelper.close(ended);
    }

    private void pause() {
        gauge.enter(SourceGauge.State.PAUSED, "Its journal is full, and waits for a lane or for room on the disk.");
        pause(PAUSE);
    }

    private void pause(Duration time) {
        try {
            if (stopped.await(time.toNanos(), TimeUnit.NANOSECONDS)) {
                throw new AgentTerminationException();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new AgentTerminationException(e);
        }
    }

    /** Ends whatever {@link #doWork} is waiting for. */
    void stop() {
        stopped.countDown();
        schemaFetcher.close();
        CloseHelper.quietClose(connection);
    }

    @Override
    public void onClose() {
        disconnect();
        primaryFinder.close();
        CloseHelper.close(watermarks);
        CloseHelper.close(writer);
    }
}
