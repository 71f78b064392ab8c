package io.millrace.engine.mysql.replication;

import io.millrace.engine.catalog.ServerSchemas;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.mysql.Endpoint;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.engine.snapshot.FollowedServer;
import io.millrace.engine.sql.TableName;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** A server's {@code binlog_do_db} and {@code binlog_ignore_db}, each as it lists them. */
public record BinlogFilter(String only, String ignored, boolean ignoresCase) {
    public static BinlogFilter read(MysqlConnection connection) throws IOException {
        Map<String, String> status = ReplicaStatus.binlogStatus(connection);
        // MariaDB compares a filter's names exactly, whatever it does with those of tables.
        boolean ignoresCase = !connection.isMariaDb()
                && !connection.value("SELECT @@lower_case_table_names").equals("0");
        return new BinlogFilter(
                status.getOrDefault("Binlog_Do_DB", ""), status.getOrDefault("Binlog_Ignore_DB", ""), ignoresCase);
    }

    /** Refuses a server that does not log a watched table. */
    static void requireLogged(Endpoint endpoint, MysqlConnection connection, Predicate<TableName> watched)
            throws IOException {
        BinlogFilter filter = read(connection);
        Optional<String> problem =
                filter.isEmpty() ? Optional.empty() : filter.problem(ServerSchemas.tables(connection), watched);
        if (problem.isPresent()) {
            throw new MillraceException(endpoint + " " + problem.get());
        }
    }

    /** Whether the server's binlog gets that table's changes, also those that it applies as a replica. */
    static boolean covers(FollowedServer followed, MysqlConnection connection, TableName table) throws IOException {
        if (read(connection).problem(table.db()).isPresent()) {
            return false;
        }
        return !ReplicaStatus.isReplicating(connection)
                || ServerInfo.inspect(followed.endpoint(), connection).logsWhatItApplies()
                || !ReplicationFilter.mayApply(connection, table::equals);
    }

    /** What it hides of the watched tables, and the remedy. A pattern for any database means those that are logged. */
    public Optional<String> problem(List<TableName> tables, Predicate<TableName> watched) {
        return tables.stream()
                .filter(table -> watched.test(table) && !watched.test(new TableName("", table.table())))
                .flatMap(table -> problem(table.db()).stream()
                        .map(why -> "hides the changes of %s: %s Or take the table out of the rules."
                                .formatted(table, why)))
                .findFirst();
    }

    public boolean isEmpty() {
        return only.isEmpty() && ignored.isEmpty();
    }

    /** Why that database is not logged, and the remedy. Empty if it is. */
    public Optional<String> problem(String db) {
        if (!only.isEmpty()) {
            return names(only, db)
                    ? Optional.empty()
                    : Optional.of(("binlog_do_db is %s, so nothing in %s is logged."
                                    + " Add binlog_do_db=%s to the server's options, and restart it.")
                            .formatted(only, db, db));
        }
        return names(ignored, db)
                ? Optional.of(("binlog_ignore_db names %s, so nothing in it is logged."
                                + " Remove binlog_ignore_db=%s from the server's options, and restart it.")
                        .formatted(db, db))
                : Optional.empty();
    }

    private boolean names(String list, String db) {
        return Stream.of(list.split(",", -1)).anyMatch(ignoresCase ? db::equalsIgnoreCase : db::equals);
    }
}
