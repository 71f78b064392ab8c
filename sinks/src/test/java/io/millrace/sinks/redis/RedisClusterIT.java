package io.millrace.sinks.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.lettuce.core.cluster.SlotHash;
import io.millrace.engine.position.Progress;
import io.millrace.engine.write.FencedSink;
import io.millrace.engine.write.LaneSink;
import io.millrace.engine.write.Outcome;
import io.millrace.engine.write.WriteKind;
import io.millrace.tools.servers.RedisAdmin;
import io.millrace.tools.servers.RedisCluster;
import io.millrace.tools.servers.RedisServer;
import io.millrace.tools.writes.Batch;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class RedisClusterIT {
    private static final int LISTS = 10;

    @AutoClose
    static final RedisCluster CLUSTER = RedisCluster.start();

    @AutoClose
    static final RedisAdmin ADMIN = new RedisAdmin();

    @RegisterExtension
    final Sinks sinks = new Sinks();

    private final RedisSettings settings = new RedisSettings(CLUSTER.uri(), true, null, null, null);

    @BeforeEach
    void reset() {
        CLUSTER.awaitHealthy();
        for (int shard = 0; shard < RedisCluster.SHARDS; shard++) {
            ADMIN.call(CLUSTER.primary(shard), "FLUSHALL");
        }
    }

    @Test
    void aResyncReplacesOnlyWhatIsThereAndAnAbsentSetIsRestoredWhole() {
        MirrorContract mirror = new MirrorContract(
                sinks.create(settings, "a"), ADMIN, key -> CLUSTER.primary(CLUSTER.shardOf(SlotHash.getSlot(key))));
        mirror.replacesOnlyWhatIsThere();
        mirror.restoresAbsentSetsWhole();
    }

    private Feed feed(LaneSink sink) {
        return new Feed(
                sink,
                (batch, change) -> batch.append("list" + change % LISTS, Long.toString(change))
                        .set("{list" + change % LISTS + "}last", Long.toString(change)));
    }

    private void assertDelivered(long last) {
        for (int i = 1; i <= LISTS; i++) {
            String list = "list" + i % LISTS;
            List<String> expected = Feed.numbers(i, last, LISTS);
            RedisServer node = CLUSTER.primary(CLUSTER.shardOf(SlotHash.getSlot(list)));
            assertThat(ADMIN.call(node, "LRANGE", list, 0, -1)).isEqualTo(expected);
            assertThat(ADMIN.text(node, "GET", "{" + list + "}last")).isEqualTo(expected.get(expected.size() - 1));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"STREAM_ADD", "SET_ADD", "SET_REMOVE", "ZSET_ADD", "ZSET_REMOVE"})
    void aKeyOfAnotherTypeIsRejectedAndTheRestIsStoredOnce(WriteKind kind) {
        LaneSink sink = sinks.open(settings, "a");
        Batch batch =
                Batch.of(1).add(kind, "{a}good", "1", 0).set("{a}bad", "1").add(kind, "{a}bad", "1", 0);

        assertThat(sink.apply(batch.writes())).map(Outcome.Rejection::index).containsExactly(2);
        assertThat(Sinks.read(settings, "{a}good")).hasSize(kind.name().endsWith("ADD") ? 1 : 0);
    }

    @Test
    void aSuccessorRepeatsNothingFencesItsPredecessorAndHealsAFlushedNode() {
        LaneSink first = sinks.open(settings, "a");
        assertThat(Batch.outcome(first.probe())).isEqualTo(Outcome.DONE);
        assertThat(Sinks.lanesWithProgress(settings)).isEmpty();
        feed(first).deliverUpTo(200);
        assertThat(first.resumePoint().sources()).containsKey("db");

        LaneSink second = sinks.create(settings, "a");
        assertThat(second.open().includes(first.resumePoint())).isTrue();
        Feed feed = feed(second);
        feed.deliverUpTo(300);
        assertThat(Batch.of(301).set("zombie", "1").commitTo(first)).isEqualTo(Outcome.DIVERGED);
        assertThatThrownBy(first::open).hasMessageContaining("fenced");
        assertThat(Sinks.read(settings, "zombie")).isEmpty();
        assertThat(Sinks.lanesWithProgress(settings)).hasSize(1);

        for (int shard = 0; shard < RedisCluster.SHARDS; shard++) {
            ADMIN.call(CLUSTER.primary(shard), "FLUSHALL");
            assertThat(Batch.outcome(second.probe())).isEqualTo(Outcome.DIVERGED);
            feed.deliverUpTo(300);
            assertDelivered(300);
        }
        assertThatThrownBy(() -> sinks.open(CLUSTER.primary(0).uri())).hasMessageContaining("Set cluster: true");
    }

    /** A script that is still on its way lands only while its slot holds the value that it expects. */
    @Test
    void aSourcesFirstProgressReachesEverySlotAtOnce() {
        LaneSink sink = sinks.open(settings, "a");
        assertThat(Batch.outcome(sink.commit(List.of(), Progress.NONE))).isEqualTo(Outcome.DONE);

        Batch.of(1).set("text", "1").storeIn(sink);

        assertThat(sink.open()).isEqualTo(Batch.progress(1));
    }

    @Test
    void fencingAllReplacesEachSlotsValueAndKeepsTheProgress() {
        Batch.of(1).set("text", "1").storeIn(sinks.open(settings, "a"));
        RedisServer node = CLUSTER.primary(0);
        List<String> keys = ADMIN.call(node, "KEYS", "*progress*").stream()
                .limit(100)
                .map(String::valueOf)
                .toList();
        List<String> before =
                keys.stream().map(key -> ADMIN.text(node, "GET", key)).toList();

        LaneSink next = sinks.open(settings, "a");
        FencedSink.of(next).fenceAll();

        assertThat(keys).hasSize(100).map(key -> ADMIN.text(node, "GET", key)).doesNotContainAnyElementsOf(before);
        assertThat(next.open()).isEqualTo(Batch.progress(1));
    }

    @Test
    void aRejectedSlotHoldsProgressBackAndTheOthersDoNotRepeat() {
        LaneSink sink = sinks.open(settings, "a");
        Batch.of(1).set("text", "1").storeIn(sink);
        Batch batch = Batch.of(2).append("a", "2").append("{text}b", "2").append("text", "2");
        assertThat(batch.rejectedBy(sink, "WRONGTYPE")).containsExactly(2);
        assertThat(sink.open()).isEqualTo(Batch.progress(1));
        Batch.of(2).append("a", "2").append("{text}b", "2").storeIn(sink);
        assertThat(sink.apply(Batch.of(1).append("text", "1").append("c", "1").writes()))
                .extracting(Outcome.Rejection::index)
                .containsExactly(0);
        assertThat(Sinks.read(settings, "a")).containsExactly("2");
        assertThat(Sinks.read(settings, "{text}b")).containsExactly("2");
        assertThat(Sinks.read(settings, "c")).containsExactly("1");

        await("untouched slots are advanced")
                .atMost(Duration.ofSeconds(30))
                .until(() -> Batch.outcome(sink.probe()).equals(Outcome.DONE)
                        && sink.resumePoint().equals(Batch.progress(2)));
        assertThat(sink.open()).isEqualTo(Batch.progress(2));
    }

    @Test
    void followsASlotThroughEveryStepOfItsMove() {
        LaneSink sink = sinks.open(settings, "a");
        Feed feed = feed(sink);
        int slot = SlotHash.getSlot("list1");
        RedisServer from = CLUSTER.primary(CLUSTER.shardOf(slot));
        int to = (CLUSTER.shardOf(slot) + 1) % RedisCluster.SHARDS;
        ADMIN.call(from, "CONFIG", "RESETSTAT");
        feed.deliverUpTo(100);
        CLUSTER.beginMove(slot, to);
        feed.deliverUpTo(200);
        CLUSTER.moveKeys(slot, to, 1);
        CompletableFuture<Void> split = CompletableFuture.runAsync(() -> feed.deliverUpTo(300));
        await().until(() -> ADMIN.text(from, "INFO", "errorstats").contains("errorstat_TRYAGAIN"));
        CLUSTER.moveKeys(slot, to, 100);
        split.join();
        CLUSTER.finishMove(slot, to);
        feed.deliverUpTo(400);
        assertThat(ADMIN.text(from, "INFO", "errorstats")).contains("errorstat_ASK");
        assertDelivered(400);

        int back = (to + 1) % RedisCluster.SHARDS;
        ADMIN.call(CLUSTER.primary(to), "CONFIG", "RESETSTAT");
        CLUSTER.beginMove(slot, back);
        CompletableFuture<Outcome> revived = CompletableFuture.supplyAsync(
                () -> Batch.of(401).delete("list1").append("list1", "new").commitTo(sink));
        await().until(() ->
                ADMIN.text(CLUSTER.primary(to), "INFO", "errorstats").contains("errorstat_TRYAGAIN"));
        CLUSTER.finishMove(slot, back);
        assertThat(Batch.outcome(revived)).isEqualTo(Outcome.DONE);
        assertThat(Sinks.read(settings, "list1")).containsExactly("new");
    }

    @Test
    void rewritesWhatAFrozenPrimaryHadNotReplicated() {
        Feed feed = feed(sinks.open(settings, "a"));
        feed.deliverUpTo(100);
        CLUSTER.failOver(1);
        feed.deliverUpTo(200);
        CLUSTER.awaitHealthy();

        int shard = CLUSTER.shardOf(SlotHash.getSlot("list1"));
        RedisServer frozen = CLUSTER.primary(shard);
        ADMIN.call(CLUSTER.replica(shard), "CONFIG", "SET", "masteruser", "nobody", "masterauth", "wrong");
        ADMIN.call(frozen, "CLIENT", "KILL", "TYPE", "replica");
        feed.deliverUpTo(300);
        frozen.freeze();
        try {
            CLUSTER.awaitPromotion(shard);
            await().ignoreExceptions()
                    .until(() -> ADMIN.text(CLUSTER.primary(shard), "LINDEX", "list1", -1)
                            .equals("191"));
            feed.deliverUpTo(400);
            assertDelivered(400);
        } finally {
            frozen.thaw();
            ADMIN.call(CLUSTER.primary(shard), "CONFIG", "SET", "masteruser", "", "masterauth", "");
        }
    }
}
