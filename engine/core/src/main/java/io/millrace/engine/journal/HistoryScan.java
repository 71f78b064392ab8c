package io.millrace.engine.journal;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.position.SourceProgress;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** Goes through a history as far as a lane has, and later on from there. One thread at a time owns it. */
public interface HistoryScan extends AutoCloseable {
    /** How a step ended. */
    enum End {
        REACHED,
        OUT_OF_TIME,
        JOURNAL_TOO_SHORT
    }

    /** As {@link ChangeCursor#sift}. */
    void sift(ChangeCursor.Sieve sieve);

    /** Whether it gives every change that follows that one, which may be of another source. */
    boolean covers(ChangeView change);

    /** Gives the changes up to that progress to the consumer. */
    End advance(SourceProgress upTo, BooleanSupplier outOfTime, Consumer<ChangeView> consumer);

    /** As {@link #advance}, but its time is up once it has given a change, or the few of one message. */
    End next(SourceProgress upTo, BooleanSupplier outOfTime, Consumer<ChangeView> consumer);

    /** Whether it gives every change that follows that progress in its own source. */
    boolean reaches(SourceProgress progress);

    @Override
    void close();
}
