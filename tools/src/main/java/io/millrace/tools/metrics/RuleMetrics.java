package io.millrace.tools.metrics;

import io.millrace.rules.ruleset.RuleStatus;
import io.prometheus.metrics.model.snapshots.Labels;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Totals over all rules, and series of their own for a bounded number of them. One thread at a time owns it. */
final class RuleMetrics {
    static final int MAX_NAMED = 200;
    private static final int MAX_NAMED_FOR_FAILING = MAX_NAMED / 2;

    /** A named rule's figures weigh this much more, so that rules of like cost do not take turns, each with new series. */
    private static final int WEIGHT_OF_NAMED = 2;

    private record Figure(String name, String help, ToLongFunction<RuleStatus> of, double perUnit) {}

    private static final List<Figure> FIGURES = List.of(
            new Figure("evaluations", "Changes that cheap terms did not rule out", RuleStatus::evaluations, 1),
            new Figure("matches", "Matches", RuleStatus::matches, 1),
            new Figure("errors", "Errors", RuleStatus::errors, 1),
            new Figure("null_keys", "Matches whose key was null", RuleStatus::nullKeys, 1),
            new Figure("cost_seconds", "Time in conditions, checks and keys", RuleStatus::costNs, 1e9));

    /** Added up from scrape to scrape, since a plain sum would fall when a reload removes a rule. */
    private final long[] totals = new long[FIGURES.size()];

    private Map<String, RuleStatus> last = Map.of();
    private Set<String> named = Set.of();

    void addTo(Scrape sheet, List<RuleStatus> rules) {
        addUp(rules);
        List<RuleStatus> chosen = choose(rules);
        Scrape.Rows<List<RuleStatus>> all = sheet.row(rules)
                .gauge("rules", "The rules in force.", List::size)
                .gauge("rules_omitted", "Rules that have no series of their own.", any -> rules.size() - chosen.size())
                .gauge(
                        "rules_suspended",
                        "Rules suspended for taking too long.",
                        any -> rules.stream().filter(RuleStatus::suspended).count());
        Scrape.Rows<RuleStatus> each = sheet.rows(
                        chosen, rule -> Scrape.owned(Labels.of("rule", rule.name(), "sink", rule.sink()), rule.owner()))
                .flag("rule_suspended", "1 if the rule is suspended for taking too long.", RuleStatus::suspended);
        for (int i = 0; i < totals.length; i++) {
            Figure figure = FIGURES.get(i);
            double total = totals[i] / figure.perUnit();
            all.counter("rules_" + figure.name(), figure.help() + ", of all rules.", any -> total);
            each.counter(
                    "rule_" + figure.name(),
                    figure.help() + ".",
                    rule -> figure.of().applyAsLong(rule) / figure.perUnit());
        }
    }

    private void addUp(List<RuleStatus> rules) {
        Map<String, RuleStatus> next = new HashMap<>();
        for (RuleStatus rule : rules) {
            RuleStatus before = last.get(rule.name());
            for (int i = 0; i < totals.length; i++) {
                long now = FIGURES.get(i).of().applyAsLong(rule);
                long then = before == null ? 0 : FIGURES.get(i).of().applyAsLong(before);
                // A figure that fell belongs to a new rule with an old name.
                totals[i] += now < then ? now : now - then;
            }
            next.put(rule.name(), rule);
        }
        last = next;
    }

    private List<RuleStatus> choose(List<RuleStatus> rules) {
        Stream<RuleStatus> failing = rules.stream()
                .filter(rule -> rule.suspended() || rule.errors() > 0)
                .sorted(Comparator.comparing((RuleStatus rule) -> !rule.suspended())
                        .thenComparing(most(RuleStatus::errors)))
                .limit(MAX_NAMED_FOR_FAILING);
        List<RuleStatus> chosen = Stream.concat(failing, rules.stream().sorted(most(RuleStatus::costNs)))
                .distinct()
                .limit(MAX_NAMED)
                .toList();
        named = chosen.stream().map(RuleStatus::name).collect(Collectors.toSet());
        return chosen;
    }

    private Comparator<RuleStatus> most(ToLongFunction<RuleStatus> figure) {
        return Comparator.comparingLong(
                rule -> -(figure.applyAsLong(rule) + 1) * (named.contains(rule.name()) ? WEIGHT_OF_NAMED : 1));
    }
}
