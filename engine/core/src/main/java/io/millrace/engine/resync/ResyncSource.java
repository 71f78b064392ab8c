package io.millrace.engine.resync;

import io.millrace.engine.journal.Journal;
import io.millrace.engine.source.SourceRun;
import java.util.concurrent.CompletableFuture;

/**
 * A source, as the row index and its resyncs use it.
 *
 * @param newJournal whether the journal was empty when it was opened
 * @param run completes once the source has been made
 */
public record ResyncSource(Journal journal, boolean newJournal, CompletableFuture<SourceRun> run) {
    String name() {
        return journal.source();
    }

    /** Whether it has {@code snapshot: true}. */
    boolean fillsMirrors() {
        return run.join().snapshots().fillsMirrors();
    }

    long nowMicros() {
        return journal.sourceClock().nowMicros();
    }
}
