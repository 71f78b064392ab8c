package io.millrace.engine.catalog;

import static io.millrace.engine.sql.Quoting.quoteLiteral;

import io.millrace.engine.charset.CharacterSet;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.engine.sql.TableName;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What an ALTER's effect on rows depends on, and no table map tells. It is the server's present state: DDL that has changed
 * it since has events of its own.
 *
 * @param charset the default for a column that names none; null if it is not known
 * @param generated the columns that the server computes from others
 * @param declaresPrimaryKey false if a unique key stands in for one, or there is none
 */
public record TableDetails(@Nullable CharacterSet charset, Set<String> generated, boolean declaresPrimaryKey) {
    /** For a table that cannot be asked about. */
    public static final TableDetails UNKNOWN = new TableDetails(null, Set.of(), true);

    public static TableDetails read(MysqlConnection connection, TableName table) throws IOException {
        String where = " WHERE TABLE_SCHEMA = %s AND TABLE_NAME = %s"
                .formatted(quoteLiteral(table.db()), quoteLiteral(table.table()));
        List<List<@Nullable String>> found =
                connection.query("SELECT TABLE_COLLATION FROM information_schema.TABLES" + where);
        if (found.isEmpty()) {
            return UNKNOWN;
        }
        String generated = "SELECT COLUMN_NAME FROM information_schema.COLUMNS" + where
                + " AND (EXTRA LIKE '%VIRTUAL%' OR EXTRA LIKE '%STORED%' OR EXTRA LIKE '%PERSISTENT%')";
        String primary = "SELECT 1 FROM information_schema.STATISTICS" + where + " AND INDEX_NAME = 'PRIMARY'";
        return new TableDetails(
                Charsets.ofCollation(String.valueOf(found.get(0).get(0))),
                connection.query(generated).stream()
                        .map(row -> String.valueOf(row.get(0)))
                        .collect(Collectors.toSet()),
                !connection.query(primary).isEmpty());
    }
}
