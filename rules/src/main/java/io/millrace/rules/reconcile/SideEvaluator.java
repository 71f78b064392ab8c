package io.millrace.rules.reconcile;

import io.millrace.engine.api.Op;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.row.RowChange;
import io.millrace.engine.row.RowEncoder;
import io.millrace.engine.row.RowImage;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.row.RowsKind;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.Write;
import io.millrace.engine.write.Writes;
import io.millrace.rules.expr.RuleException;
import io.millrace.rules.expr.Side;
import io.millrace.rules.ruleset.Reads;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Says what a change means to one side. The reconciler's thread owns it. */
final class SideEvaluator {
    private static final int KEEP_BYTES = 4 << 10;

    final SideRules rules;
    private final List<String> expected;
    private final List<String> keyColumns;
    private final Rules.@Nullable Evaluator cancelWhen;
    private final Rules.Evaluator when;
    private final Rules.@Nullable Evaluator java;
    private final Rules.Evaluator key;
    private final ByteWriter scratch = new ByteWriter(256);
    private final Map<RowLayout, Table> tables = new WeakHashMap<>();

    enum Act {
        TAKE,
        WITHDRAW,
        /** The row fails a {@code when} that describes a state, which withdraws it unless it passes to the other side. */
        LAPSE,
        /** The row has passed to the other side, and stays on this one too. */
        PASS_ON,
        /** The row stays on the side if it is there, and stays off if not. */
        REFRESH,
        /** It is not known whether the row belongs to the side now. */
        DOUBT,
        /** The row stays on the side if it is there. If not, it is not known whether it has come. */
        DOUBT_IF_NEW,
        /** The row stays off the side if it is not there. If it is, it is not known whether it has gone. */
        DOUBT_IF_HELD
    }

    /**
     * What becomes of a row. The keys are as the row spells them.
     *
     * @param keyBefore where the row is now, if it is held
     * @param edited whether a column that is compared may have another value
     * @param failure what could not be evaluated
     * @param keyKnown false if that was the key
     */
    record Sighting(
            Act act,
            JoinKey key,
            JoinKey keyBefore,
            long identity,
            long identityBefore,
            boolean edited,
            @Nullable String failure,
            boolean keyKnown) {
        boolean withdraws() {
            return act == Act.WITHDRAW || act == Act.LAPSE;
        }

        Sighting passingOn() {
            return new Sighting(Act.PASS_ON, key, keyBefore, identity, identityBefore, edited, failure, keyKnown);
        }
    }

    /** Whether a source's table is the side's, and where its columns are. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Table(String source, boolean watched, int[] key, int[] expected, int[] when, int[] cancelWhen) {}

    /** With the columns that {@code expect} and {@code confirm} read from this side. */
    SideEvaluator(SideRules rules, List<String> expected, UnaryOperator<Rules> timed) {
        this.rules = rules;
        this.expected = expected;
        keyColumns = Reads.columnsOfTemplate(rules.spec.key()).toList();
        cancelWhen = rules.spec.cancelWhen() == null
                ? null
                : rules.asking(SideRules.CANCEL_WHEN).newEvaluator();
        when = rules.asking(SideRules.WHEN).newEvaluator();
        // Asked apart from when, since a timed call goes to another thread.
        java = rules.hasCheck ? timed.apply(rules.asking(SideRules.JAVA)).newEvaluator() : null;
        key = rules.asking(SideRules.KEY).newEvaluator();
    }

    /** Null if the change, which must have rows, means nothing. */
    @Nullable
    Sighting evaluate(ChangeView change) {
        Table table = tableOf(change);
        if (!table.watched() || change.op() == Op.SNAPSHOT) {
            return null;
        }
        boolean selected = rules.spec.ops().contains(change.op());
        boolean insert = change.op() == Op.INSERT;
        boolean ignoredDelete = change.op() == Op.DELETE && rules.keepsRows && !rules.takesDeletes;
        if ((insert && !selected) || ignoredDelete) {
            return null;
        }
        // Until the conditions that could withdraw it have answered, a failure puts even a held row in doubt.
        Act ifFailing = selected ? Act.DOUBT : Act.DOUBT_IF_HELD;
        Act ifStaying = selected ? Act.DOUBT_IF_NEW : Act.REFRESH;
        Act act = Act.WITHDRAW;
        try {
            if (!isWithdrawn(change)) {
                boolean lapses = rules.describesState && !rules.keepsRows;
                ifFailing = lapses ? ifFailing : ifStaying;
                boolean passes = (selected || lapses) && ask(when, change) != null;
                ifFailing = ifStaying;
                act = actOn(change, passes);
            }
        } catch (RuleException e) {
            return sighting(change, table, ifFailing, e.getMessage());
        }
        return insert && act != Act.TAKE ? null : sighting(change, table, act, null);
    }

    /** Whether the change, which must have rows, is of one of the side's tables. */
    boolean watches(ChangeView change) {
        return tableOf(change).watched();
    }

    private boolean isWithdrawn(ChangeView change) {
        return (change.op() == Op.DELETE && !rules.takesDeletes)
                || (cancelWhen != null && ask(cancelWhen, change) != null);
    }

    private Act actOn(ChangeView change, boolean passes) {
        if (passes && rules.spec.ops().contains(change.op()) && (java == null || ask(java, change) != null)) {
            return Act.TAKE;
        }
        if (rules.keepsRows) {
            return Act.REFRESH;
        } else if (change.op() == Op.DELETE) {
            return Act.WITHDRAW;
        }
        return !passes && rules.describesState ? Act.LAPSE : Act.REFRESH;
    }

    private @Nullable Sighting sighting(ChangeView change, Table table, Act act, @Nullable String failure) {
        RowChange rows = change.rows();
        boolean update = change.op() == Op.UPDATE;
        boolean rekeyed = update && mayChange(rows, table.key());
        boolean renamed = update && mayChange(rows, RowIdentity.columns(rows.layout()));
        boolean edited = !update || mayChange(rows, table.expected());
        if (act == Act.REFRESH && !rekeyed && !renamed && !edited) {
            return null;
        }
        long identity = RowIdentity.of(change, Side.ROW);
        long identityBefore = renamed ? RowIdentity.of(change, Side.BEFORE) : identity;
        JoinKey found;
        try {
            found = keyOf(change, identity);
        } catch (RuleException e) {
            if ((act == Act.WITHDRAW || act == Act.LAPSE) && Boolean.FALSE.equals(passedBefore(change))) {
                return null;
            }
            return new Sighting(
                    act == Act.TAKE ? Act.DOUBT : act,
                    JoinKey.ofNull(rules.side, identity),
                    keyBefore(change, identityBefore, JoinKey.ofNull(rules.side, identityBefore)),
                    identity,
                    identityBefore,
                    true,
                    failure == null ? e.getMessage() : failure,
                    false);
        }
        JoinKey before =
                rekeyed || (renamed && found.standsForNull()) ? keyBefore(change, identityBefore, found) : found;
        return new Sighting(act, found, before, identity, identityBefore, edited, failure, true);
    }

    private JoinKey keyOf(ChangeView change, long identity) {
        Write write = ask(key, change);
        return write == null
                ? JoinKey.ofNull(rules.side, identity)
                : new JoinKey(
                        Arrays.copyOfRange(write.bytes(), write.keyOffset(), write.keyOffset() + write.keyLength()));
    }

    private JoinKey keyBefore(ChangeView change, long identity, JoinKey otherwise) {
        if (change.op() != Op.UPDATE
                || !isLoggedBefore(change.rows(), tableOf(change).key())) {
            return otherwise;
        }
        try {
            return keyOf(change.asDeleteOfRowBefore(), identity);
        } catch (RuleException e) {
            return JoinKey.ofNull(rules.side, identity);
        }
    }

    /** Whether the row passed a {@code when} that describes a state before the update or delete. Null if that is not known. */
    @Nullable
    Boolean passedBefore(ChangeView change) {
        if (rules.spec.when() == null || !rules.describesState || change.rows().before() == null) {
            return null;
        }
        try {
            return ask(when, change.op() == Op.UPDATE ? change.asDeleteOfRowBefore() : change) != null;
        } catch (RuleException e) {
            return null;
        }
    }

    /** Whether the row is known to have been on the side, under the same key, before the change. */
    boolean wasOnSide(ChangeView change, Sighting sighting) {
        boolean taken = sighting.act() == Act.TAKE;
        if (change.op() == Op.INSERT
                || rules.takesAnew
                || rules.hasCheck
                || !(taken || sighting.withdraws())
                || !sighting.keyKnown()
                || !sighting.key().equals(sighting.keyBefore())) {
            return false;
        }
        Table table = tableOf(change);
        boolean update = change.op() == Op.UPDATE;
        boolean sameCancel = update && !mayChange(change.rows(), table.cancelWhen());
        if (sameCancel && !mayChange(change.rows(), table.when())) {
            return taken;
        }
        return (rules.spec.when() == null || Boolean.TRUE.equals(passedBefore(change)))
                && ((taken && sameCancel) || !wasCancelled(change));
    }

    /** Asks as if the row before had been inserted, since the condition may hold for any delete. */
    private boolean wasCancelled(ChangeView change) {
        RowImage before = change.rows().before();
        if (cancelWhen == null || before == null) {
            return false;
        }
        RowLayout layout = change.rows().layout();
        byte[] body = RowEncoder.bodyOf(null, before);
        ChangeView insert = new ChangeView();
        insert.wrapRow(layout, RowsKind.INSERT, body, 0, layout.bitmapsLength(RowsKind.INSERT), body.length);
        insert.place(change.transaction(), change.version(), null);
        try {
            return ask(cancelWhen, insert) != null;
        } catch (RuleException e) {
            return true;
        }
    }

    private Table tableOf(ChangeView change) {
        RowLayout layout = change.rows().layout();
        Table table = tables.get(layout);
        if (table == null || !table.source().equals(change.source())) {
            table = new Table(
                    change.source(),
                    rules.spec.watches(change.source(), layout.schema().qualifiedName()),
                    indexes(keyColumns, layout),
                    indexes(expected, layout),
                    indexes(Reads.columnsOfCondition(rules.spec.when()).toList(), layout),
                    indexes(Reads.columnsOfCondition(rules.spec.cancelWhen()).toList(), layout));
            tables.put(layout, table);
        }
        return table;
    }

    private static int[] indexes(List<String> names, RowLayout layout) {
        return names.stream()
                .mapToInt(layout::indexOf)
                .filter(column -> column >= 0)
                .toArray();
    }

    /** Null if the rule has no write, as for a condition that is false or a key that is NULL. */
    private @Nullable Write ask(Rules.Evaluator question, ChangeView change) {
        Writes writes = new Writes(change, scratch.clear(KEEP_BYTES));
        question.evaluate(change, writes);
        if (!writes.failures().isEmpty()) {
            throw new RuleException(
                    rules.side.label() + ": " + writes.failures().get(0).reason());
        }
        return writes.size() == 0 ? null : writes.get(0);
    }

    private static boolean isLoggedBefore(RowChange update, int[] columns) {
        RowImage before = update.before();
        return before != null && Arrays.stream(columns).allMatch(before::isLogged);
    }

    private static boolean mayChange(RowChange update, int[] columns) {
        RowImage before = update.before();
        RowImage after = update.row();
        for (int column : columns) {
            if (after.isLogged(column)
                    && (before == null || !before.isLogged(column) || differs(column, before, after))) {
                return true;
            }
        }
        return false;
    }

    /** A value that cannot be read is left for {@code expect} to report, if the row turns out to be held. */
    private static boolean differs(int column, RowImage before, RowImage after) {
        try {
            return !after.sameValue(column, before);
        } catch (MillraceException e) {
            return true;
        }
    }
}
