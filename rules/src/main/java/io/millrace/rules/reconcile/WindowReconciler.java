package io.millrace.rules.reconcile;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.lookup.QueryClient;
import io.millrace.engine.position.Progress;
import io.millrace.engine.reconcile.Alert;
import io.millrace.engine.reconcile.Reconciler;
import io.millrace.engine.timeline.CommitTime;
import io.millrace.engine.timeline.TimeCoverage;
import io.millrace.engine.timeline.TimelinePosition;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.Writes;
import io.millrace.rules.expr.Side;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Closes the windows that are due, and commits them and the outbox as one. One thread owns it, apart from its figures. */
final class WindowReconciler implements Reconciler {
    private static final Logger LOG = LoggerFactory.getLogger(WindowReconciler.class);

    private final ReconcileSpec spec;
    private final WindowStore store;
    private final CacheShare share;
    private final Pairing pairing;
    private final Keys keys;
    private final Windows windows;
    private final Outbox outbox;
    private final ReconcileCounts counts;
    private final Failures failures;
    private final Deadlines deadlines;
    private final CoverageGaps coverageGaps;
    private final HeldSchemas schemas;
    private final MatchRetention retention;
    private final boolean droppedWindows;
    /** Null unless a lease is shared. */
    private final @Nullable RebuildCheckpoint rebuildCheckpoint;
    /** What was due before this time has been reported, if at all, by a predecessor. */
    private final long evaluatedMicros;
    /** The predecessor's, until the changes that it had taken have been read again. */
    private @Nullable RebuildPoint rebuilding;

    private TimelinePosition place;

    /** Whether the store holds what is not committed. */
    private boolean spilled;
    /** Whether it has taken a change since the last commit. */
    private boolean accepted;
    /** What has left the memory out of step with the store. */
    private @Nullable RuntimeException fault;

    /** It closes the store and the share. */
    WindowReconciler(
            Reconciliation compiled,
            WindowStore store,
            CacheShare share,
            Duration retain,
            UnaryOperator<Rules> timed,
            @Nullable Path noteFile) {
        spec = compiled.spec();
        this.store = store;
        this.share = share;
        store.limitCache(share.pageBytes());
        RebuildPoint note = noteFile == null ? null : RebuildPoint.read(noteFile);
        CommitSummary stored = store.summary();
        CommitSummary summary = requireNonNullElse(stored, note == null ? CommitSummary.first(spec) : note.beginning());
        evaluatedMicros = note == null ? Window.NEVER : note.summary().nowMicros();
        rebuilding =
                note == null || (stored != null && note.isReachedAt(stored.place(), stored.nowMicros())) ? null : note;
        place = summary.placeFor(spec);
        schemas = new HeldSchemas(store);
        windows = new Windows(store, summary.nowMicros(), share::aheadBytes);
        outbox = new Outbox(compiled, store, schemas, summary.lastAlert());
        droppedWindows = !summary.suits(spec);
        counts = new ReconcileCounts(keepSoundWindows(spec, summary, store));
        CommitSummary.KeyFacts facts = droppedWindows ? CommitSummary.KeyFacts.NONE : summary.keyFacts();
        keys = new Keys(spec, facts.traits(), compiled.collations, this::refile);
        failures = new Failures(facts.keylessLeftMicros(), facts.keylessRightMicros());
        retention = new MatchRetention(spec.name(), store, MatchRetention.MAX_BYTES);
        Judge judge = new Judge(spec, compiled.expect == null ? null : new Expectation(compiled.expect, schemas));
        WindowTransitions transitions = new WindowTransitions(spec, retain, judge, failures, outbox, counts);
        SideEvaluator left = new SideEvaluator(compiled.left, compiled.columnsCompared(Side.LEFT), timed);
        SideEvaluator right = new SideEvaluator(compiled.right, compiled.columnsCompared(Side.RIGHT), timed);
        pairing = new Pairing(spec, left, right, keys, windows, schemas, transitions, failures, this::save);
        coverageGaps = new CoverageGaps(spec);
        rebuildCheckpoint =
                noteFile == null ? null : new RebuildCheckpoint(noteFile, compiled, schemas, share, note, summary);
        if (rebuildCheckpoint != null && stored != null) {
            rebuildCheckpoint.recall(store, note, stored);
        }
        deadlines = new Deadlines(transitions, judge, coverageGaps, confirmation(compiled, schemas), this::save);
    }

    private static @Nullable Confirmation confirmation(Reconciliation compiled, HeldSchemas schemas) {
        ConfirmQuery query = compiled.confirm;
        QueryClient client = query == null ? null : compiled.clients.apply(query.source());
        return query == null || client == null ? null : new Confirmation(query, client, schemas);
    }

    private static CommitSummary.Counts keepSoundWindows(ReconcileSpec spec, CommitSummary stored, WindowStore store) {
        if (stored.suits(spec)) {
            return stored.counts();
        }
        LOG.warn(
                "reconciliation {}: a side has another key, or has lost a source or a table, so its windows are dropped; {} were open",
                spec.name(),
                stored.counts().open());
        store.dropAllWindows();
        return stored.counts().withNoneOpen();
    }

    @Override
    public TimelinePosition place() {
        return place;
    }

    @Override
    public boolean hasDroppedWindows() {
        return droppedWindows;
    }

    @Override
    public void follow(TimeCoverage coverage) {
        coverageGaps.follow(coverage);
    }

    @Override
    public List<Writes.Failure> accept(ChangeView change, CommitTime moment) {
        return guarded(() -> {
            closeBefore(moment.earliestMicros());
            if (rebuilding != null && !rebuilding.hasTaken(change)) {
                endRebuilding(rebuilding);
            }
            accepted = true;
            String reason = pairing.accept(change, moment);
            spillIfOverfull();
            return reason == null || rebuilding != null ? List.of() : List.of(new Writes.Failure(spec.name(), reason));
        });
    }

    private void save(Window window) {
        if (window.open != window.countedOpen) {
            counts.addOpen(window.open ? 1 : -1);
            window.countedOpen = window.open;
        }
        windows.save(window);
        if (rebuildCheckpoint != null) {
            rebuildCheckpoint.see(window, windows.nowMicros());
        }
    }

    /** One call may close any number of windows. What does not fit waits in the store's open transaction. */
    private void spillIfOverfull() {
        long limitBytes = share.limitBytes(sizeBytes());
        if (sizeBytes() >= limitBytes + limitBytes / 2) {
            deadlines.finish();
            flush();
        }
    }

    /** Moves each window to where its key belongs now that more keys are equal. */
    private void refile() {
        flush();
        for (List<JoinKey> page = store.keysFrom(JoinKey.LEAST);
                !page.isEmpty();
                page = store.keysFrom(page.get(page.size() - 1).next())) {
            for (JoinKey key : page) {
                JoinKey folded = keys.fold(key);
                Window old = folded.equals(key) ? null : windows.find(key);
                if (old != null && !old.isEmpty()) {
                    Window window = windows.find(folded);
                    window.merge(old, windows.nowMicros());
                    old.end();
                    save(old);
                    save(window);
                    spillIfOverfull();
                }
            }
        }
    }

    @Override
    public void advance(long micros) {
        guarded(() -> {
            closeBefore(micros);
            failures.advance(micros);
        });
    }

    /** Puts in the windows that reading again cannot give. */
    private void endRebuilding(RebuildPoint note) {
        rebuilding = null;
        counts.resetMatched(note.summary().counts().matched());
        if (note.summary().suits(spec)) {
            UnaryOperator<HeldRow> renumbered = note.renumbering(schemas);
            for (int tier = 0; tier < note.carried().size(); tier++) {
                for (CarriedWindow carried : note.carried().get(tier)) {
                    Window window = windows.find(keys.fold(carried.key()));
                    window.become(carried.window(), renumbered, renumbered);
                    save(window);
                    requireNonNull(rebuildCheckpoint).inherit(window, tier);
                }
            }
        }
    }

    @Override
    public List<Alert> inheritedAlerts() {
        return guarded(() -> {
            List<Alert> alerts = new ArrayList<>();
            RebuildPoint note = rebuilding;
            if (note != null) {
                UnaryOperator<HeldRow> renumbered = note.renumbering(schemas);
                for (CarriedWindow copy : note.reported()) {
                    Window carried = copy.window();
                    Window.Report report = carried.report;
                    if (report != null && report.ids().equals(List.of(Window.Report.UNKNOWN_ID))) {
                        Window window = new Window(carried.key);
                        window.become(carried, renumbered, renumbered);
                        alerts.add(outbox.recalled(window, report));
                    }
                }
            }
            return alerts;
        });
    }

    private void closeBefore(long micros) {
        RebuildPoint note = rebuilding;
        if (note != null && micros > evaluatedMicros) {
            closeBefore(evaluatedMicros);
            endRebuilding(note);
        }
        for (Window due = windows.nextDueBefore(micros); due != null; due = windows.nextDueBefore(micros)) {
            deadlines.pass(due, due.dueMicros < evaluatedMicros);
            spillIfOverfull();
        }
        deadlines.finish();
        coverageGaps.tell(micros);
    }

    private long sizeBytes() {
        return windows.sizeBytes() + outbox.sizeBytes();
    }

    @Override
    public boolean isFull() {
        return spilled || sizeBytes() >= share.limitBytes(sizeBytes());
    }

    @Override
    public boolean hasUncommitted() {
        return accepted || spilled || sizeBytes() > 0 || outbox.hasUncommitted() || rebuilding != null;
    }

    private void flush() {
        if (rebuildCheckpoint != null) {
            rebuildCheckpoint.flush();
        }
        retention.added(windows.flush());
        outbox.flush();
        spilled = true;
    }

    @Override
    public void commit(TimelinePosition reached) {
        guarded(() -> {
            if (rebuilding != null && rebuilding.isReachedAt(reached, windows.nowMicros())) {
                endRebuilding(rebuilding);
            }
            flush();
            outbox.prepareCommit();
            retention.prepareCommit();
            if (rebuildCheckpoint != null) {
                rebuildCheckpoint.prepareCommit(store);
            }
            CommitSummary summary = new CommitSummary(
                    reached,
                    windows.nowMicros(),
                    outbox.last(),
                    counts.counts(),
                    CommitSummary.Basis.of(spec.left()),
                    CommitSummary.Basis.of(spec.right()),
                    new CommitSummary.KeyFacts(
                            keys.traits(), failures.keylessMicros(Side.LEFT), failures.keylessMicros(Side.RIGHT)));
            store.commit(summary);
            store.limitCache(share.pageBytes());
            if (rebuildCheckpoint != null) {
                rebuildCheckpoint.committed(summary, rebuilding == null);
            }
            place = reached;
            spilled = false;
            accepted = false;
            share.use(0);
            counts.publish();
        });
    }

    @Override
    public List<Alert> alertsAfter(long number, int limit) {
        return guarded(() -> outbox.committedAfter(number, limit));
    }

    @Override
    public void forgetAlerts(long number) {
        outbox.forget(rebuildCheckpoint == null ? number : rebuildCheckpoint.delivered(number));
    }

    @Override
    public @Nullable Progress rebuildPlace() {
        return rebuildCheckpoint == null ? null : rebuildCheckpoint.place();
    }

    @Override
    public Figures figures() {
        return counts.figures(failures.current());
    }

    private void guarded(Runnable step) {
        boolean unused = guarded(() -> {
            step.run();
            return true;
        });
    }

    /** A step that fails is left half done, and SQLite may have rolled back, so nothing may be committed after it. */
    private <T> T guarded(Supplier<T> step) {
        if (fault != null) {
            throw fault;
        }
        try {
            return step.get();
        } catch (RuntimeException e) {
            fault = e;
            throw e;
        }
    }

    @Override
    public void close() {
        CloseHelper.closeAll(deadlines, share, store);
    }
}
