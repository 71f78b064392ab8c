package io.millrace.tools.cases;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.lookup.QueryResult;
import io.millrace.engine.row.RowEncoder;
import io.millrace.engine.schema.Column;
import io.millrace.engine.schema.ColumnType;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.settings.Spelling;
import io.millrace.rules.lookup.LookupSpec;
import io.millrace.rules.reconcile.ReconcileSpec;
import io.millrace.rules.ruleset.RuleSpec;
import io.millrace.tools.config.Config;
import io.millrace.tools.config.ReconcileConfig;
import io.millrace.tools.config.YamlData;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A configuration's queries, by the names under which a case says what they give. Immutable. */
final class Queries {
    static final List<String> KINDS = List.of("lookup", "refreshOn", "confirm");

    /** The name is a look-up's own, and else that of its rule or reconciliation. */
    record Named(String kind, String name, String sql, int args) {}

    private final List<Named> all = new ArrayList<>();

    Queries(Config config) {
        for (RuleSpec rule : config.rules()) {
            for (LookupSpec.Field field : rule.lookups().fields()) {
                all.add(new Named(
                        "lookup", field.name(), field.sql(), field.args().size()));
            }
            for (LookupSpec.Refresh refresh : rule.lookups().refreshOn()) {
                String sql = refresh.sql();
                if (sql != null) {
                    all.add(new Named(
                            "refreshOn", rule.name(), sql, refresh.args().size()));
                }
            }
        }
        for (ReconcileConfig reconciliation : config.reconciliations()) {
            ReconcileSpec.Confirm confirm = reconciliation.compiled().spec().confirm();
            if (confirm != null) {
                all.add(new Named(
                        "confirm",
                        reconciliation.name(),
                        confirm.sql(),
                        confirm.args().size()));
            }
        }
    }

    Named of(String sql) {
        return all.stream().filter(query -> query.sql().equals(sql)).findFirst().orElseThrow();
    }

    /** Reads a step that has that one of the {@link #KINDS} as a key. Null after a problem. */
    Step.@Nullable Answer read(YamlData step, String kind) {
        if (!Keys.only(step, "what a query gives", List.of(kind, "args", "rows"))) {
            return null;
        }
        YamlData name = step.entries().getOrDefault(kind, step);
        List<Named> ofKind =
                all.stream().filter(query -> query.kind().equals(kind)).toList();
        List<Named> named = ofKind.stream()
                .filter(query -> query.name().equals(name.text()))
                .toList();
        if (named.isEmpty()) {
            List<String> known = ofKind.stream().map(Named::name).distinct().toList();
            name.problem("The configuration has no %s query under the name %s. %s"
                    .formatted(
                            kind,
                            name.quoted(),
                            known.isEmpty() ? "Remove this entry." : Spelling.remedy(name.text(), known)));
            return null;
        }
        YamlData given = Keys.optional(step, "args");
        List<YamlData> args = given == null ? null : given.isList() ? given.items() : List.of(given);
        if (args != null && named.stream().noneMatch(query -> query.args() == args.size())) {
            step.problem("args has %d values, but the query takes %d. Give one for each, or leave args out."
                    .formatted(args.size(), named.get(0).args()));
        }
        List<YamlData> rows =
                Keys.list(step, "rows", "List the rows that the query gives, or write rows: [] for none.");
        return new Step.Answer(step, named.stream().map(Named::sql).collect(Collectors.toSet()), args, result(rows));
    }

    /** Nothing tells a result's types, so each value is the JSON that it is written as. */
    private static QueryResult.Rows result(List<YamlData> rows) {
        List<String> names = rows.stream()
                .flatMap(row -> row.entries().keySet().stream())
                .distinct()
                .toList();
        List<Column> columns = names.stream()
                .map(name -> Column.of(name, ColumnType.JSON, Integer.BYTES, 0))
                .toList();
        RowEncoder encoder = new RowEncoder(new TableSchema("the", "result", columns, List.of()));
        ByteWriter body = new ByteWriter(256).put(encoder.bitmap());
        for (YamlData row : rows) {
            if (row.entries().isEmpty()) {
                row.problem("Expected a row. Write its columns as { name: Noodle Bar }.");
            }
            int image = encoder.begin(body);
            for (int i = 0; i < names.size(); i++) {
                YamlData value = Keys.optional(row, names.get(i));
                if (value == null) {
                    RowEncoder.putNull(image, i, body);
                } else {
                    byte[] json = WrittenJson.of(value).getBytes(UTF_8);
                    encoder.put(i, json, 0, json.length, body);
                }
            }
        }
        return new QueryResult.Rows(encoder.layout(), body.toArray(), rows.size());
    }
}
