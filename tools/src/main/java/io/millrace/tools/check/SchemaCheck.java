package io.millrace.tools.check;

import io.millrace.engine.row.PackedSchema;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.sql.TableName;
import io.millrace.tools.config.Config;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The part of {@code check} that needs only the tables' definitions. It asks no server. */
public final class SchemaCheck {
    private SchemaCheck() {}

    /** What shows without any table, such as a kind of alert that does not exist. */
    public static List<Finding> offline(Config config) {
        return TableCheck.ofDefinitions(config, List.of(), AcceptedRules.read(config.dataDir())::contains);
    }

    /** Takes each table to be on every source. Of a rule whose tables are not given, it checks what needs none. */
    public static List<Finding> run(Config config, List<TableSchema> tables) {
        return run(config, tables, Map.of());
    }

    /** The same, with the columns of each unique key by {@code db.table}. Where those are not given, any may be unique. */
    public static List<Finding> run(
            Config config, List<TableSchema> tables, Map<String, List<List<String>>> uniqueKeys) {
        List<TableName> names = tables.stream()
                .map(table -> new TableName(table.db(), table.table()))
                .toList();
        List<PackedSchema> schemas = tables.stream().map(PackedSchema::of).toList();
        return TableCheck.ofDefinitions(
                config,
                config.sourceNames().stream()
                        .map(source -> new WatchedTables(
                                source, names, schemas, uniqueKeys, List.of(), List.of(), List.of(), Set.of(), true))
                        .toList(),
                rule -> false);
    }
}
