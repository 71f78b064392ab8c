package io.millrace.engine.inspect;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.journal.JournalReader;
import io.millrace.engine.journal.RetentionHold;
import io.millrace.engine.position.SourceProgress;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Follows one journal to its end, and keeps only what it has yet to read from being deleted. One thread owns it. */
final class JournalTail implements ChangeTail {
    private final Journal journal;
    private final @Nullable SourceProgress after;
    private final ChangeCursor cursor;
    private final ChangeView view = new ChangeView();

    private @Nullable Open open;
    private long sequence;

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Open(RetentionHold hold, JournalReader reader, byte[] entry) {}

    JournalTail(Journal journal, @Nullable SourceProgress after, ChangeCursor.Filter filter) {
        this.journal = journal;
        this.after = after;
        cursor = new ChangeCursor(filter, after);
    }

    @Override
    public void catchUp(Consumer<ChangeView> consumer) {
        for (long last = journal.committedSequence(); sequence < last; ) {
            Open current = open == null ? begin() : open;
            sequence = current.reader().read(current.entry(), 0);
            if (current.reader().show(cursor) > 0) {
                while (cursor.next(view)) {
                    consumer.accept(view);
                }
                current.hold().moveTo(cursor.transaction().progressAt(cursor.version()));
            }
        }
    }

    private Open begin() {
        RetentionHold hold = journal.newHold();
        open = new Open(hold, journal.read(hold, after), new byte[JournalReader.MAX_ENTRY_BYTES]);
        if (after != null && !open.reader().reaches(after)) {
            throw new UnavailableException("The journal of source %s no longer has its latest changes. Try again."
                    .formatted(journal.source()));
        }
        return open;
    }

    @Override
    public void close() {
        if (open != null) {
            open.reader().close();
            journal.release(open.hold());
        }
    }
}
