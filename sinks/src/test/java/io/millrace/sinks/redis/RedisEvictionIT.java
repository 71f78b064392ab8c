package io.millrace.sinks.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.lettuce.core.cluster.SlotHash;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.position.Progress;
import io.millrace.engine.write.EvictingSink;
import io.millrace.engine.write.FencedSink;
import io.millrace.engine.write.LaneSink;
import io.millrace.engine.write.Outcome;
import io.millrace.engine.write.PartitionedSink;
import io.millrace.engine.write.RecoverableSink;
import io.millrace.tools.servers.RedisAdmin;
import io.millrace.tools.servers.RedisCluster;
import io.millrace.tools.servers.RedisServer;
import io.millrace.tools.writes.Batch;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each server has really evicted. The tests then choose what goes next by deleting it, which Redis does not tell apart. */
class RedisEvictionIT {
    private static final String PARTITION = "events/t/0";

    @AutoClose
    static final RedisAdmin ADMIN = new RedisAdmin();

    @TempDir
    private Path folder;

    private final List<LaneSink> made = new ArrayList<>();

    @AfterEach
    void close() {
        made.forEach(LaneSink::close);
    }

    private static void startEvicting(RedisServer server, String key) {
        ADMIN.call(server, "SET", key, "");
        ADMIN.call(server, "CONFIG", "SET", "maxmemory-policy", "allkeys-lru");
        ADMIN.call(server, "CONFIG", "SET", "maxmemory", 1);
        await().until(() -> ADMIN.call(server, "DBSIZE").equals(List.of(0L)));
        ADMIN.call(server, "CONFIG", "SET", "maxmemory", "1gb");
    }

    private static void evict(RedisServer server, String pattern) {
        String script = "for _, key in ipairs(redis.call('KEYS', ARGV[1])) do redis.call('DEL', key) end return 0";
        ADMIN.call(server, "EVAL", script, 0, pattern);
    }

    /** Those of one instance share a {@code dataDir}. */
    private LaneSink sink(RedisSettings settings, String instance, String... partitions) {
        LaneSink sink = new RedisLaneSink(
                settings, new OwnKeys("shop", "cache", "default"), instance, folder.resolve(instance));
        if (partitions.length > 0) {
            PartitionedSink.of(sink).own(Set.of(partitions));
        }
        made.add(sink);
        return sink;
    }

    private static Batch change(long number) {
        return Batch.of(number).append("list", Long.toString(number)).set("last", Long.toString(number));
    }

    private static Outcome probe(LaneSink sink) {
        return Batch.outcome(sink.probe());
    }

    @Test
    void oneServerGoesOnRepeatsNothingAndStillShowsAFlush() throws IOException {
        try (RedisServer redis = RedisServer.start();
                HoldingRelay relay = new HoldingRelay(redis.port())) {
            RedisSettings settings = Sinks.settings("redis://127.0.0.1:" + relay.port() + "?timeout=1s");
            LaneSink sink = sink(settings, "a");
            sink.open();
            assertThat(EvictingSink.of(sink).evictsAnyKey()).isFalse();
            Batch.of(1).storeIn(sink);
            startEvicting(redis, "any");
            assertThat(probe(sink)).isEqualTo(Outcome.DIVERGED);
            assertThat(sink.open()).isEqualTo(Batch.progress(1));
            assertThat(EvictingSink.of(sink).evictsAnyKey()).isTrue();
            assertThat(probe(sink)).isEqualTo(Outcome.DONE);
            assertThat(ADMIN.call(redis, "EXISTS", Sinks.KEY)).containsExactly(1L);

            // A batch that is known not to have landed comes again whole.
            evict(redis, Sinks.KEY);
            assertThat(change(2).commitTo(sink)).isEqualTo(Outcome.DIVERGED);
            assertThat(sink.open()).isEqualTo(Batch.progress(1));
            change(2).storeIn(sink);

            assertThat(FencedSink.of(sink)
                            .marks(List.of(change(2).writes().get(0).copyOfKey())))
                    .as("a retry's mark that may have been evicted")
                    .isEmpty();

            // One that lands unanswered comes again without its append, also from the next process.
            relay.hold();
            assertThatThrownBy(() -> change(3).commitTo(sink)).isInstanceOf(UnavailableException.class);
            relay.release();
            await().until(() -> ADMIN.call(redis, "LLEN", "list").equals(List.of(2L)));
            evict(redis, Sinks.KEY);
            evict(redis, "last");
            LaneSink next = sink(settings, "a");
            assertThat(next.open()).isEqualTo(Batch.progress(2));
            change(3).storeIn(next);
            assertThat(ADMIN.text(redis, "GET", "last")).isEqualTo("3");
            change(4).storeIn(next);
            assertThat(ADMIN.call(redis, "LRANGE", "list", 0, -1)).containsExactly("2", "3", "4");

            // Another process does not take the missing key for a free one.
            evict(redis, Sinks.KEY);
            CompletableFuture<Progress> rival = CompletableFuture.supplyAsync(sink(settings, "b")::open);
            next.open();
            await().pollInSameThread().until(() -> probe(next).equals(Outcome.DONE) && rival.isDone());
            assertThatThrownBy(rival::join).hasMessageContaining("fenced");

            evict(redis, Sinks.KEY);
            next.open();
            ADMIN.call(redis, "FLUSHALL");
            assertThat(change(5).commitTo(next)).isEqualTo(Outcome.DIVERGED);
            assertThat(next.open()).isEqualTo(Progress.NONE);

            // A worker's progress has a key for each partition.
            LaneSink worker = sink(settings, "w", PARTITION);
            PartitionFeed feed = new PartitionFeed(worker, 1, PARTITION);
            feed.deliverUpTo(50);
            evict(redis, "millrace:*");
            feed.deliverUpTo(100);
            evict(redis, "millrace:*");
            new PartitionFeed(sink(settings, "w", PARTITION), 2, PARTITION).deliverUpTo(150);
            PartitionFeed.assertDelivered(settings, PARTITION, 150);
        }
    }

    @Test
    void aClusterGoesOnThroughARestartAndAFailoverAndStillShowsAFlushedNode() {
        try (RedisCluster cluster = RedisCluster.start()) {
            RedisSettings settings = new RedisSettings(cluster.uri(), true, null, null, null);
            int shard = cluster.shardOf(SlotHash.getSlot("list"));
            RedisServer node = cluster.primary(shard);
            LaneSink sink = sink(settings, "a");
            sink.open();
            startEvicting(node, "list");
            ADMIN.call(cluster.replica(shard), "CONFIG", "SET", "maxmemory-policy", "allkeys-lru");
            ADMIN.call(cluster.replica(shard), "CONFIG", "SET", "maxmemory", "1gb");
            assertThat(probe(sink)).isEqualTo(Outcome.DONE);
            change(1).storeIn(sink);

            evict(node, "*:progress:*");
            change(2).storeIn(sink);
            assertThat(probe(sink)).isEqualTo(Outcome.DONE);

            evict(node, "*:progress:*");
            LaneSink next = sink(settings, "a");
            Feed feed = new Feed(next, (batch, change) -> batch.append("list", Long.toString(change)));
            feed.deliverUpTo(60);
            assertThat(ADMIN.call(node, "LRANGE", "list", 0, -1)).isEqualTo(Feed.numbers(1, 60, 1));

            FencedSink.of(next).fenceAll();
            ADMIN.call(node, "DEL", OwnKeys.inSlot(Sinks.KEY, SlotHash.getSlot("list")));
            ADMIN.call(node, "WAIT", 1, 10_000);
            cluster.failOver(shard);
            feed.deliverUpTo(70);
            RedisServer promoted = cluster.primary(shard);
            assertThat(ADMIN.call(promoted, "LRANGE", "list", 0, -1)).isEqualTo(Feed.numbers(1, 70, 1));

            ADMIN.call(promoted, "FLUSHALL");
            assertThat(probe(next)).isEqualTo(Outcome.DIVERGED);
            assertThat(next.open()).isEqualTo(Progress.NONE);
            RecoverableSink.Remains remains = RecoverableSink.remainsOf(next, Progress.NONE);
            assertThat(remains.hasEmptyPart()).isTrue();
            assertThat(remains.ofOtherParts().includes(Batch.progress(60))).isTrue();

            // A worker has marks in the slots, and checkpoints beside them.
            List<RedisServer> nodes = IntStream.range(0, RedisCluster.SHARDS)
                    .mapToObj(cluster::primary)
                    .toList();
            startEvicting(promoted, "list");
            PartitionFeed partition = new PartitionFeed(sink(settings, "w", PARTITION), 1, PARTITION);
            partition.deliverUpTo(50);
            nodes.forEach(each -> evict(each, "millrace:*:partition*"));
            partition.deliverUpTo(100);
            nodes.forEach(each -> evict(each, "millrace:*:partition*"));
            new PartitionFeed(sink(settings, "w", PARTITION), 2, PARTITION).deliverUpTo(150);
            PartitionFeed.assertDelivered(settings, PARTITION, 150);
        }
    }
}
