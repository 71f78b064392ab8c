package io.millrace.tools.check;

import io.millrace.engine.row.PackedSchema;
import io.millrace.engine.row.RowLayout;
import io.millrace.rules.ruleset.RuleSpec;
import io.millrace.tools.config.Config;
import io.millrace.tools.config.LaneConfig;
import io.millrace.tools.config.SinkConfig;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Holds the lanes' conditions against what the sources have. */
final class LaneCheck {
    private LaneCheck() {}

    /**
     * A term is a mistake only if it suits none of the sink's tables.
     *
     * @param established the rules that were accepted earlier. Their sink's lanes get warnings in place of errors, as do
     *     those of a sink that has a rule whose tables are not known.
     */
    static List<Finding> columns(
            Config config, List<WatchedTables> sources, RuleTables tables, Predicate<RuleSpec> established) {
        List<Finding> findings = new ArrayList<>();
        boolean heardAll = sources.size() == config.sourceNames().size();
        for (SinkConfig sink :
                config.sinks().stream().filter(each -> !each.lanes().isEmpty()).toList()) {
            List<PackedSchema> schemas = sources.stream()
                    .filter(source -> heardAll)
                    .flatMap(source -> tablesOf(config, sink, source))
                    .toList();
            for (LaneConfig lane : sink.lanes()) {
                for (String problem : lane.condition().problemsWithAll(layouts(schemas))) {
                    boolean excused = config.writers().stream()
                            .filter(rule -> rule.sink().equals(sink.name()))
                            .anyMatch(rule -> established.test(rule)
                                    || (!schemas.isEmpty() && tables.of(rule).isEmpty()));
                    findings.add(new Finding(
                            excused ? Finding.Level.WARNING : Finding.Level.ERROR,
                            lane.place(),
                            "Lane '%s', when: %s That term suits no table of the sink %s."
                                    .formatted(lane.route().lane(), problem, sink.name())));
                }
            }
        }
        return findings;
    }

    private static Stream<PackedSchema> tablesOf(Config config, SinkConfig sink, WatchedTables source) {
        return source.schemas().stream()
                .filter(table ->
                        config.ruleSet().forSink(sink.name()).watches(source.source(), table.db(), table.table()));
    }

    /** Makes each when it is read, since those of all tables may not fit in the heap. */
    private static List<RowLayout> layouts(List<PackedSchema> schemas) {
        return new AbstractList<>() {
            @Override
            public RowLayout get(int index) {
                return schemas.get(index).layout();
            }

            @Override
            public int size() {
                return schemas.size();
            }
        };
    }

    /** Warns of each lane that goes by statements which that server does not log. */
    static void statements(Config config, WatchedTables source, Variables variables, Findings findings) {
        String setting = variables.mariaDb() ? "binlog_annotate_row_events" : "binlog_rows_query_log_events";
        for (SinkConfig sink : variables.isOn(setting) ? List.<SinkConfig>of() : config.sinks()) {
            for (LaneConfig lane : sink.lanes()) {
                if (lane.condition().readsStatement()
                        && tablesOf(config, sink, source).findAny().isPresent()) {
                    findings.warning("%s is OFF, so txn.statement is nil for the lane %s of the sink %s. %s"
                            .formatted(setting, lane.route().lane(), sink.name(), variables.howToSet(setting, "ON")));
                }
            }
        }
    }
}
