package io.millrace.sinks.redis;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Tells an evicted key from a lost one. A missing key was evicted if Redis evicts, and its node has been neither flushed nor
 * replaced since the key was last known to be there. One thread at a time owns it.
 */
final class EvictionWatch {
    private final Servers servers;

    /** The runs that have been seen to evict. Their policy may have changed since. */
    private final Set<String> evictors = new HashSet<>();

    /** Each run's count of flushes, from before the keys were last checked. Empty if they never were. */
    private Map<String, Long> baseline = Map.of();

    private Map<RedisLink, NodeStats> nodes = Map.of();
    private boolean refused;

    EvictionWatch(Servers servers) {
        this.servers = servers;
    }

    /** Has it ask again although it was refused. Each refusal adds to the server's ACL log. */
    void reconnected() {
        refused = false;
    }

    /**
     * Asks every primary. It must follow the finding that a key is missing, and precede a check that keys are there.
     *
     * @return the {@link #baseline} if that check passes
     */
    Map<String, Long> read() {
        Map<RedisLink, NodeStats> now = new HashMap<>();
        Map<String, Long> flushes = new HashMap<>();
        for (int slot : servers.slotOfEachPrimary()) {
            RedisLink link = servers.link(slot);
            NodeStats node = refused ? null : NodeStats.read(link);
            if (node == null) {
                refused = true;
            } else {
                now.put(link, node);
                flushes.put(node.runId(), node.flushes());
                if (node.evictsAnyKey() && node.evictedKeys() > 0) {
                    evictors.add(node.runId());
                }
            }
        }
        evictors.retainAll(flushes.keySet());
        nodes = now;
        return flushes;
    }

    Map<String, Long> baseline() {
        return baseline;
    }

    void baseline(Map<String, Long> flushes) {
        baseline = flushes;
    }

    boolean evictsAnyKey() {
        return nodes.values().stream().anyMatch(NodeStats::evictsAnyKey);
    }

    /** On any node, since a slot may have moved. */
    boolean hasEvicted() {
        return !evictors.isEmpty();
    }

    boolean isAnyFlushed() {
        return nodes.values().stream().anyMatch(this::isFlushed);
    }

    private boolean isFlushed(NodeStats node) {
        return node.flushes() > baseline.getOrDefault(node.runId(), Long.MAX_VALUE);
    }

    /** Whether a key of that slot, which was found missing before the last {@link #read}, was evicted. */
    boolean explains(int slot) {
        NodeStats node = nodeOf(slot);
        if (node == null || !hasEvicted()) {
            return false;
        }
        return baseline.isEmpty() ? node.flushes() == 0 : baseline.containsKey(node.runId()) && !isFlushed(node);
    }

    /** Asks anew whether the keys of those slots, which are missing, were all evicted. */
    boolean confirms(List<Integer> slots) {
        if (!slots.isEmpty()) {
            read();
        }
        return slots.stream().allMatch(this::explains);
    }

    /**
     * As {@link #explains}, for a node that has other keys of the lane, and so was not emptied. It may have taken over from one that evicted.
     *
     * @return null if the key was not evicted
     */
    @Nullable
    NodeStats evictingNodeOf(int slot) {
        NodeStats node = nodeOf(slot);
        return node != null && node.evictsAnyKey() && !isFlushed(node) ? node : null;
    }

    /** Notes that the node lacks keys which its predecessor evicted. */
    void inherit(NodeStats node) {
        evictors.add(node.runId());
    }

    private @Nullable NodeStats nodeOf(int slot) {
        return nodes.get(servers.link(slot));
    }
}
