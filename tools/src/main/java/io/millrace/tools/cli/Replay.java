package io.millrace.tools.cli;

import io.millrace.engine.change.Aim;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.mysql.replication.SourceSettings;
import io.millrace.engine.write.Write;
import io.millrace.engine.write.Writes;
import io.millrace.rules.ruleset.RuleSet;
import io.millrace.tools.config.Config;
import io.millrace.tools.config.SinkConfig;
import io.millrace.tools.replay.OfflineRules;
import io.millrace.tools.replay.WriteJson;
import io.millrace.tools.wiring.Wiring;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Runs changes through each sink's rules, prints the writes, and makes them if asked. The command's thread owns it. */
final class Replay implements ChangeCursor.Filter, AutoCloseable {
    private final OfflineRules rules;
    private final WriteJson json;
    private final JsonLines out;
    private final Map<String, Applier> appliers = new LinkedHashMap<>();
    private final Set<String> failedRules = new HashSet<>();
    private @Nullable Aim lastAim;
    private @Nullable Aim lastNarrowed;

    Replay(Config config, RuleSet ruleSet, boolean apply, JsonLines out) {
        this.out = out;
        json = new WriteJson(config);
        for (SinkConfig sink : apply ? config.sinks() : List.<SinkConfig>of()) {
            appliers.put(sink.name(), new Applier(Wiring.sink(config, sink, "replay"), sink.lane()));
        }
        rules = new OfflineRules(
                config,
                ruleSet,
                sink -> Wiring.lookups(
                        config,
                        sink.lane(),
                        apply ? SourceSettings::primaryAddress : SourceSettings::lookupAddress,
                        false),
                this::take,
                this::report);
    }

    @Override
    public boolean wants(String source, String db, String table) {
        return rules.watches(source, db, table);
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
        rules.accept(change);
    }

    private void take(String sink, Write write) {
        json.write(sink, write, out.line());
        out.endLine();
        Applier applier = appliers.get(sink);
        if (applier != null) {
            applier.add(write);
        }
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
        for (Applier applier : appliers.values()) {
            allTaken &= applier.finish();
        }
        return allTaken;
    }

    @Override
    public void close() {
        rules.close();
        appliers.values().forEach(Applier::close);
    }
}
