package io.millrace.tools.search;

import static io.millrace.tools.harness.SharedSearch.documents;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.tools.config.Config;
import io.millrace.tools.config.ConfigLoader;
import io.millrace.tools.harness.Millrace;
import io.millrace.tools.harness.Rig;
import io.millrace.tools.harness.SharedSearch;
import io.millrace.tools.servers.Certificates;
import io.millrace.tools.servers.DatabaseServer;
import io.millrace.tools.servers.OpenSearchServer;
import io.millrace.tools.servers.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SearchIT {
    private static final String PASSWORD = "hünter2";

    private final OpenSearchServer server = SharedSearch.server();

    @TempDir
    private Path folder;

    @Test
    void mirrorsThroughADeadLetterAnOutageARepeatAndALostIndex() throws IOException {
        String index = SharedSearch.newIndex("\"note\":{\"type\":\"long\"}");
        String byCity = SharedSearch.newName();
        String dates = SharedSearch.newName();
        server.call("PUT", "/" + index + "/_settings", "{\"index.gc_deletes\":\"0s\"}");
        try (DatabaseServer database = DatabaseServer.start(DatabaseServer.Flavor.MARIADB);
                RedisServer redis = RedisServer.start();
                Rig rig = new Rig(database, redis, folder)) {
            rig.sql(
                    "CREATE TABLE DB.t (id INT PRIMARY KEY, city TEXT, note TEXT)",
                    "INSERT INTO DB.t VALUES (1, 'a', 1)",
                    "CREATE TABLE DB.d (id INT PRIMARY KEY, due DATETIME(3), day DATE, label TEXT)");
            rig.source("snapshot", true)
                    .sink("type", "opensearch")
                    .sink("uri", server.uri())
                    .sink("maxRate", "1000/s");
            rig.rules(
                    "name: all, table: DB.t, mirror: true, key: '${row.id}', index: " + index,
                    "name: city, table: DB.t, mirror: true, key: '${row.id}', index: '" + byCity + "${row.city}'",
                    "name: dates, table: DB.d, key: '${row.id}', index: " + dates,
                    "name: joined, table: DB.d, key: joined, mirror: true, columns: [due], index: " + dates
                            + ", lookups: { own: { sql: 'SELECT day FROM DB.d WHERE id = ?', args: [row.id] } }");
            Millrace.Running first = rig.run();
            first.awaitLog("finished the snapshot of " + rig.db() + ".t")
                    .awaitLog("finished the snapshot of " + rig.db() + ".d");
            awaitIds(rig, index, "1");
            rig.sql(
                    "INSERT INTO DB.t VALUES (2, 'a', 'hunter2'), (3, 'a', 3)",
                    "UPDATE DB.t SET city = 'b' WHERE id = 1");
            awaitIds(rig, byCity + "b", "1");
            awaitIds(rig, byCity + "a", "2", "3");
            awaitIds(rig, index, "1", "3");

            rig.sql("INSERT INTO DB.d VALUES (1, 0, '2031-00-17', '0000-00-00')");
            awaitIds(rig, dates, "1", "joined");
            assertThat(documents(dates).get("1").get("after"))
                    .hasToString("{\"id\":1,\"due\":null,\"day\":null,\"label\":\"0000-00-00\"}");
            assertThat(documents(dates).get("joined")).hasToString("{\"due\":null,\"own\":{\"day\":null}}");

            server.call("PUT", "/" + index + "/_block/write", "");
            rig.sql("DELETE FROM DB.t WHERE id = 3", "INSERT INTO DB.t VALUES (4, 'a', 4)");
            first.awaitLog("Lift the block");
            server.call("PUT", "/" + index + "/_settings", "{\"index.blocks.write\":null}");
            awaitIds(rig, index, "1", "4");
            first.kill();

            // With no progress left, it repeats the insert of 3, whose delete the server has forgotten.
            Files.delete(rig.dataDir().resolve("lanes/cache/default.progress"));
            Files.deleteIfExists(rig.dataDir().resolve("lanes/cache/default.json"));
            rig.sql("INSERT INTO DB.t VALUES (5, 'a', 5)");
            Millrace.Running second = rig.run();
            awaitIds(rig, index, "1", "4", "5");
            assertThat(Rig.JAR.run("dead-letters", rig.config()).succeeded().json())
                    .singleElement()
                    .satisfies(
                            letter -> assertThat(letter.get("reason").asText()).contains("field note"));
            server.call("PUT", "/" + index + "/_mapping", """
                    {"properties":{"note":{"type":"long","ignore_malformed":true}}}""");
            Rig.JAR.run("dead-letters", "--retry", rig.config()).succeeded();
            assertThat(documents(index)).containsOnlyKeys("1", "2", "4", "5");

            server.call("DELETE", "/" + index, "");
            rig.awaitThat(
                    "the verdict",
                    () -> Rig.JAR.run("status", rig.config()).stdout().contains("the deletion of the index " + index));
            server.call("PUT", "/" + index, "");
            second.awaitLog("onReset: rewrite");
            awaitIds(rig, index, "1", "2", "4", "5");
            second.terminate().succeeded();
            assertThat(rig.logs()).doesNotContain("hunter2");

            server.call("DELETE", "/" + index, "");
            Rig.JAR.run("replay", "--apply", rig.config()).succeeded();
            assertThat(documents(index)).containsOnlyKeys("1", "2", "4", "5");
        }
    }

    private static void awaitIds(Rig rig, String index, String... ids) {
        rig.awaitThat(
                List.of(ids) + " in " + index, () -> documents(index).keySet().equals(Set.of(ids)));
    }

    @Test
    void logsInOverTlsAndChecksWhatItFinds() throws Exception {
        Certificates certificates = Certificates.create(folder);
        String index = SharedSearch.newIndex("");
        try (SearchProxy front = SearchProxy.secure(
                certificates, "Basic " + base64("u:" + PASSWORD), "ApiKey " + base64("id:key"), "CN=client")) {
            String sink = "type: opensearch, uri: '" + front.uri() + "/', tls: { ca: ca.pem }, ";
            assertThat(check(sink + "user: u, password: " + PASSWORD, index)).isEmpty();
            assertThat(check(sink + "apiKey: 'id:key'", index)).isEmpty();
            assertThat(check(sink.replace("ca.pem }, ", "ca.pem, cert: client.pem, key: client.key }"), index))
                    .isEmpty();
            String key = sink + "apiKey: " + base64("id:key");
            assertThat(check(key.replace("opensearch", "elasticsearch"), "absent"))
                    .satisfiesExactly(
                            warning -> assertThat(warning).contains("the server is opensearch"),
                            warning -> assertThat(warning).contains("no index absent"));
            server.call("POST", "/" + index + "/_close", "");
            assertThat(check(key, index)).singleElement().asString().contains("closed or blocked");

            assertThatThrownBy(() -> check(sink + "apiKey: wrongkey", index))
                    .hasMessageContaining("HTTP 401")
                    .hasMessageNotContaining("wrongkey");
            assertThatThrownBy(() -> check(key.replace("ca.pem", "stranger.pem"), index))
                    .hasMessageContaining("not trusted");
            assertThatThrownBy(() -> check(key.replace("127.0.0.1", "localhost"), index))
                    .hasMessageContaining("for another host");
            assertThatThrownBy(() -> check(key.replace("/', tls", "/" + index + "', tls"), index))
                    .hasMessageContaining("uri is that of OpenSearch");
            assertThat(front.bulks()).isEmpty();
        }
    }

    private List<String> check(String sink, String index) throws IOException {
        Config config = ConfigLoader.load(Files.writeString(folder.resolve("m.yaml"), """
                name: p
                sources: { shop: { type: mysql, host: db1, user: u } }
                sinks: { s: { %s } }
                rules: [{ name: r, table: a.b, sink: s, key: k, index: %s }]
                """.formatted(sink, index)));
        List<String> findings = new ArrayList<>();
        config.sinks().get(0).destination().check(config.useOf("s"), findings::add, findings::add);
        return findings;
    }

    private static String base64(String text) {
        return Base64.getEncoder().encodeToString(text.getBytes(UTF_8));
    }
}
