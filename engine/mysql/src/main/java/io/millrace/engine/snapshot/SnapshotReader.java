package io.millrace.engine.snapshot;

import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.Outage;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.mysql.ServerError;
import io.millrace.engine.source.SnapshotTargets;
import io.millrace.engine.sql.TableName;
import io.millrace.engine.thread.Signal;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.agrona.CloseHelper;
import org.agrona.concurrent.Agent;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.spi.LoggingEventBuilder;

/** Works through one source's jobs, a page in each duty cycle. Its own thread owns it, apart from {@link #stop}. */
final class SnapshotReader implements Agent {
    private static final Logger LOG = LoggerFactory.getLogger(SnapshotReader.class);

    /** No such database or table, no grant on it, or one that the server cannot open. It would hold up all that follow. */
    private static final Set<Integer> LASTING_ERRORS =
            Set.of(1017, 1033, 1044, 1049, 1142, 1143, 1146, 1168, 1194, 1195, 1286, 1812, 1814, 1932);

    private static final Set<Integer> MISSING = Set.of(1049, 1146);
    private static final Set<Integer> DENIED = Set.of(1044, 1142, 1143);

    private static final long MIN_WAIT_NS = TimeUnit.MILLISECONDS.toNanos(1);
    private static final long MAX_WAIT_NS = TimeUnit.MILLISECONDS.toNanos(100);

    /** A watch that has stood unused this long only gathers changes that the next page shows anyway. */
    private static final long WATCH_LIMIT_NS = TimeUnit.MILLISECONDS.toNanos(500);

    private static final long NO_EPOCH = -1;

    private final String source;
    private final SnapshotQueue jobs;
    private final Path copyFile;
    private final PageHandoff handoff;
    private final SnapshotTargets lanes;
    private final SnapshotSchedule schedule;
    private final Outage outage;
    private final Signal signal = new Signal();
    private final CompletableFuture<Long> leastVersion;
    private volatile @Nullable SnapshotConnection link;
    private PageHandoff.@Nullable View view;
    private @Nullable TableReader table;
    private @Nullable SnapshotJob current;
    private Set<String> virtualColumns = Set.of();
    private long tableEpoch;
    private long workedNs = System.nanoTime();
    private long retryAtNs = workedNs;

    SnapshotReader(
            String source,
            SnapshotQueue jobs,
            Path copyFile,
            PageHandoff handoff,
            SnapshotTargets lanes,
            SnapshotSchedule schedule,
            CompletableFuture<Long> leastVersion) {
        this.source = source;
        this.jobs = jobs;
        this.copyFile = copyFile;
        this.handoff = handoff;
        this.lanes = lanes;
        this.schedule = schedule;
        this.leastVersion = leastVersion;
        outage = new Outage(LOG, "the snapshot of source " + source);
    }

    @Override
    public String roleName() {
        return "snapshot-" + source;
    }

    @Override
    public int doWork() {
        long nowNs = System.nanoTime();
        FollowedServer upstream = handoff.upstream();
        if (upstream == null || !leastVersion.isDone() || nowNs - retryAtNs < 0) {
            return 0;
        }
        endDelivered();
        jobs.saveIfDue(nowNs);
        if (nowNs - workedNs > WATCH_LIMIT_NS) {
            view = null;
            // A copy is only right for as long as it is told of every change.
            if (table == null || table.copy() == null) {
                handoff.rest(false);
            }
        }
        SnapshotJob job = schedule.next();
        try {
            if (jobs.isEveryTableDue()) {
                queueEveryTable(upstream);
            } else if (job == null) {
                disconnect();
                handoff.rest(true);
                return 0;
            } else if (!schedule.rateLimit(job).allowsPage(nowNs) || !advance(job, upstream)) {
                return 0;
            }
            outage.end();
            return 1;
        } catch (IOException | UnavailableException e) {
            disconnect();
            handoff.rest(false);
            retryAtNs = nowNs + outage.failed(String.valueOf(e.getMessage())).toNanos();
            return 0;
        }
    }

    private void endDelivered() {
        for (SnapshotJob job : jobs.read()) {
            if (schedule.isDelivered(job)) {
                jobs.end(job, null);
                log(job).log(
                                "source {} finished the {} of {}",
                                source,
                                job.isResync() ? "resync's reading" : "snapshot",
                                job.table());
            }
        }
    }

    /** Whoever asked for a resync's job tells of it. */
    private static LoggingEventBuilder log(SnapshotJob job) {
        return job.isResync() ? LOG.atDebug() : LOG.atInfo();
    }

    private void queueEveryTable(FollowedServer upstream) throws IOException {
        List<TableName> tables = Snapshots.tables(upstream, lanes::take);
        if (tables.isEmpty()) {
            LOG.warn(
                    "source {} shows no table that a rule takes a snapshot of. If it has one, grant SELECT on it,"
                            + " and run millrace snapshot.",
                    source);
        }
        jobs.addEveryTable(tables);
    }

    /** Tells whether it got anywhere. */
    private boolean advance(SnapshotJob job, FollowedServer upstream) throws IOException {
        try {
            return step(job);
        } catch (ServerError e) {
            if (!LASTING_ERRORS.contains(e.code())) {
                throw e;
            }
            String grant = job.isResync() && DENIED.contains(e.code())
                    ? " Grant SELECT on " + job.table() + " to the source's user."
                    : "";
            giveUp(job, "The server said: " + e.getMessage() + "." + grant, MISSING.contains(e.code()));
        } catch (UnavailableException e) {
            throw e;
        } catch (MillraceException e) {
            boolean missing = job.isResync()
                    && Snapshots.tables(upstream, job.table()::equals).isEmpty();
            giveUp(job, String.valueOf(e.getMessage()), missing);
        }
        return true;
    }

    private boolean step(SnapshotJob job) throws IOException {
        job.started = true;
        if (!job.equals(current)) {
            closeTable();
            view = null;
        }
        PageHandoff.View seen = view == null ? exchange(job, null) : view;
        SnapshotPosition stands = seen.places().of(job);
        if (stands.job() == job.id) {
            job.rows = stands.rows();
        }
        if (stands.job() > job.id || (stands.job() == job.id && stands.ended())) {
            job.endVersion = seen.lastVersion();
            view = null;
            closeTable();
            return true;
        }
        if (!job.equals(current)) {
            current = job;
            schedule.rateLimit(job).startTable(job.table());
            log(job).log("source {} takes a snapshot of {}, from row {}", source, job.table(), job.rows + 1);
        }
        SnapshotConnection server = connect(seen.upstream());
        return (!server.knowsWhatIsVisible() || server.shows(seen.position())) && read(job, seen, server);
    }

    private boolean read(SnapshotJob job, PageHandoff.View seen, SnapshotConnection server) throws IOException {
        TableReader before = table;
        TableReader reader = before;
        if (reader == null || tableEpoch != seen.epoch()) {
            closeTable();
            reader = new TableReader(server.connection, job.table(), copyFile);
            table = reader;
            tableEpoch = seen.epoch();
        }
        if (!reader.virtualColumns().equals(virtualColumns)) {
            // The watch names rows by other columns, so a new one must begin.
            virtualColumns = reader.virtualColumns();
            closeTable();
            view = null;
            return true;
        }
        SnapshotPosition stood = seen.places().of(job);
        SnapshotPosition from = stood;
        if (from.job() != job.id || !from.order().equals(reader.order())) {
            if (from.job() == job.id && !reader.equals(before) && !job.isResync()) {
                LOG.warn("The key of {} has changed, so its snapshot starts again", job.table());
            }
            from = new SnapshotPosition(job.id, false, 0, reader.order(), new byte[0]);
        }
        long startNs = System.nanoTime();
        if (!reader.equals(before)) {
            job.expect(reader.estimatedRows(), from.rows(), startNs);
        }
        boolean twice = !server.knowsWhatIsVisible();
        KeylessCopy copy = reader.copy();
        if (copy != null && !copy.isSettled()) {
            copy.beginScan();
            // The offers are of an empty page, and only wait for the journal to come that far.
            if (reader.hasReadViews()) {
                server.beginReadView();
                exchange(
                        job,
                        new PageHandoff.Offer(seen, reader.page(), from, false, server.end(), leastVersion.join()));
                copy.passReadView();
            }
            reader.scan(copy, twice, () -> exchange(job, null));
            exchange(job, new PageHandoff.Offer(seen, reader.page(), from, false, server.end(), leastVersion.join()));
            copy.endScan(twice);
            return copy.isSettled();
        }
        SnapshotRateLimit rateLimit = schedule.rateLimit(job);
        boolean last = reader.read(from.key(), rateLimit.pageRows(), twice);
        PageHandoff.View next = exchange(
                job, new PageHandoff.Offer(seen, reader.page(), from, last, server.end(), leastVersion.join()));
        SnapshotPosition stands = next.places().of(job);
        boolean moved = !Arrays.equals(stands.toBytes(), stood.toBytes());
        rateLimit.sent(
                job.table(), reader.page(), startNs, moved ? stands.rows() - from.rows() : 0, next.lastVersion());
        if (!moved) {
            retryAtNs = workedNs + 10 * MIN_WAIT_NS;
        }
        return moved;
    }

    /** Begins a new watch, and tells a copy what the last one saw. */
    private PageHandoff.View exchange(SnapshotJob job, PageHandoff.@Nullable Offer offer) {
        PageHandoff.View next = handoff.exchange(job.table(), virtualColumns, offer);
        view = next;
        workedNs = System.nanoTime();
        TableReader reader = table;
        KeylessCopy copy = reader == null ? null : reader.copy();
        ConcurrentChanges ended = next.ended();
        if (reader != null && copy != null && ended != null) {
            if (ended.agreesWith(reader.page().encoder.layout())) {
                copy.apply(ended.addedCopies());
            } else {
                tableEpoch = NO_EPOCH;
            }
        }
        return next;
    }

    private void giveUp(SnapshotJob job, String why, boolean tableIsMissing) {
        if (job.isResync()) {
            jobs.end(job, tableIsMissing ? null : "Source %s cannot read %s. %s".formatted(source, job.table(), why));
        } else {
            String problem = "source %s gave up the snapshot of %s after %d rows. %s Then run millrace snapshot for it."
                    .formatted(source, job.table(), job.rows, why);
            LOG.error("{}", problem);
            jobs.end(job, problem);
        }
        disconnect();
    }

    private SnapshotConnection connect(FollowedServer upstream) throws IOException {
        SnapshotConnection open = link;
        if (open == null || !open.upstream.equals(upstream)) {
            closeLink();
            open = new SnapshotConnection(upstream);
            link = open;
            open.prepare();
        }
        return open;
    }

    private void closeLink() {
        CloseHelper.close(link);
        link = null;
        closeTable();
    }

    private void closeTable() {
        CloseHelper.close(table);
        table = null;
    }

    private void disconnect() {
        closeLink();
        view = null;
    }

    /** Waits an eighth of the time for which there has been nothing to do. */
    void idle() {
        signal.await(Math.max(MIN_WAIT_NS, Math.min(MAX_WAIT_NS, (System.nanoTime() - workedNs) / 8)));
    }

    /** Ends a query to a server that the binlog reader no longer follows, which may never answer. Any thread may call it. */
    void leaveOtherServers() {
        SnapshotConnection open = link;
        if (open != null && !open.upstream.equals(handoff.upstream())) {
            open.close();
        }
    }

    /** Ends whatever it is waiting for. Any thread may call it. */
    void stop() {
        handoff.stop();
        CloseHelper.close(link);
        signal.raise();
    }

    @Override
    public void onClose() {
        disconnect();
        jobs.saveIfBehind();
    }
}
