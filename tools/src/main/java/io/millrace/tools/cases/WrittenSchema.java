package io.millrace.tools.cases;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.catalog.TableDescription;
import io.millrace.engine.catalog.WrittenTables;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.settings.Spelling;
import io.millrace.engine.sql.TableName;
import io.millrace.tools.config.YamlData;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A test file's {@code schema}. A table that is created in no database stands for that name in any. One thread owns it. */
final class WrittenSchema {
    private final WrittenTables created;

    /** The tables that stand for the one of their name in no database. */
    private final Set<TableName> borrowed = new HashSet<>();

    private final Map<TableName, TableDescription> tables = new LinkedHashMap<>();
    private final Map<Map.Entry<TableName, ZoneId>, WrittenTable> written = new HashMap<>();

    /** Reports the statements that it cannot read. */
    WrittenSchema(YamlData script) {
        created = WrittenTables.of(script.text(), (name, reason) -> report(script, name, reason));
        for (TableDescription table : created.tables()) {
            tables.put(new TableName(table.schema().db(), table.schema().table()), table);
        }
    }

    private static void report(YamlData script, TableName table, String reason) {
        Matcher statement = Pattern.compile("(?i)\\bTABLE [^\\n;(]*?\\b" + Pattern.quote(table.table()) + "`?\\s*\\(")
                .matcher(script.text());
        int linesBelow = statement.find() && script.text().contains("\n")
                ? (int) script.text()
                        .substring(0, statement.start() + 1)
                        .lines()
                        .count()
                : 0;
        script.problem(
                linesBelow,
                "The table %s cannot be read: %s. Paste what SHOW CREATE TABLE prints for it."
                        .formatted(shown(table), reason));
    }

    /** Those that have a database, in the script or through a change so far. */
    List<TableDescription> tables() {
        return tables.values().stream()
                .filter(table -> !table.schema().db().isEmpty())
                .toList();
    }

    /** The table that a change names. Null after a problem, which is reported at that place. */
    @Nullable
    TableName resolve(TableName name, YamlData place) {
        List<TableName> alike = tables.keySet().stream()
                .filter(each -> each.table().equals(name.table()) && !each.db().isEmpty())
                .toList();
        TableDescription anywhere = tables.get(new TableName("", name.table()));
        if (name.db().isEmpty() && alike.size() == 1 && anywhere == null) {
            return alike.get(0);
        } else if (name.db().isEmpty() && (anywhere != null || !alike.isEmpty())) {
            place.problem("The table %1$s needs its database. Write it as DATABASE.%1$s.".formatted(name.table()));
            return null;
        } else if (anywhere != null && !tables.containsKey(name)) {
            borrowed.add(name);
            TableSchema schema = anywhere.schema();
            tables.put(
                    name,
                    new TableDescription(
                            new TableSchema(name.db(), name.table(), schema.columns(), schema.primaryKey()),
                            anywhere.uniqueKeys()));
        }
        if (!tables.containsKey(name)) {
            List<String> known =
                    tables.keySet().stream().map(WrittenSchema::shown).toList();
            place.problem("The schema has no table '%s'. %s"
                    .formatted(
                            shown(name),
                            known.isEmpty() ? "Add its CREATE TABLE." : Spelling.remedy(shown(name), known)));
            return null;
        }
        return name;
    }

    /** For a name that {@link #resolve} gave, on a source in that zone. */
    WrittenTable table(TableName name, ZoneId zone) {
        return written.computeIfAbsent(
                Map.entry(name, zone),
                unseen -> new WrittenTable(requireNonNull(tables.get(name)).schema(), zone));
    }

    String collationOf(TableSchema table, String column) {
        TableName name = new TableName(table.db(), table.table());
        return created.collationOf(borrowed.contains(name) ? new TableName("", name.table()) : name, column);
    }

    private static String shown(TableName name) {
        return name.db().isEmpty() ? name.table() : name.toString();
    }
}
