package io.millrace.tools.audit;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.lettuce.core.cluster.SlotHash;
import io.millrace.engine.mysql.Endpoint;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.tools.harness.Millrace;
import io.millrace.tools.harness.Rig;
import io.millrace.tools.harness.ServerPair;
import io.millrace.tools.harness.SharedKafka;
import io.millrace.tools.harness.SharedSearch;
import io.millrace.tools.servers.OpenSearchServer;
import io.millrace.tools.servers.RedisAdmin;
import io.millrace.tools.servers.RedisCluster;
import io.millrace.tools.servers.RedisServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.ResourceLock;

/** {@code audit}, {@code explain} and the background audit. Faults are planted on cold rows, while hot rows keep changing. */
class AuditIT {
    private static final int HOT_ROWS = 12;
    private static final String ORDERS = "table: DB.orders, mirror: true, ";
    private static final String ROW = ORDERS + "name: row, key: 'order:${row.id}'";
    private static final String LOOKUPS =
            "lookups: { seller: { sql: 'SELECT name FROM DB.shops WHERE id = ?', args: [row.shop] } }, refreshOn: [{ table:"
                    + " DB.shops, sql: 'SELECT id FROM DB.orders WHERE shop = ?', args: [row.id] }]";

    @RegisterExtension
    static final ServerPair SERVERS = new ServerPair();

    @TempDir
    Path folder;

    /** Rows from 100 on are cold. They are in shop 2, and the last digit of each is its team. */
    private Rig shop() {
        Rig rig = SERVERS.rig(folder);
        rig.sql(
                "CREATE TABLE DB.shops (id INT PRIMARY KEY, name VARCHAR(20))",
                "INSERT INTO DB.shops VALUES (1, 'hot'), (2, 'cold')",
                "CREATE TABLE DB.orders (id INT PRIMARY KEY, shop INT, team INT, n INT, price DECIMAL(8,2), at DATETIME)",
                "INSERT INTO DB.orders SELECT seq, 2, seq % 10, seq, 12.50, '2020-01-02 03:04:05' FROM DB.seq_100_to_399");
        return rig.source("snapshot", true).top("audit", "{ sampleRate: off }");
    }

    @Test
    void findsAndRepairsExactlyWhatIsWrongInEveryShapeUnderLoad() {
        try (Rig rig = shop()) {
            rig.rules(
                    ROW,
                    ORDERS
                            + "name: change, key: 'change:${row.id}', payload: change, compression: lz4, tombstoneTtl: 1h",
                    ORDERS + "name: hash, key: 'order:${row.id}:hash', as: hash, ttl: 1h, when: 'row.n % 2 == 0'",
                    ORDERS + "name: set, key: 'team:${row.team}', as: set, member: '${row.id}'",
                    ORDERS + "name: zset, key: rank, as: zset, member: '${row.id}', score: 'row.n'",
                    ORDERS + "name: shared, key: 'any:${row.team}', value: '${row.id}/${row.n}'",
                    ORDERS + "name: doc, key: 'doc:${row.id}', compression: gzip, " + LOOKUPS,
                    "name: last, table: DB.shops, key: 'change:${row.id + 9000}'");
            assertFails(audit(rig), 1, "is not running");
            rig.run();
            Rig.JAR.run("wait", rig.config()).succeeded();
            whileLoaded(rig, () -> {
                assertThat(audit(rig).succeeded().stdout()).isEmpty();

                rig.redis("DEL", "order:100");
                rig.redis("COPY", "order:102", "order:101", "REPLACE");
                rig.redis("SET", "order:999", "left over");
                rig.redis("SET", "order:settings", "an application's");
                rig.redis("SET", "change:103", "null");
                rig.redis("HSET", "order:104:hash", "n", "0");
                rig.redis("PERSIST", "order:106:hash");
                rig.redis("HSET", "order:107:hash", "id", "107");
                rig.redis("SREM", "team:8", "108");
                rig.redis("SADD", "team:8", "109");
                rig.redis("SET", "team:9", "no set");
                rig.redis("ZADD", "rank", "0.5", "110", "1", "998");
                rig.redis("SET", "any:7", "117/0");
                rig.redis("SET", "any:6", "126/126");
                rig.redis("SET", "any:3", "123/123");
                rig.sql("SET sql_log_bin = 0", "UPDATE DB.orders SET shop = 3 WHERE id = 111", "SET sql_log_bin = 1");
                rig.sql("SET sql_log_bin = 0", "DELETE FROM DB.orders WHERE id = 113", "SET sql_log_bin = 1");
                // Not change:113, which the rule that is no mirror could have written.
                List<String> planted = List.of(
                        "row order:100 missing",
                        "row order:101 stale",
                        "row order:999 extra",
                        "change change:103 stale",
                        "hash order:104:hash stale",
                        "hash order:106:hash stale",
                        "hash order:107:hash extra",
                        "set team:8 108 missing",
                        "set team:8 109 extra",
                        "set team:9 stale",
                        "zset rank 110 stale",
                        "zset rank 998 extra",
                        "shared any:7 stale",
                        "row order:113 extra",
                        "set team:3 113 extra",
                        "zset rank 113 extra",
                        "doc doc:113 extra",
                        "row order:111 stale",
                        "change change:111 stale",
                        "doc doc:111 stale");

                assertThat(differences(audit(rig), 1)).containsExactlyInAnyOrderElementsOf(planted);
                assertThat(differences(audit(rig, "--rule", "zset"), 1)).hasSize(3);
                explainsKeys(rig);
                assertThat(differences(audit(rig, "--repair"), 0)).containsExactlyInAnyOrderElementsOf(planted);
                assertThat(audit(rig).succeeded().stdout()).isEmpty();
            });
            assertThat(rig.redis("SCARD", "team:9")).containsExactly(30L);
            assertThat(rig.redis("EXISTS", "order:settings", "change:9001", "order:100"))
                    .containsExactly(3L);
            assertThat(explain(rig, "rank", 0).get("right").asBoolean()).isTrue();
            assertFails(audit(rig, "--rule", "last"), 2, "is no mirror");
        }
    }

    private static void explainsKeys(Rig rig) {
        JsonNode right = explain(rig, "order:120", 0);
        assertThat(List.of("/rule", "/right", "/row/price", "/change/op"))
                .map(path -> right.at(path).asText())
                .containsExactly("row", "true", "12.50", "snapshot");
        assertThat(explain(rig, "order:101", 1).get("kind").asText()).isEqualTo("stale");
        assertThat(explain(rig, "order:999", 1).get("row").isNull()).isTrue();
        assertThat(explain(rig, "any:6", 0).get("rows").asInt()).isEqualTo(30);
        assertFails(Rig.JAR.run("explain", rig.config(), "order:settings"), 1, "No rule could have made");
    }

    @Test
    void auditsAClusterWithLanesAndASearchIndexBehindAnAlias() {
        String index = SharedSearch.newIndex("\"at\":{\"type\":\"keyword\"}");
        String alias = SharedSearch.newName();
        OpenSearchServer search = SharedSearch.server();
        search.call("PUT", "/" + index + "/_alias/" + alias, "");
        try (RedisCluster cluster = RedisCluster.start();
                RedisAdmin admin = new RedisAdmin();
                Rig rig = shop()) {
            rig.sink("uri", "'" + cluster.uri() + "'").sink("cluster", true);
            rig.sink("lanes", "[{ name: bulk, when: \"op == 'snapshot'\" }]");
            rig.otherSink("search", "{ type: opensearch, uri: '" + search.uri() + "' }");
            rig.rules(
                    ROW,
                    ORDERS + "name: doc, sink: search, index: " + alias + ", key: '${row.id}', " + LOOKUPS,
                    ORDERS + "name: parts, sink: search, index: '" + index + "-${row.shop}', key: '${row.id}'");
            rig.run();
            Rig.JAR.run("wait", rig.config()).succeeded();
            whileLoaded(rig, () -> {
                assertThat(audit(rig).succeeded().stdout()).isEmpty();

                admin.call(primaryOf(cluster, "order:100"), "DEL", "order:100");
                admin.call(primaryOf(cluster, "order:999"), "SET", "order:999", "left over");
                search.call("DELETE", "/" + index + "/_doc/101", "");
                search.call("PUT", "/" + index + "/_doc/102", "{\"id\":102}");
                search.call("PUT", "/" + index + "/_doc/998", "{}");
                search.call("PUT", "/" + index + "-2/_doc/997", "{}");

                assertThat(differences(audit(rig, "--repair"), 0))
                        .containsExactlyInAnyOrder(
                                "row order:100 missing",
                                "row order:999 extra",
                                "doc " + alias + "/101 missing",
                                "doc " + alias + "/102 stale",
                                "doc " + alias + "/998 extra",
                                "parts " + index + "-2/997 extra");
            });
            assertThat(SharedSearch.documents(index)).containsKey("101").doesNotContainKey("998");
        }
    }

    private static RedisServer primaryOf(RedisCluster cluster, String key) {
        return cluster.primary(cluster.shardOf(SlotHash.getSlot(key)));
    }

    @Test
    void mendsInTheBackgroundWhatIsMillracesToMend() {
        try (Rig rig = shop()) {
            rig.top("audit", "{ sampleRate: 400/s }");
            rig.rules(ROW, ORDERS + "name: shared, key: 'any:${row.team}', value: '${row.id}'");
            Millrace.Running running = rig.run();
            Rig.JAR.run("wait", rig.config()).succeeded();
            rig.redis("SET", "order:999", "an application's");
            rig.redis("DEL", "order:100");
            rig.redis("SET", "order:399", "wrong");
            rig.sql("SET sql_log_bin = 0", "DELETE FROM DB.orders WHERE id = 200", "SET sql_log_bin = 1");

            rig.awaitKey("order:100");
            running.awaitLog("wrong keys of rule row");
            Rig.eventually(() -> assertThat(differences(audit(rig), 1)).containsExactly("row order:999 extra"));
            Rig.eventually(() -> {
                JsonNode audit = Rig.JAR
                        .run("status", rig.config(), "--json")
                        .json()
                        .get(0)
                        .get("audit");
                assertThat(audit.get("wrongKeys").asInt()).isEqualTo(3);
                assertThat(audit.get("shareRight").asDouble()).isStrictlyBetween(0.9, 1.0);
            });

            rig.redis("SET", "victim", "1", "EX", "600");
            rig.redis("CONFIG", "SET", "maxmemory-policy", "volatile-lru", "maxmemory", "1");
            rig.awaitThat("an eviction", () -> rig.redis("EXISTS", "victim").equals(List.of(0L)));
            rig.redis("CONFIG", "SET", "maxmemory-policy", "noeviction", "maxmemory", "0");
            try {
                rig.redis("DEL", "order:100");
                rig.redis("COPY", "order:102", "order:101", "REPLACE");
                rig.awaitThat(
                        "a mended key",
                        () -> rig.payloads("order:101").get(0).get("id").asInt() == 101);
                assertThat(rig.redis("EXISTS", "order:100")).containsExactly(0L);
            } finally {
                rig.redis("CONFIG", "RESETSTAT");
            }
        }
    }

    @Test
    @ResourceLock(SharedKafka.LOCK)
    void auditsOnAWorkerThroughItsLookupHost() throws IOException {
        String topic = SharedKafka.newTopic(2);
        try (Rig relay = shop()) {
            relay.otherSink("out", "{ type: kafka, servers: '%s', topic: %s }".formatted(SharedKafka.servers(), topic));
            relay.rules("name: all, table: DB.orders, sink: out").run();
            Endpoint host = SERVERS.database().endpoint();
            Path worker = Files.writeString(folder.resolve("worker.yaml"), """
                    name: worker
                    dataDir: worker
                    sources:
                      in: { type: kafka, servers: '%s', topics: [%s], group: %s, lookupHost: '%s:%d', user: %s, password: '%s' }
                    sinks:
                      cache: { type: redis, uri: '%s' }
                    rules:
                      - { name: row, table: %s.orders, sink: cache, mirror: true, key: '${source}:${row.id}' }
                    """.formatted(
                            SharedKafka.servers(),
                            topic,
                            SharedKafka.newName(),
                            host.host(),
                            host.port(),
                            host.user(),
                            host.password(),
                            SERVERS.redis().uri(),
                            relay.db()));
            try (Millrace.Running running = Rig.JAR.start("run", worker).awaitReady("worker")) {
                Rig.JAR.run("wait", relay.config()).succeeded();
                Rig.JAR.run("wait", worker).succeeded();
                relay.redis("SET", "shop:100", "wrong");
                relay.redis("SET", "shop:999", "left over");
                whileLoaded(
                        relay,
                        () -> assertThat(differences(Rig.JAR.run("audit", worker, "--repair"), 0))
                                .containsExactlyInAnyOrder("row shop:100 stale", "row shop:999 extra"));
                assertThat(relay.payloads("shop:100").get(0).get("n").asInt()).isEqualTo(100);
                running.terminate().succeeded();
            }
        }
    }

    /** Hot rows are inserted, changed, renumbered and deleted, and share their keys. They are in shop 1, and in teams from 10 on. */
    private static void whileLoaded(Rig rig, Runnable action) {
        AtomicBoolean loading = new AtomicBoolean(true);
        AtomicInteger statements = new AtomicInteger();
        CompletableFuture<Void> load = CompletableFuture.runAsync(
                () -> {
                    Random random = new Random(1);
                    try (MysqlConnection connection = SERVERS.database().connect()) {
                        connection.query("USE " + rig.db());
                        while (loading.get()) {
                            connection.query(hotChange(random, statements.incrementAndGet()));
                            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(5));
                        }
                    } catch (IOException e) {
                        throw new UncheckedIOException(e);
                    }
                },
                task -> new Thread(task, "load").start());
        try {
            rig.awaitThat("a load", () -> statements.get() > 2 * HOT_ROWS);
            action.run();
        } finally {
            loading.set(false);
            load.join();
        }
    }

    private static String hotChange(Random random, int n) {
        int id = random.nextInt(HOT_ROWS);
        return switch (random.nextInt(8)) {
            case 0 -> "DELETE FROM orders WHERE id = " + id;
            case 1 -> "UPDATE IGNORE orders SET id = %d WHERE id = %d".formatted(random.nextInt(HOT_ROWS), id);
            case 2 -> "UPDATE shops SET name = 'hot %d' WHERE id = 1".formatted(n);
            default ->
                "INSERT INTO orders VALUES (%d, 1, %d, %d, 1, NULL) ON DUPLICATE KEY UPDATE team = VALUES(team), n = VALUES(n)"
                        .formatted(id, 10 + random.nextInt(3), n);
        };
    }

    private static Millrace.Result audit(Rig rig, String... options) {
        return Rig.JAR.run(Stream.concat(Stream.of("audit", rig.config()), Stream.of(options))
                .toArray());
    }

    private static List<String> differences(Millrace.Result result, int exitCode) {
        assertThat(result.exitCode()).as(result.stdout() + result.stderr()).isEqualTo(exitCode);
        assertThat(result.stderr()).doesNotContain("not audited");
        return result.json().stream()
                .map(line -> Stream.of("rule", "key", "member", "kind")
                        .filter(line::has)
                        .map(name -> line.get(name).asText())
                        .collect(Collectors.joining(" ")))
                .toList();
    }

    private static JsonNode explain(Rig rig, String key, int exitCode) {
        Millrace.Result result = Rig.JAR.run("explain", rig.config(), key);
        assertThat(result.exitCode()).as(result.stderr()).isEqualTo(exitCode);
        assertThat(result.json()).hasSize(1);
        return result.json().get(0);
    }

    private static void assertFails(Millrace.Result result, int exitCode, String text) {
        assertThat(result.stderr()).contains(text);
        assertThat(result.exitCode()).isEqualTo(exitCode);
    }
}
