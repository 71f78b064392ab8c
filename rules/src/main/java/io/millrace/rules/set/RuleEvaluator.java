package io.millrace.rules.set;

import io.millrace.engine.api.Op;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.Writes;
import io.millrace.rules.expr.RuleException;
import io.millrace.rules.term.Candidates;
import io.millrace.rules.term.Conditions;
import java.util.EnumMap;
import java.util.Map;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/** Runs one sink's rules on a change, one after another. One worker owns it. */
final class RuleEvaluator implements Rules.Evaluator {
    private final SinkRules rules;
    private final Candidates candidates = new Candidates();
    private final Map<RowLayout, Known> known = new WeakHashMap<>();

    /** The bindings of one layout for one source. Sources seldom share a layout. */
    private record Known(
            String source, Map<Op, Binding> byOp, @Nullable Known next) {}

    RuleEvaluator(SinkRules rules) {
        this.rules = rules;
    }

    @Override
    public void evaluate(ChangeView change, Writes writes) {
        if (change.hasRows()) {
            evaluateRow(change, writes);
        } else if (change.op() == Op.TRUNCATE) {
            String table = change.db() + "." + change.table();
            String reason = table
                    + " was truncated, so the keys that the rule wrote for it are stale. Remove them from the sink.";
            rules.naming(change.source(), table).forEach(rule -> fail(rule, reason, writes));
        }
    }

    private void evaluateRow(ChangeView change, Writes writes) {
        Binding binding = bindingFor(change);
        Conditions conditions = binding.conditions();
        conditions.select(change, candidates);
        for (int place = 0; place < candidates.size(); place++) {
            Binding.BoundRule bound = binding.rule(candidates.get(place));
            RuleWriter writer = bound.writer();
            try {
                if (writer == null) {
                    fail(bound.rule(), bound.problem(), writes);
                } else if (conditions.holds(change, candidates, place)
                        && bound.rule().passesCheck(change, writer.isForOldRow())) {
                    if (!writer.isForOldRow()) {
                        bound.rule().matches.increment();
                    }
                    writer.write(change, writes);
                }
            } catch (RuleException e) {
                fail(bound.rule(), e.getMessage(), writes);
            }
        }
        writes.finish();
    }

    private static void fail(Rule rule, String reason, Writes writes) {
        if (writes.fail(rule.spec.name(), reason)) {
            rule.errors.increment();
        }
    }

    private Binding bindingFor(ChangeView change) {
        RowLayout layout = change.rows().layout();
        Known first = known.get(layout);
        Known entry = first;
        while (entry != null && !entry.source().equals(change.source())) {
            entry = entry.next();
        }
        if (entry == null) {
            entry = new Known(change.source(), new EnumMap<>(Op.class), first);
            known.put(layout, entry);
        }
        Binding binding = entry.byOp().get(change.op());
        if (binding == null) {
            binding = rules.bind(change.source(), layout, change.op());
            entry.byOp().put(change.op(), binding);
        }
        return binding;
    }
}
