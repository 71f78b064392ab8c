package io.millrace.tools.relay;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.format.CanalReader;
import io.millrace.engine.format.ProducerSettings;
import io.millrace.engine.format.millrace.RelayReader;
import io.millrace.engine.message.Message;
import io.millrace.engine.message.MessageChange;
import io.millrace.engine.message.SourceWarnings;
import io.millrace.engine.position.Progress;
import io.millrace.engine.write.LaneSink;
import io.millrace.engine.write.Outcome;
import io.millrace.engine.write.Write;
import io.millrace.tools.harness.Millrace;
import io.millrace.tools.harness.Rig;
import io.millrace.tools.harness.SharedKafka;
import io.millrace.tools.servers.DatabaseServer;
import io.millrace.tools.servers.KafkaServer;
import io.millrace.tools.servers.RedisServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.ResourceLock;

@ResourceLock(SharedKafka.LOCK)
class RelayIT {
    private static final ObjectMapper JSON = new ObjectMapper();

    /** It starts while the broker does. */
    private static CompletableFuture<DatabaseServer> database;

    private final Random random = new Random(1);

    @TempDir
    private Path folder;

    @BeforeAll
    static void startDatabase() {
        database = CompletableFuture.supplyAsync(() -> DatabaseServer.start(DatabaseServer.Flavor.MARIADB));
    }

    @AfterAll
    static void stopDatabase() {
        database.join().close();
    }

    private Feed feed(String topic, String properties) throws IOException {
        return new Feed(
                folder,
                "servers: '%s', topic: %s, properties: { %s }".formatted(SharedKafka.servers(), topic, properties));
    }

    /** It hardly compresses. */
    private String noise(int bytes) {
        byte[] noise = new byte[bytes];
        random.nextBytes(noise);
        return Base64.getEncoder().encodeToString(noise);
    }

    private static JsonNode json(ConsumerRecord<byte[], byte[]> record) {
        try {
            return JSON.readTree(record.value());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static MessageChange carried(ConsumerRecord<byte[], byte[]> record) {
        byte[] typed = record.headers().lastHeader(Message.TYPED_HEADER).value();
        return new RelayReader().read(new Message("", 0, null, null, typed)).get(0);
    }

    private static List<Integer> ids(String topic, int atLeast) {
        return SharedKafka.consume(topic, atLeast).stream()
                .map(record -> json(record).at("/after/id").intValue())
                .toList();
    }

    @Test
    void onlyOversizedRecordsAreRefusedAndNoneIsSentTwice() throws IOException {
        String topic = SharedKafka.newTopic(1, "max.message.bytes=20000");
        Feed feed = feed(topic, "linger.ms: 50");
        List<Write> batch = new ArrayList<>();
        for (int id = 0; id < 60; id++) {
            batch.add(feed.insert(id, id == 20 ? noise(30_000) : id == 40 ? "x".repeat(600_000) : noise(2000)));
        }
        try (LaneSink sink = feed.sink()) {
            sink.open();

            Outcome.Rejected first =
                    (Outcome.Rejected) sink.commit(batch, feed.progress()).join();
            assertThat(first.rejections()).extracting(Outcome.Rejection::index).containsExactly(20, 40);
            assertThat(sink.resumePoint()).isEqualTo(Progress.NONE);

            batch.remove(40);
            batch.remove(20);
            assertThat(sink.commit(batch, feed.progress()).join()).isEqualTo(Outcome.DONE);
        }
        assertThat(ids(topic, 58))
                .isEqualTo(IntStream.range(0, 60)
                        .filter(id -> id != 20 && id != 40)
                        .boxed()
                        .toList());
    }

    @Test
    void aSendThatFailsHalfWayLeavesNoGapHoweverLateItLands() throws IOException {
        String topic = SharedKafka.newTopic(1);
        Feed feed = feed(topic, "request.timeout.ms: 500, delivery.timeout.ms: 700, batch.size: 2000");
        try (LaneSink sink = feed.sink()) {
            sink.open();
            commit(sink, List.of(feed.insert(0, "")), feed);
            List<Write> batch = IntStream.range(1, 100)
                    .mapToObj(id -> feed.insert(id, noise(500)))
                    .toList();
            SharedKafka.server().freeze();
            try {
                assertThatThrownBy(() -> sink.commit(batch, feed.progress()).join())
                        .hasCauseInstanceOf(UnavailableException.class);
            } finally {
                SharedKafka.server().thaw();
            }
            assertThat(sink.open().of("shop").version()).isOne();
            commit(sink, batch, feed);
        }
        // As a worker reads them.
        List<Integer> taken = new ArrayList<>();
        ids(topic, 100).stream()
                .filter(id -> taken.isEmpty() || id > taken.get(taken.size() - 1))
                .forEachOrdered(taken::add);
        assertThat(taken).isEqualTo(IntStream.range(0, 100).boxed().toList());
    }

    /** As a lane does it, since a busy machine may miss a short time limit. */
    private static void commit(LaneSink sink, List<Write> batch, Feed feed) {
        await().atMost(Rig.PATIENCE).pollDelay(Duration.ZERO).ignoreExceptions().until(() -> {
            sink.open();
            return sink.commit(batch, feed.progress()).join().equals(Outcome.DONE);
        });
    }

    @Test
    void createsItsTopicFollowsItsPartitionsAndOutlivesItsDataDir() throws IOException {
        String topic = SharedKafka.newName();
        Feed feed = feed(topic, "");
        try (LaneSink sink = feed.sink()) {
            commit(sink, List.of(feed.insert(1, "")), feed);
            SharedKafka.server()
                    .call(admin -> admin.createPartitions(Map.of(topic, NewPartitions.increaseTo(3)))
                            .all());
            await().until(() -> SharedKafka.server().endOffsets(topic).size() == 3);
            commit(sink, List.of(feed.insert(2, "")), feed);
            assertThat(sink.apply(List.of(feed.only(feed.insert(3, "").change()))))
                    .isEmpty();
        }
        assertThat(SharedKafka.consume(topic, 3))
                .map(record -> carried(record).provenance().relayed())
                .map(relayed -> relayed.through().version() + " " + relayed.stream() + " " + relayed.inOrder())
                .containsExactlyInAnyOrder(
                        "1 orders/out/1/0d4cbb29 true",
                        "2 orders/out/3/0d4cbb29 true",
                        "3 orders/out/3/0d4cbb29 false");

        Files.delete(folder.resolve("data/lanes/out/default.progress"));
        try (LaneSink sink = feed.sink()) {
            assertThat(sink.open().of("shop").version()).isEqualTo(2);
        }
    }

    private static String login(String topic, String password) throws IOException {
        return "servers: '%s', topic: %s, properties: %s"
                .formatted(
                        SharedKafka.server().saslServers(),
                        topic,
                        JSON.writeValueAsString(KafkaServer.saslProperties(password)));
    }

    @Test
    void checkCreatesNothingAndNamesAWrongLogin() throws IOException {
        String topic = SharedKafka.newName();
        List<String> findings = new ArrayList<>();
        Consumer<Feed> check = feed ->
                feed.config.sinks().get(0).destination().check(feed.config.useOf("out"), findings::add, findings::add);

        check.accept(new Feed(folder, login(topic, KafkaServer.SASL_PASSWORD)));
        assertThat(findings).singleElement().asString().contains("does not exist", "partitions, 1.");
        assertThat(SharedKafka.server()
                        .<Set<String>>call(admin -> admin.listTopics().names()))
                .doesNotContain(topic);
        assertThatThrownBy(() -> check.accept(new Feed(folder, login(topic, "hunter2"))))
                .isExactlyInstanceOf(MillraceException.class)
                .hasMessageContaining("refused the login")
                .hasMessageNotContaining("hunter2");
    }

    @Test
    void createsItsTopicWithOnlyTheAclsThatTheManualNames() throws IOException {
        String topic = SharedKafka.newName();
        List<AclBinding> acls = Stream.of(AclOperation.DESCRIBE, AclOperation.WRITE, AclOperation.CREATE)
                .map(operation -> new AclBinding(
                        new ResourcePattern(ResourceType.TOPIC, topic, PatternType.LITERAL),
                        new AccessControlEntry("User:*", "*", operation, AclPermissionType.ALLOW)))
                .toList();
        KafkaServer kafka = SharedKafka.server();
        kafka.call(admin -> admin.createAcls(acls).all());
        await().until(() -> kafka.<Collection<AclBinding>>call(
                        admin -> admin.describeAcls(AclBindingFilter.ANY).values())
                .containsAll(acls));
        Feed feed = new Feed(folder, login(topic, KafkaServer.SASL_PASSWORD));

        List<String> findings = new ArrayList<>();
        feed.config.sinks().get(0).destination().check(feed.config.useOf("out"), findings::add, findings::add);
        assertThat(findings).singleElement().asString().contains("does not exist", "number of partitions. No more");
        try (LaneSink sink = feed.sink()) {
            sink.open();
        }
        assertThat(kafka.endOffsets(topic)).hasSize(1);
    }

    @Test
    void relaysASnapshotAndABinlogByKeyAndGoesOnWithoutItsDataDir() throws IOException {
        String topic = SharedKafka.newTopic(4);
        String canal = SharedKafka.newTopic(1);
        try (RedisServer redis = RedisServer.start();
                Rig rig = new Rig(database.join(), redis, folder)) {
            rig.sql(
                    "CREATE TABLE DB.orders (id INT PRIMARY KEY, note LONGTEXT)",
                    "CREATE TABLE DB.items (id INT PRIMARY KEY, order_id BIGINT, card TEXT)",
                    "INSERT INTO DB.orders VALUES (1, 'old')");
            rig.source("snapshot", true).top("tables", "{ DB.items: { orderingKey: [order_id] } }");
            rig.otherSink("out", "{ type: kafka, " + login(topic, KafkaServer.SASL_PASSWORD) + " }");
            rig.otherSink(
                    "flat",
                    "{ type: kafka, format: canal, servers: '%s', topic: %s }".formatted(SharedKafka.servers(), canal));
            rig.rules(
                    "name: items, table: DB.items, sink: out, omit: [card]",
                    "name: all, table: 'DB.*', sink: out",
                    "name: flat, table: DB.items, sink: flat, omit: [card]");
            Millrace.Running relay = rig.run();
            Rig.JAR.run("wait", rig.config()).succeeded();
            rig.sql(
                    "INSERT INTO DB.items VALUES (10, 1, 'card-number')",
                    "INSERT INTO DB.orders VALUES (5, REPEAT('x', 2000000))",
                    "UPDATE DB.items SET order_id = 2",
                    "TRUNCATE DB.orders");
            Rig.JAR.run("wait", rig.config()).succeeded();

            List<ConsumerRecord<byte[], byte[]>> records = SharedKafka.consume(topic, 7);
            assertThat(relay.terminate().succeeded().stderr())
                    .contains("dead letter")
                    .doesNotContain(KafkaServer.SASL_PASSWORD);
            assertThat(records)
                    .map(record -> new String(record.key(), UTF_8) + " "
                            + json(record).get("op").asText()
                            + (carried(record) instanceof MessageChange.Row row ? " " + row.half() : ""))
                    .containsExactlyInAnyOrder(
                            "1 snapshot WHOLE",
                            "1 insert WHOLE",
                            "1 update LEAVING",
                            "2 update ARRIVING",
                            rig.db() + ".orders truncate",
                            "1 delete WHOLE",
                            "5 delete WHOLE");
            assertThat(records).allSatisfy(record -> {
                assertThat(record.partition()).isEqualTo(Utils.toPositive(Utils.murmur2(record.key())) % 4);
                assertThat(new String(record.value(), UTF_8)
                                + new String(
                                        record.headers()
                                                .lastHeader(Message.TYPED_HEADER)
                                                .value(),
                                        UTF_8))
                        .doesNotContain("card");
            });
            assertCanalsMessages(SharedKafka.consume(canal, 2));

            Path earlier = Files.move(rig.config(), folder.resolve("earlier.yaml"));
            rig.sql("INSERT INTO DB.orders VALUES (6, 'while away')");
            rig.top("dataDir", "empty").launch(Rig.JAR);
            assertThat(Rig.JAR.run("dead-letters", earlier).succeeded().json())
                    .singleElement()
                    .satisfies(
                            letter -> assertThat(letter.get("reason").asText()).contains("larger than Kafka takes"));
            Rig.JAR.run("wait", rig.config()).succeeded();
            assertThat(SharedKafka.values(topic, 8)).hasSize(8).anyMatch(value -> value.contains("while away"));
        }
    }

    /** The update that moves its row comes once, under the new key. */
    private static void assertCanalsMessages(List<ConsumerRecord<byte[], byte[]>> records) {
        assertThat(records)
                .map(record -> new String(record.key(), UTF_8) + " "
                        + json(record).get("type").asText() + " " + json(record).get("data") + " "
                        + json(record).get("old"))
                .map(text -> text.replace('"', '\''))
                .containsExactly(
                        "1 INSERT [{'id':'10','order_id':'1'}] null",
                        "2 UPDATE [{'id':'10','order_id':'2'}] [{'order_id':'1'}]");
        assertThat(records).allSatisfy(record -> {
            assertThat(record.headers()).isEmpty();
            assertThat(new CanalReader(new ProducerSettings(null, null, null, new SourceWarnings("in")))
                            .read(new Message("", 0, record.key(), record.value(), null)))
                    .hasSize(1);
        });
    }
}
