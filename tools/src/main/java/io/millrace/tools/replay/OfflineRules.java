package io.millrace.tools.replay;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.write.KeyTakeoverFilter;
import io.millrace.engine.write.Outcome;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.Write;
import io.millrace.engine.write.Writes;
import io.millrace.rules.lookup.Lookups;
import io.millrace.rules.ruleset.RuleSet;
import io.millrace.tools.config.Config;
import io.millrace.tools.config.SinkConfig;
import io.millrace.tools.wiring.Wiring;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** Runs one change at a time through each sink's rules and look-ups, in the sinks' order. One thread owns it. */
public final class OfflineRules implements AutoCloseable {
    private record Target(
            String sink, Rules rules, Rules.Evaluator evaluator, KeyTakeoverFilter takeovers, Lookups lookups) {}

    private final List<Target> targets = new ArrayList<>();
    private final BiConsumer<String, Write> outlet;
    private final BiConsumer<ChangeView, Writes.Failure> failures;

    /**
     * For those of the configuration's rules.
     *
     * @param outlet gets each write with its sink
     * @param failures gets what would be a dead letter
     */
    public OfflineRules(
            Config config,
            RuleSet ruleSet,
            Function<SinkConfig, Lookups> lookups,
            BiConsumer<String, Write> outlet,
            BiConsumer<ChangeView, Writes.Failure> failures) {
        this.outlet = outlet;
        this.failures = failures;
        for (SinkConfig sink : config.sinks()) {
            Rules rules = Wiring.timed(config, ruleSet, sink.name());
            targets.add(
                    new Target(sink.name(), rules, rules.newEvaluator(), new KeyTakeoverFilter(), lookups.apply(sink)));
        }
    }

    public boolean watches(String source, String db, String table) {
        return targets.stream().anyMatch(target -> target.rules().watches(source, db, table));
    }

    public void accept(ChangeView change) {
        for (Target target : targets) {
            if (target.rules().watches(change.source(), change.db(), change.table())) {
                evaluate(target, change);
            }
        }
    }

    private void evaluate(Target target, ChangeView change) {
        Writes writes = new Writes(change);
        target.evaluator().evaluate(change, writes);
        writes.failures().forEach(failure -> failures.accept(change, failure));
        List<Write> admitted = new ArrayList<>(writes.size());
        for (int i = 0; i < writes.size(); i++) {
            if (target.takeovers().admits(writes.get(i))) {
                admitted.add(writes.get(i));
            }
        }
        for (Outcome.Rejection failure : Lookups.areNeeded(admitted)
                ? target.lookups().finish(admitted, ready -> take(target, ready))
                : take(target, admitted)) {
            failures.accept(
                    change, new Writes.Failure(admitted.get(failure.index()).rule(), failure.reason()));
        }
    }

    /** Refuses none. */
    private List<Outcome.Rejection> take(Target target, List<Write> writes) {
        writes.forEach(write -> outlet.accept(target.sink(), write));
        return List.of();
    }

    @Override
    public void close() {
        targets.forEach(target -> target.lookups().close());
    }
}
