package io.millrace.tools.journal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.millrace.tools.harness.Millrace;
import io.millrace.tools.harness.Rig;
import io.millrace.tools.harness.SharedKafka;
import io.millrace.tools.servers.DatabaseServer;
import io.millrace.tools.servers.RedisAdmin;
import io.millrace.tools.servers.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.agrona.IoUtil;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.ResourceLock;

/** Goes on from what release 0.1.0 stored in files, Redis and Kafka. The recording's README tells how it was left. */
@ResourceLock(SharedKafka.LOCK)
class UpgradeIT {
    private static final List<Integer> CHANGED_ITEMS = List.of(1, 2, 3, 4, 5, 6, 6, 7, 8, 9, 10, 11, 12, 13);

    @AutoClose
    private final DatabaseServer database = DatabaseServer.start(DatabaseServer.Flavor.MARIADB, "--server-id=1");

    @AutoClose
    private final RedisServer redis = RedisServer.start();

    @AutoClose
    private final RedisAdmin admin = new RedisAdmin();

    private final Millrace jar = Rig.JAR
            .withEnv("PORT", String.valueOf(database.port()))
            .withEnv("REDIS", redis.uri())
            .withEnv("KAFKA", SharedKafka.servers())
            .withEnv("BULK_RATE", "1000/s");

    private Recording recording;

    @BeforeEach
    void restoreTheSourceAndChangeIt(@TempDir Path folder) throws IOException {
        recording = new Recording("release-0.1.0", folder.resolve("copy"));
        database.execute(
                "SET sql_log_bin = 0",
                "CREATE DATABASE shop",
                "CREATE TABLE shop.items (id INT PRIMARY KEY, note VARCHAR(20))",
                "CREATE TABLE shop.orders (id INT PRIMARY KEY)",
                "CREATE TABLE shop.payments (id INT PRIMARY KEY)");
        recording.restore(database);
        database.execute(
                "INSERT INTO shop.payments VALUES (1)",
                "INSERT INTO shop.items SELECT seq, 'bulk' FROM shop.seq_9_to_13");
    }

    @Test
    void aPipelineAndAWorkerGoOnInTheirOwnFolders() throws IOException {
        recording.restoreKafka();
        recording.restore(redis, admin);
        Path config = recording.file("millrace.yaml");
        Path workerConfig = recording.file("worker.yaml");
        assertThat(openAlerts()).containsExactly("missing {\"id\":1}");
        try (Millrace.Running pipeline = jar.start("run", config);
                Millrace.Running worker = jar.start("run", workerConfig)) {
            assertGoesOn(pipeline);
            worker.awaitReady("worker");
            Rig.eventually(() -> assertThat(ids("relayed")).as(worker::log).isEqualTo(CHANGED_ITEMS));
            List<JsonNode> log = Rig.payloads(redis, "log");
            assertThat(Rig.payloads(redis, "relayed")).isEqualTo(log);
            assertThat(SharedKafka.consume(Recording.TOPIC, 1)).hasSameSizeAs(CHANGED_ITEMS);
            assertThat(pipeline.log() + worker.log()).doesNotContain("WARN");

            admin.call(redis, "DEL", "clash");
            jar.run("dead-letters", "--retry", config).succeeded();
            assertThat(Rig.payloads(redis, "clash")).containsExactly(log.get(1));
            // This letter names the topic's recorded id, so it can be read but not retried.
            assertThat(jar.run("dead-letters", workerConfig).succeeded().json())
                    .map(letter -> letter.get("change"))
                    .containsExactly(log.get(1));

            List<JsonNode> alerts = Rig.payloads(redis, "alerts");
            admin.call(redis, "FLUSHALL");
            Rig.eventually(() -> {
                assertThat(Rig.payloads(redis, "log")).as(pipeline::log).isEqualTo(log);
                assertThat(Rig.payloads(redis, "alerts")).as(pipeline::log).isEqualTo(alerts);
                assertThat(Rig.payloads(redis, "relayed")).as(worker::log).isEqualTo(log);
            });
        }
    }

    @Test
    void aStandbyTakesOverFromRedisAlone() throws IOException {
        recording.restore(redis, admin);
        IoUtil.delete(recording.file("dataDir").toFile(), false);
        String topic = SharedKafka.newTopic(1);
        Path config = recording.file("millrace.yaml");
        Files.writeString(config, Files.readString(config).replace("topic: " + Recording.TOPIC, "topic: " + topic));

        try (Millrace.Running standby = jar.start("run", config)) {
            assertGoesOn(standby);
            assertThat(SharedKafka.consume(topic, 6))
                    .map(record -> new String(record.key(), UTF_8))
                    .containsExactly("8", "9", "10", "11", "12", "13");
        }
    }

    /** Nothing is lost or repeated, the open and the reported window are there, and the slow lane undoes no edit. */
    private void assertGoesOn(Millrace.Running pipeline) {
        pipeline.awaitReady("recorded");
        Rig.eventually(() -> {
            assertThat(ids("log")).as(pipeline::log).isEqualTo(CHANGED_ITEMS);
            assertThat(Rig.payloads(redis, "alerts"))
                    .as(pipeline::log)
                    .map(alert -> alert.get("kind").asText() + " " + alert.get("left"))
                    .containsExactly("missing {\"id\":1}", "missing {\"id\":2}", "resolved {\"id\":1}");
        });
        Rig.eventually(() -> assertThat(admin.call(redis, "MGET", "item:4", "item:5", "item:13"))
                .as(pipeline::log)
                .containsOnly("bulk"));
        assertThat(admin.text(redis, "GET", "item:6")).isEqualTo("edited");
        assertThat(openAlerts()).containsExactly("missing {\"id\":2}");
    }

    private Stream<String> openAlerts() {
        return jar.run("alerts", recording.file("millrace.yaml")).succeeded().json().stream()
                .map(alert -> alert.get("kind").asText() + " " + alert.get("left"));
    }

    private List<Integer> ids(String key) {
        return Rig.payloads(redis, key).stream()
                .map(change -> change.at("/after/id").intValue())
                .toList();
    }
}
