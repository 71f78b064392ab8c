package io.millrace.rules.reconcile;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.lookup.Query;
import io.millrace.engine.row.RowLayout;
import io.millrace.rules.expr.PairValue;
import io.millrace.rules.expr.RuleException;
import io.millrace.rules.expr.Side;
import io.millrace.rules.expr.SourceZones;
import io.millrace.rules.lookup.Arguments;
import io.millrace.rules.ruleset.RuleProblem;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A reconciliation's {@code confirm}, compiled. Immutable, and shared by all threads. */
final class ConfirmQuery {
    static final String SETTING = "confirm";

    private final ReconcileSpec.Confirm spec;
    private final List<PairValue> arguments;
    private final SourceZones zones;

    private ConfirmQuery(ReconcileSpec.Confirm spec, List<PairValue> arguments, SourceZones zones) {
        this.spec = spec;
        this.arguments = List.copyOf(arguments);
        this.zones = zones;
    }

    /** Reports each argument that is wrong. Null if the reconciliation has no {@code confirm}. */
    static @Nullable ConfirmQuery compile(ReconcileSpec spec, SourceZones zones, Consumer<RuleProblem> problems) {
        ReconcileSpec.Confirm confirm = spec.confirm();
        if (confirm == null) {
            return null;
        }
        List<PairValue> arguments = new ArrayList<>();
        for (String text : confirm.args()) {
            try {
                arguments.add(new PairValue(
                        text,
                        (side, layout) -> zones.of((side == Side.LEFT ? spec.left() : spec.right()).source(), layout)));
            } catch (RuleException e) {
                problems.accept(new RuleProblem(spec.name(), SETTING, e.getMessage()));
            }
        }
        return new ConfirmQuery(confirm, arguments, zones);
    }

    /** The source that is asked. */
    String source() {
        return spec.source();
    }

    Query select() {
        return new Query.Select(spec.sql());
    }

    /** The columns that its arguments read from that side. */
    List<String> columns(Side side) {
        return arguments.stream()
                .flatMap(argument -> argument.columns(side).stream())
                .distinct()
                .toList();
    }

    /** Reports each of those that such a table lacks. */
    void checkColumns(Side side, RowLayout layout, Consumer<String> problems) {
        arguments.forEach(argument -> argument.checkColumns(side, layout, problems));
    }

    /**
     * The values of its arguments for those rows, for a query at that time.
     *
     * @throws RuleException if they cannot be evaluated
     */
    Arguments.Call callOf(@Nullable ChangeView left, @Nullable ChangeView right, long atMicros) {
        @Nullable Object[] values = new Object[arguments.size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = arguments.get(i).of(left, right);
        }
        ChangeView any = left != null ? left : right;
        ZoneId zone = any == null ? null : zones.of(spec.source(), any.rows().layout());
        return Arguments.callOf(values, zone, atMicros);
    }
}
