package io.millrace.tools.shapes;

import static io.millrace.tools.harness.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.tools.harness.Millrace;
import io.millrace.tools.harness.Rig;
import io.millrace.tools.harness.ServerPair;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.agrona.IoUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** A mirrored set has a member as long as any row holds it, and is whole or absent. */
class WholeSetIT {
    private static final String OPEN = "table: DB.orders, mirror: true, when: \"row.status == 'OPEN'\", ";

    @RegisterExtension
    static final ServerPair SERVERS = new ServerPair();

    private int steps;

    private void deliver(Rig rig, String... statements) {
        rig.sql(statements);
        rig.sql("INSERT INTO DB.steps VALUES (" + ++steps + ")");
        rig.awaitKey("step:" + steps);
    }

    @Test
    void aSharedMemberGoesWithItsLastRowAndAnExpiredSetReturnsWhole(@TempDir Path folder) {
        try (Rig rig = SERVERS.rig(folder)) {
            rig.sql(
                    "CREATE TABLE DB.orders (id INT PRIMARY KEY, merchant INT, total INT, status VARCHAR(9))",
                    "CREATE TABLE DB.steps (id INT PRIMARY KEY)");
            rig.rules(
                    OPEN + "name: busy, key: busy, as: set, member: '${row.merchant}'",
                    OPEN + "name: totals, key: totals, as: zset, member: '${row.merchant}', score: row.total",
                    OPEN + "name: open, key: open, as: set, member: '${row.id}', ttl: 1h",
                    "name: step, table: DB.steps, key: 'step:${row.id}'");
            rig.run();
            deliver(
                    rig,
                    "INSERT INTO DB.orders VALUES (1, 7, 10, 'OPEN'), (2, 7, 20, 'OPEN'), (3, 7, 30, 'OPEN'),"
                            + " (4, 8, 40, 'OPEN'), (5, 8, 50, 'OPEN'), (6, 9, 60, 'DONE')");

            deliver(rig, "UPDATE DB.orders SET status = 'DONE' WHERE id = 3", "DELETE FROM DB.orders WHERE id = 2");
            assertThat(rig.redis("SMEMBERS", "busy")).containsExactlyInAnyOrder("7", "8");
            assertThat(rig.redis("ZRANGE", "totals", 0, -1)).containsExactly("7", "8");
            eventually(() -> assertThat(rig.redis("ZSCORE", "totals", 7)).containsExactly("10"));

            rig.redis("PEXPIRE", "open", 0);
            deliver(rig, "DELETE FROM DB.orders WHERE id = 1");
            assertThat(rig.redis("SMEMBERS", "busy")).containsExactly("8");
            assertThat(rig.redis("ZRANGE", "totals", 0, -1)).containsExactly("8");
            assertThat(rig.redis("EXISTS", "open")).containsExactly(0L);

            deliver(rig, "UPDATE DB.orders SET status = 'OPEN' WHERE id = 6");
            assertThat(rig.redis("SMEMBERS", "open")).containsExactlyInAnyOrder("4", "5", "6");
            assertThat((Long) rig.redis("TTL", "open").get(0)).isBetween(3000L, 3600L);

            rig.redis("CONFIG", "SET", "maxmemory-policy", "allkeys-lru");
            rig.redis("CONFIG", "SET", "maxmemory", "1gb");
            // The lane reads the policy when it connects.
            rig.redis("CLIENT", "KILL", "TYPE", "normal");
            deliver(rig);
            rig.redis("DEL", "busy");
            deliver(rig, "INSERT INTO DB.orders VALUES (7, 10, 70, 'OPEN')");
            assertThat(rig.redis("SMEMBERS", "busy")).containsExactlyInAnyOrder("8", "9", "10");
            rig.redis("CONFIG", "SET", "maxmemory-policy", "noeviction");
        }
    }

    @Test
    void aRetryWhileStoppedCreatesNoPartialSet(@TempDir Path folder) {
        try (Rig rig = SERVERS.rig(folder)) {
            rig.sql(
                    "CREATE TABLE DB.orders (id INT PRIMARY KEY, status VARCHAR(9))",
                    "CREATE TABLE DB.steps (id INT PRIMARY KEY)");
            rig.rules(
                    OPEN + "name: some, key: some, as: set, member: '${row.id}', ttl: 1h",
                    "name: step, table: DB.steps, key: 'step:${row.id}'");
            Millrace.Running running = rig.run();
            deliver(rig, "INSERT INTO DB.orders VALUES (1, 'OPEN')");
            rig.redis("SET", "some", "in the way");
            deliver(rig, "INSERT INTO DB.orders VALUES (2, 'OPEN')");
            running.terminate();
            rig.redis("DEL", "some");

            assertThat(Rig.JAR
                            .run("dead-letters", rig.config(), "--retry")
                            .succeeded()
                            .json())
                    .hasSize(1);
            assertThat(rig.redis("EXISTS", "some")).containsExactly(0L);
        }
    }

    @Test
    void anExpiredSetStaysAbsentUntilANewRowIndexHasReadTheTable(@TempDir Path folder) {
        try (Rig rig = SERVERS.rig(folder)) {
            rig.sql(
                    "CREATE TABLE DB.orders (id INT PRIMARY KEY, status VARCHAR(9))",
                    "CREATE TABLE DB.steps (id INT PRIMARY KEY)");
            rig.rules(
                    OPEN + "name: all, key: all, as: set, member: '${row.id}', ttl: 1h",
                    "name: step, table: DB.steps, key: 'step:${row.id}'");
            Millrace.Running first = rig.run();
            deliver(
                    rig,
                    IntStream.rangeClosed(1, 40)
                            .mapToObj(id -> "(" + id + ", 'OPEN')")
                            .collect(Collectors.joining(", ", "INSERT INTO DB.orders VALUES ", "")));
            first.terminate();
            IoUtil.delete(rig.dataDir().toFile(), false);
            rig.redis("PEXPIRE", "all", 0);
            rig.sql("INSERT INTO DB.orders VALUES (41, 'OPEN')");

            rig.source("snapshotRate", 20).run();
            rig.awaitThat("the set", () -> {
                deliver(rig, "DELETE FROM DB.orders WHERE id = 1", "INSERT INTO DB.orders VALUES (1, 'OPEN')");
                return !rig.redis("EXISTS", "all").contains(0L);
            });
            assertThat(rig.redis("SCARD", "all")).containsExactly(41L);
        }
    }
}
