package io.millrace.rules.reconcile;

import io.millrace.rules.expr.Side;

/**
 * What a key's changes have shown of rows that were on their sides, and that its window does not hold: rows from before the
 * start, a takeover or the end of the retention. Their partners will not come again. Immutable.
 */
record ForgottenRows(int bits) {
    static final ForgottenRows NONE = new ForgottenRows(0);

    private static final int EDITED = 1;
    private static final int LEFT_WITHDRAWN = 2;
    private static final int RIGHT_WITHDRAWN = 4;

    /** With one that has another value in a compared column. */
    ForgottenRows withEdited() {
        return new ForgottenRows(bits | EDITED);
    }

    ForgottenRows withWithdrawn(Side side) {
        return new ForgottenRows(bits | withdrawn(side));
    }

    private static int withdrawn(Side side) {
        return side == Side.LEFT ? LEFT_WITHDRAWN : RIGHT_WITHDRAWN;
    }

    boolean any() {
        return bits != 0;
    }

    boolean anyEdited() {
        return (bits & EDITED) != 0;
    }

    boolean anyWithdrawn() {
        return (bits & (LEFT_WITHDRAWN | RIGHT_WITHDRAWN)) != 0;
    }

    /** Whether those rows may have taken the place of one that was withdrawn. */
    boolean areReplacedBy(RowSet rows) {
        return !rows.isEmpty() && (bits & withdrawn(rows.side)) != 0;
    }
}
