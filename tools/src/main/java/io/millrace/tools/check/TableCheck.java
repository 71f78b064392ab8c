package io.millrace.tools.check;

import io.millrace.engine.mysql.replication.SourceSettings;
import io.millrace.engine.row.OrderingKey;
import io.millrace.engine.row.PackedSchema;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.settings.Spelling;
import io.millrace.engine.source.ForeignKey;
import io.millrace.engine.sql.TableName;
import io.millrace.rules.expr.Expression;
import io.millrace.rules.ruleset.RuleProblem;
import io.millrace.rules.ruleset.RuleSpec;
import io.millrace.rules.ruleset.TableFilter;
import io.millrace.tools.config.Config;
import io.millrace.tools.config.SinkConfig;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Holds rules against the tables that sources have told of. It asks no server. */
final class TableCheck {
    private static final int MAX_NAMED_TABLES = 3;

    private record Table(String source, String name, Map<String, List<RuleProblem>> problemsByRule) {}

    private TableCheck() {}

    static List<Finding> newlyForbidden(Config config, List<WatchedTables> sources, List<RuleSpec> running) {
        List<Finding> findings = new ArrayList<>();
        for (WatchedTables source : sources) {
            for (TableName table : source.forbidden()) {
                Predicate<RuleSpec> watches = rule -> rule.watches(source.source(), table.toString());
                if (!source.logsColumns() && running.stream().noneMatch(watches)) {
                    config.readers().stream()
                            .filter(watches)
                            .forEach(rule -> findings.add(forbidden(config, rule, table, source, sources)));
                } else {
                    config.trackedReaders().stream()
                            .filter(watches.and(rule -> !running.contains(rule)))
                            .forEach(rule -> findings.add(cannotResync(config, rule, table, source)));
                }
            }
        }
        return findings;
    }

    private static Finding cannotResync(Config config, RuleSpec rule, TableName table, WatchedTables source) {
        return new Finding(
                Finding.Level.WARNING,
                config.places().ofRule(rule.name(), "table"),
                "%s, table: the account of source %s may not read %s, so the rule cannot be resynced. GRANT SELECT on it."
                        .formatted(config.places().titleOfRule(rule.name()), source.source(), table));
    }

    /** A server denies a table that it does not have in the same words, so one that may be elsewhere is a warning. */
    private static Finding forbidden(
            Config config, RuleSpec rule, TableName table, WatchedTables source, List<WatchedTables> sources) {
        boolean mayBeElsewhere = config.sources().stream()
                .map(SourceSettings::name)
                .filter(name -> !name.equals(source.source()) && reads(rule, name))
                .anyMatch(name -> sources.stream()
                        .filter(other -> other.source().equals(name))
                        .allMatch(other -> other.visible().contains(table)));
        boolean certain = source.visible().contains(table) || !mayBeElsewhere;
        return new Finding(
                certain ? Finding.Level.ERROR : Finding.Level.WARNING,
                config.places().ofRule(rule.name(), "table"),
                "%s, table: the account of source %s may not read %s, so a row of it could stop that source. GRANT SELECT on it, or %s."
                        .formatted(
                                config.places().titleOfRule(rule.name()),
                                source.source(),
                                table,
                                certain ? "correct the name" : "give the rule the source that has the table"));
    }

    /** Every finding, given all the tables that those sources have. */
    static List<Finding> evaluate(Config config, List<WatchedTables> sources, Predicate<RuleSpec> established) {
        Set<Finding> findings = new LinkedHashSet<>(ofDefinitions(config, sources, established));
        for (WatchedTables source : sources) {
            source.cascades()
                    .forEach(key -> cascade(config, source.source(), key).ifPresent(findings::add));
        }
        for (RuleSpec rule : config.readers()) {
            List<WatchedTables> own = sources.stream()
                    .filter(source -> reads(rule, source.source()))
                    .toList();
            long asked = config.sources().stream()
                    .filter(source -> reads(rule, source.name()))
                    .count();
            // A topic cannot be asked: its tables show only in their changes.
            for (String pattern : asked > 0 && own.size() == asked ? rule.tables() : List.<String>of()) {
                if (!namesTable(rule, pattern, own) && !namesForbidden(pattern, own)) {
                    findings.add(nothingMatches(config, rule, pattern, own));
                }
            }
        }
        return List.copyOf(findings);
    }

    private static boolean namesTable(RuleSpec rule, String pattern, List<WatchedTables> sources) {
        return sources.stream()
                .anyMatch(source -> source.uniqueKeys().keySet().stream()
                        .anyMatch(name -> TableFilter.matches(pattern, name) && rule.watches(source.source(), name)));
    }

    /** The findings that hold whatever other tables the sources have. */
    static List<Finding> ofDefinitions(Config config, List<WatchedTables> sources, Predicate<RuleSpec> established) {
        List<Table> tables = new ArrayList<>();
        Set<Finding> findings = new LinkedHashSet<>();
        for (WatchedTables source : sources) {
            for (PackedSchema schema : source.schemas()) {
                RowLayout layout = schema.layout();
                List<RuleProblem> problems = new ArrayList<>();
                config.ruleSet().check(source.source(), layout, problems::add);
                config.reconciliations().forEach(each -> each.check(source.source(), layout, problems::add));
                checkOrderingKey(config, layout, findings);
                tables.add(new Table(
                        source.source(),
                        layout.schema().qualifiedName(),
                        problems.stream().collect(Collectors.groupingBy(RuleProblem::rule))));
            }
        }
        for (RuleSpec rule : config.readers()) {
            for (String pattern : rule.tables()) {
                List<Table> named = tables.stream()
                        .filter(table -> rule.watches(table.source(), table.name())
                                && TableFilter.matches(pattern, table.name()))
                        .toList();
                findings.addAll(columns(config, rule, named, established.test(rule)));
            }
        }
        findings.addAll(LaneCheck.columns(config, sources, established));
        return List.copyOf(findings);
    }

    private static void checkOrderingKey(Config config, RowLayout layout, Set<Finding> findings) {
        for (SinkConfig sink : config.sinks()) {
            OrderingKey key = OrderingKey.find(sink.lane().orderingKeys(), layout);
            if (key != null) {
                String place = config.places().ofOrderingKey(key);
                key.columns()
                        .forEach(column -> Expression.checkColumn(
                                column,
                                layout,
                                message -> findings.add(
                                        new Finding(Finding.Level.ERROR, place, "orderingKey: " + message))));
            }
        }
    }

    private static boolean reads(RuleSpec rule, String source) {
        return rule.source() == null || source.equals(rule.source());
    }

    private static boolean namesForbidden(String pattern, List<WatchedTables> sources) {
        return sources.stream()
                .flatMap(source -> source.forbidden().stream())
                .anyMatch(name -> TableFilter.matches(pattern, name.toString()));
    }

    /** A rule that suits some of a pattern's tables is no mistake: shards, for one, are altered one by one. */
    private static List<Finding> columns(Config config, RuleSpec rule, List<Table> named, boolean established) {
        Map<RuleProblem, Set<String>> sourcesOfProblem = new LinkedHashMap<>();
        Set<String> reported = new HashSet<>();
        int unfit = 0;
        for (Table table : named) {
            List<RuleProblem> problems = table.problemsByRule().getOrDefault(rule.name(), List.of());
            unfit += problems.isEmpty() ? 0 : 1;
            if (!problems.isEmpty() && (reported.contains(table.name()) || reported.size() < MAX_NAMED_TABLES)) {
                reported.add(table.name());
                problems.forEach(problem -> sourcesOfProblem
                        .computeIfAbsent(problem, unused -> new LinkedHashSet<>())
                        .add(table.source()));
            }
        }
        boolean partly = unfit < named.size();
        String outcome = partly
                ? " The rule does not suit %d of its %d tables, whose changes become dead letters. Alter them, or add them to excludeTables."
                        .formatted(unfit, named.size())
                : established
                        ? " The rule ran before, so it is kept for older rows. Newer ones become dead letters until you edit it."
                        : "";
        List<Finding> findings = new ArrayList<>();
        sourcesOfProblem.forEach((problem, sources) -> findings.add(new Finding(
                partly || established ? Finding.Level.WARNING : Finding.Level.ERROR,
                config.places().ofRule(rule.name(), problem.setting()),
                "%s, %s: %s%s%s"
                        .formatted(
                                config.places().titleOfRule(rule.name()),
                                problem.setting(),
                                partly && config.sources().size() > 1 ? "on " + String.join(", ", sources) + ", " : "",
                                problem.message(),
                                outcome))));
        return findings;
    }

    private static Finding nothingMatches(Config config, RuleSpec rule, String pattern, List<WatchedTables> sources) {
        List<String> known = sources.stream()
                .flatMap(source -> source.visible().stream())
                .map(TableName::toString)
                .distinct()
                .toList();
        return new Finding(
                Finding.Level.WARNING,
                config.places().ofRule(rule.name(), "table"),
                "%s, table: %s matches no table that the account can see. Create it, GRANT SELECT on it, or correct the name.%s"
                        .formatted(
                                config.places().titleOfRule(rule.name()),
                                pattern,
                                known.isEmpty() ? "" : " " + Spelling.remedy(pattern, known)));
    }

    /** Only a rule that reports events misses what a cascade does. */
    private static Optional<Finding> cascade(Config config, String source, ForeignKey key) {
        List<RuleSpec> tracked = config.trackedReaders();
        return config.readers().stream()
                .filter(rule -> rule.watches(source, key.child().toString()) && !tracked.contains(rule))
                .findFirst()
                .map(rule -> new Finding(
                        Finding.Level.WARNING,
                        config.places().ofRule(rule.name(), "table"),
                        ("%s can lose or change rows unseen by any rule that is no mirror: its foreign key (%s) cascades"
                                        + " from %s, and the binlog leaves out what a cascade does. Have the application"
                                        + " change those rows itself first, or add the key again without the cascade.")
                                .formatted(key.child(), String.join(", ", key.childColumns()), key.parent())));
    }
}
