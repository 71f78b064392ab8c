package io.millrace.sinks.redis;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.write.Outcome;
import io.millrace.engine.write.Write;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Commits a worker's batches to a Redis Cluster. Each hash slot has a {@link SlotMark} for each partition, and takes its
 * part of a batch in one script, if those that the part advances are as expected. One thread at a time owns it.
 */
final class ClusterPartitionCommitter implements ProgressStore {

    /** The marks that one slot gets with its part, by field. */
    private record Step(SlotBatch part, Map<Integer, SlotMark> marks) {}

    private final ClusterServers servers;

    /** Their indexes are those of their fields. The worker's own field follows. */
    private final List<String> partitions;

    private final List<PartitionCheckpoints> checkpoints;
    private final SlotMarks slots;
    private final SlotRotation rotation = new SlotRotation();
    private final DataLossCheck dataLoss;
    private final EvictionWatch watch;
    private long stamp = UUID.randomUUID().getLeastSignificantBits();

    /** The end of the last batch that every slot has its part of. */
    private Progress committed = Progress.NONE;

    private volatile Progress earliest = Progress.NONE;

    ClusterPartitionCommitter(
            ClusterServers servers, OwnKeys keys, String instance, Set<String> owned, EvictionWatch watch) {
        this.watch = watch;
        this.servers = servers;
        dataLoss = new DataLossCheck(servers, rotation);
        partitions = owned.stream().sorted().toList();
        checkpoints = partitions.stream()
                .map(name -> new PartitionCheckpoints(keys, name))
                .toList();
        slots = new SlotMarks(
                servers,
                keys.partitions(),
                Stream.concat(partitions.stream(), Stream.of("worker:" + StoredProgress.encoded(instance)))
                        .toList(),
                watch);
    }

    @Override
    public Progress open(EvictedProgress evicted) {
        servers.takeReplaced();
        slots.read(evicted);
        // Second, since another worker stores a checkpoint before any slot reaches it.
        checkpoints.forEach(each -> each.read(servers));
        if (watch.evictsAnyKey() || watch.hasEvicted()) {
            checkpoints.forEach(
                    each -> List.of(evicted.known(), evicted.stored()).forEach(each::assume));
        }
        earliest = find(PartitionCheckpoints::reachedBy);
        committed = earliest;
        dataLoss.restart();
        return earliest;
    }

    @Override
    public Outcome commit(List<Write> writes, Progress progress) {
        if (dataLoss.isDue() && !nodesKeptData()) {
            return Outcome.DIVERGED;
        }
        boolean first = storeCheckpoints(progress);
        Map<Integer, SlotBatch> parts = SlotBatch.bySlot(writes, write -> !hasTaken(write));
        // A slot without a mark would hide all of a partition's progress.
        rotation.addTo(parts, first);
        Outcome outcome = store(advance(parts, progress), false);
        if (outcome instanceof Outcome.Done) {
            Map<String, SourceProgress> reached = new HashMap<>(committed.sources());
            reached.putAll(progress.only(Set.copyOf(partitions)).sources());
            committed = new Progress(reached);
            if (first) {
                earliest = find(PartitionCheckpoints::reachedBy);
            }
        }
        return outcome;
    }

    /** Tells whether some partition's is the first. */
    private boolean storeCheckpoints(Progress progress) {
        List<Request> requests = new ArrayList<>();
        boolean first = false;
        for (int i = 0; i < partitions.size(); i++) {
            SourceProgress next = progress.of(partitions.get(i));
            SourceProgress last = committed.of(partitions.get(i));
            if (next != null && !next.equals(last)) {
                requests.addAll(checkpoints.get(i).add(next, last));
                first |= last == null || !last.journalId().equals(next.journalId());
            }
        }
        List<Object> replies = servers.run(requests);
        for (int i = 0; i < replies.size(); i++) {
            servers.checked(requests.get(i).slot(), replies.get(i));
        }
        return first;
    }

    /** A slot never goes back, since it would then take writes again. */
    private List<Step> advance(Map<Integer, SlotBatch> parts, Progress progress) {
        List<Step> steps = parts.values().stream()
                .map(part -> new Step(part, new HashMap<>()))
                .toList();
        for (int field = 0; field < partitions.size(); field++) {
            SourceProgress next = progress.of(partitions.get(field));
            if (next != null) {
                SlotMark mark = SlotMark.of(SlotMark.journalOf(next.journalId()), next.version(), ++stamp);
                for (Step step : steps) {
                    if (!slots.get(field, step.part().slot()).hasTaken(next.journalId(), next.version())) {
                        step.marks().put(field, mark);
                    }
                }
            }
        }
        Map<SlotMark, SlotMark> renewed = new HashMap<>();
        return steps.stream()
                .filter(step -> !step.marks().isEmpty() || !step.part().writes().isEmpty())
                .map(step -> guardWrites(step, renewed))
                .toList();
    }

    /** A page of look-ups writes for a partition without advancing it, and that partition's next owner must stop it too. */
    private Step guardWrites(Step step, Map<SlotMark, SlotMark> renewed) {
        boolean guarded = !step.marks().isEmpty()
                && step.part().writes().stream().allMatch(write -> step.marks().containsKey(fieldOf(write)));
        if (guarded) {
            return step;
        }
        Step all = renew(step.part(), partitions.size(), renewed);
        all.marks().putAll(step.marks());
        return all;
    }

    /** Negative if its partition is not one of these. */
    private int fieldOf(Write write) {
        return Collections.binarySearch(partitions, write.change().source());
    }

    /** Gives the first fields new stamps, so that nothing which expects the old ones can land. */
    private Step renew(SlotBatch part, int fields, Map<SlotMark, SlotMark> renewed) {
        Map<Integer, SlotMark> marks = new HashMap<>();
        for (int field = 0; field < fields; field++) {
            marks.put(
                    field,
                    renewed.computeIfAbsent(
                            slots.get(field, part.slot()), old -> SlotMark.of(old.journal(), old.version(), ++stamp)));
        }
        return new Step(part, marks);
    }

    /** The worker's own field fences a retry whose partitions it no longer has. */
    @Override
    public Outcome amend(List<Write> writes) {
        return renewAll(SlotBatch.bySlot(writes, write -> true), partitions.size() + 1);
    }

    /** Makes sure that no batch of these partitions which is on its way can land in any slot. */
    Outcome fenceAll() {
        Map<Integer, SlotBatch> parts = new HashMap<>();
        rotation.addTo(parts, true);
        return partitions.isEmpty() ? Outcome.DONE : renewAll(parts, partitions.size());
    }

    private Outcome renewAll(Map<Integer, SlotBatch> parts, int fields) {
        Map<SlotMark, SlotMark> renewed = new HashMap<>();
        return store(
                parts.values().stream()
                        .map(part -> renew(part, fields, renewed))
                        .toList(),
                false);
    }

    private Outcome store(List<Step> steps, boolean idle) {
        List<SlotBatch> parts = steps.stream().map(Step::part).toList();
        List<Object> replies = SlotBatch.run(
                servers,
                parts,
                i -> request(steps.get(i)),
                diverged -> watch.evictsAnyKey() && slots.areStored(diverged));
        return SlotBatch.outcome(servers, parts, replies, idle, stored -> {
            Step step = steps.get(stored);
            step.marks().forEach((field, mark) -> slots.set(field, step.part().slot(), mark));
        });
    }

    private Request request(Step step) {
        SlotBatch part = step.part();
        List<CommitScript.Guard> guards = new ArrayList<>(step.marks().size());
        step.marks().forEach((field, mark) -> guards.add(slots.guard(field, part.slot(), mark)));
        return CommitScript.request(part.slot(), part.writes(), guards, part.unusedKey(slots::key));
    }

    @Override
    public Outcome probe() {
        if (!nodesKeptData()) {
            return Outcome.DIVERGED;
        }
        Map<Integer, SlotBatch> parts = new HashMap<>();
        rotation.addTo(parts, false);
        return store(advance(parts, committed), true);
    }

    private boolean nodesKeptData() {
        if (!dataLoss.passes(slots::areStored)) {
            return false;
        }
        earliest = find(PartitionCheckpoints::reachedBy);
        return true;
    }

    @Override
    public Progress resumePoint() {
        return earliest;
    }

    @Override
    public Progress frontier() {
        return committed.union(find(PartitionCheckpoints::frontierOf));
    }

    @Override
    public boolean hasTaken(Write write) {
        ChangeView change = write.change();
        int field = fieldOf(write);
        return field >= 0
                && slots.get(field, Request.slotOf(write))
                        .hasTaken(change.transaction().journalId(), change.version());
    }

    private Progress find(BiFunction<PartitionCheckpoints, List<SlotMark>, @Nullable SourceProgress> choice) {
        Map<String, SourceProgress> found = new HashMap<>();
        for (int field = 0; field < partitions.size(); field++) {
            SourceProgress place = choice.apply(checkpoints.get(field), slots.ofField(field));
            if (place != null) {
                found.put(partitions.get(field), place);
            }
        }
        return new Progress(found);
    }
}
