package io.millrace.engine.lane;

import io.millrace.engine.position.Progress;
import io.millrace.engine.write.Write;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A ring, and the batches that are cut from it: the one to commit, and perhaps the next. The sink stage's thread owns it. */
final class BatchWindow {
    /** How far the batch has come. A commit leads back to {@link #OPEN}, or to {@link #SEALED} if the next is ready. */
    enum Phase {
        /** It has no writes, and takes more entries. Its progress may be ahead of the sink's. */
        OPEN,
        /** It is complete, and must reach the sink before another is begun. */
        SEALED,
        /** As {@link #SEALED}, and older dead letters have given way to its writes. */
        CLEARED
    }

    private final Ring ring;
    private final Batcher batcher;
    private final boolean paced;
    private Phase phase = Phase.OPEN;
    private Batch batch;
    private @Nullable Batch next;

    BatchWindow(LaneContext lane, LaneStart start, HistoryFilter history, WriteRateLimit rateLimit) {
        paced = lane.settings().maxRate() > 0;
        ring = new Ring(lane, start, history);
        batcher = new Batcher(ring, lane, rateLimit);
        batch = new Batch(ring, lane, start.of(lane.input()));
    }

    Ring ring() {
        return ring;
    }

    Batch batch() {
        return batch;
    }

    /** The progress that the last batch which has been filled brings. */
    Progress filled() {
        return (next == null ? batch : next).progress();
    }

    Phase phase() {
        return phase;
    }

    boolean isSealed() {
        return phase != Phase.OPEN;
    }

    void seal() {
        phase = Phase.SEALED;
    }

    void markCleared() {
        phase = Phase.CLEARED;
    }

    /** Fills the open batch if one is due, and seals it if that brings writes or dead letters. */
    boolean fill(long nowNs, boolean hurry) {
        long end = batcher.poll(nowNs, hurry);
        if (end == Batcher.NOT_YET) {
            return false;
        }
        batch.fill(end);
        if (!batch.writes().isEmpty() || batch.hasLetters()) {
            seal();
        }
        return true;
    }

    /**
     * The writes that the sink may send ahead. There are none unless a full batch waits behind this one, nor under a {@code
     * maxRate}, where each batch has its time.
     */
    List<Write> nextWrites(long nowNs) {
        long end = next == null && !paced ? batcher.pollAhead(nowNs) : Batcher.NOT_YET;
        if (end != Batcher.NOT_YET) {
            next = new Batch(batch);
            next.fill(end);
        }
        return next == null ? List.of() : next.survivors();
    }

    /** Puts the next batch in the place of the finished one, if there is one. */
    void moveOn() {
        phase = next == null ? Phase.OPEN : Phase.SEALED;
        if (next != null) {
            batch = next;
            next = null;
        }
    }
}
