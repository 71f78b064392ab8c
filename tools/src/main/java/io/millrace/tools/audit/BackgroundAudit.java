package io.millrace.tools.audit;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.datadir.DataFiles;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.Uris;
import io.millrace.engine.pipeline.Pipeline;
import io.millrace.engine.thread.Daemons;
import io.millrace.tools.config.Config;
import io.millrace.tools.config.Role;
import io.millrace.tools.reload.Reloader;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Samples mirrored keys at {@code audit.sampleRate}, in rounds. A thread of its own does that; any thread may call it. */
public final class BackgroundAudit implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(BackgroundAudit.class);

    /** A round costs a few queries whatever its size, so at a low rate rounds are rare. */
    private static final int KEYS_PER_ROUND = 50;

    private static final long MIN_INTERVAL_MS = 500;
    private static final long MAX_INTERVAL_MS = 60_000;

    /** A sink that takes longer to catch up is left until a later round. */
    private static final long PATIENCE_NS = TimeUnit.SECONDS.toNanos(5);

    /** Ends a round. It is no problem of the audit's, and the verdict tells of the lag. */
    private static final class Behind extends RuntimeException {}

    private final double keysPerSecond;
    private final Reloader reloader;
    private final Supplier<@Nullable Pipeline> pipelines;
    private final CountDownLatch closed = new CountDownLatch(1);
    private final BackgroundSearch searches;
    private final Tally tally = new Tally();
    private volatile AuditStatus status = AuditStatus.NONE;
    private volatile @Nullable Subject subject;

    // The thread's own.
    private @Nullable Sampler sampler;
    private @Nullable SamplePlaces places;
    private long waitingSinceNs;
    private boolean waiting;

    /** The supplier gives the pipeline that runs now, if one does. */
    public BackgroundAudit(Reloader reloader, Supplier<@Nullable Pipeline> pipelines) {
        this.reloader = reloader;
        this.pipelines = pipelines;
        searches = new BackgroundSearch(reloader, pipelines);
        Config config = reloader.loaded().config();
        // A worker cannot write a row in order with the other workers' changes.
        keysPerSecond = config.role() == Role.WORKER ? 0 : config.auditKeysPerSecond();
    }

    public void start() {
        searches.start();
        if (keysPerSecond > 0) {
            Daemons.start("audit", this::run);
        }
    }

    public AuditStatus status() {
        return status;
    }

    private void run() {
        long intervalMs =
                (long) Math.max(MIN_INTERVAL_MS, Math.min(MAX_INTERVAL_MS, 1000 * KEYS_PER_ROUND / keysPerSecond));
        double keysPerRound = keysPerSecond * intervalMs / 1000;
        try {
            // A round may take more than its share, since a row may have several keys. It saves up no more than one
            // key.
            for (double credit = 0; !closed.await(intervalMs, TimeUnit.MILLISECONDS); ) {
                credit = Math.min(1, credit) + keysPerRound;
                if (credit >= 1) {
                    credit -= round((long) credit);
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            dropSampler();
        }
    }

    private long round(long keys) {
        try {
            Sampler current = currentSampler();
            if (current == null) {
                return 0;
            }
            waiting = false;
            Sampler.Round round = current.round(keys);
            status = tally.status(Uris.withoutSecrets(round.problem()));
            if (closed.getCount() > 0) {
                requireNonNull(places).save();
            }
            return round.keys();
        } catch (Behind e) {
            status = tally.status("");
        } catch (MillraceException e) {
            status = tally.status(Uris.withoutSecrets(String.valueOf(e.getMessage())));
        } catch (RuntimeException e) {
            // No fault of an audit's may stop the pipeline.
            LOG.debug("the background audit failed", e);
            status = tally.status(
                    "Unexpected " + e.getClass().getName() + ". Run with --debug, and report it as a bug.");
            dropSampler();
        }
        return 0;
    }

    private @Nullable Sampler currentSampler() {
        Subject known = subject;
        if (known != null && !known.isCurrent()) {
            dropSampler();
        }
        Pipeline pipeline = pipelines.get();
        Config config = reloader.loaded().config();
        if (sampler == null
                && pipeline != null
                && pipeline.ready().isDone()
                && pipeline.health() != null
                && config.rules().stream().anyMatch(rule -> rule.output().mirror())) {
            places = places == null ? new SamplePlaces(DataFiles.auditPlaces(config.dataDir())) : places;
            Subject next = new Subject(pipeline, reloader, text -> losePatience());
            subject = next;
            sampler = new Sampler(next, places, tally);
        }
        return sampler;
    }

    private void losePatience() {
        if (!waiting) {
            waiting = true;
            waitingSinceNs = System.nanoTime();
        } else if (System.nanoTime() - waitingSinceNs > PATIENCE_NS) {
            throw new Behind();
        }
    }

    private void dropSampler() {
        CloseHelper.closeAll(sampler, subject);
        sampler = null;
        subject = null;
    }

    /** It does not wait: what a round has left to do writes nothing. */
    @Override
    public void close() {
        closed.countDown();
        searches.close();
        CloseHelper.close(subject);
    }
}
