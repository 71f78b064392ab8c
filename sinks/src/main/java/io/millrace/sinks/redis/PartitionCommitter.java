package io.millrace.sinks.redis;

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
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Commits a worker's batches to one primary, with a progress key for each partition. Nobody holds a partition: whoever
 * expects its stored value may replace it. One thread at a time owns it.
 */
final class PartitionCommitter implements ProgressStore {
    private final SingleServer server;
    private final List<String> partitions;

    /** Those of the partitions, and last the worker's own. */
    private final List<String> keys;

    private final String instance;
    private final String token = Long.toHexString(UUID.randomUUID().getLeastSignificantBits());
    private final Transactions transactions;
    private final EvictionWatch watch;
    private long count;
    private volatile List<StoredProgress> expected;

    PartitionCommitter(SingleServer server, OwnKeys names, String instance, Set<String> owned, EvictionWatch watch) {
        this.watch = watch;
        this.server = server;
        this.instance = instance;
        partitions = owned.stream().sorted().toList();
        keys = Stream.concat(partitions.stream().map(names::partition), Stream.of(names.worker(instance)))
                .toList();
        expected = Collections.nCopies(keys.size(), StoredProgress.NOTHING);
        transactions = new Transactions(server, this::fresh);
    }

    private StoredProgress fresh(Progress progress) {
        return StoredProgress.of(token, ++count, instance, 0, progress);
    }

    @Override
    public Progress open(EvictedProgress evicted) {
        transactions.reverseFailed();
        List<Object> replies = server.link(0).call(resp -> keys.forEach(key -> resp.command("GET", key)));
        expected = IntStream.range(0, keys.size())
                .mapToObj(i -> orEvicted(StoredProgress.parse(server, keys.get(i), replies.get(i)), i, evicted))
                .toList();
        return resumePoint();
    }

    private StoredProgress orEvicted(StoredProgress found, int index, EvictedProgress evicted) {
        if (found.exists() || index == partitions.size()) {
            return found;
        }
        StoredProgress last = StoredProgress.evicted(evicted.stored().only(Set.of(partitions.get(index))));
        return last.hasProgress() && evicted.claim(0) ? last : found;
    }

    /** A key that is expected to be missing would not show one. */
    private boolean hidesFlush() {
        return expected.stream().anyMatch(StoredProgress::isEvicted) && !watch.confirms(List.of(0));
    }

    @Override
    public Outcome commit(List<Write> writes, Progress progress) {
        List<StoredProgress> next = new ArrayList<>(expected);
        boolean moved = false;
        for (int i = 0; i < partitions.size(); i++) {
            String partition = partitions.get(i);
            SourceProgress reached = progress.of(partition);
            if (reached != null && !reached.equals(next.get(i).progress().of(partition))) {
                next.set(i, fresh(new Progress(Map.of(partition, reached))));
                moved = true;
            }
        }
        return moved ? store(writes, next) : amend(writes);
    }

    /** The worker's own key fences a retry whose partitions it no longer has. */
    @Override
    public Outcome amend(List<Write> writes) {
        List<StoredProgress> next = new ArrayList<>(expected);
        next.subList(0, writes.isEmpty() ? partitions.size() : keys.size())
                .replaceAll(stored -> fresh(stored.progress()));
        return store(writes, next);
    }

    private Outcome store(List<Write> writes, List<StoredProgress> next) {
        if (hidesFlush()) {
            return Outcome.DIVERGED;
        }
        next.replaceAll(stored -> stored.isEvicted() ? fresh(stored.progress()) : stored);
        Outcome outcome = transactions.commit(writes, swaps(next));
        if (outcome instanceof Outcome.Done) {
            expected = next;
        }
        return outcome;
    }

    private List<CommitScript.Swap> swaps(List<StoredProgress> next) {
        return IntStream.range(0, keys.size())
                .mapToObj(i -> new CommitScript.Swap(keys.get(i), expected.get(i), next.get(i)))
                .toList();
    }

    /** It writes nothing, so that a worker which has lost its partitions unawares does not disturb their new owner. */
    @Override
    public Outcome probe() {
        return hidesFlush()
                ? Outcome.DIVERGED
                : CommitScript.outcome(server, 0, List.of(), transactions.script(List.of(), swaps(expected)));
    }

    @Override
    public Progress resumePoint() {
        Map<String, SourceProgress> all = new HashMap<>();
        expected.forEach(stored -> all.putAll(stored.progress().sources()));
        return new Progress(all);
    }

    @Override
    public boolean hasTaken(Write write) {
        int index = Collections.binarySearch(partitions, write.change().source());
        return index >= 0 && write.change().isTakenBy(expected.get(index).progress());
    }
}
