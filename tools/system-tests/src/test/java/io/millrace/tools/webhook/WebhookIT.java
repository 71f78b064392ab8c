package io.millrace.tools.webhook;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.tools.harness.Millrace;
import io.millrace.tools.harness.Rig;
import io.millrace.tools.servers.DatabaseServer;
import io.millrace.tools.servers.Receiver;
import io.millrace.tools.servers.RedisServer;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WebhookIT {
    @AutoClose
    private static final DatabaseServer DATABASE = DatabaseServer.start(DatabaseServer.Flavor.MARIADB);

    @AutoClose
    private static final RedisServer REDIS = RedisServer.start();

    @Test
    void aMessageThatIsRefusedAfterWaitingForTheRateIsADeadLetter(@TempDir Path folder) {
        try (Receiver receiver = Receiver.plain();
                Rig rig = new Rig(DATABASE, REDIS, folder)) {
            rig.sql("CREATE TABLE DB.t (id INT PRIMARY KEY)");
            rig.otherSink(
                    "chat",
                    "{ type: webhook, uri: '%s', maxRate: 1/s, body: { text: '${row.id}' } }"
                            .formatted(receiver.uri()));
            rig.rules(
                    "name: odd, table: DB.t, when: 'row.id == 1', sink: chat",
                    "name: even, table: DB.t, when: 'row.id == 2', sink: chat");
            receiver.then(204, "").then(400, "");
            Millrace.Running pipeline = rig.run();
            rig.sql("INSERT INTO DB.t VALUES (1), (2)");
            rig.awaitThat("the refusal", () -> receiver.requests().size() == 2);

            assertThat(Rig.JAR
                            .run("dead-letters", "--retry", rig.config())
                            .succeeded()
                            .json())
                    .map(letter -> letter.get("rule").asText() + " "
                            + letter.get("result").asText())
                    .containsExactly("even written");
            assertThat(receiver.texts("/text")).containsExactly("1", "2", "2");
            pipeline.terminate().succeeded();
        }
    }

    @Test
    void deliversThroughAThrottleARefusalAndAKillAndShowsNoSecret(@TempDir Path folder) throws IOException {
        try (Receiver receiver = Receiver.plain();
                Rig rig = new Rig(DATABASE, REDIS, folder)) {
            rig.sql("CREATE TABLE DB.t (id INT PRIMARY KEY, note TEXT)");
            rig.otherSink("chat", """
                    { type: webhook, uri: '%s', headers: { Authorization: Bearer %s }, timeout: 1m,
                          body: { text: "${row.id} ${row.note}" } }""".formatted(receiver.uri(), Receiver.TOKEN));
            rig.rules("name: tell, table: DB.t, sink: chat");
            Path config = rig.config();
            List<Millrace.Result> shown = new ArrayList<>();
            shown.add(Rig.JAR.run("check", "--print", config).succeeded());
            assertThat(receiver.requests()).isEmpty();

            receiver.then(429, Receiver.TOKEN, "Retry-After", "1").then(204, "").then(400, Receiver.TOKEN);
            receiver.then(204, "").thenSilence();
            Millrace.Running first = rig.run();
            rig.sql("INSERT INTO DB.t VALUES (1, 'a\"b'), (2, 'bad'), (3, NULL), (4, 'd'), (5, 'e')");
            rig.awaitThat("a fifth request", () -> receiver.requests().size() == 5);
            shown.add(first.kill());
            Millrace.Running second = rig.run();
            rig.awaitThat("the last row", () -> receiver.texts("/text").contains("5 e"));

            CompletableFuture<Millrace.Result> replaying =
                    CompletableFuture.supplyAsync(() -> Rig.JAR.run("replay", config));
            Millrace.Result letters = Rig.JAR.run("dead-letters", config).succeeded();
            assertThat(letters.json())
                    .singleElement()
                    .satisfies(
                            letter -> assertThat(letter.get("reason").asText()).contains("HTTP 400"));
            shown.add(letters);
            shown.add(Rig.JAR.run("dead-letters", "--retry", config).succeeded());
            shown.add(second.terminate().succeeded());
            assertThat(receiver.texts("/text"))
                    .containsExactly("1 a\"b", "1 a\"b", "2 bad", "3 null", "4 d", "4 d", "5 e", "2 bad");
            assertThat(receiver.requests().stream()
                            .map(request -> request.header("Idempotency-Key"))
                            .distinct())
                    .hasSize(5);

            Millrace.Result replay = replaying.join().succeeded();
            assertThat(replay.json())
                    .extracting(write -> write.at("/payload/text").asText())
                    .hasSize(5)
                    .contains("3 null");
            assertThat(receiver.requests()).hasSize(8);
            shown.add(replay);
            assertThat(shown.toString()).doesNotContain(Receiver.TOKEN);
            try (Stream<Path> files = Files.list(rig.dataDir().resolve("lanes/chat"))) {
                for (Path file : files.toList()) {
                    assertThat(Files.readString(file, StandardCharsets.ISO_8859_1))
                            .doesNotContain(Receiver.TOKEN);
                }
            }
        }
    }
}
