package io.millrace.sinks.redis;

import io.millrace.engine.write.Outcome;
import io.millrace.engine.write.Write;
import io.millrace.engine.write.WriteKind;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntConsumer;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** Some of a batch's writes, all of one hash slot, with their indexes in the batch. */
record SlotBatch(int slot, List<Write> writes, List<Integer> indexes) {
    SlotBatch(int slot) {
        this(slot, new ArrayList<>(), new ArrayList<>());
    }

    static SlotBatch whole(List<Write> writes) {
        return new SlotBatch(
                0, writes, IntStream.range(0, writes.size()).boxed().toList());
    }

    /** The wanted writes, by their hash slots. */
    static Map<Integer, SlotBatch> bySlot(List<Write> writes, Predicate<Write> wanted) {
        Map<Integer, SlotBatch> parts = new HashMap<>();
        for (int i = 0; i < writes.size(); i++) {
            Write write = writes.get(i);
            if (wanted.test(write)) {
                parts.computeIfAbsent(Request.slotOf(write), SlotBatch::new).add(write, i);
            }
        }
        return parts;
    }

    /** Stores what Redis takes of the writes, without progress, and returns the rest. */
    static List<Outcome.Rejection> apply(Servers servers, OwnKeys keys, List<Write> writes) {
        if (servers instanceof SingleServer) {
            return whole(writes).applyTo(servers, "");
        }
        IntFunction<String> keyOfSlot = slot -> OwnKeys.inSlot(keys.progress(), slot);
        return bySlot(writes, write -> true).values().stream()
                .flatMap(part -> part.applyTo(servers, part.unusedKey(keyOfSlot)).stream())
                .toList();
    }

    /**
     * Runs each part's script, and gives the replies. Those that find their progress evicted run again: on an evicting cluster
     * most batches have one, and reading every slot again would leave no time to write.
     *
     * @param request makes the call for the part at that index, from what its slot is now expected to hold
     * @param areEvicted tells that of those slots, which are then expected to hold nothing
     */
    static List<Object> run(
            Servers servers, List<SlotBatch> parts, IntFunction<Request> request, Predicate<List<Integer>> areEvicted) {
        List<Object> replies = new ArrayList<>(
                servers.run(IntStream.range(0, parts.size()).mapToObj(request).toList()));
        List<Integer> diverged = IntStream.range(0, parts.size())
                .filter(i -> replies.get(i).equals(0L))
                .boxed()
                .toList();
        if (!diverged.isEmpty()
                && areEvicted.test(diverged.stream().map(i -> parts.get(i).slot).toList())) {
            List<Object> again =
                    servers.run(diverged.stream().map(request::apply).toList());
            for (int i = 0; i < again.size(); i++) {
                replies.set(diverged.get(i), again.get(i));
            }
        }
        return replies;
    }

    /**
     * What the replies to the parts' scripts mean for their batch.
     *
     * @param idle whether they only advance progress, which can wait while a node is full
     * @param onStored gets the index of each part that its slot has taken
     */
    static Outcome outcome(
            Servers servers, List<SlotBatch> parts, List<Object> replies, boolean idle, IntConsumer onStored) {
        List<Outcome.Rejection> rejections = new ArrayList<>();
        boolean diverged = false;
        for (int i = 0; i < parts.size(); i++) {
            SlotBatch part = parts.get(i);
            if (idle && CommitScript.isFull(replies.get(i))) {
                continue;
            }
            Outcome outcome = CommitScript.outcome(servers, part.slot, part.writes, replies.get(i));
            if (outcome instanceof Outcome.Diverged) {
                diverged = true;
            } else if (outcome instanceof Outcome.Rejected rejected) {
                // This slot stays behind, and the others drop their writes when the batch comes again.
                rejections.addAll(part.inBatch(rejected.rejections()));
            } else {
                onStored.accept(i);
            }
        }
        rejections.sort(Comparator.comparingInt(Outcome.Rejection::index));
        return diverged ? Outcome.DIVERGED : rejections.isEmpty() ? Outcome.DONE : new Outcome.Rejected(rejections);
    }

    /** The script needs one only if a write may follow a delete, as it does within a hash. */
    String unusedKey(IntFunction<String> keyOfSlot) {
        boolean needed =
                writes.size() > 1 || (writes.size() == 1 && writes.get(0).kind() == WriteKind.HASH);
        return needed ? keyOfSlot.apply(slot) + ":unused" : "";
    }

    void add(Write write, int index) {
        writes.add(write);
        indexes.add(index);
    }

    /** Turns rejections that count within this part into ones that count within the batch. */
    List<Outcome.Rejection> inBatch(List<Outcome.Rejection> rejections) {
        return rejections.stream()
                .map(rejection -> new Outcome.Rejection(indexes.get(rejection.index()), rejection.reason()))
                .toList();
    }

    SlotBatch without(List<Outcome.Rejection> rejections) {
        BitSet rejected = new BitSet();
        rejections.forEach(rejection -> rejected.set(rejection.index()));
        SlotBatch rest = new SlotBatch(slot);
        for (int i = rejected.nextClearBit(0); i < writes.size(); i = rejected.nextClearBit(i + 1)) {
            rest.add(writes.get(i), indexes.get(i));
        }
        return rest;
    }

    private List<Outcome.Rejection> applyTo(Servers servers, String unusedKey) {
        List<Outcome.Rejection> rejections = new ArrayList<>();
        SlotBatch rest = this;
        while (!rest.writes.isEmpty()) {
            Object reply = servers.call(CommitScript.request(slot, rest.writes, List.of(), unusedKey));
            if (!(CommitScript.outcome(servers, slot, rest.writes, reply) instanceof Outcome.Rejected rejected)) {
                break;
            }
            rejections.addAll(rest.inBatch(rejected.rejections()));
            rest = rest.without(rejected.rejections());
        }
        return rejections;
    }
}
