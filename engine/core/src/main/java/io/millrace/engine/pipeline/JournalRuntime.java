package io.millrace.engine.pipeline;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.datadir.AwaitedStart;
import io.millrace.engine.datadir.DataDir;
import io.millrace.engine.datadir.DataFiles;
import io.millrace.engine.datadir.LeaseTerm;
import io.millrace.engine.datadir.SinkStarts;
import io.millrace.engine.datadir.SpareFiles;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.inspect.Inspection;
import io.millrace.engine.inspect.JournalInspection;
import io.millrace.engine.journal.DiskBudget;
import io.millrace.engine.journal.DiskFaultException;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.lane.Lane;
import io.millrace.engine.lane.LaneGauge;
import io.millrace.engine.lane.LaneMeters;
import io.millrace.engine.lane.RuleSetVersions;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.ProgressFile;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.reconcile.ReconcileStage;
import io.millrace.engine.reconcile.Stalls;
import io.millrace.engine.resync.PipelineResyncs;
import io.millrace.engine.resync.ResyncSource;
import io.millrace.engine.resync.Resyncs;
import io.millrace.engine.source.JournalledSource;
import io.millrace.engine.source.RequiredStart;
import io.millrace.engine.source.SourceContext;
import io.millrace.engine.source.SourceRun;
import io.millrace.engine.source.SourceSnapshots;
import io.millrace.engine.source.TimeStanding;
import io.millrace.engine.sql.TableName;
import io.millrace.engine.standby.FailoverStart;
import io.millrace.engine.standby.ReplicatedState;
import io.millrace.engine.status.StatusCollector;
import io.millrace.engine.thread.Scheduler;
import io.millrace.engine.write.Rules;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The journals, sources, lanes and reconciliations of a pipeline, started and stopped together. The supervising thread owns it. */
final class JournalRuntime implements PipelineRuntime {
    private static final Logger LOG = LoggerFactory.getLogger(JournalRuntime.class);
    private static final Duration SOURCE_STOP_LIMIT = Duration.ofSeconds(5);
    private static final Duration RECONCILE_DRAIN_LIMIT = Duration.ofSeconds(2);
    private static final Duration QUIET_FINISH = Duration.ofSeconds(2);
    private static final Duration NO_LIMIT = Duration.ofDays(365);

    private final List<Journal> journals = new ArrayList<>();

    /** Each lane's. */
    private final List<String> sinks = new ArrayList<>();

    private final List<SourceRun> sources = new ArrayList<>();
    private final Map<String, Supplier<TimeStanding>> times = new HashMap<>();
    private final List<CompletableFuture<Void>> streaming = new ArrayList<>();
    private final Reconciliations reconciliations = new Reconciliations();
    private final DeadLetterAdmin deadLetterAdmin = new DeadLetterAdmin();
    private final StatusCollector statusCollector = new StatusCollector();
    private final RunningLanes lanes = new RunningLanes(statusCollector, deadLetterAdmin);
    private final Runnable wake;
    private final Map<String, Throwable> abandoned;
    private @Nullable SinkStarts starts;
    private @Nullable SourceStops stops;
    private @Nullable PipelineResyncs resyncs;
    private Consumer<Throwable> onFailure = failure -> {};
    private boolean finishing;
    /** Null if no lease is shared, and the next is null if one is. */
    private @Nullable FailoverStart failoverStart;

    private @Nullable AwaitedStart awaited;

    /**
     * Starts nothing.
     *
     * @param wake has {@link #tidy} called soon
     * @param abandoned the sources that stay stopped, and why
     */
    JournalRuntime(Runnable wake, Map<String, Throwable> abandoned) {
        this.wake = wake;
        this.abandoned = Map.copyOf(abandoned);
    }

    @Override
    public void start(
            PipelineSettings settings,
            DataDir dataDir,
            List<LaneMeters> meters,
            RuleSetVersions ruleSets,
            Consumer<Throwable> onFailure) {
        this.onFailure = onFailure;
        ruleSets.restart();
        DiskBudget budget = new DiskBudget(freeBytes -> SpareFiles.deleteOne(settings.dataDir(), freeBytes));
        for (String source : settings.journals()) {
            Path directory = DataFiles.journal(settings.dataDir(), source);
            journals.add(Journal.open(source, directory, settings.journal(), Clock.systemUTC(), budget));
        }
        starts = dataDir.starts();
        starts.admit(
                settings.lanes().stream()
                        .map(PipelineSettings.LanePlan::sink)
                        .distinct()
                        .toList(),
                journals);
        reconciliations.open(settings, journals, deadLetterAdmin, statusCollector);
        LeaseTerm term = dataDir.term();
        if (term != null) {
            failoverStart = new FailoverStart(
                    term,
                    settings.dataDir(),
                    journals.subList(0, settings.sources().size()),
                    this::delivered,
                    reconciliations::starts,
                    reconciliations::rebuildPlaces);
        } else {
            awaited = new AwaitedStart(
                    settings.dataDir(), journals.subList(0, settings.sources().size()));
        }
        settings.lanes().forEach(plan -> sinks.add(plan.sink()));
        List<ResyncSource> resynced = journals.subList(0, settings.sources().size()).stream()
                .map(journal -> new ResyncSource(journal, journal.isEmpty(), new CompletableFuture<>()))
                .toList();
        PipelineResyncs mirrors = new PipelineResyncs(
                DataFiles.index(settings.dataDir()),
                resynced,
                new ResyncedLanes(settings.lanes(), lanes, meters, this::delivered),
                Scheduler.THREADS,
                Clock.systemUTC(),
                onFailure);
        resyncs = mirrors;
        statusCollector.add(mirrors);
        List<Progress> lanesAt = fromStarts(settings.lanes().stream()
                .map(plan -> new ProgressFile(DataFiles.checkpoint(settings.dataDir(), plan.sink(), plan.name())).get())
                .toList());
        lanes.start(
                settings,
                dataDir,
                new JournalSources(settings, dataDir, journals, mirrors::mirrors),
                meters,
                ruleSets,
                onFailure);
        SourceStops sourceStops = new SourceStops(settings.sourceNames(), onFailure);
        stops = sourceStops;
        abandoned.forEach(sourceStops::failed);
        for (JournalledSource source : settings.sources()) {
            openSource(source, settings, dataDir, ruleSets, sourceStops, mirrors);
        }
        for (int i = 0; i < sources.size(); i++) {
            resynced.get(i).run().complete(sources.get(i));
        }
        // The index comes first, since it says which further tables the sources must watch.
        mirrors.follow(() -> rulesBySink(settings, ruleSets), lanesAt);
        sources.forEach(run -> startSource(run, sourceStops));
        reconciliations.begin(
                times,
                new ReconcileStage.Lanes(
                        allOf(lanes.all().stream().map(Lane::firstContact).toList()), this::delivered),
                onFailure);
    }

    private static Map<String, Rules> rulesBySink(PipelineSettings settings, RuleSetVersions ruleSets) {
        Map<String, Rules> bySink = new LinkedHashMap<>();
        settings.lanes().forEach(plan -> bySink.putIfAbsent(plan.sink(), ruleSets.newest(plan.id())));
        return bySink;
    }

    @Override
    public void replaceRules(PipelineSettings settings, RuleSetVersions ruleSets, Runnable replace) {
        List<Progress> lanesAt = delivered();
        requireNonNull(resyncs)
                .follow(
                        () -> {
                            replace.run();
                            return rulesBySink(settings, ruleSets);
                        },
                        lanesAt);
    }

    @Override
    public Resyncs resyncs() {
        return requireNonNull(resyncs);
    }

    private void openSource(
            JournalledSource source,
            PipelineSettings settings,
            DataDir dataDir,
            RuleSetVersions ruleSets,
            SourceStops stops,
            PipelineResyncs mirrors) {
        String name = source.name();
        Predicate<TableName> watched = table -> ruleSets.watches(name, table.db(), table.table())
                || reconciliations.watch(name, table)
                || mirrors.watches(name, table);
        Journal journal = journals.get(sources.size());
        // The JVM reports a fault on a mapped file late, wherever the thread then is.
        Consumer<Throwable> onSourceFailure = failure -> stops.failed(
                name,
                failure instanceof InternalError fault ? new DiskFaultException(journal.directory(), fault) : failure);
        CompletableFuture<Optional<RequiredStart>> requiredStart = new CompletableFuture<>();
        SourceRun run = source.open(new SourceContext(
                journal,
                watched,
                table -> ruleSets.watches(name, table.db(), table.table()) || reconciliations.watch(name, table),
                requiredStart,
                new SnapshotLanes(name, settings.lanes(), lanes.all(), ruleSets),
                DataFiles.snapshots(settings.dataDir(), name),
                failoverStart == null ? null : ReplicatedState.schemasFile(settings.dataDir(), name),
                onSourceFailure));
        sources.add(run);
        findStart(run.snapshots(), dataDir, requiredStart, onSourceFailure);
        if (failoverStart != null) {
            failoverStart.follow(name, run);
        }
        CompletableFuture<String> stopped = stops.reason(name);
        if (reconciliations.read(name)) {
            Supplier<TimeStanding> time = run.keepTime();
            times.put(name, () -> stopped.isDone() ? Stalls.ofStopped(stopped.join()) : time.get());
        }
        statusCollector.add(run.gauge(), journal, run.snapshots());
    }

    private void startSource(SourceRun run, SourceStops stops) {
        CompletableFuture<String> stopped = stops.reason(run.snapshots().source());
        if (!stopped.isDone()) {
            run.start();
        }
        CompletableFuture<Void> settled = run.streaming().copy();
        streaming.add(settled);
        CompletableFuture<?> unused = stopped.thenAccept(why -> {
            run.gauge().stop(why);
            if (stops.lastFailure() == null) {
                settled.complete(null);
            }
            wake.run();
        });
    }

    @Override
    public long deliveredVersion(String source) {
        return in(source, delivered().stream()).stream()
                .mapToLong(SourceProgress::version)
                .min()
                .orElse(0);
    }

    private List<Progress> delivered() {
        return fromStarts(lanes.all().stream().map(Lane::delivered).toList());
    }

    /** From where lanes with those progresses read, in the order of the lanes. */
    private List<Progress> fromStarts(List<Progress> progresses) {
        return IntStream.range(0, progresses.size())
                .mapToObj(i -> requireNonNull(starts).readFrom(sinks.get(i), progresses.get(i), journals))
                .toList();
    }

    /** A first run's snapshot is noted before its journal begins, since after that it is no first run. */
    private void findStart(
            SourceSnapshots source,
            DataDir dataDir,
            CompletableFuture<Optional<RequiredStart>> start,
            Consumer<Throwable> onFailure) {
        List<CompletableFuture<Progress>> contacts =
                lanes.all().stream().map(Lane::firstContact).toList();
        CompletableFuture<?> unused = allOf(contacts).thenRun(() -> {
            String name = source.source();
            List<Progress> found =
                    contacts.stream().map(CompletableFuture::join).toList();
            try {
                if (failoverStart == null) {
                    source.begin(in(name, found.stream()));
                    start.complete(RequiredStart.of(in(
                            name,
                            Stream.concat(
                                    requireNonNull(awaited).standIn(name, fromStarts(found)),
                                    reconciliations.starts(name)))));
                } else {
                    failoverStart.begin(source, found);
                    start.complete(failoverStart.origin(name, found, !dataDir.hasSetAside()));
                }
            } catch (RuntimeException e) {
                onFailure.accept(e);
            }
        });
    }

    private static List<SourceProgress> in(String source, Stream<Progress> readers) {
        return readers.flatMap(reader -> Stream.ofNullable(reader.of(source))).toList();
    }

    private static CompletableFuture<Void> allOf(List<? extends CompletableFuture<?>> futures) {
        return CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new));
    }

    /** Completes when every source is streaming or has stopped, and a successor would know from where. */
    @Override
    public CompletableFuture<Void> streaming() {
        FailoverStart shared = failoverStart;
        return shared == null ? allOf(streaming) : allOf(streaming).thenCompose(done -> shared.secure());
    }

    @Override
    public DeliveryBarrier newBarrier(Predicate<String> sinks) {
        return new JournalBarrier(List.copyOf(sources), lanes, sinks, this::delivered, resyncs());
    }

    @Override
    public Inspection inspection() {
        return lanes.inspection(access -> new JournalInspection(journals, sources, access));
    }

    @Override
    public DeadLetterAdmin deadLetterAdmin() {
        return deadLetterAdmin;
    }

    @Override
    public List<SourceSnapshots> snapshots() {
        return sources.stream().map(SourceRun::snapshots).toList();
    }

    @Override
    public StatusCollector statusCollector() {
        return statusCollector;
    }

    @Override
    public void tidy() {
        endStoppedSources(requireNonNull(stops));
        statusCollector.sample();
        snapshots().forEach(SourceSnapshots::tidy);
        journals.forEach(Journal::tidy);
        requireNonNull(starts).forgetPassed(journals);
        if (failoverStart != null) {
            failoverStart.note();
        } else {
            List<Progress> resumePoints =
                    fromStarts(lanes.all().stream().map(Lane::resumePoint).toList());
            requireNonNull(awaited).note(resumePoints, this::isHeldUp);
            acknowledge(resumePoints);
        }
    }

    /** Tells each source from where its journal would be pulled again. With a standby, {@link FailoverStart} does. */
    private void acknowledge(List<Progress> resumePoints) {
        for (int i = 0; i < sources.size(); i++) {
            Journal journal = journals.get(i);
            if (!journal.isEmpty()) {
                List<Progress> readers = Stream.concat(resumePoints.stream(), reconciliations.stored(journal.source()))
                        .toList();
                try {
                    sources.get(i).acknowledge(journal.earliestOf(readers).position());
                } catch (UnavailableException e) {
                    LOG.debug("source {} is told again later what is durable", journal.source(), e);
                }
            }
        }
    }

    private boolean isHeldUp(int lane) {
        LaneGauge.State state = lanes.all().get(lane).gauge().state();
        return state == LaneGauge.State.UNAVAILABLE || state == LaneGauge.State.PAUSED;
    }

    /** Once no source is left, the pipeline ends as soon as all that is journalled has been delivered, or cannot be. */
    private void endStoppedSources(SourceStops known) {
        for (SourceRun source : sources) {
            SourceSnapshots snapshots = source.snapshots();
            if (!snapshots.isClosed() && known.reason(snapshots.source()).isDone()) {
                source.stop();
                snapshots.close();
            }
        }
        Throwable last = known.lastFailure();
        if (last != null && !finishing) {
            finishing = true;
            CompletableFuture<Void> drained = drainReaders(NO_LIMIT).thenRun(() -> onFailure.accept(last));
            CompletableFuture.delayedExecutor(QUIET_FINISH.toMillis(), TimeUnit.MILLISECONDS, Runnable::run)
                    .execute(() -> {
                        if (!drained.isDone()) {
                            known.logLast();
                        }
                    });
        }
    }

    /** Stops pulling, and lets the lanes deliver what is journalled, for that long at most. */
    @Override
    public void drain(Duration limit) {
        drainReaders(RECONCILE_DRAIN_LIMIT)
                .completeOnTimeout(null, limit.toMillis(), TimeUnit.MILLISECONDS)
                .join();
    }

    private CompletableFuture<Void> drainReaders(Duration reconcileLimit) {
        if (!stopSources() || lanes.hasFailed()) {
            return CompletableFuture.completedFuture(null);
        }
        // The lanes come last, so that they deliver the last alerts too.
        return allOf(reconciliations.drain(reconcileLimit)).thenCompose(done -> lanes.drain());
    }

    private boolean stopSources() {
        if (resyncs != null) {
            resyncs.stop();
        }
        sources.forEach(SourceRun::stop);
        snapshots().forEach(SourceSnapshots::close);
        return sources.stream().allMatch(source -> source.join(SOURCE_STOP_LIMIT));
    }

    @Override
    public void close() {
        // Unmapping a journal under a thread that still writes to it would crash the JVM.
        boolean sourcesEnded = stopSources();
        boolean reconciliationsEnded = reconciliations.stop();
        lanes.close();
        statusCollector.close();
        CloseHelper.close(resyncs);
        deadLetterAdmin.closeThen(() -> {
            if (sourcesEnded && reconciliationsEnded) {
                journals.forEach(Journal::close);
            }
        });
    }
}
