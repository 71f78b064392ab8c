package io.millrace.rules.reconcile;

import static java.util.Objects.requireNonNullElse;

import io.millrace.engine.api.Op;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.timeline.CommitTime;
import io.millrace.rules.expr.Side;
import io.millrace.rules.reconcile.HeldRow.Standing;
import io.millrace.rules.reconcile.SideEvaluator.Act;
import io.millrace.rules.reconcile.SideEvaluator.Sighting;
import io.millrace.rules.reconcile.WindowTransitions.Edit;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Brings each change to the windows of its keys, on either side. The reconciler's thread owns it. */
final class Pairing {
    private static final Logger LOG = LoggerFactory.getLogger(Pairing.class);

    /** A larger window stays in the cache once it has been read, whether or not it has changed. */
    private static final long SMALL_WINDOW_BYTES = 16 << 10;

    private final ReconcileSpec spec;
    private final SideEvaluator left;
    private final SideEvaluator right;
    private final Keys keys;
    private final Windows windows;
    private final HeldSchemas schemas;
    private final WindowTransitions transitions;
    private final Failures failures;
    private final Consumer<Window> onChanged;

    /** Those of the change at hand. All are made before any verdict, or a row on both sides would meet its own old self. */
    private final List<Edit> edits = new ArrayList<>();

    /** Whether the change at hand is so old that its window has ended. It may still meet another's. */
    private boolean outdated;

    private boolean warnedOfOutdated;
    /** Why the change at hand cannot be evaluated. It has one dead letter, however many parts fail. */
    private @Nullable String problem;

    Pairing(
            ReconcileSpec spec,
            SideEvaluator left,
            SideEvaluator right,
            Keys keys,
            Windows windows,
            HeldSchemas schemas,
            WindowTransitions transitions,
            Failures failures,
            Consumer<Window> onChanged) {
        this.spec = spec;
        this.left = left;
        this.right = right;
        this.keys = keys;
        this.windows = windows;
        this.schemas = schemas;
        this.transitions = transitions;
        this.failures = failures;
        this.onChanged = onChanged;
    }

    /** Returns the reason for a dead letter, if it needs one. */
    @Nullable
    String accept(ChangeView change, CommitTime moment) {
        // A source that has joined since the last commit may be behind the windows.
        long now = windows.nowMicros();
        outdated = transitions.hasEnded(moment, now);
        if (outdated && !warnedOfOutdated) {
            warnedOfOutdated = true;
            LOG.warn(
                    "reconciliation {} passes over the changes of source {} whose windows ended before it was"
                            + " added. millrace replay judges them.",
                    spec.name(),
                    change.source());
        }
        problem = null;
        if (change.hasRows()) {
            take(
                    change,
                    now > moment.earliestMicros()
                            ? new CommitTime(now, Math.max(now, moment.latestMicros()), moment.beforeStart())
                            : moment);
        } else if (change.op() == Op.TRUNCATE) {
            refuseTruncate(left.rules, change);
            refuseTruncate(right.rules, change);
        }
        return outdated || moment.beforeStart() ? null : problem;
    }

    private void refuseTruncate(SideRules side, ChangeView change) {
        String table = change.db() + "." + change.table();
        if (side.spec.watches(change.source(), table)) {
            note(side.side.label() + ": " + table
                    + " was truncated, which logs no rows to withdraw. Those that are held still count.");
        }
    }

    private void take(ChangeView change, CommitTime moment) {
        Sighting onLeft = sight(left, change, moment);
        Sighting onRight = sight(right, change, moment);
        edits.clear();
        if (onLeft != null && passesOn(left, onLeft, right, onRight, change)) {
            onLeft = onLeft.passingOn();
        } else if (onRight != null && passesOn(right, onRight, left, onLeft, change)) {
            onRight = onRight.passingOn();
        }
        if (onLeft != null) {
            apply(left, onLeft, change, moment);
        }
        if (onRight != null) {
            apply(right, onRight, change, moment);
        }
        for (Edit edit : edits) {
            if (edit.changed) {
                withdrawLapsed(edit.window.left, edit.window.right);
                withdrawLapsed(edit.window.right, edit.window.left);
                Verdict verdict = transitions.settle(edit, change, moment);
                noteExpect(edit.window, verdict, moment);
            }
            if (edit.changed || edit.noted || edit.window.sizeBytes() > SMALL_WINDOW_BYTES) {
                onChanged.accept(edit.window);
            }
        }
    }

    /**
     * Whether a key's only row leaves one side's state for the other side, or has done so and is still there. It has then
     * met its partner, so it stays on both.
     */
    private boolean passesOn(
            SideEvaluator side, Sighting sighting, SideEvaluator other, @Nullable Sighting there, ChangeView change) {
        if (sighting.act() != Act.LAPSE || !other.watches(change) || (there != null && there.withdraws())) {
            return false;
        }
        Window window = editOf(sighting.keyBefore()).window;
        RowSet own = window.rows(side.rules.side);
        RowSet others = window.rows(other.rules.side);
        HeldRow held = own.get(sighting.identityBefore());
        if (held == null || own.count() != 1 || !sighting.key().equals(sighting.keyBefore())) {
            return false;
        } else if (others.isEmpty()) {
            return there != null
                    && there.act() == Act.TAKE
                    && keys.fold(there.key()).equals(keys.fold(sighting.key()));
        }
        return others.count() == 1 && others.get(sighting.identityBefore()) != null && held.standing == Standing.LAPSED;
    }

    /** Once a key has other rows, the one that had passed to the other side is not its own partner. */
    private static void withdrawLapsed(RowSet rows, RowSet others) {
        // It was its key's only row until this change.
        if (rows.count() <= 2 && others.count() <= 2 && rows.count() + others.count() > 2) {
            for (HeldRow row : List.copyOf(rows.rows())) {
                if (row.standing == Standing.LAPSED && !row.isEarlier()) {
                    rows.remove(row);
                    followEarlier(rows, row, false, row.identity);
                }
            }
        }
    }

    private @Nullable Sighting sight(SideEvaluator side, ChangeView change, CommitTime moment) {
        Sighting sighting = side.evaluate(change);
        if (sighting == null) {
            return null;
        }
        keys.learn(side.rules.side, change);
        String failure = sighting.failure();
        if (failure != null) {
            note(failure);
        }
        if (!sighting.keyKnown()) {
            failures.noteKeyless(side.rules.side, moment.latestMicros());
        }
        if (!moment.beforeStart() && (failure != null || sighting.act() == Act.TAKE)) {
            failures.note(side.rules.side.label(), failure, moment.earliestMicros());
        }
        return sighting;
    }

    private void noteExpect(Window window, @Nullable Verdict verdict, CommitTime moment) {
        String failure = verdict != null && verdict.ofExpect() ? verdict.reason() : null;
        if (failure != null) {
            note(failure);
        }
        if (window.isPaired() && !moment.beforeStart()) {
            failures.note(Failures.EXPECT, failure, moment.earliestMicros());
        }
    }

    private void apply(SideEvaluator evaluator, Sighting sighting, ChangeView change, CommitTime moment) {
        Side side = evaluator.rules.side;
        Edit from = editOf(sighting.keyBefore());
        Edit to = sighting.key().equals(sighting.keyBefore()) ? from : editOf(sighting.key());
        HeldRow held = held(from.window.rows(side), sighting, change);
        if (held == null && !to.equals(from)) {
            // A key that reads before or after is not that of the row before.
            from = to;
            held = held(from.window.rows(side), sighting, change);
        }
        boolean joins = joins(evaluator, sighting, held != null, to.window, change);
        if (held == null) {
            noteForgotten(evaluator, sighting, joins, to, change, moment);
        } else {
            from.window.rows(side).remove(held);
            followEarlier(from.window.rows(side), held, joins && to.equals(from), sighting.identity());
            from.changed = true;
            from.altered |= !joins || !to.equals(from);
        }
        if (!joins) {
            return;
        }
        Act act = sighting.act();
        boolean again = held != null && to.equals(from) && act == Act.TAKE && countsAgain(evaluator, held, to.window);
        boolean stays = held != null && to.equals(from) && !again;
        String failure = act == Act.TAKE ? null : sighting.failure();
        if (held != null
                && sighting.keyKnown()
                && (act == Act.REFRESH || act == Act.PASS_ON || act == Act.DOUBT_IF_NEW)) {
            failure = held.failure;
        }
        RowSet rows = to.window.rows(side);
        HeldRow replaced = isKeyed(change) ? rows.get(sighting.identity()) : null;
        if (replaced != null) {
            rows.remove(replaced);
        }
        if (held != null && again && isStillNeeded(held, to.window.rowsOpposite(side))) {
            rows.addEarlier(held, sighting.identity());
        }
        HeldRow twin = held == null && spec.expect() == null ? rows.get(sighting.identity()) : null;
        if (twin != null && twin.failure == null) {
            // Equal rows of a table with no primary key are held as one, with the time of the last.
            rows.addEarlier(twin, sighting.identity());
        }
        Standing standing = Standing.SELECTED;
        if (act == Act.PASS_ON) {
            standing = Standing.LAPSED;
        } else if (again && !evaluator.rules.takesAnew) {
            standing = Standing.TOUCHED;
        } else if (held != null && stays && (act != Act.TAKE || held.isTouched())) {
            standing = held.standing;
        }
        CommitTime arrival = held != null && stays ? held.arrival : moment;
        to.add(
                side,
                HeldRow.of(
                        change.rows(),
                        schemas.numberOf(change.rows().layout()),
                        sighting.identity(),
                        standing,
                        arrival,
                        failure),
                sighting.key(),
                !stays);
        to.altered |= sighting.edited() || (held != null && (held.failure == null) != (failure == null));
    }

    /** Whether a held row that is selected once more arrives anew. */
    private boolean countsAgain(SideEvaluator side, HeldRow held, Window window) {
        if (spec.expect() == null) {
            return side.rules.takesAnew || (held.failure == null && (side == right || spec.requireBoth()));
        }
        // Or a row that is updated often would put its deadline off for ever.
        return side.rules.takesAnew && !(window.faulty && window.openedMicros != Window.NEVER);
    }

    /** Whether the row's last change must be kept beside the next, as one that needs a partner or is one. */
    private boolean isStillNeeded(HeldRow held, RowSet others) {
        return spec.expect() == null
                && held.failure == null
                && (!held.isTouched() || transitions.isInTimeFor(held, others));
    }

    /** Has the earlier changes of a row that was just removed go with it, or follow it to the identity that it has now. */
    private static void followEarlier(RowSet rows, HeldRow held, boolean stays, long identity) {
        if (rows.get(held.identity) == null && !(stays && identity == held.identity)) {
            for (HeldRow earlier : rows.removeEarlier(origin -> origin == held.identity)) {
                if (stays) {
                    rows.addEarlier(earlier, identity);
                }
            }
        }
    }

    private @Nullable HeldRow held(RowSet rows, Sighting sighting, ChangeView change) {
        if (change.op() == Op.INSERT) {
            return isKeyed(change) ? rows.get(sighting.identity()) : null;
        }
        HeldRow row = rows.get(sighting.identityBefore());
        return row != null ? row : RowIdentity.fromBeforeAlter(change, rows, schemas);
    }

    private static boolean isKeyed(ChangeView change) {
        return change.rows().layout().primaryKey().length > 0;
    }

    /** Whether the row is in the window after the change. */
    private boolean joins(SideEvaluator side, Sighting sighting, boolean held, Window window, ChangeView change) {
        if (sighting.withdraws() || held) {
            return !sighting.withdraws();
        }
        if (sighting.act() == Act.REFRESH || sighting.act() == Act.DOUBT_IF_HELD || (outdated && window.isEmpty())) {
            return false;
        }
        boolean needsPartner = needsPartner(side);
        if (!needsPartner && sighting.key().standsForNull()) {
            return false;
        }
        // A row that was on its side all along had its turn before the windows remember, and its partner will not come
        // again. It may still be the partner that another row waits for.
        boolean welcome = (window.faulty || window.report != null)
                ? !needsPartner || !window.rowsOpposite(side.rules.side).isEmpty()
                : !needsPartner && !window.isPaired();
        return welcome || sighting.edited() || !side.wasOnSide(change, sighting);
    }

    private boolean needsPartner(SideEvaluator side) {
        return side == left || spec.requireBoth();
    }

    /** Tells the window if a row that it did not hold shows that the key has had rows, which {@code expect} would need. */
    private void noteForgotten(
            SideEvaluator side, Sighting sighting, boolean joins, Edit edit, ChangeView change, CommitTime moment) {
        Window window = edit.window;
        if (spec.expect() == null || outdated || window.key.standsForNull()) {
            return;
        }
        boolean known = window.counted || window.report != null;
        if (sighting.withdraws()) {
            if (!known && side.wasOnSide(change, sighting)) {
                transitions.noteWithdrawn(window, side.rules.side, moment);
                edit.noted = true;
            }
        } else if (joins
                && sighting.edited()
                && (needsPartner(side) || window.counted)
                && side.wasOnSide(change, sighting)) {
            window.forgotten = window.forgotten.withEdited();
        }
    }

    private Edit editOf(JoinKey spelled) {
        JoinKey key = keys.fold(spelled);
        for (Edit edit : edits) {
            if (edit.window.key.equals(key)) {
                return edit;
            }
        }
        Edit edit = new Edit(windows.find(key));
        edits.add(edit);
        return edit;
    }

    private void note(String failure) {
        problem = requireNonNullElse(problem, failure);
    }
}
