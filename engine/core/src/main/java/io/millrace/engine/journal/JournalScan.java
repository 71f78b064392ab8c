package io.millrace.engine.journal;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.position.SourceProgress;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Goes through a journal that is not empty, as far as a lane has, and later on from there. One thread at a time owns it. */
final class JournalScan implements HistoryScan {

    private final Journal journal;
    private final RetentionHold hold;
    private final JournalReader reader;
    private final ChangeCursor cursor;

    private final ChangeView view = new ChangeView();
    private final byte[] entry = new byte[JournalReader.MAX_ENTRY_BYTES];
    private long loadedSequence;
    private boolean begun;
    /** Whether the view holds a change that the lane had not reached. */
    private boolean ahead;

    JournalScan(Journal journal, @Nullable SourceProgress after, ChangeCursor.Filter filter) {
        this.journal = journal;
        hold = journal.newHold();
        reader = journal.read(hold, after);
        cursor = new ChangeCursor(filter, after);
    }

    @Override
    public void sift(ChangeCursor.Sieve sieve) {
        cursor.sift(sieve);
    }

    @Override
    public boolean covers(ChangeView change) {
        return journal.source().equals(change.source())
                ? reader.reaches(change.transaction().progressAt(change.version()))
                : reader.startsAtOrigin() || reader.start().lastVersion() <= change.version();
    }

    @Override
    public End advance(SourceProgress upTo, BooleanSupplier outOfTime, Consumer<ChangeView> consumer) {
        return advance(upTo, outOfTime, consumer, false);
    }

    @Override
    public End next(SourceProgress upTo, BooleanSupplier outOfTime, Consumer<ChangeView> consumer) {
        return advance(upTo, outOfTime, consumer, true);
    }

    @Override
    public boolean reaches(SourceProgress progress) {
        return reader.reaches(progress);
    }

    private End advance(SourceProgress upTo, BooleanSupplier outOfTime, Consumer<ChangeView> consumer, boolean single) {
        while (true) {
            while (ahead || (begun && cursor.next(view))) {
                ahead = !upTo.hasTaken(view.transaction(), view.version());
                if (ahead) {
                    return End.REACHED;
                }
                consumer.accept(view);
                if (single) {
                    return End.OUT_OF_TIME;
                }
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
        begun |= reader.show(cursor) > 0;
    }

    @Override
    public void close() {
        reader.close();
        journal.release(hold);
    }
}
