package io.millrace.sinks.redis;

import io.lettuce.core.cluster.SlotHash;
import io.millrace.engine.position.Progress;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BinaryOperator;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Tells a committer, during one {@link Committer#open}, what the progress keys that Redis has evicted held. One server counts as
 * slot 0. One thread at a time owns it.
 */
final class EvictedProgress {
    private final EvictionWatch watch;
    private final Progress stored;
    private final Progress known;
    private final boolean isFirstOpen;
    private final boolean hasRecord;
    private final BitSet slots = new BitSet();

    /** Those of the slots that were judged by their neighbours, each with its node. */
    private final Map<Integer, NodeStats> inherited = new HashMap<>();

    private Map<NodeStats, Progress> furthestByNode = Map.of();
    private boolean asked;

    /**
     * Makes one that has found nothing evicted yet.
     *
     * @param stored Redis had every write up to here
     * @param known the lane's own record
     * @param hasRecord false if nothing says whether Redis had anything
     */
    EvictedProgress(EvictionWatch watch, Progress stored, Progress known, boolean isFirstOpen, boolean hasRecord) {
        this.watch = watch;
        this.stored = stored;
        this.known = known;
        this.isFirstOpen = isFirstOpen;
        this.hasRecord = hasRecord;
    }

    Progress stored() {
        return stored;
    }

    Progress known() {
        return known;
    }

    /** Whether the committer remembers nothing itself, so that {@link #stored} stands for every key. */
    boolean isFirstOpen() {
        return isFirstOpen;
    }

    /** Whether a key that had progress, and is missing, was evicted. All keys must have been read before the first call. */
    boolean claim(int slot) {
        ask();
        boolean evicted = watch.explains(slot);
        if (evicted) {
            slots.set(slot);
        }
        return evicted;
    }

    private void ask() {
        if (!asked) {
            watch.read();
            asked = true;
        }
    }

    /**
     * For each slot of a cluster whose key was evicted, a progress that it has reached at least.
     *
     * @param found a slot's progress, or null if it has none
     * @param remembered what it had before, or null if that was none
     */
    <T> Map<Integer, T> ofSlots(
            IntPredicate isMissing,
            IntFunction<@Nullable T> found,
            IntFunction<@Nullable T> remembered,
            BinaryOperator<T> earlier) {
        Map<Integer, T> standIns = new HashMap<>();
        List<Integer> unexplained = new ArrayList<>();
        for (int slot = 0; slot < SlotHash.SLOT_COUNT; slot++) {
            T last = isMissing.test(slot) ? remembered.apply(slot) : null;
            if (last != null && claim(slot)) {
                standIns.put(slot, last);
            } else if (last != null || (isMissing.test(slot) && !hasRecord)) {
                unexplained.add(slot);
            }
        }
        Map<NodeStats, T> survivors = unexplained.isEmpty() ? Map.of() : byNode(found, earlier);
        for (int slot : unexplained) {
            NodeStats node = watch.evictingNodeOf(slot);
            T ofOthers = node == null ? null : survivors.get(node);
            if (node != null && ofOthers != null) {
                // After a failover, the node may have less than was stored.
                T last = remembered.apply(slot);
                standIns.put(slot, last == null ? ofOthers : earlier.apply(last, ofOthers));
                watch.inherit(node);
                slots.set(slot);
                inherited.put(slot, node);
            }
        }
        return standIns;
    }

    /** Notes that a slot which was judged by its neighbours has come no further than they have. */
    void boundByNeighbours(IntFunction<@Nullable Progress> found) {
        furthestByNode = inherited.isEmpty() ? Map.of() : byNode(found, Progress::union);
    }

    private <T> Map<NodeStats, T> byNode(IntFunction<@Nullable T> found, BinaryOperator<T> choice) {
        ask();
        Map<NodeStats, T> chosen = new HashMap<>();
        for (int slot = 0; slot < SlotHash.SLOT_COUNT; slot++) {
            T progress = found.apply(slot);
            NodeStats node = progress == null ? null : watch.evictingNodeOf(slot);
            if (node != null && progress != null) {
                chosen.merge(node, progress, (one, other) -> one.equals(other) ? one : choice.apply(one, other));
            }
        }
        return chosen;
    }

    /**
     * For each slot that was found evicted, how far it may have come beyond what it was given.
     *
     * @param unanswered the end of the batch whose reply was lost, if any
     * @param frontier the furthest that any slot has come
     */
    Map<Integer, Progress> doubts(Progress unanswered, Progress frontier) {
        Progress atMost = unanswered.union(frontier);
        Map<Integer, Progress> doubts = new HashMap<>();
        slots.stream().forEach(slot -> {
            NodeStats node = inherited.get(slot);
            doubts.put(
                    slot, node != null ? furthestByNode.getOrDefault(node, atMost) : isFirstOpen ? atMost : unanswered);
        });
        doubts.values().removeIf(Progress.NONE::equals);
        return doubts;
    }
}
