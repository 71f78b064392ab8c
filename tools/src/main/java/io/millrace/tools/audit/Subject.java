package io.millrace.tools.audit;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.error.Uris;
import io.millrace.engine.inspect.Inspection;
import io.millrace.engine.inspect.PartitionInspection;
import io.millrace.engine.pipeline.DeliveryBarrier;
import io.millrace.engine.pipeline.Pipeline;
import io.millrace.engine.resync.KeySearch;
import io.millrace.engine.resync.ResyncStatus;
import io.millrace.engine.resync.Resyncs;
import io.millrace.engine.status.PipelineHealth;
import io.millrace.rules.ruleset.RuleSet;
import io.millrace.rules.ruleset.RuleSpec;
import io.millrace.rules.ruleset.StoredDefinition;
import io.millrace.tools.config.Config;
import io.millrace.tools.reload.Reloader;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** One run of a pipeline under one set of rules, for as long as both last. One thread owns it. */
public final class Subject implements AutoCloseable {
    /** Long enough for a lane to reconnect, or for a failover. */
    private static final Duration STOPPAGE_LIMIT = Duration.ofSeconds(10);

    private static final String RELOADED = "The rules were reloaded meanwhile. Run the command again.";
    private static final long MAX_POLL_NS = TimeUnit.MILLISECONDS.toNanos(50);

    final Config config;
    final Inspection inspection;
    final Resyncs resyncs;
    final Tables tables;
    final Watcher watcher;

    private final Pipeline pipeline;
    private final Reloader reloader;
    private Predicate<RuleSpec> concerning = rule -> true;

    /** The last that was found to have the same of those rules. */
    private RuleSet sameRules;

    public Subject(Pipeline pipeline, Reloader reloader, Watcher watcher) {
        this.pipeline = pipeline;
        this.reloader = reloader;
        this.watcher = watcher;
        config = reloader.loaded().config();
        sameRules = config.ruleSet();
        resyncs = pipeline.resyncs();
        inspection = pipeline.inspection();
        tables = new Tables(config, inspection);
    }

    boolean isWorker() {
        return inspection instanceof PartitionInspection;
    }

    boolean isCurrent() {
        return hasSameRules() && isRunning();
    }

    private boolean hasSameRules() {
        Config now = reloader.loaded().config();
        if (now.ruleSet().equals(sameRules) || now.ruleSet().equals(config.ruleSet())) {
            return true;
        }
        List<RuleSpec> rules = now.rules().stream().filter(concerning).toList();
        boolean same = rules.equals(config.rules().stream().filter(concerning).toList())
                && Stream.of(config, now)
                        .noneMatch(each -> rules.stream()
                                .map(RuleSpec::name)
                                .anyMatch(each.java().checks()::containsKey));
        sameRules = same ? now.ruleSet() : sameRules;
        return same;
    }

    /** Runs an action that depends on those rules alone, so that a reload of the others does not end it. */
    void withOnly(Predicate<RuleSpec> rules, Runnable action) {
        requireCurrent();
        concerning = rules;
        try {
            action.run();
        } finally {
            concerning = rule -> true;
            sameRules = config.ruleSet();
        }
    }

    /** Waits until that many rows since then keep to the rate, which is 0 for no limit. */
    void keepRate(long rate, long rows, long startNs) {
        long dueNs = startNs + (rate == 0 ? 0 : TimeUnit.SECONDS.toNanos(rows) / rate);
        for (requireCurrent(); dueNs - System.nanoTime() > 0; requireCurrent()) {
            LockSupport.parkNanos(Math.min(MAX_POLL_NS, dueNs - System.nanoTime()));
        }
    }

    private boolean isRunning() {
        return pipeline.health() != null
                && !pipeline.ended().isDone()
                && inspection.equals(pipeline.inspection())
                && !Thread.currentThread().isInterrupted();
    }

    /** Throws if what has been read no longer says what the sinks should hold. */
    void requireCurrent() {
        if (!hasSameRules()) {
            throw new MillraceException(RELOADED);
        } else if (!isRunning()) {
            throw new MillraceException(
                    "The pipeline has stopped meanwhile, or has started its lanes again. Run the command again.");
        }
    }

    /**
     * Returns once the sink has all that is committed now, with the resyncs that follow from it and from any loss of data.
     *
     * @throws UnavailableException if the sink, a source or a resync stays held up
     */
    void settle(String sink) {
        Wait wait = new Wait(sink);
        try (DeliveryBarrier barrier = requireNonNull(pipeline.barriers()).newBarrier(sink::equals)) {
            for (List<String> pending = barrier.pending(); !pending.isEmpty(); pending = barrier.pending()) {
                wait.pause(pending.get(0), stoppage(sink));
            }
        }
    }

    List<KeySearch> dueSearches(String sink) {
        return resyncs.searches().stream()
                .filter(search -> search.isDue() && search.sink().equals(sink))
                .toList();
    }

    /** As {@link #settle}, and until the sink has been searched for the keys that the row index cannot name. */
    void settleWithSearches(String sink) {
        settle(sink);
        for (Wait wait = new Wait(sink); !dueSearches(sink).isEmpty(); ) {
            wait.pause("the search for keys of rows that are gone", stoppage(sink));
        }
    }

    /** The rule in force that the search is for. The row index may hear of a reload before this does. */
    RuleSpec ruleOf(KeySearch search) {
        return config.rules().stream()
                .filter(rule -> rule.name().equals(search.rule())
                        && rule.sink().equals(search.sink())
                        && StoredDefinition.of(rule).equals(search.definition()))
                .findAny()
                .orElseThrow(() -> new MillraceException(RELOADED));
    }

    /** A barrier waits for every resync, so a sink that holds one up holds up the others. */
    String stoppage(String sink) {
        List<ResyncStatus> running = running();
        return Stream.of(
                        Stream.concat(Stream.of(sink), running.stream().map(ResyncStatus::sink))
                                .distinct()
                                .map(inspection::stoppage),
                        Stream.ofNullable(pipeline.health())
                                .flatMap(health -> health.sources().stream())
                                .map(PipelineHealth.SourceHealth::stoppage),
                        running.stream().map(ResyncStatus::problem))
                .flatMap(Function.identity())
                .filter(why -> !why.isEmpty())
                .findFirst()
                .orElse("");
    }

    /** Whether a lane of the sink or a source has stopped, or a snapshot or a resync is under way. */
    boolean isUnsettled(String sink) {
        return !running().isEmpty()
                || !stoppage(sink).isEmpty()
                || pipeline.snapshots().stream().anyMatch(source -> !List.of().equals(source.unfinished()));
    }

    private List<ResyncStatus> running() {
        return resyncs.status().stream()
                .filter(resync -> resync.state() == ResyncStatus.State.RUNNING)
                .toList();
    }

    private final class Wait {
        private final String sink;
        private final long startNs = System.nanoTime();
        private long movedNs = startNs;

        Wait(String sink) {
            this.sink = sink;
        }

        void pause(String awaited, String stoppage) {
            requireCurrent();
            long nowNs = System.nanoTime();
            if (stoppage.isEmpty()) {
                movedNs = nowNs;
            } else if (nowNs - movedNs > STOPPAGE_LIMIT.toNanos()) {
                throw new UnavailableException(Uris.withoutSecrets(stoppage));
            }
            watcher.busyWith(() -> "Sink %s is compared once it has caught up. Waiting for %s".formatted(sink, awaited)
                    + (awaited.endsWith(".") ? "" : "."));
            LockSupport.parkNanos(Math.min(MAX_POLL_NS, TimeUnit.MILLISECONDS.toNanos(1) + (nowNs - startNs) / 16));
        }
    }

    /** Any thread may call it, which ends a query. */
    @Override
    public void close() {
        tables.close();
    }
}
