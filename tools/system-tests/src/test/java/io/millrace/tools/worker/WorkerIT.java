package io.millrace.tools.worker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.millrace.engine.mysql.Endpoint;
import io.millrace.tools.harness.Millrace;
import io.millrace.tools.harness.Rig;
import io.millrace.tools.harness.ServerPair;
import io.millrace.tools.harness.SharedKafka;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A relay and its workers, as processes. */
@ResourceLock(SharedKafka.LOCK)
class WorkerIT {
    private static final int CUSTOMERS = 8;
    private static final int ROWS = 40;

    @RegisterExtension
    static final ServerPair SERVERS = new ServerPair();

    @TempDir
    Path folder;

    private final String topic = SharedKafka.newTopic(4);
    private final String name = SharedKafka.newName();
    private int lastId;

    /** The same rules write under {@code direct:} on the relay, and under {@code relayed:} on the workers. */
    private static Stream<String> rules(String prefix) {
        return Stream.of(
                "name: log, table: '*.orders', source: shop, as: list, key: '%s:log:${row.customer}'".formatted(prefix),
                "name: facts, table: '*.orders', when: \"source == 'shop'\", key: '%s:facts:${row.id}', value: '${source} ${txn.rows} ${row.total}'"
                        .formatted(prefix),
                "name: open, table: '*.orders', mirror: true, as: set, key: '%s:open:${row.customer}', member: '${row.id}'"
                        .formatted(prefix));
    }

    private Path worker(String dataDir) throws IOException {
        return Files.writeString(folder.resolve(dataDir + ".yaml"), """
                name: %s
                dataDir: %s
                sources:
                  in:
                    type: kafka
                    servers: "%s"
                    topics: [%s]
                    properties: { session.timeout.ms: 2500, heartbeat.interval.ms: 200 }
                sinks:
                  cache: { type: redis, uri: "%s", lanes: [{ name: bulk, when: "txn.rows > 30" }] }
                rules:
                %s
                """.formatted(
                        name,
                        dataDir,
                        SharedKafka.servers(),
                        topic,
                        SERVERS.redis().uri(),
                        rules("relayed")
                                .map(rule -> "  - { sink: cache, " + rule + " }\n")
                                .collect(Collectors.joining())));
    }

    @Test
    void workersWriteWhatTheRelayWouldThroughFreezesCrashesAndRepeats() throws Exception {
        try (Rig rig = SERVERS.rig(folder)) {
            rig.sql(
                    "CREATE TABLE DB.orders (id INT PRIMARY KEY, customer INT, total DECIMAL(10,2), at DATETIME(3), raw VARBINARY(4))");
            rig.top("tables", "{ DB.orders: { orderingKey: [customer] } }")
                    .otherSink(
                            "relay",
                            "{ type: kafka, servers: '%s', topic: %s }".formatted(SharedKafka.servers(), topic))
                    .rules(Stream.concat(rules("direct"), Stream.of("name: all, table: DB.orders, sink: relay"))
                            .toArray(String[]::new));
            Path second = worker("second");
            Millrace.Running relay = rig.launch(Rig.JAR);
            try (Millrace.Running one = Rig.JAR.start("run", worker("first"));
                    Millrace.Running other = Rig.JAR.start("run", second)) {
                relay.awaitReady(Rig.NAME);
                one.awaitReady(name);
                other.awaitReady(name).awaitLog("has the partitions");
                one.awaitLog("has the partitions");
                change(rig);
                awaitBoth(rig, second);
                assertThat(contents(rig, "relayed")).isEqualTo(contents(rig, "direct"));

                signal(one, "STOP");
                change(rig);
                awaitSame(rig, other);
                repeatEverything();
                change(rig);
                signal(one, "CONT");
                one.awaitLog("has lost its partitions");
                change(rig);
                awaitSame(rig, one, other);

                change(rig);
                one.kill();
                repeatEverything();
                change(rig);
                awaitSame(rig, other);
                JsonNode status = Rig.JAR
                        .run("status", second, "--json")
                        .succeeded()
                        .json()
                        .get(0);
                assertThat(status.at("/sources/0/partitions")).hasSize(4);

                assertThat(other.terminate().succeeded().stderr()).doesNotContain("ERROR");
                assertThat(SharedKafka.server()
                                .call(admin -> admin.describeConsumerGroups(List.of(name))
                                        .all())
                                .get(name)
                                .members())
                        .isEmpty();
                assertThat(contents(rig, "relayed")).isEqualTo(contents(rig, "direct"));
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"millrace", "canal"})
    void aWorkerFollowsTheRelaysResyncsAndAsksForAnAuditWhereItCannot(String format) throws IOException {
        try (Rig rig = SERVERS.rig(folder)) {
            rig.sql(
                    "CREATE TABLE DB.shops (id INT PRIMARY KEY)",
                    "CREATE TABLE DB.items (id INT PRIMARY KEY, shop INT, sku VARCHAR(9), maker INT,"
                            + " FOREIGN KEY (shop) REFERENCES DB.shops (id) ON DELETE CASCADE ON UPDATE CASCADE,"
                            + " FOREIGN KEY (maker) REFERENCES DB.shops (id) ON DELETE SET NULL)");
            rig.top("tables", "{ DB.items: { orderingKey: [shop] } }")
                    .otherSink(
                            "relay",
                            "{ type: kafka, servers: '%s', topic: %s, format: %s }"
                                    .formatted(SharedKafka.servers(), topic, format))
                    .rules("name: all, table: DB.items, sink: relay");
            Path worker = mirroringWorker(rig, format);
            rig.launch(Rig.JAR);
            try (Millrace.Running running = Rig.JAR.start("run", worker)) {
                awaitBoth(rig, worker);
                rig.sql(
                        "INSERT INTO DB.shops VALUES (1), (2), (3), (4)",
                        "INSERT INTO DB.items SELECT seq, 1 + seq % 3, CONCAT('s', seq), 4 FROM DB.seq_1_to_30",
                        "DELETE FROM DB.shops WHERE id = 1");
                awaitBoth(rig, worker);
                assertThat(rig.redis("KEYS", "item:*")).hasSize(20);
                assertThat(texts(rig.redis("KEYS", "shop:*"))).containsExactlyInAnyOrder("shop:2", "shop:3");
                assertThat(SharedKafka.consume(topic, 40).stream()
                                .filter(record -> new String(record.key(), UTF_8).equals("1")))
                        .hasSize(20);
                assertThat(running.terminate().succeeded().stderr()).containsOnlyOnce("may have stale keys");
            }
            try (Millrace.Running running = Rig.JAR.start("run", worker)) {
                awaitBoth(rig, worker);
                assertThat(verdict(worker).get("reasons"))
                        .singleElement()
                        .asString()
                        .contains("Rule sku", "--repair --rule sku", "lookupHost");
                Rig.JAR.run("audit", worker, "--repair").succeeded();
                assertThat(rig.redis("KEYS", "sku:*")).hasSize(20);
                assertThat(verdict(worker).get("level").asText()).isEqualTo("ok");

                rig.sql("DELETE FROM DB.shops WHERE id = 4");
                awaitBoth(rig, worker);
                assertThat(rig.payloads("item:1").get(0).get("maker").isNull()).isTrue();

                rig.sql("UPDATE DB.shops SET id = 5 WHERE id = 2");
                awaitBoth(rig, worker);
                assertThat(rig.redis("KEYS", "item:*")).hasSize(20);
                assertThat(rig.redis("SMEMBERS", "shop:5")).hasSize(10);
                assertThat(verdict(worker).get("reasons").toString()).contains("Rule shop");
                Rig.JAR.run("audit", worker, "--repair", "--rule", "shop").succeeded();

                rig.sql("TRUNCATE DB.items");
                awaitBoth(rig, worker);
                assertThat(rig.redis("KEYS", "item:*")).isEmpty();
                assertThat(rig.redis("KEYS", "shop:*")).isEmpty();
                assertThat(rig.length("events")).as(running::log).isEqualTo(30);
                assertThat(Rig.JAR.run("dead-letters", worker).succeeded().json())
                        .extracting(letter -> letter.get("rule").asText())
                        .containsExactly("events");
            }
        }
    }

    @Test
    void aWorkerSetsARuleAsideAndItsRetryReadsTheTopic() throws IOException {
        try (Rig rig = SERVERS.rig(folder)) {
            rig.sql(
                    "CREATE TABLE DB.orders (id INT PRIMARY KEY, customer INT, total DECIMAL(10,2), at DATETIME(3), raw VARBINARY(4))");
            rig.top("tables", "{ DB.orders: { orderingKey: [customer] } }")
                    .otherSink(
                            "relay",
                            "{ type: kafka, servers: '%s', topic: %s }".formatted(SharedKafka.servers(), topic))
                    .rules(Stream.concat(rules("direct"), Stream.of("name: all, table: DB.orders, sink: relay"))
                            .toArray(String[]::new))
                    .redis("SET", "relayed:log:0", "text");
            Path worker =
                    Files.writeString(worker("aside"), "deadLetters: { maxSize: 1KiB }\n", StandardOpenOption.APPEND);
            rig.launch(Rig.JAR);
            try (Millrace.Running running = Rig.JAR.start("run", worker).expectError("rule log is set aside")) {
                running.awaitReady(name);
                for (int round = 0; round < 2; round++) {
                    change(rig);
                    awaitBoth(rig, worker);
                }
                assertThat(verdict(worker).get("reasons").toString()).contains("Rule log is set aside");

                rig.redis("DEL", "relayed:log:0");
                Rig.JAR.run("dead-letters", worker, "--retry").succeeded();
                change(rig);
                awaitBoth(rig, worker);
                for (int customer = 0; customer < CUSTOMERS; customer++) {
                    assertThat(rig.payloads("relayed:log:" + customer))
                            .isEqualTo(rig.payloads("direct:log:" + customer));
                }
            }
        }
    }

    private Path mirroringWorker(Rig rig, String format) throws IOException {
        Endpoint database = SERVERS.database().endpoint();
        return Files.writeString(folder.resolve("worker.yaml"), """
                name: %s
                dataDir: worker
                sources:
                  in: { type: kafka, servers: "%s", topics: [%s], format: %s, timeZone: UTC,
                        lookupHost: "%s:%d", user: %s, password: "%s" }
                sinks:
                  cache: { type: redis, uri: "%s" }
                rules:
                  - { name: item, table: DB.items, sink: cache, mirror: true, key: "item:${row.id}", when: "row.sku != ''", payload: row }
                  - { name: shop, table: DB.items, sink: cache, mirror: true, key: "shop:${row.shop}", as: set, member: "${row.id}" }
                  - { name: sku, table: DB.items, sink: cache, mirror: true, key: "sku:${row.sku}", value: "${row.id}" }
                  - { name: events, table: DB.items, sink: cache, key: events, as: list }
                """.replace("DB.", rig.db() + ".").formatted(
                name,
                SharedKafka.servers(),
                topic,
                format,
                database.host(),
                database.port(),
                database.user(),
                database.password(),
                SERVERS.redis().uri()));
    }

    private static void awaitBoth(Rig relay, Path worker) {
        Rig.JAR.run("wait", relay.config()).succeeded();
        Rig.JAR.run("wait", worker).succeeded();
    }

    private static JsonNode verdict(Path config) {
        return Rig.JAR.run("status", config, "--json").succeeded().json().get(0).get("verdict");
    }

    /** Inserts in bulk, and updates of which some move their row to another partition. */
    private void change(Rig rig) {
        int first = lastId + 1;
        lastId += ROWS;
        rig.sql(
                "INSERT INTO DB.orders SELECT seq, seq %% %d, seq / 4, NOW(3), x'00ff' FROM DB.seq_%d_to_%d"
                        .formatted(CUSTOMERS, first, lastId),
                "UPDATE DB.orders SET customer = (customer + 1) %% %d WHERE id BETWEEN %d AND %d"
                        .formatted(CUSTOMERS, first, first + 9),
                "DELETE FROM DB.orders WHERE id = " + lastId,
                "INSERT INTO DB.orders (id, customer, total) VALUES (%d, 0, 1)".formatted(-lastId));
    }

    /** As a relay that has lost its progress does. */
    private void repeatEverything() {
        SharedKafka.produce(SharedKafka.consume(topic, 1).stream()
                .map(old -> new ProducerRecord<>(topic, old.partition(), old.key(), old.value(), old.headers()))
                .toList());
    }

    private void awaitSame(Rig rig, Millrace.Running... workers) {
        rig.awaitKey("direct:facts:" + -lastId);
        Map<String, Object> expected = contents(rig, "direct");
        try {
            await().atMost(30, SECONDS)
                    .untilAsserted(() -> assertThat(contents(rig, "relayed")).isEqualTo(expected));
        } catch (RuntimeException e) {
            throw new AssertionError(
                    Stream.of(workers).map(Millrace.Running::log).collect(Collectors.joining("\n")), e);
        }
    }

    private static Map<String, Object> contents(Rig rig, String prefix) {
        Map<String, Object> contents = new TreeMap<>();
        for (int customer = 0; customer < CUSTOMERS; customer++) {
            contents.put("log " + customer, rig.payloads(prefix + ":log:" + customer));
            contents.put("open " + customer, Set.copyOf(texts(rig.redis("SMEMBERS", prefix + ":open:" + customer))));
        }
        // A row's other keys follow its id, and no order holds between the partitions that a moved row was in.
        Object[] unmoved = IntStream.range(0, 10)
                .mapToObj(round -> prefix + ":facts:" + (round * ROWS + 20))
                .toArray();
        contents.put("facts", texts(rig.redis("MGET", unmoved)));
        return contents;
    }

    private static List<String> texts(List<Object> replies) {
        return replies.stream()
                .map(reply -> reply instanceof byte[] bytes ? new String(bytes, UTF_8) : String.valueOf(reply))
                .toList();
    }

    private static void signal(Millrace.Running process, String signal) throws IOException, InterruptedException {
        assertThat(new ProcessBuilder("sh", "-c", "kill -" + signal + " " + process.pid())
                        .start()
                        .waitFor())
                .isZero();
    }
}
