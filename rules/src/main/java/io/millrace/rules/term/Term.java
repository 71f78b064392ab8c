package io.millrace.rules.term;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.row.RowImage;
import io.millrace.rules.expr.Operator;
import io.millrace.rules.expr.Side;
import java.util.List;

/** A condition, or a part of one, for one table layout and one op. Immutable, and shared by all threads. */
interface Term {
    Term TRUE = cursor -> Verdict.TRUE;
    Term FALSE = cursor -> Verdict.FALSE;
    Term UNSURE = cursor -> Verdict.UNSURE;

    Verdict test(Cursor cursor);

    /** A term that is false whenever its probe gives NULL, or a value other than its keys. */
    interface Indexable extends Term {
        Digits probe();

        /** Distinct, and not to be changed. */
        long[] keys();
    }

    record Not(Term operand) implements Term {
        @Override
        public Verdict test(Cursor cursor) {
            Verdict verdict = operand.test(cursor);
            return verdict == Verdict.UNSURE ? verdict : Verdict.of(verdict == Verdict.FALSE);
        }
    }

    /** {@code &&} or {@code ||}: it goes on, from left to right, while the operands give the neutral verdict. */
    final class Chain implements Term {
        private final Verdict neutral;
        private final Term[] operands;

        Chain(Verdict neutral, List<Term> operands) {
            this.neutral = neutral;
            this.operands = operands.toArray(Term[]::new);
        }

        @Override
        public Verdict test(Cursor cursor) {
            for (Term operand : operands) {
                Verdict verdict = operand.test(cursor);
                if (verdict != neutral) {
                    return verdict;
                }
            }
            return neutral;
        }
    }

    record IsNull(Side side, int column) implements Term {
        @Override
        public Verdict test(Cursor cursor) {
            RowImage image = side.holder(cursor.rows, column);
            return image == null ? Verdict.UNSURE : Verdict.of(image.isNull(column));
        }
    }

    /** For updates only. */
    record Changed(int column) implements Term {
        @Override
        public Verdict test(Cursor cursor) {
            RowImage before = requireNonNull(cursor.rows.before());
            RowImage after = cursor.rows.row();
            if (!after.isLogged(column)) {
                return Verdict.FALSE;
            }
            return before.isLogged(column) ? Verdict.of(!after.sameValue(column, before)) : Verdict.UNSURE;
        }
    }

    /** A comparison in which at least one side is NULL. */
    static Verdict compareNull(Operator operator, boolean both) {
        return Verdict.of(operator == (both ? Operator.EQ : Operator.NE));
    }
}
