package io.millrace.tools.runtime;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.millrace.engine.control.ControlCommand;
import io.millrace.engine.datadir.LeaseTerm;
import io.millrace.engine.error.FencedException;
import io.millrace.engine.error.LanesChangedException;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.Uris;
import io.millrace.engine.pipeline.DataDirLock;
import io.millrace.engine.pipeline.Pipeline;
import io.millrace.engine.pipeline.PipelineSettings;
import io.millrace.engine.standby.ReplicatedState;
import io.millrace.engine.status.PipelineStatus;
import io.millrace.sinks.redis.RedisSettings;
import io.millrace.tools.audit.BackgroundAudit;
import io.millrace.tools.check.StartCheck;
import io.millrace.tools.config.Config;
import io.millrace.tools.config.RuleFileStates;
import io.millrace.tools.http.HttpServer;
import io.millrace.tools.metrics.Health;
import io.millrace.tools.page.Site;
import io.millrace.tools.reload.FileWatcher;
import io.millrace.tools.reload.Reloader;
import io.millrace.tools.standby.Candidate;
import io.millrace.tools.standby.Lease;
import io.millrace.tools.status.Status;
import io.millrace.tools.wiring.Wiring;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a pipeline. With {@code standby: true} it waits for the lease, runs for as long as it has it, and waits again. A
 * thread of its own does that, and keeps the JVM alive; any thread may call it.
 */
public final class Runner implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Runner.class);
    private static final long LEASE_CHECK_MS = 50;
    private static final PipelineStatus NOT_RUNNING =
            new PipelineStatus(List.of(), List.of(), List.of(), List.of(), List.of());

    private final String name;
    private final DataDirLock dataDirLock;
    private final Reloader reloader;
    private final BackgroundAudit audit;
    private final @Nullable Candidate candidate;
    private final @Nullable HttpServer http;
    private final CountDownLatch stop = new CountDownLatch(1);
    private final CompletableFuture<Void> stopping = new CompletableFuture<>();
    private final CompletableFuture<Void> ready = new CompletableFuture<>();
    private final CompletableFuture<Void> ended = new CompletableFuture<>();

    /** With the newest rules. This object's lock guards its change, and the start of a pipeline. */
    private volatile PipelineSettings settings;

    /** Likewise. */
    private Config config;

    private volatile @Nullable Pipeline pipeline;
    private volatile @Nullable Lease lease;

    /**
     * Locks the {@code dataDir}, and starts.
     *
     * @param check has had its say before the start; a wrong rule that it finds later stops the pipeline
     * @param reloaders makes the reloader, given what takes its new rules
     * @param commands gives what the control socket serves
     */
    Runner(
            StartCheck check,
            Function<Consumer<Config>, Reloader> reloaders,
            Function<Runner, Map<String, ControlCommand>> commands) {
        Config config = check.config();
        this.config = config;
        name = config.name();
        settings = Wiring.pipeline(config);
        reloader = reloaders.apply(this::replaceRules);
        audit = new BackgroundAudit(reloader, () -> pipeline);
        dataDirLock = new DataDirLock(settings);
        HttpServer server = null;
        try {
            InetSocketAddress listen = config.listen();
            server = listen == null ? null : new HttpServer(listen, Site.routes(this::status, this::health));
            RedisSettings redis = config.lease();
            candidate =
                    redis == null ? null : new Candidate(redis, () -> settings, dataDirLock.instance(), this::inherit);
            if (candidate == null) {
                start(null);
            } else {
                storeRuleFiles();
            }
        } catch (RuntimeException e) {
            CloseHelper.close(server);
            dataDirLock.close();
            throw e;
        }
        http = server;
        if (server != null) {
            server.start();
            LOG.info("pipeline {} has its status page at {}", name, server.url());
        }
        dataDirLock.listen(commands.apply(this));
        CompletableFuture<?> unused = check.afterStart().exceptionally(failure -> {
            stopping.completeExceptionally(failure);
            stop.countDown();
            return null;
        });
        audit.start();
        new Thread(this::run, "runner-" + name).start();
    }

    private synchronized Pipeline start(@Nullable LeaseTerm term) {
        Pipeline started = dataDirLock.start(settings, term);
        storeRuleFiles();
        pipeline = started;
        CompletableFuture<?> unused = started.ready().thenRun(() -> ready.complete(null));
        return started;
    }

    private synchronized void replaceRules(Config next) {
        PipelineSettings replaced = Wiring.pipeline(next);
        Pipeline current = pipeline;
        if (current != null) {
            current.replaceRules(replaced);
        }
        settings = replaced;
        config = next;
        storeRuleFiles();
    }

    private synchronized void storeRuleFiles() {
        try {
            config.ruleFiles().store(config.dataDir());
        } catch (IOException e) {
            LOG.warn("the next start will lack the last good versions of the rule files: {}", e.toString());
        }
    }

    private void inherit(ReplicatedState state) {
        String stored = state.files().get(RuleFileStates.STORED);
        if (stored != null) {
            reloader.inherit(stored);
        }
    }

    @SuppressWarnings("try") // The watcher works by itself until it is closed.
    private void run() {
        try {
            try (dataDirLock;
                    http;
                    candidate;
                    audit;
                    FileWatcher unused = new FileWatcher(reloader)) {
                if (candidate == null) {
                    followAlone();
                } else {
                    for (Lease won = candidate.await(stop); won != null; won = candidate.await(stop)) {
                        serve(won);
                    }
                }
            }
            stopping.getNow(null);
            ready.completeExceptionally(new MillraceException("The pipeline was stopped before it was ready."));
            ended.complete(null);
        } catch (InterruptedException | RuntimeException | Error e) {
            Throwable cause = e instanceof CompletionException ? requireNonNullElse(e.getCause(), e) : e;
            ready.completeExceptionally(cause);
            ended.completeExceptionally(cause);
        }
    }

    private void followAlone() {
        while (true) {
            try {
                follow(requireNonNull(pipeline), null);
                return;
            } catch (LanesChangedException e) {
                LOG.warn("pipeline {} starts again. {}", name, e.getMessage());
                start(null);
            }
        }
    }

    private void serve(Lease won) {
        lease = won;
        try (won) {
            Pipeline started = start(won.term());
            try {
                follow(started, won);
            } catch (FencedException | LanesChangedException e) {
                LOG.warn("pipeline {} goes back to waiting. {}", name, e.getMessage());
            } catch (MillraceException e) {
                if (won.loss().isEmpty()) {
                    throw e;
                }
                LOG.warn("pipeline {} failed after it was fenced, and goes back to waiting: {}", name, e.getMessage());
            }
        } finally {
            pipeline = null;
            lease = null;
        }
    }

    private boolean isFenced(String loss) {
        if (!loss.isEmpty()) {
            pipeline = null;
            LOG.warn("pipeline {} is fenced: {}. It stops, and goes back to waiting.", name, loss);
        }
        return !loss.isEmpty();
    }

    /** Returns once the pipeline has ended, by itself or because it must, or throws what stopped it. */
    private void follow(Pipeline running, @Nullable Lease held) {
        CompletableFuture<?> over =
                CompletableFuture.anyOf(running.ended(), stopping).exceptionally(failure -> null);
        CountDownLatch done = new CountDownLatch(1);
        CompletableFuture<?> unused = over.thenRun(done::countDown);
        try (running) {
            if (held == null) {
                done.await();
            } else {
                while (!done.await(LEASE_CHECK_MS, TimeUnit.MILLISECONDS) && !isFenced(held.loss())) {
                    // The lease lapses by the clock alone.
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        running.await();
    }

    /** Completes when a pipeline of this instance first has every source streaming or stopped, and fails if it ends before. */
    public CompletableFuture<Void> ready() {
        return ready.copy();
    }

    /** Completes once all is released, and fails with what stopped it, if it was not closed. */
    public CompletableFuture<Void> ended() {
        return ended.copy();
    }

    /** The address of the status page; null without {@code http.listen}. */
    public @Nullable String pageUrl() {
        return http == null ? null : http.url();
    }

    public Reloader reloader() {
        return reloader;
    }

    /**
     * The pipeline that runs now.
     *
     * @throws MillraceException if this instance waits as a standby
     */
    public Pipeline pipeline() {
        Pipeline current = pipeline;
        if (current == null) {
            String active = candidate == null ? "" : candidate.active();
            throw new MillraceException("This instance waits as a standby. Run the command on the active one"
                    + (active.isEmpty() ? "." : ", " + active + "."));
        }
        return current;
    }

    /** How it stands, in either role. A standby has no sources, lanes and reconciliations. */
    public Status status() {
        Pipeline current = pipeline;
        Lease held = lease;
        return Status.of(
                current == null ? NOT_RUNNING : current.status(),
                reloader.loaded(),
                audit.status(),
                current == null ? Status.STANDBY : Status.ACTIVE,
                candidate == null ? "" : candidate.active(),
                held != null ? held.problem() : candidate == null ? "" : candidate.problem());
    }

    /** Why each source that has stopped for good has, by its name. */
    public Map<String, String> stoppedSources() {
        Pipeline current = pipeline;
        return current == null ? Map.of() : current.stoppedSources();
    }

    private Health health() {
        Pipeline current = pipeline;
        return current == null && candidate != null
                ? new Health(true, null, Uris.withoutSecrets(candidate.problem()))
                : new Health(false, current == null ? null : current.health(), "");
    }

    /** Stops the pipeline as {@link Pipeline#close} does, frees the lease, and releases everything. */
    @Override
    public void close() {
        stop.countDown();
        stopping.complete(null);
        ended.exceptionally(failure -> null).join();
    }
}
