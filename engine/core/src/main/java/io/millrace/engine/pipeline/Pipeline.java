package io.millrace.engine.pipeline;

import io.millrace.engine.datadir.DataDir;
import io.millrace.engine.datadir.LeaseTerm;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.inspect.Inspection;
import io.millrace.engine.journal.DiskFaultException;
import io.millrace.engine.journal.UnusableJournalException;
import io.millrace.engine.lane.LaneCounters;
import io.millrace.engine.lane.LaneMeters;
import io.millrace.engine.lane.RuleSetVersions;
import io.millrace.engine.latency.Stage;
import io.millrace.engine.reconcile.PipelineAlerts;
import io.millrace.engine.resync.Resyncs;
import io.millrace.engine.source.SourceSnapshots;
import io.millrace.engine.status.PipelineHealth;
import io.millrace.engine.status.PipelineStatus;
import io.millrace.engine.status.StatusCollector;
import io.millrace.engine.thread.Signal;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A running pipeline. A thread of its own supervises the stages; any thread may call it. */
public final class Pipeline implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Pipeline.class);
    private static final Duration DRAIN_LIMIT = Duration.ofSeconds(10);
    private static final int MAX_DISK_FAULTS_IN_A_ROW = 5;
    private static final int MAX_REBUILDS_IN_A_ROW = 3;
    private static final long TIDY_INTERVAL_NS = TimeUnit.SECONDS.toNanos(1);

    /** What a lane has done since the start: changes passed, watched or not, and writes stored. */
    public record LaneFigures(String sink, long changes, long writes, long deadLetters) {}

    /** A reload changes its reconciliations. */
    private volatile PipelineSettings settings;

    private final DataDir dataDir;
    private final List<LaneMeters> meters;
    private final LatencyReport latency;
    private final RuleSetVersions ruleSets;
    private final Signal signal = new Signal();
    private final CompletableFuture<Void> ready = new CompletableFuture<>();
    private final CompletableFuture<Void> ended = new CompletableFuture<>();
    private final CompletableFuture<Void> started = new CompletableFuture<>();

    /** Keeps a reload from coming in the middle of a start. It guards {@link #running}. */
    private final Object starting = new Object();

    private @Nullable PipelineRuntime running;
    private volatile @Nullable DeadLetterAdmin deadLetterAdmin;
    private volatile List<SourceSnapshots> snapshots = List.of();
    private volatile @Nullable StatusCollector statusCollector;
    private volatile @Nullable Resyncs resyncs;
    private volatile @Nullable PipelineAlerts alerts;
    private volatile DeliveryBarrier.@Nullable Source barriers;
    private volatile @Nullable Inspection inspection;
    private volatile boolean closing;

    private Pipeline(PipelineSettings configured, DataDir dataDir) {
        this.dataDir = dataDir;
        CrossLaneOrders.retireFinished(configured);
        settings = configured.withEveryLane();
        meters = settings.lanes().stream().map(plan -> new LaneMeters()).toList();
        ruleSets = new RuleSetVersions(settings.rulesByLane(configured));
        latency = new LatencyReport(settings, meters);
    }

    /** Starts it. Logs {@code pipeline NAME ready} once every source is streaming or has stopped. */
    public static Pipeline start(PipelineSettings settings) {
        return start(settings, DataDir.open(settings.names()));
    }

    /** It closes the folder when it stops. */
    static Pipeline start(PipelineSettings settings, DataDir dataDir) {
        Pipeline pipeline;
        try {
            pipeline = new Pipeline(settings, dataDir);
        } catch (RuntimeException e) {
            dataDir.close();
            throw e;
        }
        new Thread(pipeline::supervise, "pipeline-" + settings.name()).start();
        return pipeline;
    }

    private void supervise() {
        try {
            try (dataDir;
                    latency) {
                runAndRebuild();
            }
            ended.complete(null);
        } catch (RuntimeException | Error e) {
            ready.completeExceptionally(e);
            ended.completeExceptionally(e);
        } finally {
            started.complete(null);
            ready.completeExceptionally(new MillraceException("The pipeline was stopped before it was ready."));
        }
    }

    /** The source stays the truth: a journal that cannot serve a lane is pulled again, for as long as that helps. */
    private void runAndRebuild() {
        RepeatedFault diskFaults = new RepeatedFault(MAX_DISK_FAULTS_IN_A_ROW);
        Map<String, RepeatedFault> rebuilds = new HashMap<>();
        Map<String, Throwable> abandoned = new HashMap<>();
        while (!closing) {
            long startNs = System.nanoTime();
            PipelineRuntime runtime = PipelineKind.of(settings).newRuntime(signal::raise, abandoned);
            try {
                run(runtime);
            } catch (DiskFaultException e) {
                if (!diskFaults.allowsRemedy(System.nanoTime() - startNs, 0)) {
                    throw e;
                }
                LOG.error("{} The journal is opened again, and waits for room.", e.getMessage());
            } catch (UnusableJournalException e) {
                Path aside = dataDir.setJournalAside(e.source());
                if (rebuilds.computeIfAbsent(e.source(), source -> new RepeatedFault(MAX_REBUILDS_IN_A_ROW))
                        .allowsRemedy(System.nanoTime() - startNs, runtime.deliveredVersion(e.source()))) {
                    LOG.error(
                            "{} That journal is set aside in {}, and pulled again from where the lanes stand.",
                            e.getMessage(),
                            aside);
                } else {
                    abandoned.put(e.source(), abandon(e));
                }
            }
        }
    }

    /** What stops the journal's source, or the reconciliation whose alerts it has. */
    private static MillraceException abandon(UnusableJournalException e) {
        return new MillraceException(
                e.getMessage()
                        + " Pulling the journal again did not help. Check the disk, and that every sink can be reached.",
                e);
    }

    private void run(PipelineRuntime runtime) {
        AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();
        try (runtime) {
            synchronized (starting) {
                running = null;
                runtime.start(settings, dataDir, meters, ruleSets, cause -> {
                    failure.compareAndSet(null, cause);
                    signal.raise();
                });
                running = runtime;
            }
            deadLetterAdmin = runtime.deadLetterAdmin();
            statusCollector = runtime.statusCollector();
            barriers = runtime;
            inspection = runtime.inspection();
            snapshots = runtime.snapshots();
            resyncs = runtime.resyncs();
            alerts = runtime.alerts();
            started.complete(null);
            CompletableFuture<?> unused = runtime.streaming().thenRun(() -> {
                LOG.info("pipeline {} ready", settings.name());
                ready.complete(null);
            });
            while (!closing && failure.get() == null) {
                runtime.tidy();
                inspection = runtime.inspection();
                deadLetterAdmin = runtime.deadLetterAdmin();
                statusCollector = runtime.statusCollector();
                signal.await(Math.min(TIDY_INTERVAL_NS, latency.reportIfDue(System.nanoTime())));
            }
            LeaseTerm term = dataDir.term();
            boolean fenced = term != null && !term.holds().getAsBoolean();
            if (!(fenced
                    || failure.get() instanceof UnusableJournalException
                    || failure.get() instanceof DiskFaultException)) {
                runtime.drain(DRAIN_LIMIT);
            }
            // What fails from here on only fails because it is being closed.
            Throwable cause = failure.get();
            if (cause != null) {
                throw unchecked(cause);
            }
        }
    }

    private static RuntimeException unchecked(Throwable cause) {
        if (cause instanceof Error error) {
            throw error;
        }
        return cause instanceof RuntimeException exception ? exception : new IllegalStateException(cause);
    }

    /** Completes when every source is streaming, apart from those that have stopped. */
    public CompletableFuture<Void> ready() {
        return ready.copy();
    }

    /** Completes when it has stopped, and fails if it has stopped by itself. */
    public CompletableFuture<Void> ended() {
        return ended.copy();
    }

    /** Waits until it is closed, or throws the failure that stopped it. */
    public void await() {
        try {
            ended.join();
        } catch (CompletionException e) {
            throw unchecked(Objects.requireNonNullElse(e.getCause(), e));
        }
    }

    /** Each source's snapshots, once its lanes have started; none if they could not. */
    public List<SourceSnapshots> snapshots() {
        started.join();
        return snapshots;
    }

    /** Its resyncs, once its lanes have started. */
    public Resyncs resyncs() {
        started.join();
        return requireStarted(resyncs);
    }

    /** The alerts of its reconciliations, once its lanes have started. */
    public PipelineAlerts alerts() {
        if (!settings.topics().isEmpty()) {
            throw new MillraceException("A worker has no reconciliations, and so no alerts.");
        }
        started.join();
        return requireStarted(alerts);
    }

    /** Never waits. Null until its lanes have started, and another one whenever it has started again. */
    public DeliveryBarrier.@Nullable Source barriers() {
        return barriers;
    }

    /** Its sources and lanes, once they have started; another one whenever they have started again. */
    public Inspection inspection() {
        started.join();
        return requireStarted(inspection);
    }

    /** Its dead letters, once its lanes have started. */
    public DeadLetterAdmin deadLetterAdmin() {
        started.join();
        return requireStarted(deadLetterAdmin);
    }

    /** How its sources and lanes stand, once they have started. */
    public PipelineStatus status() {
        started.join();
        return requireStarted(statusCollector).status();
    }

    private static <T> T requireStarted(@Nullable T part) {
        if (part == null) {
            throw new MillraceException("The pipeline could not start, and its log says why.");
        }
        return part;
    }

    /** Never waits. Null while it starts or stops. */
    public @Nullable PipelineHealth health() {
        StatusCollector current = statusCollector;
        return current == null || closing ? null : current.health();
    }

    /** Why each source that has stopped for good has, by its name. Never waits. */
    public Map<String, String> stoppedSources() {
        StatusCollector current = statusCollector;
        return current == null ? Map.of() : current.stoppedSources();
    }

    /**
     * Has every lane take its rules from those settings, from the same transaction on, and adds, edits and removes
     * reconciliations as they say. Nothing else is taken.
     */
    public void replaceRules(PipelineSettings next) {
        synchronized (starting) {
            PipelineSettings changed = settings.withReconciliations(next.reconciliations());
            Runnable replace = () -> ruleSets.replace(changed.rulesByLane(next));
            if (running == null) {
                replace.run();
            } else {
                running.replaceRules(changed, ruleSets, replace);
            }
            settings = changed;
        }
    }

    public List<LaneFigures> figures() {
        return IntStream.range(0, meters.size())
                .mapToObj(i -> {
                    LaneCounters counters = meters.get(i).counters();
                    return new LaneFigures(
                            settings.lanes().get(i).sink(),
                            counters.changes(),
                            counters.writes(),
                            counters.deadLetters());
                })
                .toList();
    }

    /** Adds a listener that gets, at each latency interval, each lane's nanoseconds per stage in that interval. */
    public void onLatency(BiConsumer<String, Map<Stage, Histogram>> listener) {
        latency.listen(listener);
    }

    /** Stops pulling, lets the lanes deliver what they hold, for a bounded time, and releases everything. */
    @Override
    public void close() {
        closing = true;
        signal.raise();
        ended.exceptionally(failure -> null).join();
    }
}
