package io.millrace.engine.journal;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.frame.Blocks;
import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.frame.FrameJoiner;
import io.millrace.engine.frame.StreamCheckpoint;
import io.millrace.engine.position.SourceProgress;
import java.io.IOException;
import java.nio.channels.ClosedByInterruptException;
import java.time.Instant;
import org.agrona.CloseHelper;
import org.agrona.concurrent.AgentTerminationException;
import org.jspecify.annotations.Nullable;

/**
 * Follows a journal, entry by entry, as far as its last commit. Each entry's checksum and sequence are checked, so damage
 * and a missing file are both noticed. One thread at a time owns it.
 */
public final class JournalReader implements AutoCloseable {
    /** The room that {@link #read} needs. */
    public static final int MAX_ENTRY_BYTES = JournalEntry.MAX_BYTES;

    private final Journal journal;
    private final RetentionHold hold;
    private final Segment first;
    private final FrameJoiner joiner = new FrameJoiner();
    private @Nullable SegmentFile file;
    private Segment segment;
    private long nextSequence;

    JournalReader(Journal journal, RetentionHold hold, Segment first) {
        this.journal = journal;
        this.hold = hold;
        this.first = first;

        segment = first;
        nextSequence = first.firstSequence();
    }

    /** Where it began to read. */
    public StreamCheckpoint start() {
        return first.checkpoint();
    }

    Instant startTime() {
        return Instant.ofEpochMilli(first.createdMs());
    }

    /** Whether nothing that the pipeline ever pulled from this source lies before {@link #start}. */
    boolean startsAtOrigin() {
        return first.firstSequence() == 1 && !first.checkpoint().continued();
    }

    /** Whether it began early enough to give all that follows the progress. */
    public boolean reaches(SourceProgress progress) {
        return first.startsBy(progress);
    }

    /**
     * Copies the next entry, which must be committed, to that offset. The methods below then describe its block.
     *
     * @param into null for a buffer of the reader's own, which is valid until the next call
     * @return its sequence
     */
    public long read(byte @Nullable [] into, int offset) {
        try {
            Segment starting = journal.segments().startingAt(nextSequence);
            if (starting != null) {
                CloseHelper.quietClose(file);
                segment = starting;
                file = new SegmentFile(starting.file());
            }
            if (!requireNonNull(file).next(into, offset) || entry().sequence() != nextSequence) {
                throw damaged(null);
            }
        } catch (ClosedByInterruptException e) {
            throw new AgentTerminationException(e);
        } catch (IOException e) {
            throw damaged(e);
        }
        hold.readingAt(nextSequence + 1);
        return nextSequence++;
    }

    /**
     * Points the cursor at the frames of the entry that was read last. It is called for every entry or for none, since a frame
     * may be cut into several.
     *
     * @return how many bytes those frames keep in use; 0 if the cursor has none yet
     */
    public int show(ChangeCursor cursor) {
        byte[] bytes = entry().bytes();
        if (!joiner.wants(end())) {
            cursor.wrap(bytes, blockOffset(), blockOffset() + blockLength());
            return JournalEntry.HEADER_BYTES + blockLength();
        }
        byte[] frame = joiner.add(bytes, blockOffset(), blockLength());
        if (frame == null) {
            return 0;
        }
        cursor.wrap(frame, 0, frame.length);
        return frame.length;
    }

    /** The length of a frame of which {@link #show} has had only some parts, or 0. */
    int awaitedBytes() {
        return joiner.awaitedBytes();
    }

    private JournalEntry entry() {
        return requireNonNull(file).entry();
    }

    private UnusableJournalException damaged(@Nullable Throwable cause) {
        return new UnusableJournalException(
                journal.source(),
                "%s is corrupt or missing at entry %d.".formatted(segment.file(), nextSequence),
                cause);
    }

    int blockOffset() {
        return entry().blockOffset();
    }

    int blockLength() {
        return entry().blockLength();
    }

    Blocks.End end() {
        return entry().end();
    }

    @Override
    public void close() {
        CloseHelper.quietClose(file);
        hold.readingAt(Long.MAX_VALUE);
    }
}
