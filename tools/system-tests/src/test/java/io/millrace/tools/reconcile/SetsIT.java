package io.millrace.tools.reconcile;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.tools.harness.Millrace;
import io.millrace.tools.harness.Rig;
import io.millrace.tools.servers.DatabaseServer;
import io.millrace.tools.servers.RedisServer;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Sets of rows through the jar, with keys whose collations only the server knows. */
class SetsIT {
    private static final String ENTRY = """
            { name: %1$s, within: 1s, expect: 'sum(right.amount) == left.amount', owner: billing, severity: page,
                left: { table: DB.orders, key: '${row.shop}/${row.%1$s}', when: "row.status == 'PAID'" },
                right: { table: DB.payments, key: '${row.shop}/${row.ref}', when: "row.state == 'SETTLED'" },
                alerts: [{ sink: cache, key: %1$s, as: list }] }""";

    @Test
    void splitPaymentsMatchAndLateFaultsAreCaughtThroughAKill(@TempDir Path folder) {
        try (DatabaseServer database = DatabaseServer.start(DatabaseServer.Flavor.MARIADB);
                RedisServer redis = RedisServer.start();
                Rig rig = new Rig(database, redis, folder)) {
            rig.top("reconcile", "[" + ENTRY.formatted("blind") + ", " + ENTRY.formatted("exact") + "]");
            rig.sql(
                    """
                    CREATE TABLE DB.orders (id INT PRIMARY KEY, shop INT, status VARCHAR(9), amount DECIMAL(8,2),
                        blind VARCHAR(9) COLLATE utf8mb4_general_ci, exact VARCHAR(9) COLLATE utf8mb4_bin)""",
                    "CREATE TABLE DB.payments (shop DECIMAL(5,2), ref VARCHAR(9) COLLATE utf8mb4_bin, state VARCHAR(9), amount DECIMAL(8,2))");
            Millrace.Running first = rig.run();
            rig.sql(
                    "BEGIN",
                    "INSERT INTO DB.payments VALUES (1, 'AB', 'SETTLED', 100), (1, 'cd', 'SETTLED', 50), (1, 'cd', 'SETTLED', 50)",
                    "INSERT INTO DB.orders VALUES (1, 1, 'PAID', 100, 'ab', 'ab'), (2, 1, 'PAID', 100, 'cd', 'cd')",
                    "INSERT INTO DB.orders VALUES (3, 1, 'PAID', 100, NULL, NULL)",
                    "COMMIT");
            assertThat(alerts(rig, "exact", 2)).containsExactly("missing 1/ab 0", "missing null 0");
            assertThat(alerts(rig, "blind", 1)).containsExactly("missing null 0");
            first.kill();

            rig.run();
            rig.sql(
                    "INSERT INTO DB.payments VALUES (1, 'Ab', 'SETTLED', 100)",
                    "DELETE FROM DB.payments WHERE ref = 'cd' LIMIT 1");
            assertThat(alerts(rig, "blind", 3)).containsExactly("missing null 0", "mismatch 1/ab 2", "mismatch 1/cd 1");
            rig.sql("UPDATE DB.payments SET state = 'REVERSED' WHERE ref = 'Ab'");
            assertThat(alerts(rig, "blind", 4)).endsWith("resolved 1/ab 1");
            assertThat(rig.payloads("blind").get(3).at("/resolves/0"))
                    .isEqualTo(rig.payloads("blind").get(1).get("id"));
            assertThat(rig.payloads("blind").get(0).toString()).contains("\"owner\":\"billing\",\"severity\":\"page\"");
        }
    }

    private static List<String> alerts(Rig rig, String list, int count) {
        rig.awaitLength(list, count);
        return rig.payloads(list).stream()
                .map(alert ->
                        alert.get("kind").asText() + " " + alert.get("key").asText() + " "
                                + alert.get("rightRows").size())
                .toList();
    }
}
