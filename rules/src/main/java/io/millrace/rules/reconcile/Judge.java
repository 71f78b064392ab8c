package io.millrace.rules.reconcile;

import io.millrace.engine.reconcile.Alert;
import io.millrace.rules.expr.RuleException;
import io.millrace.rules.expr.Side;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Says what is wrong with two sets of rows. It changes no window. The reconciler's thread owns it. */
final class Judge {
    private final boolean requireBoth;
    private final long withinMicros;
    /** Null if there is no {@code expect}. */
    private final @Nullable Expectation expectation;

    Judge(ReconcileSpec spec, @Nullable Expectation expectation) {
        requireBoth = spec.requireBoth();
        withinMicros = TimeUnit.MICROSECONDS.convert(spec.within());
        this.expectation = expectation;
    }

    /** Null if nothing is wrong. */
    @Nullable
    Verdict verdict(RowSet left, RowSet right) {
        if (left.isEmpty() && (right.isEmpty() || !requireBoth)) {
            return null;
        }
        if (expectation == null && latestUnmet(left, right) == Window.NEVER) {
            return null;
        }
        Verdict unknown = unknown(left);
        unknown = unknown == null ? unknown(right) : unknown;
        if (unknown != null) {
            return unknown;
        } else if (expectation == null || left.isEmpty() || right.isEmpty()) {
            return Verdict.MISSING;
        } else if (expectation.hasTooMany(left) || expectation.hasTooMany(right)) {
            return Verdict.DUPLICATE;
        }
        try {
            return expectation.holds(left, right) ? null : Verdict.MISMATCH;
        } catch (RuleException e) {
            return new Verdict(Alert.Kind.UNJUDGED, String.valueOf(e.getMessage()), true);
        }
    }

    private static @Nullable Verdict unknown(RowSet side) {
        if (side.hasOverflowed()) {
            return Verdict.unjudged(
                    "%s: The key has more than %d rows, or %d MiB of them. Choose a key that fewer rows share."
                            .formatted(side.side.label(), RowSet.MAX_ROWS, RowSet.MAX_BYTES >> 20));
        }
        return side.hasUnjudged() ? Verdict.unjudged(side.latestFailure()) : null;
    }

    /** With no {@code expect}: when the latest row came that has no partner, or {@link Window#NEVER}. */
    private long latestUnmet(RowSet left, RowSet right) {
        long latest = latestUnmet(left, right, requireBoth);
        return requireBoth ? Math.max(latest, latestUnmet(right, left, true)) : latest;
    }

    private long latestUnmet(RowSet rows, RowSet partners, boolean earlyToo) {
        List<HeldRow> certain = partners.byArrival();
        certain.removeIf(row -> row.failure != null);
        List<HeldRow> needy = rows.byArrival();
        needy.removeIf(row -> row.isTouched());
        return Rounds.latestUnmet(needy, certain, withinMicros, earlyToo);
    }

    /** Whether the fault is another than the one that was last reported. */
    boolean isNews(Verdict verdict, RowSet left, RowSet right, Window.@Nullable Report report) {
        if (report == null || report.kind() != verdict.kind()) {
            return true;
        }
        if (expectation == null) {
            return latestUnmet(left, right) > report.deadlineMicros();
        }
        if (verdict.kind() == Alert.Kind.MISMATCH) {
            return digest(left, right) != report.digest();
        }
        return Stream.of(left, right)
                .filter(side -> !side.hasOverflowed()
                        && (verdict.kind() != Alert.Kind.DUPLICATE || expectation.hasTooMany(side)))
                .flatMap(side -> side.rows().stream())
                .anyMatch(row -> row.arrival.earliestMicros() > report.deadlineMicros());
    }

    /** Tells one mismatch from another. */
    long digest(RowSet left, RowSet right) {
        return expectation == null ? 0 : 31 * expectation.digest(left) + expectation.digest(right);
    }

    /**
     * Is asked at a deadline. If there would be nothing to report but for rows whose own time is not yet up, this is the
     * first of those. Rights have such a time only where a further left could be their partner.
     */
    @Nullable
    HeldRow firstWithTimeLeft(Window window) {
        HeldRow left = firstWithTimeLeft(window, window.left);
        return left == null && expectation != null && expectation.readsAllRows(Side.LEFT)
                ? firstWithTimeLeft(window, window.right)
                : left;
    }

    private @Nullable HeldRow firstWithTimeLeft(Window window, RowSet rows) {
        if (rows.hasOverflowed()) {
            return null;
        }
        RowSet older = new RowSet(rows.side);
        RowSet left = rows.side == Side.LEFT ? older : window.left;
        RowSet right = rows.side == Side.LEFT ? window.right : older;
        HeldRow found = null;
        boolean first = true;
        for (HeldRow row : rows.byArrival()) {
            if (WindowDeadline.after(row.arrival.latestMicros(), withinMicros) > window.deadlineMicros) {
                Verdict without = verdict(left, right);
                if (without == null || (first && !isNews(without, left, right, window.report))) {
                    found = row;
                }
                if (expectation == null) {
                    return found;
                }
                // The partners of the next few may be there already, and count in a sum.
                first = false;
            }
            older.add(row);
        }
        return found;
    }

    /** Whether an unseen row of that side could put the fault right. */
    boolean mayLack(RowSet side, Verdict verdict) {
        if (side.isEmpty()) {
            return true;
        }
        return expectation != null && verdict.kind() == Alert.Kind.MISMATCH && expectation.readsAllRows(side.side);
    }

    /** Whether it needs every row of a key, however old. */
    boolean needsAllRows() {
        return expectation != null;
    }
}
