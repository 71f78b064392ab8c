package io.millrace.tools.worker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.deadletter.DeadLetterJson;
import io.millrace.engine.pipeline.DeadLetterAdmin;
import io.millrace.engine.pipeline.Pipeline;
import io.millrace.engine.position.Progress;
import io.millrace.engine.retry.Retried;
import io.millrace.engine.write.LaneSink;
import io.millrace.engine.write.Outcome;
import io.millrace.engine.write.PartitionedSink;
import io.millrace.sinks.api.Sink;
import io.millrace.sinks.api.Write;
import io.millrace.sinks.redis.RedisSettings;
import io.millrace.sinks.redis.RedisSinks;
import io.millrace.tools.api.Millrace;
import io.millrace.tools.config.Config;
import io.millrace.tools.config.ConfigLoader;
import io.millrace.tools.harness.SharedKafka;
import io.millrace.tools.servers.RedisAdmin;
import io.millrace.tools.servers.RedisServer;
import io.millrace.tools.wiring.Wiring;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.ResourceLock;

/** What a worker makes of the things that happen to a topic and to its sinks. The workers run in this process. */
@ResourceLock(SharedKafka.LOCK)
class TopicIT {
    private static final Duration PATIENCE = Duration.ofSeconds(20);
    private static final String LOG =
            "{ name: log, table: shop.orders, sink: cache, as: list, key: log, value: '${row.id}' }";

    @AutoClose
    static final RedisServer REDIS = RedisServer.start();

    @AutoClose
    private final RedisAdmin admin = new RedisAdmin();

    @TempDir
    Path folder;

    private final String name = SharedKafka.newName();
    private String topic = SharedKafka.newTopic(1);
    private String lanes = "[]";
    private String rule = LOG;
    private String otherSource = "";
    private String otherSink = "";

    @BeforeEach
    void emptyRedis() {
        redis("FLUSHALL");
    }

    private Config config(String dataDir) throws IOException {
        return ConfigLoader.load(Files.writeString(folder.resolve("worker.yaml"), """
                name: %s
                dataDir: %s
                sources:
                  in: { type: kafka, servers: "%s", topics: [%s], format: maxwell, properties: { metadata.max.age.ms: 200, heartbeat.interval.ms: 100, fetch.max.wait.ms: 50 } }
                  %s
                sinks:
                  cache: { type: redis, uri: "%s", lanes: %s }
                  %s
                rules: [%s]
                """.formatted(
                name, dataDir, SharedKafka.servers(), topic, otherSource, REDIS.uri(), lanes, otherSink, rule)));
    }

    private Pipeline start(String dataDir) throws Exception {
        Pipeline pipeline = Pipeline.start(Wiring.pipeline(config(dataDir)));
        pipeline.ready().get(30, TimeUnit.SECONDS);
        return pipeline;
    }

    private static String insert(int id, String state) {
        return "{\"database\":\"shop\",\"table\":\"orders\",\"type\":\"insert\",\"ts\":1700000000,\"data\":{\"id\":%d,\"state\":\"%s\"}}"
                .formatted(id, state);
    }

    private void send(int... ids) {
        SharedKafka.produce(
                topic, 0, IntStream.of(ids).mapToObj(id -> insert(id, "new")).toArray(String[]::new));
    }

    private List<String> redis(String command, Object... arguments) {
        return admin.call(REDIS, command, arguments).stream()
                .map(reply -> reply instanceof byte[] bytes ? new String(bytes, UTF_8) : String.valueOf(reply))
                .toList();
    }

    private void awaitLog(String... ids) {
        await().atMost(PATIENCE)
                .untilAsserted(() -> assertThat(redis("LRANGE", "log", 0, -1)).containsExactly(ids));
    }

    private void awaitValue(String key, String value) {
        await().atMost(PATIENCE)
                .untilAsserted(() -> assertThat(redis("GET", key)).containsExactly(value));
    }

    private static void until(Callable<Boolean> condition) {
        await().atMost(PATIENCE).until(condition);
    }

    private void assertStops(String... words) throws IOException {
        try (Pipeline worker = Pipeline.start(Wiring.pipeline(config("data")))) {
            assertThatThrownBy(() -> worker.ended().get(30, TimeUnit.SECONDS))
                    .cause()
                    .hasMessageContainingAll(words);
        }
    }

    private void resetOffsetTo(long offset) {
        SharedKafka.server()
                .call(kafka -> kafka.alterConsumerGroupOffsets(
                                name, Map.of(new TopicPartition(topic, 0), new OffsetAndMetadata(offset)))
                        .all());
    }

    @Test
    void beginsAtTheEndPassesAbortedMessagesAndRewritesALostRedis() throws Exception {
        send(1);
        try (Pipeline worker = start("data");
                KafkaProducer<String, String> producer = new KafkaProducer<>(
                        Map.of("bootstrap.servers", SharedKafka.servers(), "transactional.id", name),
                        new StringSerializer(),
                        new StringSerializer())) {
            producer.initTransactions();
            producer.beginTransaction();
            producer.send(new ProducerRecord<>(topic, insert(2, "new"))).get();
            producer.abortTransaction();
            producer.beginTransaction();
            producer.send(new ProducerRecord<>(topic, insert(3, "new"))).get();
            producer.commitTransaction();
            awaitLog("3");
            until(() -> SharedKafka.server()
                            .call(kafka -> kafka.listConsumerGroupOffsets(name).partitionsToOffsetAndMetadata())
                            .get(new TopicPartition(topic, 0))
                            .offset()
                    == 5);
            assertThat(worker.status().lanes().get(0).lagChanges()).isZero();
            assertThat(worker.status().sources().get(0).partitions()).containsExactly(topic + "/0");

            redis("FLUSHALL");
            awaitLog("3");
        }
    }

    @Test
    void aNewSinkBeginsWhereTheOthersStandAlsoWhenItIsRewritten() throws Exception {
        try (Pipeline unused = start("data")) {
            send(1, 2);
            awaitLog("1", "2");
        }
        send(3);
        otherSink = "later: { type: redis, uri: '%s' }".formatted(REDIS.uri());
        rule += "," + LOG.replace("log", "late").replace("cache", "later");
        try (Pipeline unused = start("another")) {
            until(() -> redis("LRANGE", "late", 0, -1).equals(List.of("3")));
            awaitLog("1", "2", "3");
            redis("FLUSHALL");
            send(4);
            until(() -> redis("LRANGE", "late", 0, -1).equals(List.of("3", "4")));
        }
    }

    @Test
    void aSinkWithoutProgressOfItsOwnGoesOnFromTheGroupOnAnotherWorker() throws Exception {
        List<String> calls = new CopyOnWriteArrayList<>();
        Sink sink = new Sink() {
            @Override
            public void open(Map<String, String> options) {
                calls.add("open");
            }

            @Override
            public void write(List<Write> writes) {
                writes.forEach(write -> calls.add(write.key()));
            }

            @Override
            public void close() {
                calls.add("close");
            }
        };
        for (int id = 1; id <= 2; id++) {
            send(id);
            try (Millrace unused = embed("data" + id, sink)) {
                String last = "" + id;
                until(() -> calls.contains(last));
            }
        }
        assertThat(calls).containsExactly("open", "1", "close", "open", "2", "close");
    }

    private Millrace embed(String dataDir, Sink sink) {
        return Millrace.builder(name)
                .set("dataDir", folder.resolve(dataDir).toString())
                .set("sources.in", Map.of("type", "kafka", "servers", SharedKafka.servers(), "topics", topic))
                .set("sources.in.format", "maxwell")
                .set("sources.in.start", "earliest")
                .javaSink("mine", sink)
                .set(
                        "rules",
                        List.of(Map.of("name", "all", "table", "shop.orders", "sink", "mine", "key", "${row.id}")))
                .start();
    }

    @Test
    void aNewOwnerFencesAnIdleLaneBeforeAnotherMayWrite() throws Exception {
        lanes = "[{ name: bulk, when: \"row.state == 'imported'\" }]";
        try (LaneSink frozen = anotherWorkersLane("bulk");
                Pipeline worker = start("data")) {
            until(() -> worker.status().lanes().get(0).state().equals("running"));
            assertThat(frozen.commit(List.of(), Progress.NONE).get()).isEqualTo(Outcome.DIVERGED);
        }
    }

    private LaneSink anotherWorkersLane(String lane) {
        LaneSink sink = RedisSinks.create(
                new RedisSettings(REDIS.uri(), false, null, null, null), name, "cache", lane, "another");
        PartitionedSink.of(sink).own(Set.of("in/" + topic + "/0"));
        sink.open();
        return sink;
    }

    /** To a machine that was suspended no time has passed, so the session's timeout cannot tell it of a successor. */
    @Test
    void aLaneThatOpensItsSinkAgainWritesOnlyOnceItsGroupHasAnswered() throws Exception {
        CompletableFuture<Void> tried = new CompletableFuture<>();
        List<String> keys = new CopyOnWriteArrayList<>();
        send(1);
        Sink sink = writes -> {
            if (!tried.isDone()) {
                SharedKafka.server().freeze();
                tried.complete(null);
                throw new IOException("once");
            }
            writes.forEach(write -> keys.add(write.key()));
        };
        try (Millrace unused = embed("data", sink)) {
            tried.get(30, TimeUnit.SECONDS);
            await().during(Duration.ofMillis(300)).until(keys::isEmpty);
            SharedKafka.server().thaw();
            until(() -> keys.equals(List.of("1")));
        } finally {
            SharedKafka.server().thaw();
        }
    }

    @Test
    void twoSourcesInOneGroupBothBeginAtTheirEndsAndOneStopsAlone() throws Exception {
        String other = SharedKafka.newTopic(1);
        otherSource = "other: { type: kafka, servers: '%s', topics: [%s], format: maxwell }"
                .formatted(SharedKafka.servers(), other);
        send(1);
        SharedKafka.produce(other, 0, insert(2, "new"));
        try (Pipeline unused = start("data")) {
            send(3);
            awaitLog("3");
            SharedKafka.produce(other, 0, insert(4, "new"));
            awaitLog("3", "4");
        }
        SharedKafka.produce(other, 0, insert(5, "new"));
        SharedKafka.server()
                .call(kafka -> kafka.deleteRecords(
                                Map.of(new TopicPartition(other, 0), RecordsToDelete.beforeOffset(3)))
                        .all());
        try (Pipeline worker = start("data")) {
            until(() -> worker.status().sources().get(1).state().equals("stopped"));
            assertThat(worker.status().sources().get(1).problem()).contains("no longer keeps");
            send(6);
            awaitLog("3", "4", "6");
        }
    }

    @Test
    void aBrokerThatIsSilentAtTheStartIsWaitedFor() throws Exception {
        SharedKafka.server().freeze();
        try (Pipeline worker = Pipeline.start(Wiring.pipeline(config("data")))) {
            until(() -> worker.status().sources().get(0).problem().contains("No broker"));
            assertThat(worker.ready()).isNotDone();
            SharedKafka.server().thaw();
            worker.ready().get(30, TimeUnit.SECONDS);
            send(1);
            awaitLog("1");
            until(() -> worker.status().sources().get(0).state().equals("streaming"));
        } finally {
            SharedKafka.server().thaw();
        }
    }

    @Test
    void waitsForItsTopicAndStopsAtLostMessagesUntilTheGroupIsReset() throws Exception {
        topic = SharedKafka.newName();
        try (Pipeline worker = start("data")) {
            until(() -> worker.status().sources().get(0).problem().contains("does not exist"));
            SharedKafka.server().createTopic(topic, 1);
            send(1);
            awaitLog("1");
        }
        send(2, 3);
        SharedKafka.server()
                .call(kafka -> kafka.deleteRecords(
                                Map.of(new TopicPartition(topic, 0), RecordsToDelete.beforeOffset(2)))
                        .all());
        assertStops("offsets 1 to 1", "no longer keeps", "--reset-offsets");
        resetOffsetTo(2);
        try (Pipeline unused = start("data")) {
            awaitLog("1", "3");
        }

        SharedKafka.server().call(kafka -> kafka.deleteTopics(List.of(topic)).all());
        SharedKafka.server().createTopic(topic, 1);
        send(4, 5, 6, 7);
        assertStops("created again", "--reset-offsets");
        resetOffsetTo(0);
        try (Pipeline unused = start("data")) {
            awaitLog("1", "3", "4", "5", "6", "7");
        }

        SharedKafka.server()
                .call(kafka -> kafka.deleteRecords(
                                Map.of(new TopicPartition(topic, 0), RecordsToDelete.beforeOffset(4)))
                        .all());
        redis("FLUSHALL");
        try (Pipeline worker = start("data")) {
            // A rewrite from a topic that has nothing left comes to an end.
            until(() -> !redis("KEYS", "*:partition:*").isEmpty());
            until(() -> worker.status().lanes().get(0).lagChanges() == 0);
        }
    }

    @Test
    void deadLettersKeepTheirMessageAndAreRetriedUnlessSuperseded() throws Exception {
        rule =
                "{ name: size, table: shop.orders, sink: cache, as: zset, key: sizes, member: '${row.id}', score: '${row.state}' }";
        List<Retried> results = new ArrayList<>();
        try (Pipeline worker = start("data")) {
            SharedKafka.produce(topic, 0, insert(1, "bad"), "not JSON", insert(2, "bad"), insert(2, "7"));
            until(() -> redis("ZCARD", "sizes").equals(List.of("1")));
            worker.deadLetterAdmin()
                    .retry(Set.of("(message)"), Wiring.retryRules(config("data"), config("data")), results::add);
        }
        assertThat(results)
                .singleElement()
                .extracting(Retried::reason)
                .asString()
                .contains("Publish it again");

        List<String> printed = new ArrayList<>();
        DeadLetterAdmin.list(Wiring.pipeline(config("data")), Set.of(), (sink, letter) -> {
            ByteWriter out = new ByteWriter(0);
            new DeadLetterJson().write(letter, sink, "", layout -> null, out);
            printed.add(out.toString());
        });
        assertThat(printed).hasSize(3);
        assertThat(printed.get(0)).contains("\"source\":\"in\"", "\"offset\":0");
        assertThat(printed.get(1))
                .contains("\"topic\":\"" + topic
                        + "\",\"partition\":0,\"offset\":1,\"message\":{\"key\":null,\"value\":\"not JSON\"}");

        rule = rule.replace("row.state", "row.id");
        Config mended = config("data");
        results.clear();
        DeadLetterAdmin.ofStopped(Wiring.pipeline(mended), deadLetterAdmin -> {
            deadLetterAdmin.retry(Set.of("size"), Wiring.retryRules(mended, mended), results::add);
            return results;
        });
        assertThat(results)
                .extracting(Retried::result)
                .containsExactly(Retried.Result.WRITTEN, Retried.Result.SUPERSEDED);
        assertThat(redis("ZRANGE", "sizes", 0, -1, "WITHSCORES")).containsExactly("1", "1", "2", "7");
    }

    @Test
    void aSlowLaneFinishesOnAnotherWorkerThatNoLongerHasItAndOverwritesNothingNewer() throws Exception {
        rule = "{ name: state, table: shop.orders, sink: cache, key: 'order:${row.id}', value: '${row.state}' }";
        lanes = "[{ name: bulk, when: \"row.state == 'imported'\", maxRate: 1/m }]";
        try (Pipeline worker = start("first")) {
            SharedKafka.produce(
                    topic,
                    0,
                    IntStream.range(0, 9).mapToObj(id -> insert(id, "imported")).toArray(String[]::new));
            SharedKafka.produce(topic, 0, insert(7, "paid"));
            awaitValue("order:7", "paid");
            until(() -> worker.status().lanes().get(1).lagChanges() > 0);
            assertThat(redis("EXISTS", "order:8")).containsExactly("0");
        }
        lanes = "[]";
        try (Pipeline worker = start("second")) {
            awaitValue("order:8", "imported");
            assertThat(redis("MGET", "order:6", "order:7")).containsExactly("imported", "paid");

            rule = rule.replace("'${row.state}'", "'${source} ${row.state}'");
            worker.replaceRules(Wiring.pipeline(config("second")));
            SharedKafka.produce(topic, 0, insert(9, "imported"));
            awaitValue("order:9", "in imported");
        }
    }
}
