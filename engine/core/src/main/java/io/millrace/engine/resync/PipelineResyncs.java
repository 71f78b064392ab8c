package io.millrace.engine.resync;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.position.Progress;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.sql.TableName;
import io.millrace.engine.thread.Scheduler;
import io.millrace.engine.write.IndexedSink;
import io.millrace.engine.write.MirrorKeeper;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.TrackedRule;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A pipeline's row index and resyncers. Neither exists until it has a tracked rule. The supervising thread starts and
 * closes it; any thread may call the rest.
 */
public final class PipelineResyncs implements Resyncs, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(PipelineResyncs.class);
    private static final Duration STATUS_WAIT = Duration.ofMillis(200);
    private static final Duration STOP_LIMIT = Duration.ofSeconds(5);

    private final Path folder;
    private final List<ResyncSource> sources;
    private final ResyncLanes lanes;
    private final Scheduler scheduler;
    private final Clock clock;
    private final Consumer<Throwable> onFailure;
    private final CurrentNote note;
    private final CompletableFuture<Void> started = new CompletableFuture<>();
    private final Map<String, Resyncer> resyncers = new ConcurrentHashMap<>();
    private final List<Scheduler.Running> threads = new ArrayList<>();

    /** By rule, those that the index has yet to store. */
    private final Map<String, String> failures = new ConcurrentHashMap<>();

    /** By name. */
    final Map<String, IndexedSink> indexedSinks = new ConcurrentHashMap<>();

    /** The sinks whose mirrors have all been asked for since there was last no pass. */
    private final Set<String> rewriting = ConcurrentHashMap.newKeySet();

    private volatile @Nullable SharedIndex shared;
    private volatile Map<String, TrackedRule> tracked = Map.of();
    private volatile Map<String, Map<RowLayout, Boolean>> sharing = Map.of();
    private volatile List<ResyncStatus> lastStatus = List.of();
    private boolean closed;

    /** Starts nothing. */
    public PipelineResyncs(
            Path folder,
            List<ResyncSource> sources,
            ResyncLanes lanes,
            Scheduler scheduler,
            Clock clock,
            Consumer<Throwable> onFailure) {
        this.folder = folder;
        this.sources = sources;
        this.lanes = lanes;
        this.scheduler = scheduler;
        this.clock = clock;
        this.onFailure = onFailure;
        note = new CurrentNote(scheduler.clock());
    }

    /**
     * Takes each sink's rules: first once every source's run is made, and then after each reload.
     *
     * @param switchLanes gives the lanes their rules, and returns them. The index is held meanwhile, so that it takes no page for
     *     delivered that a lane has passed over under its new rules.
     * @param lanesAt where the lanes stood before they were given these rules
     */
    public synchronized void follow(Supplier<Map<String, Rules>> switchLanes, List<Progress> lanesAt) {
        SharedIndex index = shared;
        if (index == null) {
            follow(switchLanes.get(), lanesAt);
        } else {
            index.hold(() -> follow(switchLanes.get(), lanesAt));
        }
    }

    private void follow(Map<String, Rules> bySink, List<Progress> lanesAt) {
        if (closed) {
            return;
        }
        List<TrackedRule> rules = bySink.values().stream()
                .flatMap(each -> each.tracked().stream())
                .toList();
        tracked = rules.stream()
                .filter(rule -> rule.entry() == 0)
                .collect(Collectors.toMap(TrackedRule::name, rule -> rule, (one, other) -> one));
        sharing = new ConcurrentHashMap<>();
        try {
            SharedIndex index = shared;
            if (index != null) {
                index.replaceRules(bySink, lanesAt);
            } else if (!rules.isEmpty() || SharedIndex.existsIn(folder)) {
                open(bySink, lanesAt);
            } else {
                SharedIndex.markUnused(folder);
            }
        } catch (UnavailableException e) {
            LOG.debug("the row index takes the rules when the disk takes the index", e);
        } finally {
            started.complete(null);
        }
    }

    private void open(Map<String, Rules> bySink, List<Progress> lanesAt) {
        SharedIndex index = new SharedIndex(folder, sources, lanes, bySink, lanesAt, clock);
        shared = index;
        try {
            index.run(this::takeNotes);
        } finally {
            for (ResyncSource source : sources) {
                resyncers.put(
                        source.name(),
                        new Resyncer(
                                index,
                                source,
                                lanes,
                                Set.copyOf(bySink.keySet()),
                                this::takeNotes,
                                scheduler.clock(),
                                clock));
            }
            resyncers.values().forEach(each -> threads.add(scheduler.start(each, each::idle, each::stop, onFailure)));
        }
    }

    /** Null if the pipeline needs no index. It waits for the first rules. */
    @Nullable
    SharedIndex started() {
        started.join();
        return shared;
    }

    void hurry() {
        resyncers.values().forEach(Resyncer::hurry);
    }

    public MirrorKeeper mirrors(String sink) {
        return new SinkMirrors(sink, this);
    }

    /** Whether the source must read that table's changes for the cascades that they cause. It never waits. */
    public boolean watches(String source, TableName table) {
        SharedIndex index = shared;
        return index != null && index.isParent(source, table);
    }

    boolean mayShare(String name, RowLayout layout) {
        TrackedRule rule = tracked.get(name);
        return rule != null
                && sharing.computeIfAbsent(name, unknown -> Collections.synchronizedMap(new WeakHashMap<>()))
                        .computeIfAbsent(layout, rule::mayShare);
    }

    void noteFailure(String rule, String reason) {
        failures.putIfAbsent(rule, reason);
    }

    void noteRewriting(String sink) {
        rewriting.add(sink);
    }

    boolean isRewriting(String sink) {
        return rewriting.contains(sink);
    }

    String note(boolean idle) {
        return note.text(resyncers.values().stream().anyMatch(Resyncer::trails), idle);
    }

    void takeNotes(RowIndex index) {
        note.takeFrom(index);
        storeFailures(index);
        if (!rewriting.isEmpty() && index.passes().isEmpty()) {
            rewriting.clear();
        }
    }

    private void storeFailures(RowIndex index) {
        if (failures.isEmpty()) {
            return;
        }
        index.editions
                .all()
                .filter(edition -> edition.isInForce() && edition.entry == 0)
                .forEach(edition -> {
                    String reason = failures.remove(edition.name);
                    if (reason != null && edition.failure.isEmpty()) {
                        edition.failure = reason;
                        edition.auditBegun = false;
                        index.editions.save(edition);
                        LOG.warn(
                                "rule {} cannot build some of its values in a resync, and has removed their keys: {}",
                                edition.name,
                                reason);
                    }
                });
        failures.keySet().retainAll(tracked.keySet());
    }

    @Override
    public List<ResyncStatus> status() {
        SharedIndex index = shared;
        if (index == null || !started.isDone() || resyncers.size() < sources.size()) {
            return List.of();
        }
        try {
            List<ResyncStatus> now = index.tryGet(STATUS_WAIT, open -> {
                storeFailures(open);
                return ResyncReport.of(
                        open, resyncers, indexedSinks, scheduler.clock().nanoTime(), clock.millis());
            });
            lastStatus = now == null ? lastStatus : now;
            return lastStatus;
        } catch (UnavailableException e) {
            return tracked.values().stream()
                    .map(rule -> new ResyncStatus(
                            rule.sink(),
                            rule.name(),
                            "",
                            ResyncStatus.State.RUNNING,
                            "a failure of the row index",
                            0,
                            null,
                            String.valueOf(e.getMessage())))
                    .toList();
        }
    }

    @Override
    public BooleanSupplier barrier() {
        ResyncBarrier barrier = new ResyncBarrier(sources);
        return () -> {
            SharedIndex index = started();
            hurry();
            try {
                return index == null || index.get(open -> barrier.isPassed(open, lanes));
            } catch (UnavailableException e) {
                return false;
            }
        };
    }

    @Override
    public void purge(String rule) {
        if (tracked.containsKey(rule)) {
            throw new MillraceException(
                    "Rule %s is still in the configuration. Remove it there first.".formatted(rule));
        }
        SharedIndex shared = started();
        boolean found = shared != null
                && shared.get(index -> {
                    List<Edition> editions = index.editions
                            .all()
                            .filter(edition -> edition.name.equals(rule))
                            .toList();
                    editions.forEach(edition -> index.ruleChanges.retire(edition, "a purge"));
                    index.commit();
                    return !editions.isEmpty();
                });
        if (!found) {
            throw new MillraceException(
                    "No mirror named %s has left keys. millrace status lists those that have.".formatted(rule));
        }
        hurry();
    }

    @Override
    public Expectation expectation(String sink, String rule, ChangeView row) {
        SharedIndex shared = started();
        if (shared == null) {
            return Expectation.OPTIONAL;
        }
        shared.catchUp();
        return shared.get(index -> {
            Edition mirror = index.editions.mirror(rule);
            if (mirror == null) {
                return Expectation.OPTIONAL;
            }
            TableUse use = index.useOf(row);
            byte[] key = use.keyOf(use.copy(row.rows().layout(), row.rows().row()));
            IndexedRow known = key == null ? null : index.rows.get(key);
            IndexedRow.Hold hold = known == null ? null : known.holdOf(mirror);
            boolean present = (!mirror.expires() && index.causes.takesEveryRow(mirror, row.source()))
                    || (known != null
                            && hold != null
                            && mirror.surelyHas(
                                    known,
                                    hold,
                                    index.indexer(row.source()).source.nowMicros()));
            return present ? Expectation.PRESENT : Expectation.OPTIONAL;
        });
    }

    @Override
    public boolean isShared(String sink, String rule, ChangeView row) {
        SharedIndex shared = requireNonNull(started());
        shared.catchUp();
        return shared.get(index -> {
            TableUse use = index.useOf(row);
            RowCopy kept = use.copy(row.rows().layout(), row.rows().row());
            return index.holders.places(use, kept).stream()
                    .anyMatch(place -> place.mirror().name.equals(rule)
                            && index.holders.hasOther(place.holding(), use.keyOf(kept)));
        });
    }

    @Override
    public Held held(String sink, String source, TableName name, byte[] from, int rows) {
        SharedIndex shared = requireNonNull(started());
        shared.catchUp();
        return shared.get(index -> {
            TrackedTable table = index.tables.track(source, name);
            // The place may be of an index that has since been made again.
            boolean isOwn = Arrays.compareUnsigned(from, RowNames.prefix(table.id)) >= 0
                    && Arrays.compareUnsigned(from, RowNames.prefix(table.id + 1)) < 0;
            List<IndexedRow> page = index.rows.after(table, isOwn ? from : new byte[0], rows);
            return new Held(
                    page.stream()
                            .flatMap(row -> index.holders.held(row).stream())
                            .filter(place -> place.mirror().sink.equals(sink))
                            .map(place -> place.write())
                            .toList(),
                    page.size() < rows ? null : page.get(rows - 1).key());
        });
    }

    @Override
    public void repair(String sink, String rule, ChangeView row) {
        requireNonNull(started()).run(index -> {
            TableUse use = index.useOf(row);
            RowCopy kept = use.copy(row.rows().layout(), row.rows().row());
            index.tasks.add(
                    row.source(),
                    TaskQueues.READY,
                    requireNonNull(use.keyOf(kept)),
                    new Task.Suspect(kept, new Demand(Set.of(rule), true, 0)));
        });
        hurry();
    }

    @Override
    public List<KeySearch> searches() {
        SharedIndex index = started();
        return index == null ? List.of() : index.get(open -> open.searches.current());
    }

    @Override
    public List<String> removedMirrors(String sink) {
        return requireNonNull(started())
                .get(index -> index.editions
                        .all()
                        .filter(edition -> edition.state == Edition.State.REMOVED && edition.sink.equals(sink))
                        .map(edition -> edition.definition)
                        .toList());
    }

    @Override
    public void searched(KeySearch search, long doubtfulKeys) {
        requireNonNull(started()).run(index -> {
            index.searches.end(search, doubtfulKeys);
            index.commit();
        });
    }

    @Override
    public void auditBegins(String sink, String rule) {
        requireNonNull(started()).run(index -> {
            Edition mirror = index.editions.mirror(rule);
            if (mirror != null) {
                mirror.auditBegun = true;
            }
        });
    }

    @Override
    public void audited(String sink, String rule) {
        requireNonNull(started()).run(index -> {
            Edition mirror = index.editions.mirror(rule);
            if (mirror != null && mirror.auditBegun) {
                mirror.failure = "";
                index.editions.save(mirror);
                index.commit();
            }
        });
    }

    /** Asks the resyncers to end, and does not wait. The lanes can still use the index. */
    public synchronized void stop() {
        closed = true;
        started.complete(null);
        threads.forEach(Scheduler.Running::stop);
    }

    /** Once it returns, nothing of it reads a journal. */
    @Override
    public synchronized void close() {
        stop();
        threads.forEach(thread -> thread.join(STOP_LIMIT));
        CloseHelper.close(shared);
    }
}
