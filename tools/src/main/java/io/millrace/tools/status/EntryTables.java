package io.millrace.tools.status;

import static io.millrace.tools.status.TextTable.time;

import io.millrace.engine.reconcile.ReconcileStatus;
import io.millrace.rules.ruleset.RuleStatus;
import io.millrace.tools.config.RuleFileStatus;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** The tables of what teams write: rules, reconciliations and their files. */
final class EntryTables {
    private static final int COSTLIEST_RULES = 10;
    private static final int TROUBLED_RULES = 20;
    private static final int RULE_FILES = 50;

    private EntryTables() {}

    /** After an empty line, the refused ones first; nothing if there are none. */
    static List<String> ruleFiles(List<RuleFileStatus> files) {
        if (files.isEmpty()) {
            return List.of();
        }
        List<String> lines = new ArrayList<>(List.of(""));
        lines.addAll(TextTable.of(
                List.of("rule file", "state", "rules", "reconciliations", "owner", ""),
                files.stream()
                        .sorted(Comparator.comparing(file -> !file.isRefused()))
                        .limit(RULE_FILES)
                        .map(file -> List.of(
                                file.name(),
                                file.state().name().toLowerCase(Locale.ROOT).replace('_', ' '),
                                file.rules(),
                                file.reconciliations(),
                                file.owner(),
                                file.isRefused() ? file.problems().get(0) : ""))));
        if (files.size() > RULE_FILES) {
            lines.add("and " + (files.size() - RULE_FILES) + " more files, which --json lists");
        }
        return lines;
    }

    static List<String> reconciliations(List<ReconcileStatus> reconciliations) {
        return TextTable.of(
                List.of(
                        "reconciliation",
                        "lag",
                        "open",
                        "matched",
                        "missing",
                        "mismatched",
                        "duplicate",
                        "unjudged",
                        "resolved",
                        "open alerts",
                        "match p50",
                        "match p99",
                        "dead letters",
                        "owner",
                        ""),
                reconciliations.stream()
                        .map(each -> List.of(
                                each.name(),
                                time(each.lagMs() * 1e6),
                                each.open(),
                                each.matched(),
                                each.missing(),
                                each.mismatched(),
                                each.duplicate(),
                                each.unjudged(),
                                each.resolved(),
                                each.openAlerts(),
                                time(each.timeToMatch().p50Ms() * 1e6),
                                time(each.timeToMatch().p99Ms() * 1e6),
                                each.deadLetters(),
                                each.owner(),
                                remarks(each))));
    }

    private static String remarks(ReconcileStatus each) {
        return (each.mutedUntil().isEmpty() ? "" : "Muted until " + each.mutedUntil() + ". ")
                + (each.stalled().isEmpty() ? "" : "Stalled: " + String.join(", ", each.stalled()) + ". ")
                + (each.failing().isEmpty() ? "" : "Cannot evaluate " + String.join("; ", each.failing()) + " ")
                + each.problem();
    }

    /** The first rules, and some of the others that fail. */
    static List<String> mainRules(List<RuleStatus> byCost) {
        List<RuleStatus> shown = Stream.concat(
                        byCost.stream().limit(COSTLIEST_RULES),
                        byCost.stream()
                                .skip(COSTLIEST_RULES)
                                .filter(rule -> rule.suspended() || rule.errors() > 0)
                                .sorted(Comparator.comparing(rule -> !rule.suspended()))
                                .limit(TROUBLED_RULES))
                .toList();
        List<String> lines = new ArrayList<>(rules(shown));
        if (shown.size() < byCost.size()) {
            lines.add("and " + (byCost.size() - shown.size()) + " more rules, which --json lists");
        }
        return lines;
    }

    /** A heading, and a line for each rule. */
    static List<String> rules(List<RuleStatus> rules) {
        return TextTable.of(
                List.of("rule", "evaluations", "matches", "errors", "null keys", "cost", "owner", ""),
                rules.stream()
                        .map(rule -> List.of(
                                rule.name(),
                                rule.evaluations(),
                                rule.matches(),
                                rule.errors(),
                                rule.nullKeys(),
                                time((double) rule.costNs()),
                                rule.owner(),
                                rule.suspended() ? "suspended" : "")));
    }
}
