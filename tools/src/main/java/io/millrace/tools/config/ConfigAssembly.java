package io.millrace.tools.config;

import static java.util.Objects.requireNonNull;

import io.millrace.rules.expr.SourceZones;
import io.millrace.rules.ruleset.RuleSet;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Joins a sound configuration file and one version of each file of its {@code rulesDir}. It can do so again after more
 * have been refused, and reads no file twice. One thread at a time owns it.
 */
record ConfigAssembly(
        Path file,
        String pipeline,
        Entries own,
        RuleFolder folder,
        LastGoodFiles last,
        SourceZones zones,
        Maker maker) {

    /** Adds the other settings. */
    interface Maker {
        Config make(List<Entries> files, RuleSet ruleSet, RuleFileStates states);
    }

    /**
     * A file and what runs of it.
     *
     * @param running null if nothing does
     */
    record Outcome(RuleFileChoice.Slot slot, @Nullable RuleFile running, List<String> problems) {}

    /**
     * The configuration without those versions.
     *
     * @param byServers those of the refusals that the files alone do not show
     * @throws ConfigException if the configuration file's own entries cannot run
     */
    Config build(Map<RuleFile, List<String>> refused, Map<RuleFile, List<String>> byServers) {
        Map<RuleFile, List<String>> refusals = new HashMap<>(refused);
        while (true) {
            List<Outcome> outcomes = RuleFileChoice.of(file, own, folder, last, refusals).stream()
                    .map(slot -> outcome(slot, refusals))
                    .toList();
            List<Entries> files = new ArrayList<>(List.of(own));
            Map<String, RuleFile> fileOfRule = new HashMap<>();
            List<AwaitedRule> awaited = new ArrayList<>();
            for (Outcome outcome : outcomes) {
                RuleFile running = outcome.running();
                if (running != null) {
                    files.add(requireNonNull(running.entries()));
                    running.names().rules().forEach(name -> fileOfRule.put(name, running));
                } else if (!outcome.slot().isTaken()) {
                    Stream.ofNullable(last.versions().get(outcome.slot().name()))
                            .forEach(good -> awaited.addAll(good.rules()));
                }
            }
            List<String> ofOwn = new ArrayList<>();
            Map<RuleFile, List<String>> found = new HashMap<>();
            // The problems of alerts were reported with their reconciliations.
            RuleSet ruleSet = Entries.compile(files, awaited, zones, problem -> {
                RuleFile at = fileOfRule.get(problem.rule());
                if (at != null) {
                    found.computeIfAbsent(at, any -> new ArrayList<>())
                            .add(requireNonNull(at.entries()).describe(problem));
                } else if (own.ruleSections().containsKey(problem.rule())) {
                    ofOwn.add(problem.rule());
                }
            });
            if (!ofOwn.isEmpty()) {
                throw refusalOfOwn(own, folder);
            }
            if (found.isEmpty()) {
                return maker.make(files, ruleSet, new RuleFileStates(this, outcomes, refusals, byServers));
            }
            refusals.putAll(found);
        }
    }

    /** For a configuration file that is wrong: all its problems, and those that the other files show so far. */
    static ConfigException refusalOfOwn(Entries own, RuleFolder folder) {
        own.reportExpressions();
        List<String> problems = new ArrayList<>(own.top().problems());
        folder.present().values().forEach(file -> problems.addAll(file.problems()));
        return new ConfigException(problems);
    }

    private Outcome outcome(RuleFileChoice.Slot slot, Map<RuleFile, List<String>> refusals) {
        List<String> problems =
                new ArrayList<>(slot.problems.stream().distinct().toList());
        LastGoodFiles.Good good = last.versions().get(slot.name());
        if (slot.isTaken() || good == null) {
            return new Outcome(slot, slot.isTaken() ? slot.present : null, problems);
        }
        RuleFile restored = folder.restore(slot.name(), good.version());
        List<String> own = new ArrayList<>(restored.problems());
        own.addAll(refusals.getOrDefault(restored, List.of()));
        // A variable may give other names than when it was stored, and those are not its to take.
        if (own.isEmpty() && !restored.names().equals(good.names())) {
            own.add(slot.path + ": Its entries have other names than they had. Set their variables as before.");
        }
        own.stream()
                .filter(problem -> !slot.problems.contains(problem))
                .forEach(problem -> problems.add("The last good version cannot run either: " + problem));
        return new Outcome(slot, own.isEmpty() ? restored : null, problems);
    }
}
