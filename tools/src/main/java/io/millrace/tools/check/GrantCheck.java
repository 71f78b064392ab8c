package io.millrace.tools.check;

import io.millrace.engine.mysql.Endpoint;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.engine.mysql.ServerError;
import io.millrace.engine.sql.Quoting;
import io.millrace.engine.sql.TableName;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Finds missing grants by trying what needs them, which is right whatever roles, wildcards and names the server uses.
 * The thread that asks the server owns it.
 */
final class GrantCheck {
    private static final int ACCESS_DENIED = 1045;
    private static final int MISSING_PRIVILEGE = 1227;
    private static final int MAX_TABLES_PER_DATABASE = 5;

    private final MysqlConnection connection;
    private final Findings findings;
    private final String account;
    private final String roleHint;

    GrantCheck(MysqlConnection connection, Findings findings) throws IOException {
        this.connection = connection;
        this.findings = findings;
        String user =
                String.valueOf(connection.query("SELECT CURRENT_USER()").get(0).get(0));
        int at = user.lastIndexOf('@');
        account = Quoting.quoteLiteral(user.substring(0, at)) + "@" + Quoting.quoteLiteral(user.substring(at + 1));
        roleHint = roleHint();
    }

    /** A granted role counts only once it is active, and nothing activates it for Millrace but being a default. */
    private String roleHint() throws IOException {
        for (List<@Nullable String> row : connection.query("SHOW GRANTS")) {
            String grant = String.valueOf(row.get(0));
            int to = grant.lastIndexOf(" TO ");
            if (grant.matches("GRANT [`'\"].*") && to > 0) {
                return " If a role holds it, run instead: "
                        + (connection.isMariaDb()
                                ? "SET DEFAULT ROLE %s FOR %s;"
                                        .formatted(grant.substring("GRANT ".length(), to), account)
                                : "SET DEFAULT ROLE ALL TO %s;".formatted(account));
            }
        }
        return "";
    }

    void checkSelect(WatchedTables tables) {
        if (tables.logsColumns()) {
            tables.forbidden()
                    .forEach(table -> findings.warning(lack(
                            "SELECT",
                            "read " + table + ", as a snapshot or a resync must",
                            Quoting.quoteTable(table))));
            return;
        }
        Map<String, List<TableName>> byDatabase = tables.forbidden().stream()
                .collect(Collectors.groupingBy(TableName::db, TreeMap::new, Collectors.toList()));
        byDatabase.forEach((db, names) -> {
            String quoted = Quoting.quoteIdentifier(db);
            if (names.size() > MAX_TABLES_PER_DATABASE) {
                lacks("SELECT", "read " + names.size() + " watched tables of " + db, quoted + ".*");
            } else {
                names.forEach(name -> lacksSelect(name, ""));
            }
        });
    }

    /** The reason follows the table's name. */
    void lacksSelect(TableName table, String reason) {
        lacks("SELECT", "read " + table + reason, Quoting.quoteTable(table));
    }

    /** Returns whether the binlog can be read. */
    boolean checkReplication(Endpoint host, long replicaId, boolean hasBinlog) throws IOException {
        boolean allowed = true;
        try {
            connection.query("SHOW BINARY LOGS");
        } catch (ServerError e) {
            allowed = false;
            if (e.code() == MISSING_PRIVILEGE) {
                String alias = String.valueOf(e.getMessage()).contains("BINLOG MONITOR") ? " (BINLOG MONITOR)" : "";
                lacks("REPLICATION CLIENT", "list the binlogs" + alias, "*.*");
            }
        }
        try (MysqlConnection replica = MysqlConnection.open(host, HostCheck.TIMEOUT)) {
            // No file has this name, so the server sends no binlog; it tests the grant first.
            replica.dump(replicaId, "millrace-check", 4, Duration.ofSeconds(1)).next(1 << 16);
        } catch (ServerError e) {
            if (e.code() == MISSING_PRIVILEGE || e.code() == ACCESS_DENIED) {
                allowed = false;
                lacks("REPLICATION SLAVE", "read the binlog", "*.*");
            }
        }
        return allowed && hasBinlog;
    }

    private void lacks(String privilege, String purpose, String object) {
        findings.error(lack(privilege, purpose, object));
    }

    private String lack(String privilege, String purpose, String object) {
        return "%s may not %s. Run: GRANT %s ON %s TO %s;%s"
                .formatted(account, purpose, privilege, object, account, roleHint);
    }
}
