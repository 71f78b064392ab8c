package io.millrace.tools.lookup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.tools.harness.Millrace;
import io.millrace.tools.harness.Rig;
import io.millrace.tools.harness.ServerPair;
import io.millrace.tools.harness.SharedSearch;
import io.millrace.tools.servers.DatabaseServer;
import io.millrace.tools.servers.Replication;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LookupIT {
    @RegisterExtension
    static final ServerPair SERVERS = new ServerPair();

    @TempDir
    Path folder;

    @Test
    void theDocumentsEndEqualToTheJoin() {
        try (Rig rig = SERVERS.rig(folder)) {
            Shop shop = new Shop(rig, SERVERS.database());
            rig.sink("compression", "none");
            rig.run();
            converges(shop, 1);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"redis", "opensearch"})
    void theyAlsoDoWhenLanesOvertakeEachOther(String type) {
        try (Rig rig = SERVERS.rig(folder)) {
            Shop shop = new Shop(rig, SERVERS.database());
            String index = type.equals("redis") ? null : SharedSearch.newIndex("");
            if (index == null) {
                rig.sink("compression", "none");
            } else {
                rig.sink("type", type).sink("uri", SharedSearch.server().uri());
                rig.rules(Shop.RULE + ", index: " + index);
            }
            rig.sink("lanes", "[{ name: slow, when: 'row.id % 2 == 0', maxRate: 100/s }]")
                    .sink("batch", "{ maxWrites: 8 }")
                    .run();
            Random random = new Random(4);
            for (int round = 0; round < 2; round++) {
                rig.sql(Stream.generate(() -> Shop.statement(random)).limit(150).toArray(String[]::new));
                // One last order for each lane.
                int last = 100 + 2 * round;
                rig.sql("INSERT INTO DB.orders VALUES (%1$d, %1$d, 1, 1, ''), (%2$d, %2$d, 1, 1, '')"
                        .formatted(last, last + 1));
                Supplier<Map<String, String>> stored = index == null
                        ? shop::stored
                        : () -> SharedSearch.documents(index).entrySet().stream()
                                .collect(Collectors.toMap(
                                        Map.Entry::getKey,
                                        entry -> entry.getValue().toString()));
                rig.awaitThat(
                        "last orders",
                        () -> stored.get().keySet().containsAll(List.of("o:" + last, "o:" + (last + 1))));
                await().atMost(Rig.PATIENCE)
                        .untilAsserted(() -> assertThat(stored.get()).isEqualTo(shop.joined()));
            }
        }
    }

    static void converges(Shop shop, long seed) {
        Random random = new Random(seed);
        int compared = 0;
        for (int round = 0; round < 15; round++) {
            List<String> statements = new ArrayList<>();
            for (int i = random.nextInt(30); i >= 0; i--) {
                statements.add(Shop.statement(random));
            }
            if (random.nextBoolean()) {
                statements.add(0, "BEGIN");
                statements.add("COMMIT");
            }
            shop.rig().sql(statements.toArray(String[]::new));
            shop.settle();
            Map<String, String> expected = shop.joined();
            assertThat(shop.stored()).as("round %d", round).isEqualTo(expected);
            compared += expected.size();
        }
        assertThat(compared).isGreaterThan(20);
        assertThat(shop.rig().logs()).doesNotContain("dead letter");
    }

    @Test
    void aLargeRefreshIsPagedAndSurvivesACrash() {
        try (Rig rig = SERVERS.rig(folder)) {
            Shop shop = new Shop(rig, SERVERS.database());
            // More keys than are held in memory, of which every tenth has a document.
            rig.sql("INSERT INTO DB.orders SELECT seq, seq, 1, seq % 10 = 0, '' FROM DB.seq_1_to_70000");
            Millrace.Running slow =
                    rig.sink("compression", "none").sink("maxRate", "100/s").run();
            rig.sql("INSERT INTO DB.merchants VALUES (1, 'new')");
            rig.awaitThat("first page", () -> !shop.stored().isEmpty());
            slow.kill();
            assertThat(shop.stored()).hasSizeLessThan(7000);

            rig.sink("maxRate", "1000000/s").launch(Rig.JAR.withJvmOptions("-Xmx96m"));
            shop.settle();
            assertThat(shop.stored()).hasSize(7000).isEqualTo(shop.joined());
        }
    }

    @Test
    void reloadsSnapshotsReplaysAndRetries() {
        try (Rig rig = SERVERS.rig(folder)) {
            Shop shop = new Shop(rig, SERVERS.database());
            rig.sql(
                    "INSERT INTO DB.orders VALUES (1, 1, 1, 1, ''), (2, 2, 1, 1, '')",
                    "INSERT INTO DB.items VALUES (1, 1, 5)");
            rig.rules(Shop.ROUNDS).run();
            rig.rules(Shop.ROUNDS, """
                    name: doc, table: DB.orders, mirror: true, key: 'o:${row.id}', columns: id,
                    lookups: { item: { sql: 'SELECT qty FROM DB.items WHERE order_id = ?', args: row.id } },
                    refreshOn: [{ table: DB.items, primaryKey: row.order_id }]""".replace('\n', ' '));
            Rig.JAR.run("reload", rig.config()).succeeded();
            Rig.JAR.run("snapshot", rig.config(), rig.db() + ".orders").succeeded();
            shop.settle();
            assertThat(shop.document(1)).isEqualTo("{\"id\":1,\"item\":{\"qty\":5}}");
            assertThat(shop.document(2)).isEqualTo("{\"id\":2,\"item\":null}");

            rig.sql("INSERT INTO DB.items VALUES (2, 2, 7), (3, 2, 8)");
            shop.settle();
            rig.sql("INSERT INTO DB.orders VALUES (3, 3, 1, 1, '')", "DELETE FROM DB.orders WHERE id = 3");
            rig.sql("SET sql_log_bin = 0", "INSERT INTO DB.items VALUES (4, 4, 1), (5, 4, 2)");
            rig.sql("INSERT INTO DB.orders VALUES (4, 4, 1, 1, '')");
            shop.settle();
            assertThat(Rig.JAR.run("dead-letters", rig.config()).json())
                    .hasSize(3)
                    .allMatch(letter -> letter.get("reason").asText().contains("Look-up item: The query gave 2 rows"));
            assertThat(shop.document(2)).isEmpty();

            rig.sql("SET sql_log_bin = 0", "DELETE FROM DB.items WHERE id IN (3, 5)");
            Rig.JAR.run("dead-letters", rig.config(), "--retry").succeeded();
            assertThat(shop.document(2)).isEqualTo("{\"id\":2,\"item\":{\"qty\":7}}");
            assertThat(shop.document(3)).isEmpty();
            assertThat(shop.document(4)).isEqualTo("{\"id\":4,\"item\":{\"qty\":1}}");
            assertThat(Rig.JAR.run("dead-letters", rig.config()).stdout()).isEmpty();

            assertThat(Rig.JAR
                            .run("replay", rig.config(), "--rule", "doc")
                            .succeeded()
                            .json())
                    .filteredOn(write -> write.get("key").asText().equals("o:2") && !write.has("ifPresent"))
                    .hasSize(3)
                    .allMatch(write -> write.get("payload").toString().equals(shop.document(2)));
        }
    }

    @Test
    void waitsForAReplicaThatLagsOrIsDown() {
        try (DatabaseServer replica = DatabaseServer.start(DatabaseServer.Flavor.MARIADB);
                DatabaseServer primary = DatabaseServer.start(DatabaseServer.Flavor.MARIADB);
                Rig rig = new Rig(primary, SERVERS.redis(), folder)) {
            Replication.follow(replica, primary);
            Shop shop = new Shop(rig, primary);
            rig.sql("INSERT INTO DB.merchants VALUES (1, 'old')");
            Replication.awaitCaughtUp(replica, primary);
            replica.execute("STOP SLAVE");
            Millrace.Running running = rig.sink("compression", "none")
                    .source("lookupHost", "127.0.0.1:" + replica.port())
                    .run();
            long before = selects(replica);
            rig.sql("UPDATE DB.merchants SET name = 'new'", "INSERT INTO DB.orders VALUES (1, 1, 1, 1, '')");
            rig.awaitThat("polling", () -> selects(replica) > before + 20);
            assertThat(shop.stored()).isEmpty();

            replica.kill();
            running.awaitLog("Look-ups cannot read source shop");
            replica.restart();
            replica.execute("START SLAVE");
            shop.settle();
            assertThat(shop.stored()).hasSize(1).isEqualTo(shop.joined());
        }
    }

    private static long selects(DatabaseServer server) {
        return Long.parseLong(
                server.query("SHOW GLOBAL STATUS LIKE 'Com_select'").get(0).get(1));
    }

    @Test
    void checkPreparesEachQuery() {
        try (Rig rig = SERVERS.rig(folder)) {
            new Shop(rig, SERVERS.database())
                    .rig()
                    .sql(
                            "CREATE USER narrow IDENTIFIED BY 'millrace'",
                            "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO narrow",
                            "GRANT SELECT ON DB.orders TO narrow",
                            "GRANT SELECT ON DB.items TO narrow");
            rig.source("user", "narrow").rules("""
                    name: doc, table: DB.orders, mirror: true, key: 'o:${row.id}', lookups: {
                    a: { sql: 'SELECT name FROM DB.merchants' }, b: { sql: 'SELECT quantity FROM DB.items' },
                    c: { sql: 'SELECT id, id FROM DB.items' }, status: { sql: 'SELECT ?', args: row.cod } },
                    refreshOn: [{ table: DB.items, primaryKey: [row.order_id, row.nope] }]""".replace('\n', ' '));
            Millrace.Result result = Rig.JAR.run("check", rig.config());
            assertThat(result.exitCode()).isEqualTo(2);
            assertThat(result.stderr())
                    .contains(
                            "GRANT SELECT on it",
                            "Unknown column 'quantity'",
                            "Two columns are named id",
                            "already has a column status",
                            "has no column cod",
                            "has no column nope",
                            "is [id], but 2 values are given");
        }
    }
}
