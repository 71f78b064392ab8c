package io.millrace.engine.deadletter;

import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.write.FencedSink;
import io.millrace.engine.write.LaneSink;
import io.millrace.engine.write.Outcome;
import io.millrace.engine.write.Write;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes letters to an open sink exactly once. The index notes a mark before the writes go, and the sink stores that mark
 * with them. Marks rise, so the sink holds a letter's writes just if its mark for their keys is at least the letter's.
 * Whoever has the lane's turn owns it.
 */
public final class Redelivery {
    private static final Logger LOG = LoggerFactory.getLogger(Redelivery.class);

    /** A letter's id, and what its rule makes of it now. */
    public record LetterWrites(long id, List<Write> writes) {}

    private final DeadLetters letters;
    private final LaneSink sink;
    private final FencedSink fenced;

    public Redelivery(DeadLetters letters, LaneSink sink) {
        this.letters = letters;
        this.sink = sink;
        fenced = FencedSink.of(sink);
    }

    /**
     * Finds out which retries the sink holds: those that were cut short, and those that it may have lost. It must follow
     * each {@link LaneSink#open}, before anything is written.
     */
    public void reconcile() {
        List<DeadLetterIndex.Entry> sent = letters.letterIndex()
                .entries()
                .filter(entry -> entry.standing().mark() != 0)
                .toList();
        if (sent.isEmpty()) {
            return;
        }
        Map<ByteBuffer, Long> marks = marks(sent.stream().flatMap(entry -> entry.standing().keys().stream()));
        Map<Long, DeadLetterState> changed = new HashMap<>();
        int lost = 0;
        for (DeadLetterIndex.Entry entry : sent) {
            DeadLetterState standing = entry.standing();
            // A sink that keeps no marks gets each write at least once.
            long unknown = standing.isOpen() ? 0 : standing.mark();
            if (standing.keys().stream().anyMatch(key -> marks.getOrDefault(key, unknown) < standing.mark())) {
                changed.put(entry.id(), DeadLetterState.WAITING);
                lost += standing.isOpen() ? 0 : 1;
            } else if (standing.isOpen()) {
                changed.put(entry.id(), standing.as(DeadLetterState.State.RETRIED));
            }
        }
        letters.update(List.of(), changed);
        if (lost > 0) {
            LOG.warn(
                    "{} has lost the writes of {} retried dead letters. Those that a rewrite does not deliver are listed"
                            + " again: run millrace dead-letters --retry.",
                    letters.lane(),
                    lost);
        }
    }

    private Map<ByteBuffer, Long> marks(Stream<ByteBuffer> keys) {
        List<ByteBuffer> distinct = keys.distinct().toList();
        fenced.fence(distinct);
        return fenced.marks(distinct);
    }

    /**
     * Writes the letters in order, and closes them. After an exception, the sink must be opened again.
     *
     * @return the reasons for those that the sink refused, by id
     */
    public Map<Long, String> send(List<LetterWrites> batch) {
        Map<Long, String> refused = new HashMap<>();
        List<LetterWrites> rest = batch;
        while (!rest.isEmpty()) {
            sendOnce(rest, refused);
            rest = rest.stream()
                    .filter(letter -> letters.isWaiting(letter.id()) && !refused.containsKey(letter.id()))
                    .toList();
        }
        return refused;
    }

    private void sendOnce(List<LetterWrites> batch, Map<Long, String> refused) {
        List<Write> writes =
                batch.stream().flatMap(letter -> letter.writes().stream()).toList();
        List<ByteBuffer> keys = writes.stream().map(Write::copyOfKey).toList();
        // The letters' too, since the sink may have evicted a mark.
        long mark = 1
                + Stream.concat(
                                fenced.marks(keys).values().stream(),
                                letters.letterIndex()
                                        .entries()
                                        .map(entry -> entry.standing().mark()))
                        .reduce(0L, Math::max);
        Map<Long, DeadLetterState> states = new HashMap<>();
        List<Long> owners = new ArrayList<>();
        for (LetterWrites letter : batch) {
            List<ByteBuffer> own =
                    keys.subList(owners.size(), owners.size() + letter.writes().size());
            states.put(letter.id(), new DeadLetterState(DeadLetterState.State.SENDING, mark, List.copyOf(own)));
            owners.addAll(Collections.nCopies(own.size(), letter.id()));
        }
        letters.update(List.of(), states);
        Outcome outcome = sink.redeliver(writes, mark);
        if (outcome instanceof Outcome.Rejected rejected) {
            rejected.rejections().forEach(rejection -> refused.put(owners.get(rejection.index()), rejection.reason()));
            // A sink that stores in parts has taken the others.
            Map<ByteBuffer, Long> marks = fenced.marks(keys);
            states.replaceAll((id, standing) ->
                    standing.keys().stream().allMatch(key -> marks.getOrDefault(key, 0L) >= mark)
                            ? standing.as(DeadLetterState.State.RETRIED)
                            : DeadLetterState.WAITING);
        } else if (outcome instanceof Outcome.Done) {
            states.replaceAll((id, standing) -> standing.as(DeadLetterState.State.RETRIED));
        } else {
            throw new UnavailableException("The progress of " + letters.lane() + " changed during a retry.");
        }
        letters.update(List.of(), states);
    }
}
