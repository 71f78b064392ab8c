package io.millrace.rules.ruleset;

import io.millrace.engine.api.Op;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.thread.Daemons;
import io.millrace.engine.thread.Futures;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.Writes;
import io.millrace.rules.predicate.Candidates;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Finds the keys and members that a row holds in one sink's mirrors. One thread at a time owns it. */
final class MirrorLocator implements Rules.Locator {
    private static final Duration CHECK_LIMIT = Duration.ofSeconds(2);
    private static final ExecutorService CHECKS = Executors.newCachedThreadPool(Daemons.named("index-checks"));

    private final Set<CompiledRule> hanging = new HashSet<>();
    private final SinkRules rules;
    private final Candidates candidates = new Candidates();
    private final Map<RowLayout, Map<Use, Binding>> known = new WeakHashMap<>();

    private record Use(String source, Op op) {}

    MirrorLocator(SinkRules rules) {
        this.rules = rules;
    }

    @Override
    public void locate(ChangeView row, Writes writes) {
        Binding binding = bindingFor(row, Op.SNAPSHOT, Binding.Mode.LOCATE);
        binding.conditions().select(row, candidates, null);
        for (int place = 0; place < candidates.size(); place++) {
            int start = writes.bytes().size();
            Binding.BoundRule bound = binding.rule(candidates.get(place));
            RuleWriter writer = bound.writer();
            try {
                if (writer == null) {
                    writes.fail(bound.rule().spec.name(), "");
                } else if (binding.conditions().holds(row, candidates, place) && passesCheck(bound.rule(), row)) {
                    writer.locate(row, writes);
                }
            } catch (RuntimeException | StackOverflowError e) {
                // The lane meets the same failure, and gives its reason.
                writes.bytes().size(start);
                writes.fail(bound.rule().spec.name(), "");
            }
        }
    }

    /** A check that hangs is asked no more, and passes, so that the rows' keys are still known. */
    private boolean passesCheck(CompiledRule rule, ChangeView row) {
        if (!rule.hasCheck() || rule.suspensions.current() != null || hanging.contains(rule)) {
            return true;
        }
        ChangeView lent = row.copy();
        Boolean passes = Futures.join(
                CompletableFuture.<@Nullable Boolean>supplyAsync(() -> rule.passesCheck(lent, false), CHECKS)
                        .completeOnTimeout(null, CHECK_LIMIT.toMillis(), TimeUnit.MILLISECONDS));
        if (passes == null) {
            hanging.add(rule);
        }
        return passes == null || passes;
    }

    @Override
    public void locateHeld(String mirror, ChangeView row, Writes writes) {
        Binding.BoundRule bound =
                bindingFor(row, Op.DELETE, Binding.Mode.RESYNC).removerOf(mirror);
        RuleWriter writer = bound == null ? null : bound.writer();
        int start = writes.bytes().size();
        try {
            if (writer != null) {
                writer.locateRemoval(row.asDeleteOfRowBefore(), writes);
            }
        } catch (RuntimeException | StackOverflowError e) {
            writes.bytes().size(start);
        }
    }

    private Binding bindingFor(ChangeView row, Op op, Binding.Mode mode) {
        RowLayout layout = row.rows().layout();
        return known.computeIfAbsent(layout, unused -> new HashMap<>())
                .computeIfAbsent(new Use(row.origin(), op), use -> rules.bind(use.source, layout, op, mode));
    }
}
