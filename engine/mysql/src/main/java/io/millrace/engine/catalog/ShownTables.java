package io.millrace.engine.catalog;

import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.engine.mysql.QueryErrors;
import io.millrace.engine.mysql.ServerError;
import io.millrace.engine.source.ForeignKey;
import io.millrace.engine.sql.Clause;
import io.millrace.engine.sql.Quoting;
import io.millrace.engine.sql.SchemaChange;
import io.millrace.engine.sql.TableName;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/**
 * What only {@code SHOW CREATE TABLE} tells. Some servers hide foreign keys in {@code information_schema} from an account
 * that may only read.
 */
public final class ShownTables {
    private static final Pattern VERSIONED_BY_TRANSACTION =
            Pattern.compile("(?m)^ {2}\\S.* bigint\\S* unsigned GENERATED ALWAYS AS ROW END");

    private ShownTables() {}

    public static String definition(MysqlConnection connection, TableName table) throws IOException {
        return String.valueOf(connection.query(show(table)).get(0).get(1));
    }

    private static String show(TableName table) {
        return "SHOW CREATE TABLE " + Quoting.quoteTable(table);
    }

    /** MariaDB logs no row of a table with such a definition. */
    public static boolean isVersionedByTransaction(String definition) {
        return VERSIONED_BY_TRANSACTION.matcher(definition).find();
    }

    /**
     * The foreign keys that change those tables without the binlog showing it, named as the binlog names tables. A table
     * that is gone, hidden or damaged has none.
     */
    public static List<ForeignKey> cascades(MysqlConnection connection, List<TableName> children) throws IOException {
        List<ForeignKey> keys = new ArrayList<>();
        if (children.isEmpty() || logsCascades(connection)) {
            return keys;
        }
        boolean lowerCase = connection.value("SELECT @@lower_case_table_names").equals("1");
        boolean mariaDb = connection.isMariaDb();
        for (ServerError error : connection.streamEach(
                children.stream().map(ShownTables::show).toList(),
                child -> row -> read(children.get(child), String.valueOf(row.text(1)), mariaDb, lowerCase, keys))) {
            if (QueryErrors.passes(error)) {
                throw error;
            }
        }
        return keys;
    }

    /** From MySQL 9.6 the server cascades, and logs it, unless that is handed back to InnoDB. */
    private static boolean logsCascades(MysqlConnection connection) throws IOException {
        return connection.query("SHOW GLOBAL VARIABLES LIKE 'innodb_native_foreign_keys'").stream()
                .anyMatch(row -> "OFF".equals(row.get(1)));
    }

    private static void read(
            TableName child, String definition, boolean mariaDb, boolean lowerCase, List<ForeignKey> into) {
        if (!definition.contains("FOREIGN KEY")
                || !(SchemaChange.of(definition, child.db(), 0, mariaDb).stream()
                                .findFirst()
                                .orElse(null)
                        instanceof SchemaChange.CreateTable create)) {
            return;
        }
        for (Clause in : create.body().takeBracket().takeList()) {
            in.takeUntil("FOREIGN KEY");
            if (!in.accept("FOREIGN KEY")) {
                continue;
            }
            List<String> columns = names(in.takeBracket());
            in.accept("REFERENCES");
            TableName parent = in.takeTable(child.db());
            List<String> parentColumns = names(in.takeBracket());
            boolean onDelete = changesChildren(in.copy(), "ON DELETE");
            boolean onUpdate = changesChildren(in, "ON UPDATE");
            if (onDelete || onUpdate) {
                into.add(new ForeignKey(
                        lowerCase ? child.lowerCased() : child,
                        columns,
                        lowerCase ? parent.lowerCased() : parent,
                        parentColumns,
                        onDelete,
                        onUpdate));
            }
        }
    }

    private static List<String> names(Clause list) {
        return list.takeList().stream()
                .map(column -> column.take().toLowerCase(Locale.ROOT))
                .toList();
    }

    private static boolean changesChildren(Clause actions, String event) {
        actions.takeUntil(event);
        return actions.accept(event) && actions.at("CASCADE", "SET NULL");
    }
}
