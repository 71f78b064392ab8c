package io.millrace.engine.journal;

import io.millrace.engine.frame.Blocks;
import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.frame.StreamCheckpoint;
import io.millrace.engine.position.SourceProgress;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Feeds a cursor from a journal, from a progress on, and refuses a journal that cannot go on from there. One thread at a
 * time owns it.
 */
public final class JournalFollower implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(JournalFollower.class);

    private final String label;
    private final Journal journal;
    private final RetentionHold hold;
    private final @Nullable SourceProgress start;
    private final boolean healing;

    private @Nullable JournalReader reader;
    private boolean numberingChecked;
    private boolean betweenTransactions = true;
    private long sequence;

    /**
     * Makes one that has read nothing yet.
     *
     * @param label names the one who reads, in messages
     * @param healing whether a sink has lost data, so that what the journal no longer has cannot be helped
     */
    public JournalFollower(
            String label, Journal journal, RetentionHold hold, @Nullable SourceProgress start, boolean healing) {
        this.label = label;
        this.journal = journal;
        this.hold = hold;
        this.start = start;
        this.healing = healing;
    }

    /** Begins at least that long before the entry with that sequence, if it can. It comes before any {@link #load}. */
    public void beginBefore(long entrySequence, long backMicros) {
        reader = journal.readBefore(hold, entrySequence, backMicros);
    }

    public boolean hasNext() {
        return journal.committedSequence() > sequence;
    }

    /**
     * Reads the next entry to that offset, where {@link JournalReader#MAX_ENTRY_BYTES} must be free.
     *
     * @return how many bytes the frames that the cursor now has keep in use; 0 if it has none
     */
    public int load(byte @Nullable [] into, int offset, ChangeCursor cursor) {
        JournalReader in = reader != null ? reader : open();
        sequence = in.read(into, offset);
        betweenTransactions = in.end() == Blocks.End.COMMIT;
        return in.show(cursor);
    }

    /** The same into a buffer of its own, which is about as large as the entry, and is valid until the next call. */
    public void load(ChangeCursor cursor) {
        load(null, 0, cursor);
    }

    /** The length of the large frame that the next {@link #load} goes on with, or 0. */
    public int awaitedBytes() {
        return reader == null ? 0 : reader.awaitedBytes();
    }

    /** That of the entry that was loaded last. */
    public long sequence() {
        return sequence;
    }

    /** Whether that entry ends between two transactions. */
    public boolean isBetweenTransactions() {
        return betweenTransactions;
    }

    private JournalReader open() {
        JournalReader opened = journal.read(hold, start);
        reader = opened;
        if (start == null ? opened.startsAtOrigin() : opened.reaches(start)) {
            return opened;
        }
        String source = journal.source();
        StreamCheckpoint oldest = opened.start();
        String from = start == null
                ? "all its changes"
                : "its changes after version %d at %s".formatted(start.version(), start.position());
        String gap = "%s up to version %d at %s, which were pulled before %s"
                .formatted(from, oldest.lastVersion(), oldest.position(), opened.startTime());
        if (healing) {
            LOG.error(
                    "{} cannot rewrite everything: the journal of source {} no longer has {}. Their writes stay missing"
                            + " until those rows change again. Raise journal.retain and journal.maxSize to reach further back.",
                    label,
                    source,
                    gap);
        } else if (start != null) {
            throw new UnusableJournalException(
                    source,
                    "%s needs what the journal of source %s is missing: %s.".formatted(label, source, gap),
                    null);
        } else if (oldest.continued() && !journal.isInherited()) {
            LOG.warn(
                    "{} has no progress in source {}, whose journal was lost, so it misses {}. To fill a sink, run"
                            + " millrace snapshot for its tables. A reconciliation leaves those changes unchecked.",
                    label,
                    source,
                    gap);
        }
        return opened;
    }

    /** Is told the version of each change that the cursor gives. */
    public void checkNumbering(long version) {
        if (!numberingChecked && !healing && start != null && version <= start.version()) {
            throw new UnusableJournalException(
                    journal.source(),
                    "The journal of source %s numbers its changes below those that %s has delivered."
                            .formatted(journal.source(), label),
                    null);
        }
        numberingChecked = true;
    }

    @Override
    public void close() {
        CloseHelper.close(reader);
    }
}
