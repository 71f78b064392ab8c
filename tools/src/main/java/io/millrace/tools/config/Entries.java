package io.millrace.tools.config;

import static java.util.Objects.requireNonNull;

import io.millrace.rules.api.Check;
import io.millrace.rules.code.FailingCheck;
import io.millrace.rules.expr.SourceZones;
import io.millrace.rules.ruleset.RuleProblem;
import io.millrace.rules.ruleset.RuleSet;
import io.millrace.rules.ruleset.RuleSpec;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The rules and reconciliations of one file. The loading thread owns it until it is finished; then it does not change. */
final class Entries {
    private static final Check NOT_LOADED =
            new FailingCheck("The rule's file could not be loaded. Mend that file, and retry.");

    /** What entries may name, and what they take from the configuration. */
    record Context(
            Set<String> sourceNames,
            List<TopicConfig> topics,
            Set<String> sinkNames,
            List<SinkConfig> sinks,
            Duration ruleTimeout,
            SourceZones zones) {}

    private final Context context;
    private final Section top;
    private final String owner;
    private final JavaReader java;
    private final RuleReader rules;
    private final ReconcileReader reconcile;

    /** Reads them from the top of a file, and begins to make their Java checks. */
    Entries(Context context, Section top, JavaReader java) {
        this.context = context;
        this.top = top;
        this.java = java;
        owner = RuleReader.owner(top, "");
        rules = new RuleReader(context, owner);
        top.listed("rules", "rule").forEach(rules::read);
        rules.sections().forEach(java::readCheck);
        reconcile = new ReconcileReader(context, rules, java, owner);
        top.listed("reconcile", "reconciliation").forEach(reconcile::read);
        WorkerLimits.checkEntries(top, context.topics(), rules);
        java.instances().start();
    }

    /**
     * Waits for the Java checks, and reports all that is wrong but the rules' expressions.
     *
     * @param limit the least time that their constructors get; null for no limit
     */
    void finish(@Nullable Duration limit) {
        java.instances().await(limit == null ? null : longestTimeout(limit));
        reconcile.compile();
        top.refuseUnknownKeys();
    }

    private Duration longestTimeout(Duration least) {
        return Stream.concat(
                        Stream.of(least, context.ruleTimeout()),
                        rules().stream().flatMap(rule -> Stream.ofNullable(rule.timeout())))
                .max(Comparator.naturalOrder())
                .orElseThrow();
    }

    /** For a file that will not run, so that all its problems show at once. */
    void reportExpressions() {
        compile(List.of(this), List.of(), context.zones(), problem -> {
            Section rule = rules.sections().get(problem.rule());
            if (rule != null) {
                rule.problem(problem.setting(), sentence(problem));
            }
        });
    }

    /** The files' rules, then those that write their alerts, and then one that fails for each that is awaited. */
    static RuleSet compile(
            List<Entries> files, List<AwaitedRule> awaited, SourceZones zones, Consumer<RuleProblem> problems) {
        Map<String, Supplier<Check>> checks = new HashMap<>();
        files.forEach(file -> checks.putAll(file.java.checks()));
        List<RuleSpec> specs = new ArrayList<>(Config.withAlerts(
                files.stream().flatMap(file -> file.rules().stream()).toList(),
                files.stream().flatMap(file -> file.reconciliations().stream()).toList()));
        for (AwaitedRule rule : awaited) {
            specs.add(rule.asRule());
            checks.put(rule.name(), () -> NOT_LOADED);
        }
        return RuleSet.compile(specs, checks, zones, problems);
    }

    /** A problem of one of its rules, with its place. */
    String describe(RuleProblem problem) {
        return requireNonNull(rules.sections().get(problem.rule())).describe(problem.setting(), sentence(problem));
    }

    private static String sentence(RuleProblem problem) {
        return "Rule " + Problems.quoted(problem.rule()) + ", " + problem.setting() + ": " + problem.message();
    }

    /** Where the entry of that name was written. */
    String placeOf(String name) {
        Section entry = rules.sections().getOrDefault(name, reconcile.sections().get(name));
        return (entry == null ? top : entry).place("name");
    }

    EntryNames names() {
        return new EntryNames(
                rules().stream().map(RuleSpec::name).toList(),
                List.copyOf(reconcile.sections().keySet()));
    }

    Section top() {
        return top;
    }

    String owner() {
        return owner;
    }

    JavaReader java() {
        return java;
    }

    List<RuleSpec> rules() {
        return rules.specs();
    }

    List<ReconcileConfig> reconciliations() {
        return reconcile.configs();
    }

    Map<String, Section> ruleSections() {
        return rules.sections();
    }

    Map<String, SettingLocations.Side> sides() {
        return reconcile.sides();
    }

    Map<String, Section> alertSections() {
        return reconcile.alertSections();
    }
}
