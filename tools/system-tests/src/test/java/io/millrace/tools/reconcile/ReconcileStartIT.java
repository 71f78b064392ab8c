package io.millrace.tools.reconcile;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.tools.harness.Millrace;
import io.millrace.tools.harness.Rig;
import io.millrace.tools.servers.DatabaseServer;
import io.millrace.tools.servers.RedisServer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What must raise no false alarm: a start between the two of a pair, a wait for a lock, and what confirm finds. */
class ReconcileStartIT {
    private static final String PAID = """
            { name: paid, within: 2s, expect: 'sum(right.amount) == left.amount',
              left: { table: DB.orders, key: '${row.id}', when: "row.status == 'PAID' && before.status != 'PAID'" },
              right: { table: DB.payments, key: '${row.order_id}' },
              alerts: [{ sink: cache, key: alerts, as: list }] }""";

    private static DatabaseServer database;
    private static RedisServer redis;

    private Rig rig;

    @BeforeAll
    static void startServers() {
        database = DatabaseServer.start(DatabaseServer.Flavor.MARIADB);
        redis = RedisServer.start();
    }

    @AfterAll
    static void stopServers() {
        CloseHelper.closeAll(database, redis);
    }

    @BeforeEach
    void createTables(@TempDir Path folder) {
        rig = new Rig(database, redis, folder);
        rig.sql(
                "CREATE TABLE DB.orders (id INT PRIMARY KEY, status VARCHAR(9), amount INT, ref VARCHAR(30))",
                "CREATE TABLE DB.payments (id INT AUTO_INCREMENT PRIMARY KEY, order_id INT, amount INT)");
    }

    @AfterEach
    void stop() {
        rig.close();
    }

    private static String order(int id) {
        return "INSERT INTO DB.orders VALUES (" + id + ", 'PAID', 100, '')";
    }

    private static String payment(int id, int amount) {
        return "INSERT INTO DB.payments VALUES (NULL, " + id + ", " + amount + ")";
    }

    private void assertAlerts(String... expected) {
        rig.awaitLength("alerts", expected.length);
        assertThat(rig.payloads("alerts"))
                .as(rig::logs)
                .map(alert ->
                        alert.get("kind").asText() + " " + alert.get("key").asText())
                .containsExactlyInAnyOrder(expected);
    }

    @Test
    void catchingUpFromBetweenPairsAndOverALockWaitItReportsOnlyRealFaults() throws IOException {
        // All in one second by the server's clock, however busy the machine is.
        String then = "SET timestamp = "
                + database.query("SELECT UNIX_TIMESTAMP()").get(0).get(0);
        rig.sql(then, payment(3, 100), "TRUNCATE DB.payments", payment(1, 100), order(2), payment(4, 60));
        rig.sql(then, "FLUSH BINARY LOGS", payment(5, 90), order(8), payment(8, 100));
        List<@Nullable String> end = database.query("SHOW MASTER STATUS").get(0);
        rig.sql(then, order(1), order(3), order(4), payment(4, 40), order(5));
        rig.sql("INSERT INTO DB.orders VALUES (6, 'NEW', 100, '')");
        try (MysqlConnection holder = database.connect()) {
            holder.query("BEGIN");
            holder.query("SELECT * FROM " + rig.db() + ".orders WHERE id = 6 FOR UPDATE");
            CompletableFuture<?> paid = CompletableFuture.runAsync(
                    () -> rig.sql("UPDATE DB.orders SET status = 'PAID' WHERE id = 6", payment(6, 100)));
            rig.awaitThat(
                    "the update has waited for longer than its window",
                    () -> !database.query("SELECT 1 FROM information_schema.PROCESSLIST"
                                    + " WHERE INFO LIKE 'UPDATE %' AND TIME_MS > 4100")
                            .isEmpty());
            holder.query("COMMIT");
            paid.join();
        }
        rig.sql(order(7));

        rig.source("start", "'" + end.get(0) + ":" + end.get(1) + "'")
                .top("reconcile", "[" + PAID + "]")
                .run();

        assertAlerts("missing 3", "mismatch 5", "missing 7");
        JsonNode status = Rig.JAR.run("status", rig.config(), "--json").json().get(0);
        assertThat(status.at("/reconciliations/0/matched").asInt()).isEqualTo(3);
        Millrace.Result replay = Rig.JAR.run("replay", rig.config()).succeeded();
        assertThat(replay.json())
                .as(replay.stderr())
                .map(write -> write.get("payload"))
                .isEqualTo(rig.payloads("alerts"));
        Millrace.Result ofFile = Rig.JAR
                .run("replay", rig.config(), database.dataDir().resolve(String.valueOf(end.get(0))))
                .succeeded();
        assertThat(ofFile.json())
                .as(ofFile.stderr())
                .map(write -> write.at("/payload/key").asInt())
                .containsExactlyInAnyOrder(3, 5);
    }

    @Test
    void confirmClearsWhatItFindsHoldsWindowsWhileItGetsNoAnswerAndSaysWhenItIsWrong() throws IOException {
        rig.sql(
                "CREATE TABLE DB.waivers (ref VARCHAR(30) PRIMARY KEY)",
                "INSERT INTO DB.waivers SELECT CONCAT('r', seq) FROM DB.seq_1_to_10000 WHERE seq <> 7000");
        String confirm = "confirm: { sql: 'SELECT 1 FROM DB.waivers WHERE ref = ?', args: [left.ref] }, within: 1s";
        rig.top("reconcile", "[" + PAID.replace("within: 2s", confirm) + "]").run();

        rig.sql(
                "INSERT INTO DB.orders SELECT seq, 'PAID', 100, CONCAT('r', seq) FROM DB.seq_1_to_10000",
                "INSERT INTO DB.orders VALUES (10001, 'PAID', 100, \"x' OR '1' = '1\")");
        assertAlerts("missing 7000", "missing 10001");

        rig.sql("INSERT INTO DB.waivers VALUES ('late')");
        try (MysqlConnection holder = database.connect()) {
            holder.query("LOCK TABLES " + rig.db() + ".waivers WRITE");
            rig.sql("INSERT INTO DB.orders VALUES (10002, 'PAID', 100, 'late'), (10003, 'PAID', 100, 'none')");
            rig.awaitThat("status says why it waits", () -> {
                database.query(
                                "SELECT ID FROM information_schema.PROCESSLIST WHERE INFO LIKE 'SELECT 1 FROM %waivers%'")
                        .forEach(waiting -> database.execute("KILL QUERY " + waiting.get(0)));
                return Rig.JAR.run("status", rig.config()).stdout().contains("confirm gets no answer");
            });
            assertThat(rig.length("alerts")).isEqualTo(2);
        }
        assertAlerts("missing 7000", "missing 10001", "missing 10003");

        rig.sql("DROP TABLE DB.waivers", order(10004));
        assertAlerts("missing 7000", "missing 10001", "missing 10003", "unjudged 10004");
        assertThat(rig.payloads("alerts").get(3).get("reason").asText()).contains("confirm", "waivers");
    }
}
