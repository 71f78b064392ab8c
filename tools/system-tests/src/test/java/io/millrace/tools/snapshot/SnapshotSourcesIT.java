package io.millrace.tools.snapshot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.millrace.tools.harness.Millrace;
import io.millrace.tools.harness.Rig;
import io.millrace.tools.servers.DatabaseServer;
import io.millrace.tools.servers.DatabaseServer.Flavor;
import io.millrace.tools.servers.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SnapshotSourcesIT {
    private static final String[] SHOP = {
        "CREATE DATABASE shop CHARACTER SET utf8mb4", """
        CREATE TABLE shop.item (id INT UNSIGNED PRIMARY KEY, name VARCHAR(9), price DECIMAL(9,2), f FLOAT, d DOUBLE,
            size ENUM('s','m'), tags SET('a','b'), bits BIT(9), raw BLOB, at TIMESTAMP(3) NULL, t TIME(1), doc JSON)""", """
        INSERT INTO shop.item VALUES (4000000000, _utf8mb4 X'C3A9', -1.5, 1.1, 1e-300, 'm', 'a,b', 257, X'00FF',
            '2024-03-04 05:06:07.089', '-00:00:00.1', '{"a": [1, 2.5, "x", null]}')""", "INSERT INTO shop.item (id) VALUES (1)"
    };

    @Test
    void takesTheSnapshotsOfAnOldAndANewMySqlInOnePipeline(@TempDir Path folder) throws IOException {
        try (RedisServer redis = RedisServer.start();
                DatabaseServer old = DatabaseServer.start(Flavor.MYSQL_5_7);
                DatabaseServer recent = DatabaseServer.start(Flavor.MYSQL_9)) {
            old.execute(SHOP);
            recent.execute(SHOP);
            Path config = Files.writeString(
                    folder.resolve("two.yaml"), """
                    name: two
                    sources:
                      old: &s { type: mysql, host: '%s', user: millrace, password: millrace, start: earliest, snapshot: true }
                      recent: { <<: *s, host: '%s' }
                    sinks: { cache: { type: redis, uri: '%s' } }
                    rules: [{ name: all, table: shop.item, sink: cache, key: '${source}', as: list }]
                    """.formatted(old.endpoint(), recent.endpoint(), redis.uri()));
            try (Millrace.Running running = Rig.JAR.start("run", config).awaitReady("two")) {
                for (String source : List.of("old", "recent")) {
                    await().atMost(Rig.PATIENCE)
                            .untilAsserted(() -> assertThat(rows(redis, source, "snapshot"))
                                    .as(running.log())
                                    .hasSize(2));
                    assertThat(rows(redis, source, "snapshot"))
                            .containsExactlyInAnyOrderElementsOf(rows(redis, source, "insert"));
                }
                Rig.JAR
                        .run("snapshot", config, "--source", "recent", "--rule", "all")
                        .succeeded();
                assertThat(rows(redis, "old", "snapshot")).hasSize(2);
                assertThat(rows(redis, "recent", "snapshot")).hasSize(4);
            }
        }
    }

    private static List<JsonNode> rows(RedisServer redis, String source, String op) {
        return Rig.payloads(redis, source).stream()
                .filter(change -> change.get("op").asText().equals(op))
                .map(change -> change.get("after"))
                .toList();
    }
}
