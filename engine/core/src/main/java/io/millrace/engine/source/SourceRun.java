package io.millrace.engine.source;

import io.millrace.engine.position.SourcePosition;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** A source while it writes one open journal. The supervising thread starts and stops it. */
public interface SourceRun {
    SourceGauge gauge();

    SourceSnapshots snapshots();

    /** A new one, which has not connected yet. Any thread may ask. */
    TableAccess newTableAccess();

    JournalTurns turns();

    /** Has it journal the source's time too, which a reconciliation needs. Any thread may call it, also after {@link #start}. */
    Supplier<TimeStanding> keepTime();

    /** Begins to read, on a thread of its own. It is not called for a source that stays stopped. */
    void start();

    /** Completes when the database has first begun to send changes. */
    CompletableFuture<Void> streaming();

    /**
     * Tells it that every lane and reconciliation has stored what lies before that position, so that a lost journal
     * would be read again from there. The position goes back if a sink loses data. It is called about once a second,
     * by one thread at a time, from when the journal has begun. It must not wait for the server.
     *
     * @return whether another instance could now read on from there; false with no {@link SourceContext#checkpointFile}
     * @throws io.millrace.engine.error.UnavailableException if the disk does not take the checkpoint
     */
    boolean acknowledge(SourcePosition durable);

    /** Asks it to end, and does not wait. It may be called again. */
    void stop();

    /** Waits until it no longer writes the journal, and tells whether that came in time. */
    boolean join(Duration limit);
}
