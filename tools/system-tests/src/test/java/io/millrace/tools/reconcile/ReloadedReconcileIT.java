package io.millrace.tools.reconcile;

import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.InstanceOfAssertFactories.PATH;

import com.fasterxml.jackson.databind.JsonNode;
import io.millrace.engine.datadir.DataFiles;
import io.millrace.tools.harness.Millrace;
import io.millrace.tools.harness.Rig;
import io.millrace.tools.servers.DatabaseServer;
import io.millrace.tools.servers.Ports;
import io.millrace.tools.servers.RedisServer;
import io.millrace.tools.servers.TcpProxy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.agrona.CloseHelper;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Reconciliations that come, change, fail and go beside others that must not notice. */
class ReloadedReconcileIT {
    private static DatabaseServer shop;
    private static RedisServer redis;
    private Rig rig;

    @BeforeAll
    static void startServers() {
        shop = DatabaseServer.start(DatabaseServer.Flavor.MARIADB);
        redis = RedisServer.start();
    }

    @AfterAll
    static void stopServers() {
        CloseHelper.closeAll(shop, redis);
    }

    @BeforeEach
    void createTables(@TempDir Path folder) {
        rig = new Rig(shop, redis, folder).rules("name: log, table: DB.log, key: log, as: list");
        Stream.of("log", "a", "b", "payments")
                .forEach(table -> rig.sql("CREATE TABLE DB.%s (id INT PRIMARY KEY, amount INT)".formatted(table)));
    }

    @AfterEach
    void stop() {
        rig.close();
    }

    private static String entry(String name, String table, String within, String sink) {
        return ("{ name: %s, within: %s, left: { table: DB.%s, key: '${row.id}' }, right: { table: DB.payments, key: '${row.id}' },"
                        + " alerts: [{ sink: %s, key: alerts, as: list }] }")
                .formatted(name, within, table, sink);
    }

    private Rig configure(String... entries) {
        return rig.top("reconcile", "[" + String.join(", ", entries) + "]");
    }

    private void reload(String... entries) {
        Rig.JAR.run("reload", configure(entries).config()).succeeded();
    }

    private void insert(String table, int id) {
        rig.sql("INSERT INTO DB.%s VALUES (%d, 1)".formatted(table, id));
    }

    private void assertAlerts(String... expected) {
        rig.awaitLength("alerts", expected.length);
        assertThat(rig.payloads("alerts"))
                .as(rig::logs)
                .map(alert -> alert.get("name").asText() + " "
                        + alert.get("kind").asText() + " " + alert.get("key").asText())
                .containsExactlyInAnyOrder(expected);
    }

    private JsonNode status() {
        return Rig.JAR.run("status", rig.config(), "--json").json().get(0);
    }

    @Test
    void theyAreAddedEditedAndRemovedWhileTheOthersRunAndOneWithADamagedStoreStopsAlone() throws IOException {
        Millrace.Running pipeline = rig.sink("lanes", "[{ name: bulk, when: \"op == 'snapshot'\" }]")
                .run();
        insert("log", 1);
        String first = entry("first", "a", "1s", "cache");
        String slow = entry("slow", "b", "1h", "cache");
        reload(first, slow);
        insert("a", 1);
        insert("b", 2);
        assertAlerts("first missing 1");

        String edited = slow.replace("1h", "1s").replace("name: slow", "name: slow, owner: books");
        reload(edited);
        insert("b", 3);
        assertAlerts("first missing 1", "slow missing 3");
        JsonNode running = status().at("/reconciliations");
        assertThat(running)
                .map(each -> each.get("owner").asText() + " " + each.get("open"))
                .containsExactly("books 1");

        reload(first, edited);
        insert("a", 4);
        assertAlerts("first missing 1", "slow missing 3", "first missing 4");
        insert("log", 2);
        rig.awaitLength("log", 2);
        assertThat(pipeline.kill().stderr()).containsOnlyOnce("is edited").doesNotContain("has lost data");

        Path windows = rig.dataDir().resolve("reconcile/slow/windows");
        Path intact = Files.move(windows, windows.resolveSibling("intact"));
        Files.writeString(Files.createDirectory(windows).resolve("windows.db"), "no database".repeat(100));
        pipeline = rig.run().expectError("reconciliation slow has stopped");
        insert("a", 5);
        insert("b", 6);
        assertAlerts("first missing 1", "slow missing 3", "first missing 4", "first missing 5");
        assertThat(status().at("/verdict/reasons").toString()).contains("slow", "is damaged");

        Files.move(intact.resolve("windows.db-wal"), windows.resolve("windows.db-wal"), REPLACE_EXISTING);
        Files.move(intact.resolve("windows.db"), windows.resolve("windows.db"), REPLACE_EXISTING);
        assertAlerts("first missing 1", "slow missing 3", "first missing 4", "first missing 5", "slow missing 6");
        assertThat(rig.ids("log")).containsExactly(1, 2);
        assertThat(pipeline.terminate().succeeded().stderr()).doesNotContain("has lost data");
        assertThat(Rig.JAR
                        .run("latency", rig.dataDir().resolve("latency"))
                        .succeeded()
                        .stdout())
                .contains("reconcile:first");
    }

    @Test
    void aRemovedOnesAlertsReachASinkThatComesBackOrAreKeptInAFile() throws IOException {
        try (TcpProxy link = TcpProxy.start(Ports.free())) {
            rig.otherSink("late", "{ type: redis, uri: 'redis://127.0.0.1:" + link.port() + "' }");
            String dead = "{ type: redis, uri: 'redis://127.0.0.1:" + Ports.free() + "' }";
            String entry = entry("gone", "a", "1s", "late")
                    .replace(
                            "alerts: [",
                            "alerts: [{ sink: cache, key: seen, as: list }, { sink: dead, key: k, as: list }, ");
            Millrace.Running pipeline = configure(entry).otherSink("dead", dead).run();
            insert("a", 1);
            rig.awaitLength("seen", 1);
            reload();
            link.retarget(redis.port());
            assertAlerts("gone missing 1");
            pipeline.terminate();
        }

        rig.run().awaitLog("1 of its alerts may not have reached sink dead");
        assertThat(DataFiles.children(rig.dataDir().resolve("unsent-alerts")))
                .singleElement(PATH)
                .content()
                .startsWith("{\"id\":")
                .contains("\"kind\":\"missing\",\"key\":\"1\"")
                .doesNotContain("brief")
                .hasLineCount(1);
    }
}
