package io.millrace.sinks.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.lettuce.core.cluster.SlotHash;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.dictionary.Dictionary;
import io.millrace.engine.dictionary.DictionaryFile;
import io.millrace.engine.dictionary.SinkDictionary;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.write.LaneSink;
import io.millrace.engine.write.Outcome;
import io.millrace.engine.write.PartitionedSink;
import io.millrace.engine.write.WriteKind;
import io.millrace.reader.api.PayloadReader;
import io.millrace.tools.servers.RedisAdmin;
import io.millrace.tools.servers.RedisCluster;
import io.millrace.tools.servers.RedisServer;
import io.millrace.tools.writes.Batch;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The sink, stepped by hand: whenever a commit is done, its payloads can be read. */
class RedisDictionaryIT {
    private static final String NOTE = "millrace:shop:cache:dictionary";
    private static final String VIEW = "0a";

    @AutoClose
    static final RedisServer REDIS = RedisServer.start();

    @AutoClose
    static final RedisAdmin ADMIN = new RedisAdmin();

    @TempDir
    Path folder;

    private final List<LaneSink> made = new ArrayList<>();
    private RedisSettings settings = Sinks.settings(REDIS.uri());
    private SinkDictionary shared = new SinkDictionary("cache");

    @BeforeEach
    void flush() {
        ADMIN.call(REDIS, "FLUSHALL");
    }

    @AfterEach
    void close() {
        made.forEach(LaneSink::close);
    }

    private LaneSink start(String dataDir) {
        shared = new SinkDictionary("cache");
        shared.allow(Set.of(VIEW));
        LaneSink sink = new RedisLaneSink(settings, new OwnKeys("shop", "cache", "default"), "a", null)
                .keeping(shared, new DictionaryFile(folder.resolve(dataDir)));
        made.add(sink);
        if (dataDir.startsWith("worker")) {
            PartitionedSink.of(sink).own(Set.of("in/t/" + made.size()));
        }
        sink.open();
        return sink;
    }

    private static Outcome probe(LaneSink sink) {
        return Batch.outcome(sink.probe());
    }

    private static String json(int id) {
        return "{\"id\":" + id + ",\"status\":\"delivered\"}";
    }

    private byte[] value(int id) {
        byte[] json = json(id).getBytes(UTF_8);
        ByteWriter out = new ByteWriter(0);
        return shared.compress(VIEW, json, json.length, out) ? out.toArray() : json;
    }

    private Batch batch(int id) {
        return Batch.of(id).add(WriteKind.SET, "order:" + id, value(id), 0);
    }

    private Dictionary train(LaneSink sink) {
        probe(sink);
        for (int id = 0; id < 1000; id++) {
            value(id);
        }
        return await().pollInterval(Duration.ofMillis(10)).until(shared::candidate, trained -> trained != null);
    }

    private Dictionary trainAndUse(LaneSink sink) {
        train(sink);
        probe(sink);
        return requireNonNull(shared.current());
    }

    private static String key(Dictionary dictionary) {
        return "millrace:dictionary:" + dictionary.id();
    }

    private void assertReadable(int id, Dictionary needed) {
        byte[] stored = requireNonNull(RedisSinks.value(settings, "order:" + id));
        assertThat(Dictionary.idNeededBy(stored, 0, stored.length)).isEqualTo(needed.id());
        assertThat(new PayloadReader()
                        .withDictionaries(key -> RedisSinks.value(settings, key))
                        .read(stored))
                .hasValue(json(id));
    }

    @Test
    void workersThatTrainAtOnceComeToUseOneDictionary() {
        LaneSink first = start("worker1");
        SinkDictionary ofFirst = shared;
        train(first);
        LaneSink second = start("worker2");
        probe(second);
        value(-1);
        train(second);

        probe(first);
        probe(second);
        probe(first);
        Dictionary agreed = requireNonNull(ofFirst.current());
        assertThat(requireNonNull(shared.current()).note()).isEqualTo(agreed.note());
        assertThat(ADMIN.call(REDIS, "KEYS", "millrace:dictionary:*")).containsExactly(key(agreed));

        flush();
        Batch.of("in/t/2", 1).add(WriteKind.SET, "order:1", value(1), 0).storeIn(second);
        assertReadable(1, agreed);
    }

    @Test
    void isBackWithTheFirstPayloadAfterAFlushAndSoonAfterADelete() {
        LaneSink sink = start("a");
        Dictionary dictionary = trainAndUse(sink);
        // With no progress yet, nothing shows this flush.
        flush();
        batch(1).storeIn(sink);
        assertReadable(1, dictionary);

        flush();
        assertThat(batch(2).commitTo(sink)).isEqualTo(Outcome.DIVERGED);
        assertThat(ADMIN.call(REDIS, "DBSIZE")).containsExactly(0L);
        sink.open();
        batch(2).storeIn(sink);
        assertReadable(2, dictionary);

        ADMIN.call(REDIS, "DEL", key(dictionary), NOTE);
        probe(sink);
        assertReadable(2, dictionary);
        assertThat(Sinks.read(settings, NOTE)).containsExactly(dictionary.note().toJson());
        assertThat(Batch.of(3)
                        .set("a", "")
                        .set(key(dictionary), "")
                        .delete(NOTE)
                        .rejectedBy(sink, "keeps for itself"))
                .containsExactly(1, 2);
    }

    @Test
    void aWaitingWriteGetsItsDictionaryEvenIfTheRulesHaveLeftIt() {
        LaneSink sink = start("a");
        Dictionary dictionary = trainAndUse(sink);
        Batch waiting = batch(1);
        shared.allow(Set.of());
        flush();
        sink.open();
        probe(sink);
        assertThat(RedisSinks.value(settings, key(dictionary))).isNull();
        assertThat(folder.resolve("a")).doesNotExist();
        waiting.storeIn(sink);
        assertReadable(1, dictionary);
    }

    @Test
    void aRestartFindsItInRedisOrInTheDataDirUnlessOnlyTheNoteIsGone() {
        Dictionary dictionary = trainAndUse(start("a"));
        batch(1).storeIn(start("lost"));
        assertReadable(1, dictionary);

        ADMIN.call(REDIS, "DEL", key(dictionary));
        probe(start("a"));
        assertReadable(1, dictionary);

        flush();
        batch(2).storeIn(start("a"));
        assertReadable(2, dictionary);

        ADMIN.call(REDIS, "DEL", NOTE);
        probe(start("a"));
        assertThat(shared.wantsSamples()).isTrue();
        assertReadable(2, dictionary);
    }

    @Test
    void neverOverwritesOrTrustsAnotherContent() {
        LaneSink sink = start("a");
        Dictionary first = train(sink);
        ADMIN.call(REDIS, "SET", key(first), "another");
        probe(sink);
        Dictionary second = requireNonNull(shared.current());
        batch(1).storeIn(sink);
        assertReadable(1, second);
        assertThat(Sinks.read(settings, key(first))).containsExactly("another");

        ADMIN.call(REDIS, "SET", key(second), "another");
        probe(sink);
        assertThatThrownBy(() -> batch(2).commitTo(sink))
                .isInstanceOf(UnavailableException.class)
                .hasMessageContainingAll(key(second), "Delete the key");
        assertThat(RedisSinks.value(settings, "order:2")).isNull();
        ADMIN.call(REDIS, "DEL", key(second));
        sink.open();
        batch(2).storeIn(sink);
        assertReadable(2, second);
    }

    @Test
    void framesStayPlainWhileTheAclForbidsTheDictionary() {
        ADMIN.call(REDIS, "ACL", "SETUSER", "narrow", "on", ">pw", "+@all", "~millrace:shop:*", "~order:*");
        settings = Sinks.settings("redis://narrow:pw@127.0.0.1:" + REDIS.port());
        LaneSink sink = start("a");
        Dictionary dictionary = train(sink);
        batch(1).storeIn(sink);
        assertThat(probe(sink)).isEqualTo(Outcome.DONE);
        batch(2).storeIn(sink);
        assertThat(Sinks.read(settings, "order:2")).containsExactly(json(2));

        ADMIN.call(REDIS, "ACL", "SETUSER", "narrow", "~millrace:*");
        probe(sink);
        batch(3).storeIn(sink);
        assertReadable(3, dictionary);
    }

    @Test
    void aClusterGetsItBackAfterAFailoverToANodeThatLacksIt() {
        try (RedisCluster cluster = RedisCluster.start()) {
            settings = new RedisSettings(cluster.uri(), true, null, null, null);
            LaneSink sink = start("a");
            Dictionary dictionary = trainAndUse(sink);
            batch(1).storeIn(sink);
            assertReadable(1, dictionary);

            int shard = cluster.shardOf(SlotHash.getSlot(key(dictionary)));
            ADMIN.call(cluster.primary(shard), "DEL", key(dictionary));
            cluster.failOver(shard);
            await().atMost(Duration.ofSeconds(60))
                    .ignoreException(UnavailableException.class)
                    .until(() -> {
                        sink.open();
                        return batch(2).commitTo(sink).equals(Outcome.DONE);
                    });
            assertReadable(2, dictionary);
        }
    }
}
