package io.millrace.engine.pipeline;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.datadir.DataDir;
import io.millrace.engine.datadir.DataFiles;
import io.millrace.engine.inspect.Inspection;
import io.millrace.engine.inspect.JournalInspection;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.lane.LaneMeters;
import io.millrace.engine.lane.RuleSetVersions;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.reconcile.PipelineAlerts;
import io.millrace.engine.resync.PipelineResyncs;
import io.millrace.engine.resync.ResyncSource;
import io.millrace.engine.resync.Resyncs;
import io.millrace.engine.source.JournalledSource;
import io.millrace.engine.source.RequiredStart;
import io.millrace.engine.source.SourceContext;
import io.millrace.engine.source.SourceRun;
import io.millrace.engine.source.SourceSnapshots;
import io.millrace.engine.standby.ReplicatedState;
import io.millrace.engine.status.StatusCollector;
import io.millrace.engine.thread.Scheduler;
import io.millrace.engine.write.Rules;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/** The journals, sources, lanes and reconciliations of a pipeline, started and stopped together. The supervising thread owns it. */
final class JournalRuntime implements PipelineRuntime {
    private static final Duration RECONCILE_DRAIN_LIMIT = Duration.ofSeconds(2);
    private static final Duration QUIET_FINISH = Duration.ofSeconds(2);
    private static final Duration NO_LIMIT = Duration.ofDays(365);

    private final DeadLetterAdmin deadLetterAdmin = new DeadLetterAdmin();
    private final StatusCollector statusCollector = new StatusCollector();
    private final RunningLanes lanes = new RunningLanes(statusCollector, deadLetterAdmin);
    private final List<TableAnswers> required = new ArrayList<>();
    private final Runnable wake;
    private final Map<String, Throwable> abandoned;
    private @Nullable Parts parts;
    private @Nullable PullStarts pullStarts;
    private @Nullable PipelineResyncs resyncs;
    private Consumer<Throwable> onFailure = failure -> {};
    private boolean finishing;

    /** What a start makes before it opens anything. */
    private record Parts(
            PipelineJournals journals,
            RunningSources sources,
            LanePlaces places,
            PipelineAlerts alerts,
            Reconciliations reconciliations) {}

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
        Parts made = assemble(settings, dataDir, ruleSets);
        parts = made;
        PipelineJournals journals = made.journals();
        settings.sourceNames().forEach(journals::open);
        made.reconciliations().open();
        dataDir.starts()
                .admit(
                        settings.lanes().stream()
                                .map(PipelineSettings.LanePlan::sink)
                                .distinct()
                                .toList(),
                        journals.all());
        pullStarts = new PullStarts(
                settings.dataDir(), dataDir, journals.ofSources(), made.places(), made.reconciliations());
        List<ResyncSource> resynced = journals.ofSources().stream()
                .map(journal -> new ResyncSource(journal, journal.isEmpty(), new CompletableFuture<>()))
                .toList();
        PipelineResyncs mirrors = new PipelineResyncs(
                DataFiles.index(settings.dataDir()),
                resynced,
                new ResyncedLanes(settings.lanes(), lanes, meters, made.places()::delivered),
                Scheduler.THREADS,
                Clock.systemUTC(),
                onFailure);
        resyncs = mirrors;
        statusCollector.add(mirrors);
        List<Progress> lanesAt = made.places().noted(settings.dataDir());
        lanes.start(
                settings,
                dataDir,
                new JournalSources(settings, dataDir, journals.all(), mirrors::mirrors),
                meters,
                ruleSets,
                onFailure);
        List<SourceRun> runs = settings.sources().stream()
                .map(source -> openSource(source, settings, ruleSets, mirrors))
                .toList();
        made.reconciliations().keepTimes();
        for (int i = 0; i < runs.size(); i++) {
            resynced.get(i).run().complete(runs.get(i));
        }
        // The index comes first, since it says which further tables the sources must watch.
        mirrors.follow(() -> rulesBySink(settings, ruleSets), lanesAt);
        made.sources().start(wake);
        made.reconciliations().begin();
    }

    private Parts assemble(PipelineSettings settings, DataDir dataDir, RuleSetVersions ruleSets) {
        PipelineJournals journals = new PipelineJournals(settings);
        RunningSources sources = new RunningSources(settings.sourceNames(), abandoned, onFailure);
        LanePlaces places = new LanePlaces(settings.lanes(), lanes, dataDir.starts(), journals.all());
        PipelineAlerts alerts = new PipelineAlerts(
                settings.dataDir(),
                dataDir.term(),
                () -> rulesBySink(settings, ruleSets),
                () -> places.bySink(places.delivered()),
                Clock.systemUTC());
        Reconciliations.Parts shared = new Reconciliations.Parts(
                settings, journals, sources, places, ruleSets, deadLetterAdmin, statusCollector);
        return new Parts(journals, sources, places, alerts, new Reconciliations(shared, alerts, abandoned, onFailure));
    }

    private Parts parts() {
        return requireNonNull(parts);
    }

    private static Map<String, Rules> rulesBySink(PipelineSettings settings, RuleSetVersions ruleSets) {
        Map<String, Rules> bySink = new LinkedHashMap<>();
        settings.lanes().forEach(plan -> bySink.putIfAbsent(plan.sink(), ruleSets.newest(plan.id())));
        return bySink;
    }

    @Override
    public void replaceRules(PipelineSettings settings, RuleSetVersions ruleSets, Runnable replace) {
        parts().reconciliations()
                .replace(
                        settings.reconciliations(),
                        () -> requireNonNull(resyncs)
                                .follow(
                                        () -> {
                                            replace.run();
                                            required.forEach(TableAnswers::forget);
                                            return rulesBySink(settings, ruleSets);
                                        },
                                        parts().places().delivered()));
    }

    @Override
    public Resyncs resyncs() {
        return requireNonNull(resyncs);
    }

    @Override
    public PipelineAlerts alerts() {
        return parts().alerts();
    }

    private SourceRun openSource(
            JournalledSource source, PipelineSettings settings, RuleSetVersions ruleSets, PipelineResyncs mirrors) {
        String name = source.name();
        Reconciliations reconciliations = parts().reconciliations();
        PullStarts starts = requireNonNull(pullStarts);
        TableAnswers named = new TableAnswers(
                table -> ruleSets.watches(name, table.db(), table.table()) || reconciliations.watch(name, table));
        required.add(named);
        Journal journal = parts().journals().find(name).orElseThrow();
        Consumer<Throwable> onSourceFailure = parts().sources().onFailureOf(journal);
        CompletableFuture<Optional<RequiredStart>> requiredStart = new CompletableFuture<>();
        SourceRun run = source.open(new SourceContext(
                journal,
                named.or(table -> mirrors.watches(name, table)),
                named,
                requiredStart,
                new SnapshotLanes(name, settings.lanes(), lanes.all(), ruleSets),
                DataFiles.snapshots(settings.dataDir(), name),
                starts.isShared() ? ReplicatedState.schemasFile(settings.dataDir(), name) : null,
                onSourceFailure));
        parts().sources().add(run);
        starts.find(run, requiredStart, onSourceFailure);
        statusCollector.add(run.gauge(), journal, run.snapshots());
        return run;
    }

    @Override
    public long deliveredVersion(String source) {
        return Stream.ofNullable(parts)
                .flatMap(made -> made.places().delivered().stream())
                .flatMap(lane -> Stream.ofNullable(lane.of(source)))
                .mapToLong(SourceProgress::version)
                .min()
                .orElse(0);
    }

    /** Completes when every source is streaming or has stopped, and a successor would know from where. */
    @Override
    public CompletableFuture<Void> streaming() {
        return parts().sources()
                .streaming()
                .thenCompose(done -> requireNonNull(pullStarts).secure());
    }

    @Override
    public DeliveryBarrier newBarrier(Predicate<String> sinks) {
        return new JournalBarrier(parts().sources().all(), lanes, sinks, parts().places()::delivered, resyncs());
    }

    @Override
    public DeliveryBarrier newBarrierWithAlerts() {
        return new AlertBarrier(newBarrier(sink -> true), parts().alerts()::stages, lanes, parts().places()::delivered);
    }

    @Override
    public Inspection inspection() {
        return lanes.inspection(access -> new JournalInspection(
                parts().journals().ofSources(), parts().sources().all(), access));
    }

    @Override
    public DeadLetterAdmin deadLetterAdmin() {
        return deadLetterAdmin;
    }

    @Override
    public List<SourceSnapshots> snapshots() {
        return parts().sources().snapshots();
    }

    @Override
    public StatusCollector statusCollector() {
        return statusCollector;
    }

    @Override
    public void tidy() {
        Parts own = parts();
        Throwable last = own.sources().endStopped();
        if (last != null && !finishing) {
            finish(last);
        }
        statusCollector.sample();
        snapshots().forEach(SourceSnapshots::tidy);
        own.journals().tidy();
        own.places().starts().forgetPassed(own.journals().all());
        own.reconciliations().tidy();
        requireNonNull(pullStarts).note(own.sources().all());
    }

    /** Once no source is left, the pipeline ends as soon as all that is journalled has been delivered, or cannot be. */
    private void finish(Throwable last) {
        finishing = true;
        CompletableFuture<Void> drained = drainReaders(NO_LIMIT).thenRun(() -> onFailure.accept(last));
        CompletableFuture.delayedExecutor(QUIET_FINISH.toMillis(), TimeUnit.MILLISECONDS, Runnable::run)
                .execute(() -> {
                    if (!drained.isDone()) {
                        parts().sources().logLastFailure();
                    }
                });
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
        return parts().reconciliations().drain(reconcileLimit).thenCompose(done -> lanes.drain());
    }

    private boolean stopSources() {
        if (resyncs != null) {
            resyncs.stop();
        }
        return parts().sources().stop();
    }

    @Override
    public void close() {
        if (parts == null) {
            return;
        }
        // Unmapping a journal under a thread that still writes to it would crash the JVM.
        boolean sourcesEnded = stopSources();
        boolean reconciliationsEnded = parts().reconciliations().stop();
        lanes.close();
        statusCollector.close();
        CloseHelper.close(resyncs);
        deadLetterAdmin.closeThen(() -> {
            if (sourcesEnded && reconciliationsEnded) {
                parts().journals().close();
            }
        });
    }
}
