package io.millrace.rules.ruleset;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.api.Op;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.Writes;
import io.millrace.rules.predicate.Candidates;
import java.util.HashMap;
import java.util.Map;
import java.util.WeakHashMap;

/** Finds the keys and members that a row holds in one sink's mirrors. One thread at a time owns it. */
final class MirrorLocator implements Rules.Locator {
    private final SinkRules rules;
    private final Candidates candidates = new Candidates();
    private final Map<RowLayout, Map<String, Binding>> known = new WeakHashMap<>();

    MirrorLocator(SinkRules rules) {
        this.rules = rules;
    }

    @Override
    public void locate(ChangeView row, Writes writes) {
        Binding binding = bindingFor(row.origin(), row.rows().layout());
        binding.conditions().select(row, candidates, null);
        for (int place = 0; place < candidates.size(); place++) {
            int start = writes.bytes().size();
            try {
                if (binding.conditions().holds(row, candidates, place)) {
                    requireNonNull(binding.rule(candidates.get(place)).writer()).locate(row, writes);
                }
            } catch (RuntimeException | StackOverflowError e) {
                // The lane meets the same failure, and reports it.
                writes.bytes().size(start);
            }
        }
    }

    private Binding bindingFor(String origin, RowLayout layout) {
        Map<String, Binding> bySource = known.computeIfAbsent(layout, unused -> new HashMap<>());
        Binding binding = bySource.get(origin);
        if (binding == null) {
            binding = rules.bind(origin, layout, Op.SNAPSHOT, Binding.Mode.LOCATE);
            bySource.put(origin, binding);
        }
        return binding;
    }
}
