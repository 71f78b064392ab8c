package io.millrace.perf.guarantees.rig;

import io.lettuce.core.cluster.SlotHash;
import io.millrace.tools.servers.RedisAdmin;
import io.millrace.tools.servers.RedisCluster;
import io.millrace.tools.servers.RedisSentinelGroup;
import io.millrace.tools.servers.RedisServer;
import io.millrace.tools.servers.TcpProxy;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/** The Redis servers of a rig, in any topology. One thread controls them; any may ask where a key lives. */
public final class Redis implements AutoCloseable {
    private final RedisAdmin admin = new RedisAdmin();
    private @Nullable RedisServer single;
    private @Nullable TcpProxy proxy;
    private @Nullable RedisSentinelGroup group;
    private @Nullable RedisCluster cluster;

    public Redis(Topology topology) {
        switch (topology) {
            case STANDALONE, SEARCH, KAFKA, STANDBY -> {
                single = RedisServer.start("--rdbcompression", "no");
                proxy = TcpProxy.start(single.port());
            }
            case SENTINEL -> group = RedisSentinelGroup.start();
            case CLUSTER -> cluster = RedisCluster.start();
        }
    }

    /** The sink's settings, as part of a YAML mapping. */
    public String settings() {
        if (cluster != null) {
            return "cluster: true, uri: '" + cluster.uri() + "'";
        }
        return "uri: '" + (group != null ? group.uri() : "redis://127.0.0.1:" + proxy().port()) + "'";
    }

    public RedisAdmin admin() {
        return admin;
    }

    /** What stands between Millrace and a standalone server. */
    public TcpProxy proxy() {
        return Objects.requireNonNull(proxy);
    }

    public RedisSentinelGroup group() {
        return Objects.requireNonNull(group);
    }

    public RedisCluster cluster() {
        return Objects.requireNonNull(cluster);
    }

    public RedisServer primaryOf(String key) {
        if (cluster != null) {
            return cluster.primary(cluster.shardOf(SlotHash.getSlot(key)));
        }
        return group != null ? group.primary() : Objects.requireNonNull(single);
    }

    public List<RedisServer> primaries() {
        return cluster == null
                ? List.of(primaryOf(""))
                : IntStream.range(0, RedisCluster.SHARDS)
                        .mapToObj(cluster::primary)
                        .toList();
    }

    void flush() {
        primaries().forEach(server -> admin.call(server, "FLUSHALL"));
    }

    @Override
    public void close() {
        CloseHelper.closeAll(proxy, single, group, cluster, admin);
    }
}
