package io.millrace.engine.lane;

import static java.util.Objects.requireNonNullElse;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.deadletter.DeadLetter;
import io.millrace.engine.latency.LaneLatency;
import io.millrace.engine.latency.Stage;
import io.millrace.engine.position.Progress;
import io.millrace.engine.priority.OrderedLaneSink;
import io.millrace.engine.route.LaneRouter;
import io.millrace.engine.write.Effect;
import io.millrace.engine.write.KeyTakeoverFilter;
import io.millrace.engine.write.MirrorKeeper;
import io.millrace.engine.write.Outcome;
import io.millrace.engine.write.Write;
import io.millrace.engine.write.Writes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/**
 * The ring entries that go to the sink together, and the progress that they bring. They stay in the ring until the sink
 * has them, so nothing is copied. Reused; the sink stage's thread owns it.
 */
final class Batch {
    private static final long NONE = -1;

    /** A dead letter that is yet to be made. */
    private record Failure(ChangeView change, String rule, String reason) {}

    private final Ring ring;
    private final List<Write> writes = new ArrayList<>();
    private final List<Write> survivors = new ArrayList<>();
    private final Set<Write> failed = new HashSet<>();
    private final BiConsumer<Write, String> onFailure = this::fail;
    private final Compactor compactor;
    private final @Nullable LaneRouter router;
    private final KeyTakeoverFilter takeovers;
    private final MirrorKeeper mirrors;
    private final List<Failure> failures = new ArrayList<>();
    private long[] lastOfSource;

    private long lastSequence = -1;
    private long changes;
    private long heapBytes;
    private Progress progress;

    Batch(Ring ring, LaneContext lane, Progress progress) {
        OrderedLaneSink orderedSink = lane.orderedSink();
        router = orderedSink == null ? null : orderedSink.share().newRouter();
        compactor = new Compactor(orderedSink != null);
        takeovers = new KeyTakeoverFilter();
        mirrors = lane.mirrors();
        this.ring = ring;
        this.progress = progress;
        lastOfSource = new long[lane.input().names().size()];
        Arrays.fill(lastOfSource, NONE);
    }

    /** An empty one that follows that one, which is filled no more. */
    Batch(Batch before) {
        router = before.router;
        compactor = before.compactor;
        takeovers = before.takeovers;
        mirrors = before.mirrors;
        ring = before.ring;
        progress = before.progress;
        lastOfSource = before.lastOfSource;
        lastSequence = before.lastSequence;
    }

    /** Takes the entries after the last batch, up to that sequence. */
    void fill(long upTo) {
        for (long sequence = lastSequence + 1; sequence <= upTo; sequence++) {
            take(sequence);
        }
        ring.deferral().report(upTo, upTo - lastSequence, compact());
        lastSequence = upTo;
        for (long sequence : lastOfSource) {
            if (sequence != NONE) {
                RingEntry last = ring.get(sequence);
                progress = progress.with(
                        last.change.source(), last.change.transaction().progressAt(last.passedVersion));
            }
        }
        Arrays.fill(lastOfSource, NONE);
    }

    private void take(long sequence) {
        RingEntry entry = ring.get(sequence);
        if (entry.sourceIndex >= lastOfSource.length) {
            int known = lastOfSource.length;
            lastOfSource = Arrays.copyOf(lastOfSource, entry.sourceIndex + 1);
            Arrays.fill(lastOfSource, known, lastOfSource.length, NONE);
        }
        lastOfSource[entry.sourceIndex] = sequence;
        changes += entry.passedChanges;
        heapBytes += entry.heapBytes;
        for (int i = 0; i < entry.writeCount; i++) {
            if (isLeftToCrossLaneOrder(entry) || takeovers.admits(entry.writes().get(i))) {
                Write write = ring.history().screen(entry.writes().get(i), entry);
                if (write != null && !removesAnothersKey(write)) {
                    writes.add(write);
                }
            }
        }
        for (int i = 0; i < entry.failureCount; i++) {
            Writes.Failure failure = entry.writes().failures().get(i);
            addLetter(entry.change, failure.rule(), failure.reason());
        }
    }

    /** It is asked before compaction, which would drop the other row's write in favour of the removal. */
    private boolean removesAnothersKey(Write write) {
        return write.vacates() && write.effect() == Effect.REPLACE && mirrors.isHeldByAnother(write);
    }

    /** Only the order across lanes sees all the key takeovers of a transaction that lies in several lanes. */
    private boolean isLeftToCrossLaneOrder(RingEntry entry) {
        return router != null && router.maySplit(entry.change.transaction());
    }

    /** Turns the writes that the sink refused into dead letters. A mirror's key is removed instead, and for another rule
     * the writes that they had overwritten count again. */
    void reject(List<Outcome.Rejection> rejections) {
        rejections.forEach(rejection -> fail(survivors.get(rejection.index()), rejection.reason()));
        compact();
    }

    private void fail(Write write, String reason) {
        addLetter(write.change(), write.rule(), reason);
        failed.add(write);
    }

    private void addLetter(ChangeView change, String rule, String failure) {
        boolean excused = ring.history().excuses(change, rule, failure);
        // A worker's rewrite brings back the keys that an audit had removed, so its keeper must hear of history too.
        String reason = excused && mirrors.readsTables() ? null : mirrors.letterFor(change, rule, failure);
        if (!excused && reason != null) {
            failures.add(new Failure(change, rule, reason));
        }
    }

    /** Takes out what rules have made of the changes that they miss. Such a mirror only removes keys, so that none goes stale. */
    void leaveOut(BiPredicate<String, ChangeView> missed) {
        failures.removeIf(failure -> failure.change().hasRows() && missed.test(failure.rule(), failure.change()));
        List<Write> all = List.copyOf(writes);
        writes.clear();
        for (Write write : all) {
            boolean removes = write.holder() != 0 && (write.vacates() || write.removesKey());
            if (!missed.test(write.rule(), write.change()) || removes) {
                writes.add(write);
            } else if (!write.change().isOfResync() && !write.isIfPresent()) {
                Optional.ofNullable(Writes.removalFor(write)).ifPresent(writes::add);
            }
        }
        compact();
    }

    private int compact() {
        int made = 0;
        do {
            replaceFailed();
            survivors.clear();
            made += compactor.compact(writes, survivors, onFailure);
        } while (!failed.isEmpty());
        return made;
    }

    private void replaceFailed() {
        if (!failed.isEmpty()) {
            writes.replaceAll(
                    write -> failed.contains(write) ? requireNonNullElse(Writes.removalFor(write), write) : write);
            writes.removeAll(failed);
            failed.clear();
        }
    }

    /** Every write, in order. One that is overwritten may have no value. */
    List<Write> writes() {
        return writes;
    }

    /** The writes that the sink gets. */
    List<Write> survivors() {
        return survivors;
    }

    /** Whether it has dead letters, which must be durable before it is sent. */
    boolean hasLetters() {
        return !failures.isEmpty();
    }

    @SuppressWarnings("ReferenceEquality") // Each ring entry has a view of its own.
    List<DeadLetter> letters() {
        List<DeadLetter> letters = new ArrayList<>();
        for (int i = 0; i < failures.size(); i++) {
            Failure failure = failures.get(i);
            letters.add(
                    i > 0 && failure.change() == failures.get(i - 1).change()
                            ? letters.get(i - 1).alsoFor(failure.change(), failure.rule(), failure.reason())
                            : DeadLetter.of(failure.change(), failure.rule(), failure.reason()));
        }
        return letters;
    }

    void lettersAreStored() {
        failures.clear();
    }

    Progress progress() {
        return progress;
    }

    /** Records how the batch's changes fared, and gives their entries back. The progress stays. */
    void finish(LaneLatency latency, LaneCounters counters, Downtime downtime, long sentNs, long repliedNs) {
        long delivered = 0;
        for (long sequence = ring.released() + 1; sequence <= lastSequence; sequence++) {
            RingEntry entry = ring.get(sequence);
            if (entry.hasChange && entry.pullNs != RingEntry.NOT_TIMED) {
                long pullNs = entry.pullNs;
                latency.record(Stage.PULL, pullNs, 1);
                latency.record(Stage.JOURNAL, entry.journalNs, 1);
                latency.record(Stage.RING, entry.startedNs - entry.publishedNs, 1);
                latency.record(Stage.RULES, entry.finishedNs - entry.startedNs, 1);
                if (entry.writeCount > 0) {
                    long downNs = downtime.withinNs(entry.finishedNs, sentNs);
                    latency.record(Stage.BATCH, sentNs - entry.finishedNs - downNs, 1);
                    latency.record(Stage.TOTAL, pullNs + entry.journalNs + repliedNs - entry.publishedNs, 1);
                    if (downNs > 0) {
                        latency.record(Stage.SINK, downNs + repliedNs - sentNs, 1);
                    } else {
                        delivered++;
                    }
                }
            }
        }
        if (delivered > 0) {
            latency.record(Stage.SINK, repliedNs - sentNs, delivered);
        }
        counters.add(changes, survivors.size());
        changes = 0;

        writes.clear();
        survivors.clear();
        ring.release(lastSequence, heapBytes);
        heapBytes = 0;
    }
}
