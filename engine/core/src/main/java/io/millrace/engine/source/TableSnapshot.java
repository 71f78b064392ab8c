package io.millrace.engine.source;

import io.millrace.engine.sql.TableName;
import org.jspecify.annotations.Nullable;

/** One table's snapshot, as whoever asked for it follows it. Any thread may call it. */
public interface TableSnapshot {
    TableName table();

    /** The rows that it has put in the journal. */
    long rows();

    /**
     * Whether every lane has its rows, or it was given up. A resync's also ends when another takes its place, when there is no
     * such table, and when only lanes that are down or paused lack its rows, which are in the journal then.
     */
    boolean isEnded();

    /** Why it was given up, if it was. */
    @Nullable
    String problem();

    /** How it stands at that time, as a snapshot of that source. */
    SnapshotStatus status(String source, long nowNs);
}
