package io.millrace.tools.check;

import io.millrace.engine.catalog.ShownTables;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.engine.mysql.QueryErrors;
import io.millrace.engine.mysql.ServerError;
import io.millrace.engine.mysql.replication.BinlogFilter;
import io.millrace.engine.source.ForeignKey;
import io.millrace.engine.sql.Quoting;
import io.millrace.engine.sql.TableName;
import io.millrace.rules.ruleset.RuleSpec;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Finds what keeps a source from following the parents, to any depth, whose cascades reach the tables of mirrors. */
final class CascadeCheck {
    private CascadeCheck() {}

    static void run(
            MysqlConnection connection,
            WatchedTables watched,
            List<RuleSpec> tracked,
            GrantCheck grants,
            Findings findings)
            throws IOException {
        BinlogFilter filter = BinlogFilter.read(connection);
        Set<TableName> seen = new HashSet<>(watched.forbidden());
        List<ForeignKey> keys = watched.cascades().stream()
                .filter(key -> tracked.stream()
                        .anyMatch(rule ->
                                rule.watches(watched.source(), key.child().toString())))
                .toList();
        while (!keys.isEmpty()) {
            List<TableName> parents = new ArrayList<>();
            for (ForeignKey key : keys) {
                TableName parent = key.parent();
                if (!seen.add(parent)) {
                    continue;
                }
                parents.add(parent);
                if (isDenied(connection, parent)) {
                    grants.lacksSelect(parent, ", whose changes cascade to " + key.child());
                }
                // The filters of the watched tables' databases are checked anyway.
                if (!watched.databases().contains(parent.db())) {
                    filter.problem(parent.db())
                            .ifPresent(why -> findings.error(
                                    "changes of %s cascade to %s, but %s".formatted(parent, key.child(), why)));
                }
            }
            keys = ShownTables.cascades(connection, parents);
        }
    }

    private static boolean isDenied(MysqlConnection connection, TableName table) throws IOException {
        try {
            connection.query("SELECT * FROM " + Quoting.quoteTable(table) + " LIMIT 0");
            return false;
        } catch (ServerError e) {
            return QueryErrors.isDenied(e);
        }
    }
}
