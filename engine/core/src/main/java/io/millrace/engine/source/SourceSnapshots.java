package io.millrace.engine.source;

import io.millrace.engine.change.Aim;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.sql.TableName;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Puts the existing rows of one source's tables in its journal. Any thread may call it. */
public interface SourceSnapshots extends AutoCloseable {
    String source();

    /** Takes in where the lanes stand. It must return before an empty journal begins. */
    void begin(List<SourceProgress> progress);

    /** The same where the file of jobs is a predecessor's, so that none can have been lost. */
    void takeOver(List<SourceProgress> progress);

    /** Asks the database for the tables that a rule takes a snapshot of. */
    List<TableName> tables();

    /** Queues those tables durably. Each is read whole after this call. */
    List<TableSnapshot> request(List<TableName> tables);

    /**
     * Queues a table durably, for the rules of that aim. A resync's job takes the place of any other resync's on that table.
     *
     * @param anew false to go on with an unfinished job for the same table and aim, if there is one
     */
    TableSnapshot request(TableName table, Aim aim, boolean anew);

    /** Whether its source has {@code snapshot: true}, so that mirrors are to hold every row. */
    boolean fillsMirrors();

    /** Its source's {@code snapshotRate}; 0 for no limit. */
    long rowsPerSecond();

    /** To be called now and then. */
    void tidy();

    /** Those that have not reached every lane, in their order. Those of resyncs are not among them. */
    List<SnapshotStatus> status();

    /** Those of them that are no resync's; null while a first run has yet to list its tables. */
    @Nullable
    List<TableSnapshot> unfinished();

    /** Whether it has stopped. Its jobs then go on in the next that opens the file. */
    boolean isClosed();

    @Override
    void close();
}
