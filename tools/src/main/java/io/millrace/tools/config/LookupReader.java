package io.millrace.tools.config;

import io.millrace.engine.output.Content;
import io.millrace.engine.output.Output;
import io.millrace.engine.output.Shape;
import io.millrace.engine.settings.Type;
import io.millrace.engine.sql.Selects;
import io.millrace.rules.lookup.LookupSpec;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads a rule's {@code lookups} and {@code refreshOn}. */
final class LookupReader {
    private static final String LOOKUPS = "lookups";
    private static final String REFRESH_ON = "refreshOn";
    private static final int MAX_LOOKUPS = 16;

    // Read as a template only so that an expression in it gets this remedy.
    static final Type<String> SQL = new Type<>(
            typed -> {
                Type.require(
                        !typed.replace("$${", "").contains("${"),
                        "Values are never put into SQL as text. Write ? in its place, and name the value in args.");
                String sql = typed.replace("$${", "${");
                Type.require(Selects.onlyReads(sql), "Write one SELECT that takes no lock and stores nothing.");
                return sql;
            },
            sql -> sql,
            Type.Form.TEMPLATE);

    private LookupReader() {}

    static LookupSpec read(Section rule, List<String> tables, Output output) {
        List<LookupSpec.Field> fields = new ArrayList<>();
        rule.named(LOOKUPS, "look-up", Type.TEXT, false).forEach((name, field) -> {
            String sql = field.required("sql", SQL);
            List<String> args = args(field, sql);
            fields.add(
                    new LookupSpec.Field(name, sql == null ? "" : sql, args, field.get("many", Type.BOOLEAN, false)));
        });
        List<LookupSpec.Refresh> refreshOn = rule.listed(REFRESH_ON, "refresh").stream()
                .map(LookupReader::refresh)
                .toList();
        if (fields.size() > MAX_LOOKUPS) {
            rule.problem(LOOKUPS, "A rule has at most " + MAX_LOOKUPS + " look-ups. Join some in one query.");
        }
        boolean oneTable = tables.size() == 1 && !tables.get(0).contains("*");
        if (!refreshOn.isEmpty() && !oneTable && !tables.isEmpty()) {
            rule.problem(REFRESH_ON, "refreshOn must know which table to read. Give the rule one table, with no *.");
        }
        requireDocument(rule, LOOKUPS, !fields.isEmpty(), output);
        requireDocument(rule, REFRESH_ON, !refreshOn.isEmpty(), output);
        return new LookupSpec(List.copyOf(fields), oneTable ? refreshOn : List.of());
    }

    private static void requireDocument(Section rule, String setting, boolean used, Output output) {
        if (!used) {
            rule.resolved().remove(setting);
        } else if (!output.mirror()) {
            rule.problem(setting, setting + " is for a document that follows its row. Add mirror: true.");
        } else if (output.as() != Shape.VALUE
                || output.payload() != Content.ROW
                || output.value() != null
                || output.body() != null) {
            rule.problem(setting, setting + " needs the row's JSON as the value. Remove as, payload, value and body.");
        }
    }

    private static LookupSpec.Refresh refresh(Section entry) {
        entry.require("table");
        List<String> tables = entry.list("table", RuleReader.TABLE, List.of());
        String when = entry.optional("when", Type.TEXT);
        List<String> key = entry.list("primaryKey", Type.TEXT, List.of());
        String sql = entry.optional("sql", SQL);
        List<String> args = args(entry, sql);
        if (entry.has("primaryKey") == entry.has("sql")) {
            entry.problem("sql", "A refresh finds its documents by primaryKey or by sql. Give it one of the two.");
        } else if (entry.has("primaryKey")) {
            entry.require("primaryKey");
            if (entry.has("args")) {
                entry.problem("args", "args is for sql, and this refresh has none. Remove args.");
            }
        }
        entry.resolved().remove(sql == null ? "args" : "primaryKey");
        return new LookupSpec.Refresh(tables, when, sql, sql == null ? key : args);
    }

    static List<String> args(Section query, @Nullable String sql) {
        List<String> args = query.list("args", Type.TEXT, List.of());
        if (sql != null && Selects.marks(sql) != args.size()) {
            query.problem(
                    "args",
                    "The number of ? in sql is %d, and that of args is %d. Give one value for each ?."
                            .formatted(Selects.marks(sql), args.size()));
        }
        return args;
    }
}
