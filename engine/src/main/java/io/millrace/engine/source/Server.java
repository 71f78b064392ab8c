package io.millrace.engine.source;

import io.millrace.engine.error.MillraceException;
import io.millrace.engine.mysql.Endpoint;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.engine.position.GtidSet;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What a server says of its binlog. It is asked with read-only statements that need only REPLICATION CLIENT.
 *
 * @param id tells this server's files from another's
 * @param executed every transaction that it has; empty if it has GTIDs off
 * @param files its binlog files, oldest first
 * @param endOffset the length of the newest
 */
record Server(
        Endpoint endpoint,
        boolean mariaDb,
        long id,
        Map<String, String> variables,
        GtidSet executed,
        List<String> files,
        long endOffset) {

    private static final String VARIABLES = "SHOW GLOBAL VARIABLES WHERE Variable_name IN ('log_bin', 'binlog_format',"
            + " 'binlog_row_metadata', 'binlog_row_image', 'server_id', 'server_uuid', 'gtid_mode', 'read_only',"
            + " 'lower_case_table_names', 'log_slave_updates', 'log_replica_updates')";

    static Server inspect(Endpoint endpoint, MysqlConnection connection) throws IOException {
        Map<String, String> variables = new HashMap<>();
        for (List<@Nullable String> row : connection.query(VARIABLES)) {
            variables.put(text(row, 0).toLowerCase(Locale.ROOT), text(row, 1));
        }
        if (!"ON".equals(variables.get("log_bin"))) {
            throw new MillraceException(endpoint + " has no binlog. Start it with --log-bin --binlog-format=ROW.");
        }
        boolean mariaDb = connection.isMariaDb();
        String executed = "";
        if (mariaDb || "ON".equals(variables.get("gtid_mode"))) {
            executed = value(connection, mariaDb ? "SELECT @@global.gtid_binlog_pos" : "SELECT @@global.gtid_executed");
        }
        List<List<@Nullable String>> logs = connection.query("SHOW BINARY LOGS");
        String uuid = variables.get("server_uuid");
        return new Server(
                endpoint,
                mariaDb,
                uuid == null ? Long.parseLong(variables.getOrDefault("server_id", "0")) : idOf(UUID.fromString(uuid)),
                variables,
                GtidSet.parse(executed),
                logs.stream().map(row -> text(row, 0)).toList(),
                Long.parseLong(text(logs.get(logs.size() - 1), 1)));
    }

    /** Below 2^53, since progress is JSON. */
    private static long idOf(UUID uuid) {
        return (uuid.getMostSignificantBits() * 31 + uuid.getLeastSignificantBits()) * 0x9E37_79B9_7F4A_7C15L >>> 11;
    }

    static String value(MysqlConnection connection, String sql) throws IOException {
        return text(connection.query(sql).get(0), 0);
    }

    private static String text(List<@Nullable String> row, int column) {
        return Objects.requireNonNullElse(row.get(column), "");
    }

    boolean hasGtids() {
        return mariaDb || "ON".equals(variables.get("gtid_mode"));
    }

    String newestFile() {
        return files.get(files.size() - 1);
    }

    /** Refuses settings under which changes would be missed or misread. */
    void requireUsable() {
        String format = variables.getOrDefault("binlog_format", "ROW");
        if (!format.equals("ROW")) {
            throw new MillraceException(("%s has binlog_format = %s, which does not log every row."
                            + " Run SET GLOBAL binlog_format = ROW, put it in the server's options, and reconnect its clients.")
                    .formatted(endpoint, format));
        }
        String metadata = variables.get("binlog_row_metadata");
        if (!"FULL".equals(metadata)) {
            throw new MillraceException(
                    metadata == null
                            ? endpoint + " has no binlog_row_metadata=FULL. That needs MySQL 8.0 or MariaDB 10.5."
                            : ("%s has binlog_row_metadata = %s, which does not log the names of columns."
                                            + " Run SET GLOBAL binlog_row_metadata = FULL, and put binlog_row_metadata=FULL in the server's options.")
                                    .formatted(endpoint, metadata));
        }
    }
}
