package io.millrace.tools.check;

import io.millrace.engine.row.RowLayout;
import io.millrace.rules.expr.TypeScope;
import io.millrace.rules.ruleset.RuleExpressions;
import io.millrace.rules.ruleset.RuleProblem;
import io.millrace.rules.ruleset.RuleSpec;
import io.millrace.tools.check.RuleTables.Table;
import io.millrace.tools.config.Config;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Holds what rules read against the names and types of their tables' columns. One thread owns it. */
final class ColumnCheck {
    static final String RAN_BEFORE = " It ran before, so it is kept.";
    private static final int MAX_NAMED_TABLES = 3;

    private final Config config;
    private final RuleTables tables;
    private final Predicate<RuleSpec> established;
    private final Consumer<Finding> findings;

    /** What keeps a rule from running on a table at all, by the rule's name. */
    private final IdentityHashMap<Table, Map<String, List<RuleProblem>>> unreadable = new IdentityHashMap<>();

    ColumnCheck(Config config, RuleTables tables, Predicate<RuleSpec> established, Consumer<Finding> findings) {
        this.config = config;
        this.tables = tables;
        this.established = established;
        this.findings = findings;
        for (Table table : tables.all()) {
            RowLayout layout = table.layout();
            List<RuleProblem> problems = new ArrayList<>();
            config.ruleSet().check(table.source(), layout, problems::add);
            config.reconciliations().forEach(each -> each.check(table.source(), layout, problems::add));
            unreadable.put(table, problems.stream().collect(Collectors.groupingBy(RuleProblem::rule)));
        }
    }

    /** Checks one of {@link Config#readers}, which has those expressions. */
    void check(RuleSpec rule, RuleExpressions expressions) {
        if (tables.of(rule).isEmpty()) {
            expressions.checkTypes(TypeScope.UNKNOWN, problem -> report(rule, problem, ""));
        }
        rule.tables().forEach(pattern -> check(rule, expressions, tables.of(rule, pattern)));
        for (RuleProblem problem : expressions.missingNames()) {
            report(rule, problem, tables.knowsOnlySomeOf(rule) ? " Not all of the rule's tables could be seen." : "");
        }
    }

    /** A rule that suits some of a pattern's tables is no mistake: shards, for one, are altered one by one. */
    private void check(RuleSpec rule, RuleExpressions expressions, List<Table> named) {
        Map<RuleProblem, Set<String>> sourcesOfProblem = new LinkedHashMap<>();
        Set<String> reported = new HashSet<>();
        int unfit = 0;
        for (Table table : named) {
            List<RuleProblem> problems =
                    new ArrayList<>(unreadable.getOrDefault(table, Map.of()).getOrDefault(rule.name(), List.of()));
            expressions.checkTypes(TypeScope.ofChange(table.source(), table.layout()), problems::add);
            unfit += problems.isEmpty() ? 0 : 1;
            if (!problems.isEmpty() && (reported.contains(table.name()) || reported.size() < MAX_NAMED_TABLES)) {
                reported.add(table.name());
                problems.forEach(problem -> sourcesOfProblem
                        .computeIfAbsent(problem, unused -> new LinkedHashSet<>())
                        .add(table.source()));
            }
        }
        if (unfit == 0) {
            return;
        }
        boolean partly = unfit < named.size();
        String excuse = partly
                ? " The rule does not suit %d of its %d tables, whose changes become dead letters. Alter them, or add them to excludeTables."
                        .formatted(unfit, named.size())
                : established.test(rule)
                        ? " The rule ran before, so it is kept for older rows. Newer ones become dead letters until you edit it."
                        : "";
        sourcesOfProblem.forEach((problem, sources) -> {
            String where = partly && config.sources().size() > 1 ? "on " + String.join(", ", sources) + ", " : "";
            report(rule, new RuleProblem(problem.rule(), problem.setting(), where + problem.message()), excuse);
        });
    }

    /** It is an error unless it has an excuse, or the rule ran before. */
    private void report(RuleSpec rule, RuleProblem problem, String given) {
        String excuse = given.isEmpty() && established.test(rule) ? RAN_BEFORE : given;
        findings.accept(new Finding(
                excuse.isEmpty() ? Finding.Level.ERROR : Finding.Level.WARNING,
                config.places().ofRule(rule.name(), problem.setting()),
                "%s, %s: %s%s"
                        .formatted(
                                config.places().titleOfRule(rule.name()),
                                problem.setting(),
                                problem.message(),
                                excuse)));
    }
}
