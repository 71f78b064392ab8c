package io.millrace.tools.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.millrace.engine.change.Aim;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.compress.Payloads;
import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.mysql.replication.SourceSettings;
import io.millrace.engine.position.SourceKind;
import io.millrace.engine.write.Effect;
import io.millrace.engine.write.HashFields;
import io.millrace.engine.write.KeyTakeoverFilter;
import io.millrace.engine.write.Outcome;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.Write;
import io.millrace.engine.write.WriteKind;
import io.millrace.engine.write.Writes;
import io.millrace.rules.lookup.Lookups;
import io.millrace.rules.ruleset.RuleSet;
import io.millrace.rules.ruleset.RuleSpec;
import io.millrace.tools.config.Config;
import io.millrace.tools.config.SinkConfig;
import io.millrace.tools.console.Mask;
import io.millrace.tools.wiring.Wiring;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Runs changes through each sink's rules, prints the writes, and makes them if asked. The command's thread owns it. */
final class Replay implements ChangeCursor.Filter, AutoCloseable {
    private record Target(
            String sink,
            Rules rules,
            Rules.Evaluator evaluator,
            KeyTakeoverFilter takeovers,
            Lookups lookups,
            @Nullable Applier applier) {}

    private final List<Target> targets = new ArrayList<>();
    private final JsonLines out;
    private final Set<String> failedRules = new HashSet<>();

    /** By sink and rule. */
    private final Map<List<String>, Masks> masks = new HashMap<>();

    private @Nullable Aim lastAim;
    private @Nullable Aim lastNarrowed;

    private record Masks(Mask ofKey, Mask ofValue, Mask ofScore) {}

    Replay(Config config, RuleSet ruleSet, boolean apply, JsonLines out) {
        this.out = out;
        for (RuleSpec rule : config.writers()) {
            Mask mask = config.places().maskOf(rule);
            // A payload holds only what the row does.
            boolean templated = rule.output().value() != null || rule.output().body() != null;
            masks.put(
                    List.of(rule.sink(), rule.name()),
                    new Masks(
                            mask,
                            templated ? mask : Mask.of(Map.of()),
                            config.places().maskOfScore(rule)));
        }
        for (SinkConfig sink : config.sinks()) {
            Rules rules = Wiring.timed(config, ruleSet, sink.name());
            Applier applier = apply ? new Applier(Wiring.sink(config, sink, "replay"), sink.lane()) : null;
            targets.add(new Target(
                    sink.name(),
                    rules,
                    rules.newEvaluator(),
                    new KeyTakeoverFilter(),
                    Wiring.lookups(
                            config,
                            sink.lane(),
                            apply ? SourceSettings::primaryAddress : SourceSettings::lookupAddress,
                            false),
                    applier));
        }
    }

    @Override
    public boolean wants(String source, String db, String table) {
        return targets.stream().anyMatch(target -> target.rules().watches(source, db, table));
    }

    /** Without a resync's rows, the changes before them would bring back the keys that it has removed. */
    @Override
    public boolean wantsAimed(Aim aim, boolean tableWanted) {
        return tableWanted && !aim.targets().isEmpty();
    }

    /** The keys of a mirror that is no longer configured may be another's by now. */
    @SuppressWarnings("ReferenceEquality") // The rows of a page share one.
    private @Nullable Aim withoutFormerMirrors(Aim aim) {
        if (aim != lastAim) {
            lastAim = aim;
            lastNarrowed = new Aim(
                    aim.purpose(),
                    aim.targets().stream()
                            .filter(target -> target.formerDefinition().isEmpty())
                            .toList());
        }
        return lastNarrowed;
    }

    void accept(ChangeView change) {
        Aim aim = change.aim();
        if (aim != null) {
            change.aim(withoutFormerMirrors(aim));
        }
        for (Target target : targets) {
            if (target.rules().watches(change.source(), change.db(), change.table())) {
                Writes writes = new Writes(change);
                target.evaluator().evaluate(change, writes);
                writes.failures().forEach(failure -> report(change, failure));
                List<Write> admitted = new ArrayList<>(writes.size());
                for (int i = 0; i < writes.size(); i++) {
                    if (target.takeovers().admits(writes.get(i))) {
                        admitted.add(writes.get(i));
                    }
                }
                for (Outcome.Rejection failure : Lookups.areNeeded(admitted)
                        ? target.lookups().finish(admitted, ready -> take(target, ready))
                        : take(target, admitted)) {
                    report(
                            change,
                            new Writes.Failure(admitted.get(failure.index()).rule(), failure.reason()));
                }
            }
        }
    }

    /** Refuses none: the applier reports what its sink does. */
    private List<Outcome.Rejection> take(Target target, List<Write> writes) {
        for (Write write : writes) {
            print(target.sink(), write);
            if (target.applier() != null) {
                target.applier().add(write);
            }
        }
        return List.of();
    }

    /** Prints a rule's first failure. */
    void report(ChangeView change, Writes.Failure failure) {
        if (failedRules.add(failure.rule())) {
            Failures.print("Rule " + failure.rule() + " failed on version " + change.version() + " of "
                    + change.source() + ": " + failure.reason() + " Its further errors are only counted.");
        }
    }

    /** Makes the writes that still wait, and tells whether no rule failed and the sinks took every write. */
    boolean finish() {
        boolean allTaken = failedRules.isEmpty();
        for (Target target : targets) {
            if (target.applier() != null) {
                allTaken &= target.applier().finish();
            }
        }
        return allTaken;
    }

    @Override
    public void close() {
        targets.forEach(target -> target.lookups().close());
        targets.stream().map(Target::applier).filter(Objects::nonNull).forEach(Applier::close);
    }

    private void print(String sink, Write write) {
        String source = write.change().source();
        Masks mask = requireNonNull(masks.get(List.of(sink, write.rule())));
        out.raw("{\"rule\":")
                .string(
                        SourceKind.of(source) == SourceKind.DERIVED
                                ? SourceKind.reconciliationOf(source)
                                : write.rule());
        out.raw(",\"sink\":").string(sink);
        out.raw(",\"key\":").string(mask.ofKey().apply(write.keyText()));
        out.raw(",\"version\":" + write.change().version());
        out.raw(",\"source\":").string(source);
        out.raw(",\"action\":").string(write.kind().name().toLowerCase(Locale.ROOT));
        if (write.isIfPresent()) {
            out.raw(",\"ifPresent\":true");
        }
        if (write.ttlMs() != 0) {
            out.raw(",\"ttlMs\":" + write.ttlMs());
        }
        if (write.maxLen() != 0) {
            out.raw(",\"maxLen\":" + write.maxLen());
        }
        if (write.effect() == Effect.MEMBER) {
            out.raw(",\"member\":").string(mask.ofKey().apply(new String(write.copyOfValue(), UTF_8)));
        } else if (write.kind() == WriteKind.HASH) {
            out.raw(",\"payload\":").line().put(HashFields.json(HashFields.of(write)));
        } else if (write.kind() != WriteKind.DELETE) {
            out.raw(",\"payload\":").text(Payloads.decompress(write.copyOfValue()), mask.ofValue());
        }
        if (write.kind() == WriteKind.ZSET_ADD) {
            out.raw(",\"score\":").text(mask.ofScore().apply(write.score()).getBytes(UTF_8));
        }
        out.raw("}").endLine();
    }
}
