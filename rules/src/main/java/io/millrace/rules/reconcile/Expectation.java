package io.millrace.rules.reconcile;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.row.RowImage;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.write.Hashing;
import io.millrace.rules.code.UserExceptions;
import io.millrace.rules.expr.PairCondition;
import io.millrace.rules.expr.RuleException;
import io.millrace.rules.expr.Side;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** Evaluates {@code expect} on held rows. The reconciler's thread owns it. */
final class Expectation {
    private final PairCondition expect;
    private final HeldSchemas schemas;
    private final Viewer left;
    private final Viewer right;

    /** With the schemas that are known to have the side's columns, and the totals of a side that has no aggregate. */
    private record Viewer(Side side, ChangeView view, BitSet checked, PairCondition.Totals none) {}

    /** The aggregates over one set of rows. */
    final class Sums {
        private final Viewer viewer;
        private final PairCondition.Totals totals;
        private @Nullable RuleException failure;

        private Sums(Viewer viewer) {
            this.viewer = viewer;
            totals = expect.newTotals(viewer.side());
        }

        /** Takes every copy of the row in (1) or out (-1). False if they must be made anew, as a row may have taken its failure along. */
        boolean add(HeldRow row, int sign) {
            if (failure == null) {
                try {
                    totals.add(show(viewer, row), (long) sign * row.copies);
                } catch (RuntimeException | StackOverflowError e) {
                    failure = described(e);
                }
            }
            return failure == null || sign > 0;
        }
    }

    Expectation(PairCondition expect, HeldSchemas schemas) {
        this.expect = expect;
        this.schemas = schemas;
        left = new Viewer(Side.LEFT, new ChangeView(), new BitSet(), expect.newTotals(Side.LEFT));
        right = new Viewer(Side.RIGHT, new ChangeView(), new BitSet(), expect.newTotals(Side.RIGHT));
    }

    /** Whether the side has several rows where one is read. */
    boolean hasTooMany(RowSet rows) {
        return rows.count() > 1 && expect.readsOneRow(rows.side);
    }

    boolean readsAllRows(Side side) {
        return expect.readsAllRows(side);
    }

    /**
     * Each side must have a row.
     *
     * @throws RuleException if it cannot evaluate them
     */
    boolean holds(RowSet leftRows, RowSet rightRows) {
        PairCondition.Totals leftTotals = totals(left, leftRows);
        PairCondition.Totals rightTotals = totals(right, rightRows);
        try {
            return expect.test(
                    new PairCondition.Operand(show(left, leftRows.first()), leftTotals),
                    new PairCondition.Operand(show(right, rightRows.first()), rightTotals));
        } catch (RuntimeException | StackOverflowError e) {
            throw described(e);
        }
    }

    private PairCondition.Totals totals(Viewer viewer, RowSet rows) {
        if (!expect.readsAllRows(rows.side)) {
            return viewer.none();
        }
        Sums sums = rows.sums;
        if (sums == null) {
            sums = new Sums(viewer);
            for (HeldRow row : rows.rows()) {
                sums.add(row, 1);
            }
            // For one row they are made again more cheaply than they are kept.
            rows.sums = rows.size() > 1 ? sums : null;
        }
        if (sums.failure != null) {
            throw sums.failure;
        }
        return sums.totals;
    }

    private static RuleException described(Throwable failure) {
        return new RuleException(
                failure instanceof RuleException || failure instanceof MillraceException
                        ? "expect: " + failure.getMessage()
                        : UserExceptions.describe("expect", failure, Expectation.class));
    }

    /** A hash of which rows there are, and of what it reads in them. */
    long digest(RowSet rows) {
        long digest = 0;
        for (HeldRow row : rows.rows()) {
            RowLayout layout = schemas.layout(row.schema);
            ChangeView view = row.showIn(left.view(), layout);
            long hash = row.identity;
            for (String name : expect.columns(rows.side)) {
                hash = Hashing.mix(hash, hashOf(view, layout.indexOf(name)));
            }
            digest += hash * row.copies;
        }
        return digest;
    }

    private static long hashOf(ChangeView row, int column) {
        try {
            RowImage holder = column < 0 ? null : Side.ROW.holder(row.rows(), column);
            return holder == null || holder.isNull(column) ? 0 : Hashing.mix(1, holder.hash(column));
        } catch (MillraceException unreadable) {
            return 0;
        }
    }

    private ChangeView show(Viewer viewer, HeldRow row) {
        RowLayout layout = schemas.layout(row.schema);
        if (!viewer.checked().get(row.schema)) {
            expect.checkColumns(viewer.side(), layout, problem -> {
                throw new RuleException(problem);
            });
            viewer.checked().set(row.schema);
        }
        return row.showIn(viewer.view(), layout);
    }
}
