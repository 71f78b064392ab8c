package io.millrace.sinks.redis;

import java.nio.file.Path;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Whose progress a lane stores: its own as a whole, or that of each partition that it has.
 *
 * @param subject how a message names the progress
 */
record ProgressScheme(EvictionAwareCommitter committer, RetryMarks marks, LaneList lanes, String subject) {
    /** One writer holds the lane. */
    static ProgressScheme wholeLane(
            Servers servers, OwnKeys keys, String instance, EvictionWatch watch, @Nullable Path noteFile) {
        ProgressStore store = servers instanceof ClusterServers cluster
                ? new ClusterCommitter(cluster, keys, instance, watch)
                : new SingleCommitter((SingleServer) servers, keys, instance, watch);
        return new ProgressScheme(
                new EvictionAwareCommitter(store, watch, servers instanceof ClusterServers, noteFile),
                new RetryMarks(servers, keys.retry()),
                new LaneList(servers, keys, false),
                "The Redis key " + keys.progress());
    }

    /** Several workers share the lane. */
    static ProgressScheme perPartition(
            Servers servers,
            OwnKeys keys,
            String instance,
            Set<String> partitions,
            EvictionWatch watch,
            @Nullable Path noteFile) {
        ProgressStore store = servers instanceof ClusterServers cluster
                ? new ClusterPartitionCommitter(cluster, keys, instance, partitions, watch)
                : new PartitionCommitter((SingleServer) servers, keys, instance, partitions, watch);
        return new ProgressScheme(
                new EvictionAwareCommitter(store, watch, servers instanceof ClusterServers, noteFile),
                new RetryMarks(servers, keys.retry(instance)),
                new LaneList(servers, keys, true),
                "The progress of its partitions in Redis");
    }
}
