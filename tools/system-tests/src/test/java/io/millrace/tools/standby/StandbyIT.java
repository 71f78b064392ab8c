package io.millrace.tools.standby;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.millrace.tools.harness.Millrace;
import io.millrace.tools.harness.Rig;
import io.millrace.tools.servers.DatabaseServer;
import io.millrace.tools.servers.Ports;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/** Two instances of the jar, which take turns. */
class StandbyIT {
    private static final String ROWS = "name: rows, table: DB.items, key: rows, as: list";
    private static final String PAID = """
            [{ name: paid, within: 7s, require: both,
               left: { table: DB.orders, key: '${row.id}' }, right: { table: DB.payments, key: '${row.id}' },
               alerts: [{ sink: cache, key: alerts, as: list }] }]""";
    private static final String LEASE = "millrace:orders:lease:{orders}";
    private static final String ESTATE = "millrace:orders:estate:{orders}";

    @AutoClose
    private final DatabaseServer database = DatabaseServer.start(DatabaseServer.Flavor.MARIADB);

    @TempDir
    private Path folder;

    private interface Story {
        void play(StandbyRig scene) throws Exception;
    }

    /** They run side by side, since a takeover is mostly waiting. */
    @TestFactory
    List<DynamicTest> takeovers() {
        return List.of(
                begin(
                        "after a crash, a freeze and a stop",
                        4711,
                        StandbyIT::takesOverAfterACrashAFreezeAndAStopWithEachWriteAndAlertOnce),
                begin(
                        "with a late sink, through a flush",
                        4712,
                        StandbyIT::keepsTheFirstStartForASinkThatWasNeverWrittenAndTheLeaseThroughAFlush));
    }

    private DynamicTest begin(String name, int serverId, Story story) {
        FutureTask<Void> played = new FutureTask<>(() -> {
            try (StandbyRig scene =
                    new StandbyRig(database, Files.createDirectory(folder.resolve("s" + serverId)), serverId)) {
                story.play(scene);
                return null;
            }
        });
        new Thread(played, name).start();
        return DynamicTest.dynamicTest(name, played::get);
    }

    private static void signal(Millrace.Running process, String signal) throws IOException, InterruptedException {
        assertThat(new ProcessBuilder("sh", "-c", "kill -" + signal + " " + process.pid())
                        .start()
                        .waitFor())
                .isZero();
    }

    private static JsonNode status(Path config) {
        return Rig.JAR.run("status", config, "--json").succeeded().json().get(0);
    }

    private static void awaitLog(Millrace.Running process, String text, int times) {
        await().atMost(Rig.PATIENCE)
                .untilAsserted(() -> assertThat(process.log().lines().filter(line -> line.contains(text)))
                        .as(process::log)
                        .hasSize(times));
    }

    private static void takesOverAfterACrashAFreezeAndAStopWithEachWriteAndAlertOnce(StandbyRig scene)
            throws Exception {
        Rig rig = scene.rig;
        rig.top("reconcile", PAID)
                .otherSink(
                        "hook",
                        "{ type: webhook, uri: '" + scene.webhookUri()
                                + "', maxRate: 1000/s, body: { id: '${row.id}' } }")
                .rules(ROWS, "name: posts, table: DB.items, sink: hook");
        Path first = scene.config("a");
        Path second = scene.config("b");
        try (Millrace.Running a = Rig.JAR.start("run", first).awaitReady(Rig.NAME);
                Millrace.Running b = Rig.JAR.start("run", second).awaitLog("waits as a standby")) {
            JsonNode waiting = status(second);
            assertThat(waiting.get("role").asText()).isEqualTo("standby");
            assertThat(waiting.get("active").asText()).endsWith(":" + a.pid());

            scene.addItems(5);
            rig.sql("INSERT INTO DB.orders VALUES (1), (2)", "INSERT INTO DB.payments VALUES (3)");
            scene.assertEachItemOnceAndInOrder("rows");
            a.kill();
            rig.sql("INSERT INTO DB.payments VALUES (2)", "INSERT INTO DB.orders VALUES (3)");
            scene.addItems(5);
            rig.sql("ALTER TABLE DB.items ADD note INT FIRST");
            scene.addItems(5);

            b.awaitReady(Rig.NAME);
            assertThat(b.log()).containsOnlyOnce("waits as a standby");
            scene.assertEachItemOnceAndInOrder("rows");
            scene.assertAlerts("missing 1");
            Rig.JAR.run("alerts", second, "--mute", "paid", "--for", "1h").succeeded();

            try (Millrace.Running stale = Rig.JAR.start("run", first).awaitLog("waits as a standby")) {
                signal(b, "STOP");
                scene.addItems(5);
                stale.awaitReady(Rig.NAME);
                scene.assertEachItemOnceAndInOrder("rows");
                signal(b, "CONT");
                scene.addItems(5);
                b.awaitLog("is fenced");
                awaitLog(b, "waits as a standby", 2);
                scene.assertEachItemOnceAndInOrder("rows");

                assertThat(Rig.JAR.run("alerts", first).succeeded().json()).isEqualTo(rig.payloads("alerts"));
                stale.terminate().succeeded();
            }
            scene.addItems(5);
            rig.sql("INSERT INTO DB.payments VALUES (1)");
            awaitLog(b, "pipeline orders ready", 2);
            scene.assertEachItemOnceAndInOrder("rows");
            Rig.eventually(() -> assertThat(
                            status(second).at("/reconciliations/0/resolved").asInt())
                    .isOne());
            scene.assertAlerts("missing 1");
            Rig.JAR.run("alerts", second, "--unmute", "paid").succeeded();
            scene.assertAlerts("missing 1", "resolved 1");
            scene.assertEachItemPostedInOrder();
            assertThat(b.log()).doesNotContain("ERROR");
        }
    }

    private static void keepsTheFirstStartForASinkThatWasNeverWrittenAndTheLeaseThroughAFlush(StandbyRig scene)
            throws IOException {
        Rig rig = scene.rig;
        rig.rules(ROWS, "name: late, table: DB.items, key: late, as: list, sink: late");
        rig.otherSink("late", "{ type: redis, uri: 'redis://127.0.0.1:" + Ports.free() + "' }");
        Path first = scene.config("a");
        rig.otherSink("late", "{ type: redis, uri: '" + scene.redis.uri() + "' }");
        Path second = scene.config("b");
        try (Millrace.Running a = Rig.JAR.start("run", first).awaitReady(Rig.NAME);
                Millrace.Running b = Rig.JAR.start("run", second).awaitLog("waits as a standby")) {
            scene.addItems(3);
            scene.assertEachItemOnceAndInOrder("rows");
            rig.redis("FLUSHALL");
            rig.awaitKey(LEASE);
            rig.awaitKey(ESTATE);
            scene.assertEachItemOnceAndInOrder("rows");

            Files.writeString(second, Files.readString(second).replace("key: late", "key: renamed"));
            b.awaitLog("rules reloaded");
            assertThat(a.log() + b.log()).containsOnlyOnce("has the lease").doesNotContain("fenced");
            a.terminate().succeeded();
            scene.addItems(3);

            b.awaitReady(Rig.NAME);
            scene.assertEachItemOnceAndInOrder("rows");
            scene.assertEachItemOnceAndInOrder("renamed");
            assertThat(b.log()).doesNotContain("misses");
            assertThat(rig.payloads("renamed"))
                    .map(change -> change.get("version"))
                    .isEqualTo(rig.payloads("rows").stream()
                            .map(change -> change.get("version"))
                            .toList());
        }
    }
}
