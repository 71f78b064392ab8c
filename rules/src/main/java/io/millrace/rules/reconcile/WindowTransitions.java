package io.millrace.rules.reconcile;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.position.Transaction;
import io.millrace.engine.reconcile.Alert;
import io.millrace.engine.timeline.CommitTime;
import io.millrace.engine.write.Hashing;
import io.millrace.rules.expr.Side;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What changes and deadlines do to a window, and what is reported of it. A fault is reported once it has lasted a
 * window's length, and is resolved at once. The reconciler's thread owns it.
 */
final class WindowTransitions {
    /** With that many alerts open, a key raises no more. */
    static final int MAX_OPEN_ALERTS = 1000;

    /** Without {@code expect}, a side that passes this many rows lets go of the older half. */
    static final int MAX_UNCOMPARED_ROWS = 1000;

    private static final Logger LOG = LoggerFactory.getLogger(WindowTransitions.class);

    private static final Verdict FORGOTTEN = Verdict.unjudged(
            "expect: A column that it reads was edited in a row from before what is remembered of the key, so the key's"
                    + " other rows are not known. Compare them in the database.");

    private final String name;
    private final boolean requireBoth;
    private final long withinMicros;
    private final long retainMicros;
    private final Judge judge;
    private final Failures failures;
    private final Outbox outbox;
    private final ReconcileCounts counts;

    private long passedOver;
    private long nextWarning = 1;

    /** What one change does to one window. */
    static final class Edit {
        final Window window;
        boolean changed;

        /** Whether the window must be saved although its rows are the same. */
        boolean noted;
        /** Whether the verdict may be another. */
        boolean altered;

        private final boolean wasEmpty;
        private final boolean hadLeft;
        private boolean gainedLeft;
        private @Nullable HeldRow added;

        Edit(Window window) {
            this.window = window;
            wasEmpty = window.isEmpty();
            hadLeft = !window.left.isEmpty();
        }

        /** Gives a side a row, which is new to the key or stands in for an edited one. */
        void add(Side side, HeldRow row, JoinKey spelling, boolean isNew) {
            if (window.report == null && !hadLeft && (wasEmpty || side == Side.LEFT)) {
                window.spelling = spelling;
            }
            window.rows(side).add(row);
            added = row;
            changed = true;
            altered |= isNew;
            gainedLeft |= isNew && side == Side.LEFT;
        }
    }

    WindowTransitions(
            ReconcileSpec spec,
            Duration retain,
            Judge judge,
            Failures failures,
            Outbox outbox,
            ReconcileCounts counts) {
        name = spec.name();
        requireBoth = spec.requireBoth();
        withinMicros = TimeUnit.MICROSECONDS.convert(spec.within());
        retainMicros = Math.max(withinMicros, TimeUnit.MICROSECONDS.convert(retain));
        this.judge = judge;
        this.failures = failures;
        this.outbox = outbox;
        this.counts = counts;
    }

    /** Judges the window's rows as the edit has left them, and returns what is wrong. */
    @Nullable
    Verdict settle(Edit edit, ChangeView change, CommitTime moment) {
        Window window = edit.window;
        if (edit.wasEmpty) {
            window.sinceMicros = moment.earliestMicros();
        }
        if (window.report == null && (edit.wasEmpty || (edit.gainedLeft && !edit.hadLeft))) {
            window.origin = originOf(change);
        }
        dropUnneeded(window);
        if (edit.added != null) {
            limit(window, window.left, edit.added);
            limit(window, window.right, edit.added);
        }
        Verdict verdict = judge.verdict(window.left, window.right);
        if (verdict == null) {
            settleSound(window, moment.earliestMicros(), !moment.beforeStart());
            if (!window.isEmpty() && !window.counted) {
                open(window, false, change, moment);
            } else if (!window.isEmpty()) {
                remember(window, moment.latestMicros());
            }
        } else if (window.open && window.faulty) {
            boolean firstLeft = !edit.hadLeft && window.report == null;
            if (edit.gainedLeft && (firstLeft || window.openedMicros == Window.NEVER)) {
                open(window, true, change, moment);
            }
        } else if (edit.altered || window.report == null) {
            open(window, true, change, moment);
        }
        return verdict;
    }

    /** An {@code expect} that was added later reads each row once. */
    private void dropUnneeded(Window window) {
        if (judge.needsAllRows()) {
            window.left.removeEarlier(origin -> true);
            window.right.removeEarlier(origin -> true);
        }
    }

    /** Whether the row came in time for any of those. */
    boolean isInTimeFor(HeldRow row, RowSet others) {
        return others.rows().stream()
                .anyMatch(other -> !other.isTouched()
                        && !row.cameAfter(other, withinMicros)
                        && !other.cameAfter(row, withinMicros));
    }

    private void settleSound(Window window, long micros, boolean inFigures) {
        Window.Report report = window.report;
        if (report != null) {
            outbox.addResolved(window, report, micros);
            counts.resolved(report.ids().size());
            window.report = null;
            renewOrigin(window);
            window.counted |= window.isPaired();
        }
        if (window.isPaired()) {
            window.forgotten = ForgottenRows.NONE;
        }
        if (window.isEmpty()) {
            window.end();
        } else if (window.isPaired() && !window.counted) {
            window.counted = true;
            if (inFigures) {
                counts.matchedAfter(Math.max(0, micros - window.sinceMicros));
            }
        }
    }

    private void limit(Window window, RowSet rows, HeldRow added) {
        if (judge.needsAllRows()) {
            if (rows.isPastLimit()) {
                rows.overflow(added);
            }
        } else if (rows.size() > MAX_UNCOMPARED_ROWS || rows.isPastLimit()) {
            List<HeldRow> older = rows.byArrival().subList(0, rows.size() / 2);
            older.forEach(rows::unlink);
            if (rows.side == Side.RIGHT || requireBoth) {
                // Their partners go with them, or those would seem to have had none.
                RowSet others = window.rowsOpposite(rows.side);
                HeldRow last = older.get(older.size() - 1);
                others.byArrival().stream()
                        .limit(Math.max(0, others.size() - 1))
                        .filter(other -> !other.cameAfter(last, withinMicros))
                        .forEach(others::unlink);
            }
        }
    }

    /** Whether a window that such a change opened would have ended before that time. */
    boolean hasEnded(CommitTime moment, long nowMicros) {
        return WindowDeadline.after(moment.latestMicros(), withinMicros) < nowMicros;
    }

    /**
     * Takes an open window past its deadline. If that leaves something to report, it is returned, and {@link #report} or
     * {@link #excuse} must follow.
     */
    @Nullable
    Verdict close(Window window) {
        dropUnneeded(window);
        // Evaluated again, because expect may have been edited since the rows came.
        Verdict verdict = judge.verdict(window.left, window.right);
        if (verdict == null) {
            settleSound(window, window.deadlineMicros, true);
            if (window.counted) {
                remember(window, window.deadlineMicros);
            } else {
                window.end();
            }
            return null;
        }
        HeldRow young = judge.firstWithTimeLeft(window);
        if (young != null) {
            window.deadlineMicros = WindowDeadline.after(young.arrival.latestMicros(), withinMicros);
            window.dueMicros = window.deadlineMicros;
            return null;
        }
        remember(window, window.deadlineMicros);
        if (restsOnForgotten(window, verdict)) {
            if (window.report == null && !window.counted && (window.isPaired() || window.forgotten.anyWithdrawn())) {
                passOver(window);
                return null;
            }
            verdict = FORGOTTEN;
        }
        verdict = inDoubt(window, verdict);
        Window.Report report = window.report;
        boolean silenced = report != null && report.ids().size() >= MAX_OPEN_ALERTS;
        return !silenced && judge.isNews(verdict, window.left, window.right, report) ? verdict : null;
    }

    /** Notes that a row which the key's window does not hold has been withdrawn, since another may take its place. */
    void noteWithdrawn(Window window, Side side, CommitTime moment) {
        window.forgotten = window.forgotten.withWithdrawn(side);
        if (window.isEmpty()) {
            window.sinceMicros = moment.earliestMicros();
            window.dueMicros = WindowDeadline.after(moment.latestMicros(), withinMicros);
        }
    }

    /** Whether the key is known to have had rows that are forgotten, and those could put the fault right. */
    private boolean restsOnForgotten(Window window, Verdict verdict) {
        ForgottenRows forgotten = window.forgotten;
        boolean hadRows = forgotten.anyEdited()
                || forgotten.areReplacedBy(window.left)
                || (requireBoth && forgotten.areReplacedBy(window.right));
        return hadRows
                && verdict.kind() != Alert.Kind.UNJUDGED
                && (judge.mayLack(window.left, verdict) || judge.mayLack(window.right, verdict));
    }

    /** Several changes of a forgotten key are what an orderly correction looks like, so they raise no alert. */
    private void passOver(Window window) {
        window.end();
        if (++passedOver == nextWarning) {
            nextWarning *= 10;
            LOG.warn(
                    "reconciliation {} has passed over {} {} whose rows were corrected when the earlier ones were no"
                            + " longer remembered. Compare the tables, or raise journal.retain.",
                    name,
                    passedOver,
                    passedOver == 1 ? "key" : "keys");
        }
    }

    /** The verdict, unless a change whose key is not known could have put the fault right. */
    private Verdict inDoubt(Window window, Verdict verdict) {
        for (RowSet rows : List.of(window.left, window.right)) {
            long keylessMicros = failures.keylessMicros(rows.side);
            // A partner may come a window's length before the change that set the deadline.
            long inTimeUntil = WindowDeadline.after(WindowDeadline.after(keylessMicros, withinMicros), withinMicros);
            if (verdict.kind() != Alert.Kind.UNJUDGED
                    && keylessMicros != Window.NEVER
                    && inTimeUntil >= window.deadlineMicros
                    && !window.key.standsForNull()
                    && (rows.isEmpty() || window.isPaired())) {
                return Verdict.unjudged(
                        rows.side.label()
                                + ": The key of a change could not be evaluated, and may have been this one. See the dead letters.");
            }
        }
        return verdict;
    }

    /** Raises the alert of a window that was closed with that verdict. */
    void report(Window window, Verdict verdict) {
        if (window.report != null) {
            renewOrigin(window);
        }
        UUID id = outbox.add(verdict, window);
        long digest = verdict.kind() == Alert.Kind.MISMATCH ? judge.digest(window.left, window.right) : 0;
        window.report =
                new Window.Report(List.of(id), verdict.kind(), window.deadlineMicros, digest).after(window.report);
        counts.reported(verdict.kind());
    }

    /** Raises none. Its rows are not the whole truth, so they are kept only for alerts that they may yet resolve. */
    void excuse(Window window) {
        if (window.report == null) {
            window.end();
        }
    }

    /** Keeps the rows, so that a later change is judged together with them. */
    private void remember(Window window, long micros) {
        window.open = false;
        window.faulty = false;
        window.dueMicros = WindowDeadline.after(micros, retainMicros);
    }

    private void open(Window window, boolean faulty, ChangeView change, CommitTime moment) {
        window.open = true;
        window.faulty = faulty;
        window.deadlineMicros = WindowDeadline.after(moment.latestMicros(), withinMicros);
        window.dueMicros = window.deadlineMicros;
        window.openedMicros = moment.beforeStart() ? Window.NEVER : moment.noLaterThan(change.transaction());
    }

    /**
     * Gives the key's next alert an id of its own. The change that began the fault would not do: which of two sources' changes
     * that is can depend on when they were read.
     */
    private static void renewOrigin(Window window) {
        window.origin = Hashing.mix(window.origin, 1);
    }

    /** The same for a change whichever journal it came from, and with GTIDs whichever server. */
    private static long originOf(ChangeView change) {
        Transaction transaction = change.transaction();
        long place = transaction.span().hash(Hashing::mix);
        // With the time, because a source whose binlog was reset gives the same places out again.
        long hash = Hashing.mix(Hashing.mix(place, change.source().hashCode()), transaction.commitMicros());
        return Hashing.mix(hash, change.version() - transaction.firstVersion());
    }
}
