package io.millrace.engine.journal;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.frame.Blocks;
import io.millrace.engine.frame.Checkpoint;
import io.millrace.engine.position.SourceProgress;
import java.time.Instant;
import net.openhft.chronicle.bytes.Bytes;
import net.openhft.chronicle.queue.ExcerptTailer;
import net.openhft.chronicle.wire.DocumentContext;
import org.jspecify.annotations.Nullable;

/**
 * Follows a journal, entry by entry, as far as its last commit. Chronicle passes silently over a missing file and has
 * no checksums, so each entry's own checksum and sequence are checked here. One thread at a time owns it.
 */
public final class JournalReader implements AutoCloseable {
    /** The room that {@link #read} needs. */
    public static final int MAX_ENTRY_BYTES = Entry.MAX_BYTES;

    private final Journal journal;
    private final Hold hold;
    private final Segment first;
    private final ExcerptTailer tailer;
    private final Entry entry = new Entry();
    private Segment segment;
    private long nextSequence;

    JournalReader(Journal journal, Hold hold, Segment first) {
        this.journal = journal;
        this.hold = hold;
        this.first = first;
        tailer = journal.cycles().newTailer();
        segment = first;
        nextSequence = first.firstSequence();
    }

    /** Where it began to read. */
    public Checkpoint start() {
        return first.checkpoint();
    }

    public Instant startTime() {
        return Instant.ofEpochMilli(first.createdMs());
    }

    /** Whether nothing that the pipeline ever pulled from this source lies before {@link #start}. */
    public boolean startsAtOrigin() {
        return first.firstSequence() == 1 && !first.checkpoint().continued();
    }

    /** Whether it began early enough to give all that follows the progress. */
    public boolean reaches(SourceProgress progress) {
        return first.startsBy(progress);
    }

    /**
     * Copies the next entry, which must be committed, to that offset. The methods below then describe its block.
     *
     * @return its sequence
     */
    public long read(byte[] into, int offset) {
        int length;
        try {
            length = copy(into, offset);
        } catch (RuntimeException | InternalError e) {
            throw damaged(e);
        }
        if (!entry.wrap(into, offset, length, segment.file()) || entry.sequence() != nextSequence) {
            throw damaged(null);
        }
        hold.readingAt(++nextSequence);
        return entry.sequence();
    }

    private int copy(byte[] into, int offset) {
        Segment starting = journal.segments().startingAt(nextSequence);
        if (starting != null) {
            segment = starting;
            if (!tailer.moveToIndex(journal.cycles().indexOf(starting))) {
                return 0;
            }
        }
        try (DocumentContext document = tailer.readingDocument()) {
            if (!document.isPresent()) {
                return 0;
            }
            Bytes<?> bytes = requireNonNull(document.wire()).bytes();
            return bytes.read(into, offset, (int) Math.min(bytes.readRemaining(), MAX_ENTRY_BYTES));
        }
    }

    private UnusableJournalException damaged(@Nullable Throwable cause) {
        return new UnusableJournalException(
                journal.source(),
                "%s is corrupt or missing at entry %d.".formatted(segment.file(), nextSequence),
                cause);
    }

    public int blockOffset() {
        return entry.blockOffset();
    }

    public int blockLength() {
        return entry.blockLength();
    }

    public Blocks.End end() {
        return entry.end();
    }

    @Override
    public void close() {
        tailer.close();
        hold.readingAt(Long.MAX_VALUE);
    }
}
