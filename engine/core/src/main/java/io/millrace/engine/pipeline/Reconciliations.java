package io.millrace.engine.pipeline;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.datadir.DataFiles;
import io.millrace.engine.datadir.ReconcileFolder;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.lane.RuleSetVersions;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourceKind;
import io.millrace.engine.reconcile.PipelineAlerts;
import io.millrace.engine.reconcile.ReconcileContext;
import io.millrace.engine.reconcile.ReconcilePlan;
import io.millrace.engine.reconcile.ReconcilePool;
import io.millrace.engine.reconcile.ReconcileStage;
import io.millrace.engine.reconcile.UnevaluatedChanges;
import io.millrace.engine.reconcile.UnsentAlerts;
import io.millrace.engine.source.TimeStanding;
import io.millrace.engine.sql.TableName;
import io.millrace.engine.status.StatusCollector;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.agrona.IoUtil;
import org.agrona.concurrent.SystemNanoClock;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The reconciliations of a running pipeline, which a reload adds, edits and removes one by one. Each name keeps its journal of
 * alerts until the pipeline stops, so the lanes only ever gain journals. Any thread may call it.
 */
final class Reconciliations {
    private static final Logger LOG = LoggerFactory.getLogger(Reconciliations.class);
    /** How long a reload waits for those that it edits or removes. One that is blocked follows when it can. */
    private static final Duration ORDER_LIMIT = Duration.ofSeconds(5);

    /** The parts of the pipeline that they work with. */
    record Parts(
            PipelineSettings settings,
            PipelineJournals journals,
            RunningSources sources,
            LanePlaces lanes,
            RuleSetVersions ruleSets,
            DeadLetterAdmin deadLetterAdmin,
            StatusCollector statusCollector) {}

    private record Entry(ReconcileStage stage, Journal alerts, UnevaluatedChanges letters) {}

    private final Parts parts;
    private final Path dataDir;
    private final ReconcileContext context;
    private final Map<String, Throwable> abandoned;
    private final ReconcilePool pool = new ReconcilePool();
    /** With those that were removed. */
    private final Map<String, Entry> entries = new ConcurrentHashMap<>();
    /** The removed ones whose alerts some sink may lack. */
    private final Set<String> leaving = ConcurrentHashMap.newKeySet();

    private final CompletableFuture<Void> contacted = new CompletableFuture<>();
    private final ReconcileStage.Lanes lanes;
    private volatile Map<String, ReconcilePlan> plans = Map.of();
    private boolean ending;

    /** The map has the journals of alerts that cannot be used, and why. */
    Reconciliations(
            Parts parts, PipelineAlerts alerts, Map<String, Throwable> abandoned, Consumer<Throwable> onFailure) {
        this.parts = parts;
        this.abandoned = abandoned;
        dataDir = parts.settings().dataDir();
        lanes = new ReconcileStage.Lanes(contacted, parts.lanes()::delivered);
        context = new ReconcileContext(
                dataDir,
                source -> parts.journals().find(source).orElseThrow(),
                alerts,
                parts.settings().latencyInterval(),
                SystemNanoClock.INSTANCE,
                onFailure);
    }

    /** Opens those of the settings, after the sources' journals and before anything is pulled. */
    synchronized void open() {
        plans = byName(parts.settings().reconciliations());
        for (ReconcileFolder folder : ReconcileFolder.allIn(dataDir)) {
            if (folder.isRemoved() || !plans.containsKey(folder.name())) {
                retire(folder);
            }
        }
        for (ReconcilePlan plan : plans.values()) {
            Journal alerts = journalOf(plan);
            if (plan.isStopped()) {
                // The lanes may have no rules for its alerts, and would pass over them.
                keepUnsent(alerts);
            }
            open(plan, alerts);
        }
    }

    /** Ends what an earlier run has left of one that is removed. */
    private void retire(ReconcileFolder folder) {
        if (!folder.isRemoved()) {
            LOG.info("reconciliation {} is no longer configured, and its open windows are dropped", folder.name());
            folder.markRemoved();
        }
        String source = SourceKind.derivedFrom(folder.name());
        Path directory = DataFiles.journal(dataDir, source);
        if (Files.exists(directory)) {
            try (Journal alerts =
                    Journal.open(source, directory, parts.settings().journal(), Clock.systemUTC())) {
                keepUnsent(alerts);
            } catch (MillraceException e) {
                LOG.error(
                        "the last alerts of the removed reconciliation {} stay in {}: {}",
                        folder.name(),
                        directory,
                        e.getMessage());
                return;
            }
            IoUtil.delete(directory.toFile(), true);
        }
    }

    private void keepUnsent(Journal alerts) {
        LanePlaces places = parts.lanes().reading(alerts);
        UnsentAlerts.keep(dataDir, alerts, places.bySink(places.noted(dataDir)));
    }

    private Map<String, ReconcilePlan> byName(List<ReconcilePlan> list) {
        Map<String, ReconcilePlan> byName = new LinkedHashMap<>();
        for (ReconcilePlan plan : list) {
            Throwable failure = abandoned.get(plan.alertSource());
            byName.put(
                    plan.name(),
                    failure == null
                            ? plan
                            : ReconcilePlan.stopped(plan.name(), plan.sources(), String.valueOf(failure.getMessage())));
        }
        return byName;
    }

    private Journal journalOf(ReconcilePlan plan) {
        return parts.journals().find(plan.alertSource()).orElseGet(() -> {
            new ReconcileFolder(dataDir, plan.name()).claim();
            return parts.journals().open(plan.alertSource());
        });
    }

    private ReconcileStage open(ReconcilePlan plan, Journal alerts) {
        UnevaluatedChanges letters = parts.settings().openDeadLetters(plan);
        Entry entry = new Entry(new ReconcileStage(plan, alerts, letters, context), alerts, letters);
        entries.put(plan.name(), entry);
        show(entry);
        return entry.stage();
    }

    private void show(Entry entry) {
        parts.deadLetterAdmin().add(entry.letters());
        parts.statusCollector().add(entry.stage());
    }

    /** Has the sources that they read journal their times. */
    void keepTimes() {
        plans.values().forEach(this::timesOf);
    }

    private Map<String, Supplier<TimeStanding>> timesOf(ReconcilePlan plan) {
        Map<String, Supplier<TimeStanding>> times = new LinkedHashMap<>();
        plan.sources().forEach(source -> times.put(source, parts.sources().keepTime(source)));
        return times;
    }

    /** Runs them, once the lanes have been started. */
    synchronized void begin() {
        CompletableFuture<?> unused = parts.lanes().lanes().firstContacts().thenRun(() -> contacted.complete(null));
        plans.forEach((name, plan) -> entry(name).stage().begin(timesOf(plan), lanes, pool));
    }

    private Entry entry(String name) {
        return requireNonNull(entries.get(name));
    }

    /**
     * Goes on with those, and leaves alone each whose definition is the same. A new one has fixed its start when this returns.
     *
     * @param replaceRules gives the lanes the rules for their alerts, and has the sources ask again what is watched
     */
    synchronized void replace(List<ReconcilePlan> list, Runnable replaceRules) {
        if (ending) {
            replaceRules.run();
            return;
        }
        Map<String, ReconcilePlan> before = plans;
        Map<String, ReconcilePlan> next = byName(list);
        // What may be refused comes before anything has changed.
        next.values().forEach(this::journalOf);
        List<String> removed =
                before.keySet().stream().filter(name -> !next.containsKey(name)).toList();
        removed.forEach(name -> parts.ruleSets().pin(SourceKind.derivedFrom(name)));
        plans = next;
        try {
            replaceRules.run();
        } catch (RuntimeException e) {
            plans = before;
            removed.forEach(name -> parts.ruleSets().unpin(SourceKind.derivedFrom(name)));
            throw e;
        }
        List<CompletableFuture<Void>> orders = new ArrayList<>();
        removed.forEach(name -> orders.add(remove(name)));
        for (ReconcilePlan plan : next.values()) {
            ReconcilePlan old = before.get(plan.name());
            if (!entries.containsKey(plan.name())) {
                add(plan);
            } else if (old == null) {
                orders.add(putBack(plan));
            } else if (!old.definition().equals(plan.definition())) {
                LOG.info("reconciliation {} is edited", plan.name());
                orders.add(entry(plan.name()).stage().edit(plan, timesOf(plan)));
            }
        }
        pool.wake();
        allOf(orders)
                .completeOnTimeout(null, ORDER_LIMIT.toMillis(), TimeUnit.MILLISECONDS)
                .join();
    }

    private void add(ReconcilePlan plan) {
        Map<String, Supplier<TimeStanding>> times = timesOf(plan);
        Journal alerts = journalOf(plan);
        parts.lanes().lanes().all().forEach(lane -> lane.follow(alerts));
        open(plan, alerts).begin(times, lanes, pool);
        LOG.info("reconciliation {} is added", plan.name());
    }

    private CompletableFuture<Void> putBack(ReconcilePlan plan) {
        Entry entry = entry(plan.name());
        synchronized (leaving) {
            leaving.remove(plan.name());
            parts.ruleSets().unpin(plan.alertSource());
        }
        show(entry);
        LOG.info("reconciliation {} is added", plan.name());
        return entry.stage().edit(plan, timesOf(plan));
    }

    private CompletableFuture<Void> remove(String name) {
        Entry entry = entry(name);
        parts.deadLetterAdmin().remove(entry.letters());
        parts.statusCollector().remove(entry.stage());
        return entry.stage().remove().thenRun(() -> leaving.add(name));
    }

    /** Lets go of the rules of removed ones whose alerts every sink has. */
    void tidy() {
        synchronized (leaving) {
            for (String name : List.copyOf(leaving)) {
                Entry entry = entry(name);
                if (entry.stage().isRemoved() && !plans.containsKey(name) && isDelivered(entry.alerts())) {
                    leaving.remove(name);
                    parts.ruleSets().unpin(entry.alerts().source());
                }
            }
        }
    }

    private boolean isDelivered(Journal alerts) {
        if (alerts.isEmpty()) {
            return true;
        }
        Progress end = Progress.NONE.with(alerts.source(), alerts.end());
        return parts.lanes().resumePoints().stream().allMatch(lane -> lane.includes(end));
    }

    /** Whether a side names the table. */
    boolean watch(String source, TableName table) {
        return plans.values().stream().anyMatch(plan -> plan.tables().wants(source, table.db(), table.table()));
    }

    /** From where those that read the source go on. */
    Stream<Progress> starts(String source) {
        return reading(source).map(ReconcileStage::start);
    }

    /** How far those that read the source have stored it. */
    Stream<Progress> stored(String source) {
        return reading(source).map(ReconcileStage::stored);
    }

    /** From where a successor would read for them. */
    Stream<Progress> rebuildPlaces(String source) {
        return reading(source).map(ReconcileStage::rebuildPlace);
    }

    private Stream<ReconcileStage> reading(String source) {
        return entries.values().stream().map(Entry::stage).filter(stage -> stage.reads(source));
    }

    synchronized CompletableFuture<Void> drain(Duration limit) {
        ending = true;
        List<CompletableFuture<Void>> drains = entries.values().stream()
                .map(entry -> entry.stage().drain(limit))
                .toList();
        pool.wake();
        return allOf(drains);
    }

    private static CompletableFuture<Void> allOf(List<CompletableFuture<Void>> futures) {
        return CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new));
    }

    /** Ends them all, and tells whether they have let go of the journals. */
    synchronized boolean stop() {
        ending = true;
        boolean ended = pool.stop();
        for (Entry entry : entries.values()) {
            entry.stage().closeIfNotBegun();
            entry.letters().close();
        }
        return ended;
    }
}
