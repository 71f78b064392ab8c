package io.millrace.engine.lane;

import io.millrace.engine.deadletter.DeadLetter;
import io.millrace.engine.latency.LaneLatency;
import io.millrace.engine.latency.Stage;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.Transaction;
import io.millrace.engine.write.Outcome;
import io.millrace.engine.write.Write;
import io.millrace.engine.write.Writes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The ring entries that go to the sink together, and the progress that they bring. They stay in the ring until the sink
 * has them, so nothing is copied. Reused; the sink stage's thread owns it.
 */
final class Batch {
    private static final long MICROS_PER_SECOND = 1_000_000;

    private final Ring ring;
    private final List<Write> writes = new ArrayList<>();
    private final List<DeadLetter> letters = new ArrayList<>();
    private final @Nullable RingEntry[] lastOfSource;
    private long lastSequence = -1;
    private long changes;
    private Progress progress;

    Batch(Ring ring, int sources, Progress progress) {
        this.ring = ring;
        this.progress = progress;
        lastOfSource = new RingEntry[sources];
    }

    /** Takes the entries after the last batch, up to that sequence. */
    void fill(long upTo) {
        for (long sequence = lastSequence + 1; sequence <= upTo; sequence++) {
            RingEntry entry = ring.get(sequence);
            lastOfSource[entry.sourceIndex] = entry;
            changes += entry.passedChanges;
            for (int i = 0; i < entry.writes.size(); i++) {
                writes.add(entry.writes.get(i));
            }
            List<Writes.Failure> failures = entry.writes.failures();
            for (int i = 0; i < failures.size(); i++) {
                letters.add(DeadLetter.of(
                        entry.change, failures.get(i).rule(), failures.get(i).reason()));
            }
        }
        lastSequence = upTo;
        for (RingEntry last : lastOfSource) {
            if (last != null) {
                progress = progress.with(
                        last.change.source(), last.change.transaction().progressAt(last.passedVersion));
            }
        }
        Arrays.fill(lastOfSource, null);
    }

    /** Turns the writes that the sink refused into dead letters. */
    void reject(List<Outcome.Rejection> rejections) {
        BitSet refused = new BitSet();
        for (Outcome.Rejection rejection : rejections) {
            Write write = writes.get(rejection.index());
            letters.add(DeadLetter.of(write.change(), write.rule(), rejection.reason()));
            refused.set(rejection.index());
        }
        List<Write> kept = IntStream.range(0, writes.size())
                .filter(index -> !refused.get(index))
                .mapToObj(writes::get)
                .toList();
        writes.clear();
        writes.addAll(kept);
    }

    List<Write> writes() {
        return writes;
    }

    /** The dead letters that must be durable before the batch is sent. */
    List<DeadLetter> letters() {
        return letters;
    }

    Progress progress() {
        return progress;
    }

    /** Records how the batch's changes fared, and gives their entries back. The progress stays. */
    void finish(LaneLatency latency, LaneCounters counters, long sentNs, long repliedNs) {
        long delivered = 0;
        for (long sequence = ring.released() + 1; sequence <= lastSequence; sequence++) {
            RingEntry entry = ring.get(sequence);
            if (entry.hasChange) {
                long pullNs = pullNs(entry.change.transaction());
                latency.record(Stage.PULL, pullNs, 1);
                latency.record(Stage.JOURNAL, entry.journalNs, 1);
                latency.record(Stage.RING, entry.startedNs - entry.publishedNs, 1);
                latency.record(Stage.RULES, entry.finishedNs - entry.startedNs, 1);
                if (entry.writes.size() > 0) {
                    latency.record(Stage.BATCH, sentNs - entry.finishedNs, 1);
                    latency.record(Stage.TOTAL, pullNs + entry.journalNs + repliedNs - entry.publishedNs, 1);
                    delivered++;
                }
            }
        }
        if (delivered > 0) {
            latency.record(Stage.SINK, repliedNs - sentNs, delivered);
        }
        counters.add(changes, writes.size());
        changes = 0;
        writes.clear();
        ring.release(lastSequence);
    }

    /** Where the source logs whole seconds, the commit is taken to be as late in its second as it can have been. */
    private static long pullNs(Transaction transaction) {
        long roundedOffMicros = transaction.commitMicros() % MICROS_PER_SECOND == 0 ? MICROS_PER_SECOND : 0;
        return Math.max(0, transaction.receivedMicros() - transaction.commitMicros() - roundedOffMicros) * 1000;
    }
}
