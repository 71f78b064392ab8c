package io.millrace.tools.reconcile;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.millrace.tools.harness.Millrace;
import io.millrace.tools.harness.Rig;
import io.millrace.tools.servers.DatabaseServer;
import io.millrace.tools.servers.Ports;
import io.millrace.tools.servers.RedisServer;
import io.millrace.tools.servers.TcpProxy;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.agrona.CloseHelper;
import org.agrona.IoUtil;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Reconciliations through the jar, with orders on one server and payments on another. */
class ReconcileIT {
    private static final String PAID = """
            { name: paid, within: 1s, expect: 'left.amount == right.amount',
                left: { source: shop, table: DB.orders, key: '${row.id}', omit: [card],
                        when: "row.status == 'PAID' && before.status != 'PAID'", cancelWhen: "row.status == 'CANCELLED'" },
                right: { source: pay, table: DB.payments, key: '${row.order_id}' },
                alerts: [{ sink: cache, key: alerts, as: list }] }""";

    private static DatabaseServer shop;
    private static DatabaseServer pay;
    private static RedisServer redis;

    private Rig rig;

    @BeforeAll
    static void startServers() {
        shop = DatabaseServer.start(DatabaseServer.Flavor.MARIADB);
        pay = DatabaseServer.start(DatabaseServer.Flavor.MARIADB);
        redis = RedisServer.start();
    }

    @AfterAll
    static void stopServers() {
        CloseHelper.closeAll(shop, pay, redis);
    }

    @BeforeEach
    void createTables(@TempDir Path folder) {
        rig = new Rig(shop, redis, folder).top("reconcile", "[" + PAID + "]");
        rig.sql("CREATE TABLE DB.orders (id INT PRIMARY KEY, status VARCHAR(9), amount DECIMAL(8,2), card TEXT)");
        pay.execute(
                "CREATE DATABASE " + rig.db(),
                "CREATE TABLE " + rig.db() + ".payments (order_id INT PRIMARY KEY, amount DECIMAL(8,2))");
    }

    @AfterEach
    void stop() {
        rig.close();
    }

    private void order(int id) {
        rig.sql("INSERT INTO DB.orders VALUES (" + id + ", 'PAID', 12.5, 'secret')");
    }

    private void payment(int id, String amount) {
        pay.execute("INSERT INTO %s.payments VALUES (%d, %s)".formatted(rig.db(), id, amount));
    }

    private void assertAlerts(String key, String... expected) {
        rig.awaitLength(key, expected.length);
        assertThat(rig.payloads(key))
                .as(rig::logs)
                .map(alert ->
                        alert.get("kind").asText() + " " + alert.get("key").asText())
                .containsExactlyInAnyOrder(expected);
    }

    private Millrace.Result command(String name, Object... options) {
        return Rig.JAR.run(
                Stream.concat(Stream.of(name, rig.config()), Stream.of(options)).toArray());
    }

    @Test
    void aNewSinkGetsNothingOldAndASourceThatMustStopLeavesTheOtherRunning() {
        String orders = "name: orders, table: DB.orders, key: orders, as: list";
        Millrace.Running first = rig.otherSource("pay", pay).rules(orders).run();
        order(1);
        assertAlerts("alerts", "missing 1");
        first.terminate().succeeded();

        Millrace.Running second = rig.otherSink("late", "{ type: redis, uri: '" + redis.uri() + "' }")
                .top(
                        "reconcile",
                        "[" + PAID.replace("alerts: [", "alerts: [{ sink: late, key: news, as: list }, ") + "]")
                .rules(orders, "name: later, table: DB.orders, sink: late, key: later, as: list")
                .run()
                .expectError("source pay has stopped");
        pay.execute("SET binlog_format = STATEMENT", "INSERT INTO %s.payments VALUES (9, 1)".formatted(rig.db()));
        assertAlerts("news", "stalled pay");
        order(2);
        rig.awaitLength("later", 1);
        assertThat(rig.ids("later")).containsExactly(2);
        JsonNode status = command("status", "--json").succeeded().json().get(0);
        assertThat(status.at("/sources/0/state").asText()).isEqualTo("streaming");
        assertThat(status.at("/sources/1/state").asText()).isEqualTo("stopped");
        assertThat(status.at("/verdict/reasons/0").asText()).contains("Source pay has stopped", "skip");

        order(3);
        rig.sql("SET binlog_format = STATEMENT", "INSERT INTO DB.orders (id) VALUES (4)");
        assertThat(second.awaitExit().exitCode()).isEqualTo(1);
        assertThat(rig.ids("later")).containsExactly(2, 3);
        assertAlerts("news", "stalled pay", "stalled shop");
    }

    @Test
    void reportsWhatIsWrongAndNothingElseAndAReplayAgrees() {
        String both = PAID.replace("name: paid", "name: both, require: both").replace("key: alerts", "key: both");
        rig.top("reconcile", "[" + PAID + ", " + both + "]")
                .otherSource("pay", pay)
                .otherSink("dead", "{ type: redis, uri: 'redis://127.0.0.1:" + Ports.free() + "' }")
                .rules("name: all, table: '*.*', key: all, as: list")
                .run();
        order(1);
        payment(1, "12.50");
        payment(2, "12.50");
        order(2);
        order(3);
        order(4);
        payment(4, "12.00");
        order(5);
        rig.sql("UPDATE DB.orders SET status = 'CANCELLED' WHERE id = 5");
        payment(6, "1");

        assertAlerts("both", "missing 3", "mismatch 4", "missing 6");
        assertAlerts("alerts", "missing 3", "mismatch 4");
        payment(3, "12.50");
        assertAlerts("alerts", "missing 3", "mismatch 4", "resolved 3");

        List<JsonNode> live = rig.payloads("alerts");
        JsonNode mismatch = live.stream()
                .filter(alert -> alert.get("key").asText().equals("4"))
                .findAny()
                .orElseThrow();
        assertThat(mismatch.fieldNames())
                .toIterable()
                .containsExactly(
                        "id",
                        "name",
                        "kind",
                        "key",
                        "left",
                        "right",
                        "deadline",
                        "leftRows",
                        "rightRows",
                        "leftCount",
                        "rightCount",
                        "owner",
                        "severity",
                        "resolves",
                        "reason");
        assertThat(mismatch.get("left").toString()).isEqualTo("{\"id\":4,\"status\":\"PAID\",\"amount\":\"12.50\"}");
        assertThat(mismatch.at("/right/amount").asText()).isEqualTo("12.00");
        assertThat(rig.length("all")).isEqualTo(11);

        JsonNode status = command("status", "--json").succeeded().json().get(0).at("/reconciliations/0");
        assertThat(Stream.of("open", "matched", "missing", "mismatched", "resolved")
                        .map(field -> status.get(field).asInt()))
                .containsExactly(0, 2, 1, 1, 1);
        Millrace.Result replay = command("replay", "--rule", "paid").succeeded();
        assertThat(replay.json()).map(write -> write.get("payload")).isEqualTo(live);
        assertThat(replay.json()).allMatch(write -> write.get("rule").asText().equals("paid"));
        assertThat(replay.stderr()).contains("0 still open");
        assertThat(command(
                                "replay",
                                "--rule",
                                "paid",
                                "--from",
                                replay.json().get(2).get("version"))
                        .json())
                .map(write -> write.get("payload"))
                .containsExactly(live.get(2));

        rig.redis("FLUSHALL");
        rig.awaitLength("alerts", live.size());
        assertThat(rig.payloads("alerts")).isEqualTo(live);
    }

    @Test
    void reportsEachFaultOnceThroughAStallKillsAndLostFolders() {
        Millrace.Running pipeline;
        try (TcpProxy link = TcpProxy.start(pay.port())) {
            pipeline = rig.otherSource("pay", pay, link.port()).run();
        }
        order(1);
        order(2);
        payment(2, "12.50");
        order(3);
        order(4);
        payment(4, "12.50");
        assertAlerts("alerts", "stalled pay");
        assertThat(command("status").stdout()).containsPattern("(?m)^paid .* Stalled: pay");
        pipeline.kill();
        order(7);
        payment(7, "12.50");
        pipeline = rig.otherSource("pay", pay).run().awaitLog("no longer stalled by source pay");
        assertAlerts("alerts", "stalled pay", "resolved pay", "missing 1", "missing 3");

        order(5);
        pipeline.kill();
        IoUtil.delete(rig.dataDir().resolve("reconcile/paid/alerts").toFile(), false);
        IoUtil.delete(rig.dataDir().resolve("journal").toFile(), false);
        pipeline = rig.run();
        assertAlerts("alerts", "stalled pay", "resolved pay", "missing 1", "missing 3", "missing 5");

        pipeline.terminate().succeeded();
        IoUtil.delete(rig.dataDir().toFile(), false);
        pipeline = rig.run();
        order(6);
        assertAlerts("alerts", "stalled pay", "resolved pay", "missing 1", "missing 3", "missing 5", "missing 6");

        pipeline.terminate().succeeded();
        rig.top("reconcile", "[" + PAID.replace("name: paid", "name: renamed") + "]");
        rig.run().awaitLog("reconciliation paid is no longer configured");
        order(8);
        assertAlerts(
                "alerts",
                "stalled pay",
                "resolved pay",
                "missing 1",
                "missing 3",
                "missing 5",
                "missing 6",
                "missing 8");
    }

    @Test
    void oneThatIsAddedLaterWithASourceBeginsWhereThatDoesAndKeepsWhatItCannotJudge() {
        Millrace.Running pipeline = rig.top("reconcile", "[]")
                .rules("name: log, table: DB.orders, key: log, as: list")
                .run();
        order(1);
        rig.awaitLength("log", 1);
        pipeline.terminate().succeeded();

        order(9);
        payment(9, "12.50");
        rig.otherSource("pay", pay).top("reconcile", "[" + PAID.replace("right.amount", "right.amuont") + "]");
        Millrace.Result check = command("check");
        assertThat(check.exitCode()).isEqualTo(2);
        assertThat(check.stderr())
                .contains("millrace.yaml:3", "Reconciliation 'paid', right, expect:", "no column amuont");

        rig.top("reconcile", "[" + PAID.replace("'${row.id}'", "'${row.id + 0 / (row.id - 2)}'") + "]")
                .run();
        order(2);
        order(3);
        assertAlerts("alerts", "unjudged null", "missing 3");

        Millrace.Result letters = command("dead-letters").succeeded();
        assertThat(letters.json())
                .map(letter -> letter.at("/change/after/id").asInt())
                .containsExactly(2);
        assertThat(letters.stdout()).contains("\"rule\":\"paid\"").doesNotContain("secret");
        assertThat(command("dead-letters", "--retry").stdout()).contains("\"kept\"", "order of time");
        assertThat(command("dead-letters", "--discard").stderr()).contains("discarded: 1");
    }
}
