package io.millrace.tools.check;

import io.millrace.rules.expr.Expression;
import io.millrace.rules.expr.MissingNames;
import io.millrace.rules.expr.PairCondition;
import io.millrace.rules.expr.TypeCheck;
import io.millrace.rules.expr.TypeScope;
import io.millrace.rules.expr.TypeScope.SideTable;
import io.millrace.rules.reconcile.ReconcileSpec;
import io.millrace.rules.ruleset.RuleExpressions;
import io.millrace.rules.ruleset.RuleProblem;
import io.millrace.rules.ruleset.RuleSpec;
import io.millrace.tools.check.RuleTables.Table;
import io.millrace.tools.config.Config;
import io.millrace.tools.config.ReconcileConfig;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Checks the types in what reads both sides of a reconciliation: expect, confirm and alerts. One thread owns it. */
final class ReconcileCheck {
    /** Each of a side's tables meets this many of the other's, so that the cost does not grow with their product. */
    private static final int PARTNERS = 4;

    private static final String BODY = "body";

    private final Config config;
    private final RuleTables tables;
    private final Predicate<RuleSpec> established;
    private final Consumer<Finding> findings;

    /** A problem, and why it is no error; empty if it is one. */
    private record Found(RuleProblem problem, String excuse) {}

    private record AlertEntry(ReconcileConfig entry, RuleSpec rule, List<Found> found) {}

    ReconcileCheck(Config config, RuleTables tables, Predicate<RuleSpec> established, Consumer<Finding> findings) {
        this.config = config;
        this.tables = tables;
        this.established = established;
        this.findings = findings;
    }

    void run() {
        List<AlertEntry> alerts = new ArrayList<>();
        for (ReconcileConfig entry : config.reconciliations()) {
            ReconcileSpec spec = entry.compiled().spec();
            RuleSpec left = entry.sidesAsRules().get(0);
            String expect = spec.expect();
            if (expect != null) {
                checkOnSides(entry, left, "expect", expect, TypeCheck.Use.CONDITION);
            }
            ReconcileSpec.Confirm confirm = spec.confirm();
            for (String argument : confirm == null ? List.<String>of() : confirm.args()) {
                checkOnSides(entry, AcceptedRules.confirmAsRule(entry), "confirm", argument, TypeCheck.Use.ARGUMENT);
            }
            for (RuleSpec rule : entry.alerts()) {
                RuleExpressions expressions = RuleExpressions.of(rule, Expression::parseOnAlert);
                alerts.add(
                        new AlertEntry(entry, rule, find(entry, expressions::checkTypes, expressions::missingNames)));
            }
        }
        reportAlerts(alerts);
    }

    private void checkOnSides(ReconcileConfig entry, RuleSpec reader, String setting, String text, TypeCheck.Use use) {
        PairCondition parsed = PairCondition.parse(text);
        MissingNames missing = new MissingNames();
        List<Found> all = find(
                entry,
                (scope, failures) -> TypeCheck.run(
                        parsed.tree(),
                        use,
                        scope,
                        message -> failures.accept(new RuleProblem(entry.name(), setting, message)),
                        missing),
                () -> missing.messages().stream()
                        .map(message -> new RuleProblem(entry.name(), setting, message))
                        .toList());
        all.forEach(found -> report(entry, reader, config.places().ofRule(reader.name(), setting), setting, found));
    }

    /** Runs a check on pairs of the sides' tables, and then asks it for the names that all of them lack. */
    private List<Found> find(
            ReconcileConfig entry,
            BiConsumer<TypeScope, Consumer<RuleProblem>> check,
            Supplier<List<RuleProblem>> missingNames) {
        ReconcileSpec spec = entry.compiled().spec();
        List<RuleSpec> sides = entry.sidesAsRules();
        List<Table> lefts = tables.of(sides.get(0));
        List<Table> rights = tables.of(sides.get(1));
        // Only the first unfit pair is reported, since shards have the same problems.
        List<RuleProblem> failures = new ArrayList<>();
        boolean suitsOne = false;
        for (int i = 0; i < Math.max(1, lefts.size()); i++) {
            int partners = i < PARTNERS ? rights.size() : Math.min(PARTNERS, rights.size());
            for (int j = 0; j < Math.max(1, partners); j++) {
                List<RuleProblem> own = new ArrayList<>();
                check.accept(TypeScope.ofSides(side(lefts, i, spec.left()), side(rights, j, spec.right())), own::add);
                suitsOne |= own.isEmpty();
                failures = failures.isEmpty() ? own : failures;
            }
        }
        String ofFailures = suitsOne ? " It suits only some of the sides' tables." : "";
        String ofNames =
                sides.stream().anyMatch(tables::knowsOnlySomeOf) ? " Not all of the sides' tables could be seen." : "";
        List<Found> found = new ArrayList<>();
        failures.forEach(problem -> found.add(new Found(problem, ofFailures)));
        missingNames.get().forEach(problem -> found.add(new Found(problem, ofNames)));
        return found;
    }

    private static SideTable side(List<Table> tables, int index, ReconcileSpec.Side side) {
        return new SideTable(tables.isEmpty() ? null : tables.get(index).layout(), side.selection());
    }

    /** A sink's body may be written for several reconciliations, so one that suits any of them is not refused. */
    private void reportAlerts(List<AlertEntry> alerts) {
        Set<String> suitedSinks = new HashSet<>();
        alerts.stream()
                .filter(alert -> alert.found().stream()
                        .noneMatch(found -> found.problem().setting().equals(BODY)))
                .forEach(alert -> suitedSinks.add(alert.rule().sink()));
        for (AlertEntry alert : alerts) {
            String sink = alert.rule().sink();
            for (Found found : alert.found()) {
                String setting = found.problem().setting();
                boolean ofBody = setting.equals(BODY);
                report(
                        alert.entry(),
                        alert.rule(),
                        config.places().ofAlert(alert.rule().name(), ofBody ? "sink" : setting),
                        ofBody
                                ? "the body of sink %s, at %s"
                                        .formatted(sink, config.places().ofSink(sink, BODY))
                                : "alerts." + setting,
                        ofBody && suitedSinks.contains(sink)
                                ? new Found(found.problem(), " The body suits another reconciliation.")
                                : found);
            }
        }
    }

    private void report(ReconcileConfig entry, RuleSpec reader, String place, String setting, Found found) {
        boolean ran = established.test(reader) && entry.sidesAsRules().stream().allMatch(established);
        String excuse = found.excuse().isEmpty() && ran ? ColumnCheck.RAN_BEFORE : found.excuse();
        findings.accept(new Finding(
                excuse.isEmpty() ? Finding.Level.ERROR : Finding.Level.WARNING,
                place,
                "Reconciliation '%s', %s: %s%s"
                        .formatted(entry.name(), setting, found.problem().message(), excuse)));
    }
}
