package io.millrace.engine.journal;

import io.millrace.engine.frame.Blocks;
import io.millrace.engine.position.SourcePosition;
import io.millrace.engine.sql.TableName;
import java.io.IOException;
import java.nio.file.Path;
import java.util.function.Predicate;

/**
 * The stretch of a source's log just before what a journal has.
 *
 * @param logFile empty, unless it ends where the log file of that name begins, and not at a journal's place
 * @param end where that journal's oldest change of interest begins
 * @param endMicros the source's time there
 * @param spanMicros how far it reaches back from then
 * @param tables those whose rows are wanted; any thread may ask it
 */
public record Lookback(
        String journalId,
        String logFile,
        SourcePosition end,
        long endMicros,
        long spanMicros,
        Predicate<TableName> tables) {
    /** Reads one from a source's server. Any thread may call it. */
    @FunctionalInterface
    public interface Server {
        /**
         * Writes its transactions, after a gap that says from when they are complete.
         *
         * @param spoolDirectory for a large transaction
         */
        void read(Lookback wanted, Path spoolDirectory, Blocks into) throws IOException;
    }

    public long fromMicros() {
        return endMicros - spanMicros;
    }

    /** Tells its end from any other. */
    String place() {
        return journalId + " " + logFile + " " + end;
    }

    Lookback of(Predicate<TableName> others) {
        return new Lookback(journalId, logFile, end, endMicros, spanMicros, others);
    }

    /** The same before that log file. */
    public Lookback before(String file) {
        return new Lookback(journalId, file, end, endMicros, spanMicros, tables);
    }
}
