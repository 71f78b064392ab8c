package io.millrace.sinks.redis;

import io.lettuce.core.cluster.SlotHash;
import io.millrace.engine.position.Progress;
import io.millrace.engine.write.Outcome;
import io.millrace.engine.write.Write;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Commits to a Redis Cluster, where only one hash slot can change atomically. Each slot has its own progress key and
 * takes its part of a batch in one script. One thread at a time owns it.
 */
final class ClusterCommitter implements ProgressStore {
    private static final int SLOTS = SlotHash.SLOT_COUNT;

    private final ClusterServers servers;
    private final String progressKey;
    private final WriterFence fence;
    private final StoredProgress[] slots = new StoredProgress[SLOTS];
    private final SlotRotation rotation = new SlotRotation();
    private final DataLossCheck dataLoss;
    private final EvictionWatch watch;

    /** The end of the last batch that every slot has its part of. */
    private Progress committed = Progress.NONE;

    private volatile Progress earliest = Progress.NONE;
    private boolean slotsMissing;

    ClusterCommitter(ClusterServers servers, OwnKeys keys, String instance, EvictionWatch watch) {
        this.watch = watch;
        this.servers = servers;
        dataLoss = new DataLossCheck(servers, rotation);
        progressKey = keys.progress();
        fence = new WriterFence(servers, instance, keys.writer());
    }

    @Override
    public Progress open(EvictedProgress evicted) {
        servers.takeReplaced();
        fence.acquire(watch.hasEvicted());
        StoredProgress[] found = readAll();
        IntFunction<Progress> remembered = slot -> evicted.isFirstOpen() ? evicted.stored() : slots[slot].progress();
        Map<Integer, Progress> standIns = evicted.ofSlots(
                slot -> !found[slot].exists(),
                slot -> unlessNone(found[slot].progress()),
                slot -> unlessNone(remembered.apply(slot)),
                ProgressOrder::earlier);
        evicted.boundByNeighbours(slot -> unlessNone(found[slot].progress()));
        System.arraycopy(found, 0, slots, 0, SLOTS);
        assumeEvicted(standIns);
        slotsMissing = Arrays.stream(slots).anyMatch(slot -> !slot.exists() && !slot.isEvicted());
        findEarliest();
        committed = earliest;
        dataLoss.restart();
        return earliest;
    }

    /** In steps, so that only distinct values are held. */
    private StoredProgress[] readAll() {
        StoredProgress[] found = new StoredProgress[SLOTS];
        Map<String, StoredProgress> parsed = new HashMap<>();
        for (int from = 0; from < SLOTS; from += 1024) {
            List<Object> replies =
                    get(IntStream.range(from, from + 1024).boxed().toList());
            for (int i = 0; i < replies.size(); i++) {
                Object reply = replies.get(i);
                String key = key(from + i);
                found[from + i] = reply instanceof byte[]
                        ? parsed.computeIfAbsent(Replies.text(reply), text -> StoredProgress.parse(text, key))
                        : StoredProgress.parse(servers, key, reply);
            }
        }
        return found;
    }

    private static @Nullable Progress unlessNone(Progress progress) {
        return progress.equals(Progress.NONE) ? null : progress;
    }

    private void assumeEvicted(Map<Integer, Progress> bySlot) {
        IdentityHashMap<Progress, StoredProgress> values = new IdentityHashMap<>();
        bySlot.forEach((slot, progress) -> slots[slot] = values.computeIfAbsent(progress, StoredProgress::evicted));
    }

    @Override
    public Outcome commit(List<Write> writes, Progress progress) {
        return commit(SlotBatch.bySlot(writes, write -> !hasTaken(write)), progress);
    }

    @Override
    public Outcome amend(List<Write> writes) {
        return commit(SlotBatch.bySlot(writes, write -> true), committed);
    }

    private Outcome commit(Map<Integer, SlotBatch> parts, Progress progress) {
        if (dataLoss.isDue() && !nodesKeptData()) {
            return Outcome.DIVERGED;
        }
        // A slot that lacks a source hides all progress in it, just as a missing key does.
        slotsMissing |=
                !earliest.sources().keySet().containsAll(progress.sources().keySet());
        // First and alone: a writer that was replaced must not reach the slots that its successor has yet to write.
        Outcome outcome = fence.heartbeat(false);
        if (outcome instanceof Outcome.Done) {
            outcome = store(parts, progress, false);
        }
        if (outcome instanceof Outcome.Done) {
            committed = progress;
            if (slotsMissing) {
                slotsMissing = false;
                findEarliest();
            }
        }
        return outcome;
    }

    @Override
    public Outcome probe() {
        if (!nodesKeptData()) {
            return Outcome.DIVERGED;
        }
        if (!fence.expected().exists() && committed.equals(Progress.NONE)) {
            return fence.probeUnwritten();
        }
        Outcome outcome = fence.heartbeat(true);
        if (outcome instanceof Outcome.Done && !slotsMissing) {
            outcome = store(new HashMap<>(), committed, true);
            findEarliest();
        }
        return outcome;
    }

    private boolean nodesKeptData() {
        if (!dataLoss.passes(this::areStored)) {
            return false;
        }
        findEarliest();
        return true;
    }

    /** Whether those slots hold what was stored, or have had it evicted. */
    private boolean areStored(List<Integer> samples) {
        List<Object> replies = get(samples);
        Map<Integer, Progress> missing = new HashMap<>();
        for (int i = 0; i < samples.size(); i++) {
            int slot = samples.get(i);
            StoredProgress found = StoredProgress.parse(servers, key(slot), replies.get(i));
            if (!found.exists() && slots[slot].hasProgress()) {
                missing.put(slot, slots[slot].progress());
            } else if (!found.text().equals(slots[slot].text())) {
                return false;
            }
        }
        if (!watch.confirms(List.copyOf(missing.keySet()))) {
            return false;
        }
        assumeEvicted(missing);
        return true;
    }

    private Outcome store(Map<Integer, SlotBatch> parts, Progress progress, boolean idle) {
        // All, as long as a missing key would hide all progress.
        rotation.addTo(parts, slotsMissing);
        Map<Progress, StoredProgress> values = new HashMap<>();
        IdentityHashMap<StoredProgress, StoredProgress> successors = new IdentityHashMap<>();
        List<SlotBatch> sent = new ArrayList<>();
        List<StoredProgress> nexts = new ArrayList<>();
        for (SlotBatch part : parts.values()) {
            StoredProgress own = slots[part.slot()];
            StoredProgress next = successors.computeIfAbsent(
                    own, old -> values.computeIfAbsent(ProgressOrder.advanced(old.progress(), progress), fence::next));
            if (!part.writes().isEmpty() || !own.exists() || !next.progress().equals(own.progress())) {
                sent.add(part);
                nexts.add(next);
            }
        }
        List<Object> replies = SlotBatch.run(
                servers,
                sent,
                i -> request(sent.get(i), nexts.get(i)),
                diverged -> watch.evictsAnyKey() && areStored(diverged));
        return SlotBatch.outcome(
                servers, sent, replies, idle, i -> slots[sent.get(i).slot()] = nexts.get(i));
    }

    private Request request(SlotBatch part, StoredProgress next) {
        CommitScript.Swap swap = new CommitScript.Swap(key(part.slot()), slots[part.slot()], next);
        return CommitScript.request(part.slot(), part.writes(), List.of(swap.guard()), part.unusedKey(this::key));
    }

    @Override
    public Progress earliestKept() {
        return distinctProgress()
                .filter(progress -> !progress.equals(Progress.NONE))
                .reduce(ProgressOrder::earlier)
                .orElse(Progress.NONE);
    }

    @Override
    public Progress resumePoint() {
        return earliest;
    }

    @Override
    public Progress frontier() {
        return distinctProgress().reduce(committed, ProgressOrder::advanced);
    }

    @Override
    public boolean hasTaken(Write write) {
        return write.change().isTakenBy(slots[Request.slotOf(write)].progress());
    }

    private void findEarliest() {
        earliest = distinctProgress().reduce(ProgressOrder::earlier).orElseThrow();
    }

    private Stream<Progress> distinctProgress() {
        Set<StoredProgress> distinct = Collections.newSetFromMap(new IdentityHashMap<>());
        Collections.addAll(distinct, slots);
        return distinct.stream().map(StoredProgress::progress);
    }

    private List<Object> get(List<Integer> wanted) {
        return servers.run(
                wanted.stream().map(slot -> Request.of("GET", key(slot))).toList());
    }

    private String key(int slot) {
        return OwnKeys.inSlot(progressKey, slot);
    }
}
