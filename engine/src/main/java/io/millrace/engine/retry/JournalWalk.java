package io.millrace.engine.retry;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.frame.FrameJoiner;
import io.millrace.engine.journal.Hold;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.journal.JournalReader;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.position.Transaction;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Goes through a journal that is not empty, as far as a lane has, and later on from there. The retry's thread owns it. */
final class JournalWalk implements AutoCloseable {
    /** How a step ended. */
    enum End {
        REACHED,
        OUT_OF_TIME,
        JOURNAL_TOO_SHORT
    }

    private final Journal journal;
    private final Hold hold;
    private final JournalReader reader;
    private final ChangeCursor cursor;
    private final FrameJoiner joiner = new FrameJoiner();
    private final ChangeView view = new ChangeView();
    private final byte[] entry = new byte[JournalReader.MAX_ENTRY_BYTES];
    private long loadedSequence;
    private boolean begun;
    /** Whether the view holds a change that the lane had not reached. */
    private boolean ahead;

    JournalWalk(Journal journal, @Nullable SourceProgress after, ChangeCursor.Filter filter) {
        this.journal = journal;
        hold = journal.newHold();
        reader = journal.read(hold, after);
        cursor = new ChangeCursor(filter, after);
    }

    /** Whether it gives every change that follows the attempt's. */
    boolean covers(Attempt attempt) {
        return journal.source().equals(attempt.change.source())
                ? reader.reaches(attempt.place)
                : reader.startsAtOrigin() || reader.start().lastVersion() <= attempt.change.version();
    }

    /** Gives the changes up to that progress to the consumer. */
    End advance(SourceProgress upTo, BooleanSupplier outOfTime, Consumer<ChangeView> consumer) {
        while (true) {
            while (ahead || (begun && cursor.next(view))) {
                Transaction transaction = view.transaction();
                ahead = view.version() - transaction.firstVersion() >= upTo.taken(transaction);
                if (ahead) {
                    return End.REACHED;
                }
                consumer.accept(view);
            }
            if (begun && cursor.transaction().progressAt(cursor.version()).includes(upTo)) {
                return End.REACHED;
            } else if (loadedSequence == journal.committedSequence()) {
                return End.JOURNAL_TOO_SHORT;
            } else if (outOfTime.getAsBoolean()) {
                return End.OUT_OF_TIME;
            }
            load();
        }
    }

    private void load() {
        loadedSequence = reader.read(entry, 0);
        if (!joiner.wants(reader.end())) {
            cursor.wrap(entry, reader.blockOffset(), reader.blockOffset() + reader.blockLength());
            begun = true;
            return;
        }
        byte[] frame = joiner.add(entry, reader.blockOffset(), reader.blockLength());
        if (frame != null) {
            cursor.wrap(frame, 0, frame.length);
            begun = true;
        }
    }

    @Override
    public void close() {
        reader.close();
        journal.release(hold);
    }
}
