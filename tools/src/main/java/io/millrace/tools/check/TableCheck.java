package io.millrace.tools.check;

import io.millrace.engine.mysql.replication.SourceSettings;
import io.millrace.engine.row.OrderingKey;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.settings.Spelling;
import io.millrace.engine.source.ForeignKey;
import io.millrace.engine.sql.TableName;
import io.millrace.rules.expr.Expression;
import io.millrace.rules.expr.Expressions;
import io.millrace.rules.expr.Side;
import io.millrace.rules.lookup.LookupSpec;
import io.millrace.rules.reconcile.ReconcileSpec;
import io.millrace.rules.ruleset.RuleExpressions;
import io.millrace.rules.ruleset.RuleSpec;
import io.millrace.rules.ruleset.TableFilter;
import io.millrace.tools.config.Config;
import io.millrace.tools.config.ReconcileConfig;
import io.millrace.tools.config.SinkConfig;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;

/** Holds rules against the tables that sources have told of. It asks no server. */
final class TableCheck {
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
        RuleTables tables = new RuleTables(config, sources);
        Set<Finding> findings = ofDefinitions(config, sources, tables, established);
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
                if (tables.of(rule, pattern).isEmpty() && !namesForbidden(pattern, own)) {
                    findings.add(nothingMatches(config, rule, pattern, own));
                }
            }
        }
        return List.copyOf(findings);
    }

    /** The findings that hold whatever other tables the sources have. */
    static List<Finding> ofDefinitions(Config config, List<WatchedTables> sources, Predicate<RuleSpec> established) {
        return List.copyOf(ofDefinitions(config, sources, new RuleTables(config, sources), established));
    }

    private static Set<Finding> ofDefinitions(
            Config config, List<WatchedTables> sources, RuleTables tables, Predicate<RuleSpec> established) {
        Set<Finding> findings = new LinkedHashSet<>();
        tables.all().forEach(table -> checkOrderingKey(config, table.layout(), findings));
        ColumnCheck columns = new ColumnCheck(config, tables, established, findings::add);
        RuleWarnings warnings = new RuleWarnings(config, tables);
        Function<String, Expression> parser = new Expressions(config.ruleSet().zones())::parse;
        for (RuleSpec rule : config.rules()) {
            RuleExpressions expressions = RuleExpressions.of(rule, parser);
            columns.check(rule, expressions);
            warnings.check(rule, expressions);
            Iterator<RuleSpec> refreshers = rule.refreshers().iterator();
            for (LookupSpec.Refresh entry : rule.lookups().refreshOn()) {
                columns.check(
                        refreshers.next(),
                        new RuleExpressions(rule.name(), parser)
                                .condition("refreshOn", entry.when())
                                .arguments("refreshOn", entry.args()));
            }
        }
        for (ReconcileConfig entry : config.reconciliations()) {
            ReconcileSpec spec = entry.compiled().spec();
            Iterator<RuleSpec> readers = entry.sidesAsRules().iterator();
            for (Side side : List.of(Side.LEFT, Side.RIGHT)) {
                RuleSpec reader = readers.next();
                ReconcileSpec.Side written = side == Side.LEFT ? spec.left() : spec.right();
                RuleExpressions expressions = new RuleExpressions(reader.name(), parser)
                        .template("key", written.key())
                        .condition("when", written.when())
                        .condition("cancelWhen", written.cancelWhen());
                columns.check(reader, expressions);
                warnings.checkSide(reader, side, expressions, spec.expect());
            }
        }
        new ReconcileCheck(config, tables, established, findings::add).run();
        findings.addAll(LaneCheck.columns(config, sources, tables, established));
        findings.addAll(warnings.findings());
        return findings;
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
