package io.millrace.tools.reconcile;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.millrace.tools.harness.Millrace;
import io.millrace.tools.harness.Rig;
import io.millrace.tools.servers.DatabaseServer;
import io.millrace.tools.servers.Receiver;
import io.millrace.tools.servers.RedisServer;
import io.millrace.tools.servers.TcpProxy;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What becomes of alerts once they are raised, through the jar. */
class AlertsIT {
    @AutoClose
    private final DatabaseServer database = DatabaseServer.start(DatabaseServer.Flavor.MARIADB);

    @AutoClose
    private final RedisServer redis = RedisServer.start();

    @AutoClose
    private final Receiver chat = Receiver.plain();

    private Rig rig;

    private static String reconciliation(String name, String alerts) {
        return """
                { name: NAME, within: 1s, severity: page, alerts: [ALERTS],
                    left: { table: DB.orders, key: '${row.id}', when: "row.team == 'NAME'" },
                    right: { table: DB.payments, key: '${row.id}' } }""".replace("NAME", name).replace("ALERTS", alerts);
    }

    private Millrace.Result alerts(Object... options) {
        return Rig.JAR.run(Stream.concat(Stream.of("alerts", rig.config()), Stream.of(options))
                .toArray());
    }

    private List<JsonNode> awaitOpen(String... keys) {
        Rig.eventually(() -> assertThat(alerts().succeeded().json())
                .as(rig::logs)
                .map(alert -> alert.get("key").asText())
                .containsExactly(keys));
        return alerts().json();
    }

    private void awaitPosts(int skipped, String... texts) {
        Rig.eventually(() -> assertThat(chat.texts("/text").stream().skip(skipped))
                .as(rig::logs)
                .containsExactly(texts));
    }

    @Test
    void areListedAcknowledgedMutedKeptInOrderAndNotDrownedOut(@TempDir Path folder) {
        String reconciliations = String.join(
                ", ",
                reconciliation(
                        "a",
                        "{ sink: chat }, { sink: cache, key: faults, as: list, when: \"alert.kind == 'missing' && alert.severity == 'page'\" }"),
                reconciliation("b", "{ sink: chat }, { sink: cache, key: all, as: list }"));
        try (Rig own = new Rig(database, redis, folder);
                TcpProxy link = TcpProxy.start(database.port())) {
            rig = own.top("reconcile", "[" + reconciliations + "]")
                    .source("port", link.port())
                    .otherSink(
                            "chat",
                            "{ type: webhook, uri: '%s', maxRate: 24/h, body: { text: '${alert.kind} ${alert.key}' } }"
                                    .formatted(chat.uri()));
            rig.sql(
                    "CREATE TABLE DB.orders (id INT PRIMARY KEY, team CHAR(1))",
                    "CREATE TABLE DB.payments (id INT PRIMARY KEY)");
            Millrace.Running pipeline = rig.run();

            aRefusedAlertIsNotDeliveredAfterItsEnd();
            pipeline = aMuteAndAnAcknowledgementSurviveAKill(pipeline);
            anOutageIsToldOnceToEachSink(link);
            aFloodLeavesRoomForAnother();
            pipeline.terminate().succeeded();
        }
    }

    private void aRefusedAlertIsNotDeliveredAfterItsEnd() {
        chat.then(400, "").then(400, "");
        rig.sql("INSERT INTO DB.orders VALUES (1, 'a'), (2, 'a')");
        awaitPosts(0, "missing 1", "missing 2");
        rig.sql("INSERT INTO DB.payments VALUES (1)");
        Rig.JAR.run("wait", rig.config()).succeeded();
        assertThat(chat.texts("/text")).endsWith("resolved 1");

        assertThat(Rig.JAR
                        .run("dead-letters", rig.config(), "--retry")
                        .succeeded()
                        .json())
                .map(letter -> letter.get("result").asText())
                .containsExactly("superseded", "written");
        awaitPosts(3, "missing 2");
        assertThat(awaitOpen("2")).containsExactly(rig.payloads("faults").get(1));
    }

    private Millrace.Running aMuteAndAnAcknowledgementSurviveAKill(Millrace.Running pipeline) {
        assertThat(alerts("--mute", "c", "--for", "1h").exitCode()).isEqualTo(2);
        alerts("--mute", "a", "--for", "1h").succeeded();
        rig.sql("INSERT INTO DB.orders VALUES (3, 'a'), (4, 'a'), (5, 'a')");
        String id = awaitOpen("2", "3", "4", "5").get(1).get("id").asText();

        pipeline.kill();
        alerts("--ack", id).succeeded();
        assertThat(alerts("--ack", id).stderr()).contains("No open alert has the id " + id);
        rig.sql("INSERT INTO DB.payments VALUES (3), (4)");
        Millrace.Running next = rig.run();
        awaitOpen("2", "5");
        assertThat(Rig.JAR.run("status", rig.config()).stdout()).contains("a is muted until", "2 open alerts");

        alerts("--unmute", "a").succeeded();
        awaitPosts(4, "missing 5");
        return next;
    }

    private void anOutageIsToldOnceToEachSink(TcpProxy link) {
        link.freeze();
        awaitPosts(5, "stalled shop");
        link.thaw();
        awaitPosts(6, "resolved shop");

        rig.awaitLength("all", 2);
        assertThat(rig.payloads("all").get(1).get("resolves"))
                .containsExactly(rig.payloads("all").get(0).get("id"));
        assertThat(rig.payloads("faults"))
                .map(alert -> alert.get("key").asText())
                .containsExactly("1", "2", "5");
    }

    private void aFloodLeavesRoomForAnother() {
        rig.sql("INSERT INTO DB.orders VALUES "
                + IntStream.range(1000, 3000)
                        .mapToObj(id -> "(" + id + ", 'b')")
                        .collect(Collectors.joining(",")));
        rig.awaitLength("all", 2002);
        rig.sql("INSERT INTO DB.orders VALUES (6, 'a')");
        Rig.eventually(
                () -> assertThat(chat.texts("/text")).contains("missing 6").hasSizeLessThan(24));
        assertThat(alerts("--ack-all", "b").succeeded().stderr()).contains("acknowledged: 2000.");
    }
}
