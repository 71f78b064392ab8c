package io.millrace.tools.check;

import io.millrace.engine.catalog.ServerSchemas;
import io.millrace.engine.catalog.ShownTables;
import io.millrace.engine.catalog.TableDescription;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.engine.mysql.QueryErrors;
import io.millrace.engine.mysql.ServerError;
import io.millrace.engine.row.PackedSchema;
import io.millrace.engine.source.ForeignKey;
import io.millrace.engine.sql.Quoting;
import io.millrace.engine.sql.TableName;
import io.millrace.rules.ruleset.RuleSpec;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What one source has of the tables that rules name.
 *
 * @param visible every table that the account can see
 * @param uniqueKeys the columns of each unique key, by {@code db.table}
 * @param forbidden the watched tables that it may not read
 * @param unreadable why the columns of a watched table cannot be understood
 * @param cascades the foreign keys that change a watched table without the binlog showing it
 * @param logsColumns whether the binlog describes each table in full, so that none need be read
 */
record WatchedTables(
        String source,
        List<TableName> visible,
        List<PackedSchema> schemas,
        Map<String, List<List<String>>> uniqueKeys,
        List<TableName> forbidden,
        List<String> unreadable,
        List<ForeignKey> cascades,
        Set<String> databases,
        boolean logsColumns) {

    static WatchedTables read(MysqlConnection connection, String source, List<RuleSpec> rules) throws IOException {
        List<TableName> visible = List.copyOf(ServerSchemas.tables(connection));
        Set<TableName> seen = Set.copyOf(visible);
        // A table that the account has no grant on is invisible, so those that rules spell out are tried too.
        List<TableName> watched = Stream.concat(visible.stream(), rules.stream().flatMap(WatchedTables::spelledOut))
                .distinct()
                .filter(name -> rules.stream().anyMatch(rule -> rule.watches(source, name.toString())))
                .toList();
        List<PackedSchema> schemas = new ArrayList<>();
        Map<String, List<List<String>>> uniqueKeys = new HashMap<>();
        List<TableName> forbidden = new ArrayList<>();
        List<String> unreadable = new ArrayList<>();
        for (TableName name : watched) {
            try {
                connection.query("SELECT * FROM " + Quoting.quoteTable(name) + " LIMIT 0");
                TableDescription table = seen.contains(name) ? ServerSchemas.describe(connection, name) : null;
                if (table != null) {
                    schemas.add(PackedSchema.of(table.schema()));
                    uniqueKeys.put(table.schema().qualifiedName(), table.uniqueKeys());
                    if (connection.isMariaDb()
                            && ShownTables.isVersionedByTransaction(ShownTables.definition(connection, name))) {
                        unreadable.add(
                                ("%s is versioned by transaction, so MariaDB logs none of its rows, and a write to it"
                                                + " stops the source. Give it TIMESTAMP(6) period columns, or leave it out of the rules.")
                                        .formatted(name));
                    }
                }
            } catch (ServerError e) {
                // Any other error is of a table that does not exist, or no longer does.
                if (QueryErrors.isDenied(e)) {
                    forbidden.add(name);
                }
            } catch (MillraceException e) {
                unreadable.add(String.valueOf(e.getMessage()));
            }
        }
        Set<String> databases = watched.stream().map(TableName::db).collect(Collectors.toCollection(TreeSet::new));
        List<ForeignKey> cascades = ShownTables.cascades(connection, watched);
        return new WatchedTables(
                source,
                visible,
                schemas,
                uniqueKeys,
                forbidden,
                unreadable,
                cascades,
                databases,
                logsColumns(connection));
    }

    private static Stream<TableName> spelledOut(RuleSpec rule) {
        return rule.tables().stream()
                .filter(pattern -> !pattern.contains("*"))
                .map(name ->
                        new TableName(name.substring(0, name.indexOf('.')), name.substring(name.indexOf('.') + 1)));
    }

    private static boolean logsColumns(MysqlConnection connection) throws IOException {
        return connection.query("SHOW GLOBAL VARIABLES LIKE 'binlog_row_metadata'").stream()
                .anyMatch(row -> "FULL".equals(row.get(1)));
    }
}
