package io.millrace.rules.ruleset;

import io.millrace.engine.dictionary.SinkDictionary;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.write.Rules;
import io.millrace.rules.api.Check;
import io.millrace.rules.expr.Expressions;
import io.millrace.rules.expr.SourceZones;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** Compiled rules. Immutable but for their counts, and shared by all threads. */
public final class RuleSet {
    private final List<CompiledRule> rules;
    private final boolean indexed;
    private final SourceZones zones;
    private final Map<String, SinkRules> bySink = new ConcurrentHashMap<>();
    private final Map<String, SinkDictionary> dictionaries = new ConcurrentHashMap<>();

    private RuleSet(List<CompiledRule> rules, boolean indexed, SourceZones zones) {
        this.zones = zones;
        this.rules = rules;
        this.indexed = indexed;
    }

    /** Compiles the rules, and reports every problem. A rule with a problem is left out. */
    public static RuleSet compile(List<RuleSpec> specs, Consumer<RuleProblem> problems) {
        return compile(specs, Map.of(), problems);
    }

    /** The same, and each rule that is named in {@code checks} gets an instance of its Java check. */
    public static RuleSet compile(
            List<RuleSpec> specs, Map<String, Supplier<Check>> checks, Consumer<RuleProblem> problems) {
        return compile(specs, checks, SourceZones.STORED, problems);
    }

    /** The same, with the sources' own zones. */
    public static RuleSet compile(
            List<RuleSpec> specs,
            Map<String, Supplier<Check>> checks,
            SourceZones zones,
            Consumer<RuleProblem> problems) {
        Expressions expressions = new Expressions(zones);
        List<CompiledRule> rules = new ArrayList<>();
        Map<String, String> keyings = specs.stream()
                .collect(Collectors.groupingBy(
                        RuleSpec::sink, Collectors.collectingAndThen(Collectors.toList(), RecordKeyScheme::of)));
        for (RuleSpec spec : specs) {
            CompiledRule rule = CompiledRule.compile(spec, checks.get(spec.name()), expressions, problems);
            if (rule != null) {
                rule.keying = keyings.getOrDefault(spec.sink(), "");
                rules.add(rule);
            }
        }
        rules.stream()
                .collect(Collectors.groupingBy(rule -> rule.spec.sink()))
                .values()
                .forEach(KeySharing::findRivals);
        return new RuleSet(List.copyOf(rules), true, zones);
    }

    /** Those that it was compiled with. */
    public SourceZones zones() {
        return zones;
    }

    /** The rules that write to that sink. */
    public Rules forSink(String sink) {
        return rulesOf(sink);
    }

    /** The dictionary that the sink's zstd payloads use from the first call on, which must come before they run. */
    public SinkDictionary dictionaryOf(String sink) {
        return dictionaries.computeIfAbsent(sink, name -> adopt(name, new SinkDictionary(name)));
    }

    private SinkDictionary adopt(String sink, SinkDictionary dictionary) {
        dictionary.allow(DictionaryUse.attach(rules, sink, dictionary));
        return dictionary;
    }

    /** Has the sink's rules give their samples to the dictionary of another set. They must not have run yet. */
    public void feed(String sink, SinkDictionary dictionary) {
        DictionaryUse.attach(rules, sink, dictionary);
    }

    private SinkRules rulesOf(String sink) {
        return bySink.computeIfAbsent(
                sink,
                name -> new SinkRules(
                        name,
                        rules.stream()
                                .filter(rule -> rule.spec.sink().equals(name))
                                .toList(),
                        indexed,
                        zones));
    }

    /**
     * Readies it to replace a running set: it goes on with its dictionaries and the counts of the rules of the same names, and binds itself to
     * the tables in use, so that no rule thread has to. It must not have run yet.
     */
    public void succeed(RuleSet running) {
        Map<String, CompiledRule> byName = new HashMap<>();
        running.rules.forEach(rule -> byName.put(rule.spec.name(), rule));
        for (CompiledRule rule : rules) {
            CompiledRule earlier = byName.get(rule.spec.name());
            if (earlier != null) {
                rule.succeed(earlier);
            }
        }
        running.dictionaries.forEach((sink, dictionary) -> dictionaries.put(sink, adopt(sink, dictionary)));
        running.bySink.forEach((sink, earlier) -> rulesOf(sink).bindLike(earlier));
    }

    /** Reports each column that a rule on this table of that source names, and that the table does not have. */
    public void check(String source, RowLayout layout, Consumer<RuleProblem> problems) {
        String table = layout.schema().qualifiedName();
        rules.stream()
                .flatMap(CompiledRule::withRefreshers)
                .filter(rule -> rule.tables.accepts(source, table))
                .forEach(rule -> rule.problemsWith(layout).forEach(problems));
    }

    /** The rules with those names. They share their counts with this set. */
    public RuleSet only(Collection<String> names) {
        Set<String> wanted = Set.copyOf(names);
        return new RuleSet(
                rules.stream().filter(rule -> wanted.contains(rule.spec.name())).toList(), indexed, zones);
    }

    /** The same rules, each run through Aviator on every change: the reference for the index and the byte terms. */
    RuleSet unindexed() {
        return new RuleSet(rules, false, zones);
    }

    /** The counts and the cost of each rule, in the rules' order, without those that write alerts. */
    public List<RuleStatus> status() {
        return rules.stream()
                .filter(rule -> !rule.spec.isForAlerts())
                .map(CompiledRule::status)
                .toList();
    }
}
