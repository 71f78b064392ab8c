package io.millrace.engine.mysql.replication;

import io.millrace.engine.binlog.Event;
import io.millrace.engine.binlog.QueryEvent;

/**
 * Tells which transactions were committed later than their stamp says. MariaDB and MySQL 5.7 stamp one with the second in
 * which its last statement began, and an autocommit statement may wait for a lock after that, or work for long. The assembler's thread owns
 * it.
 */
final class LockWaits {
    /** A statement that logs about a megabyte may have taken seconds. */
    private static final int MANY_EVENTS = 128;

    private boolean waited;
    private int rowsEvents;
    private long rowsSeconds;

    /** When the slowest statement so far ended, and on which server. */
    private long busyUntilSeconds;

    private long busyServerId;

    /** A transaction begins. MariaDB says whether it has waited for a row's lock. */
    void begin(boolean hasWaited) {
        waited = hasWaited;
        rowsSeconds = 0;
        rowsEvents = 0;
    }

    /** MySQL's BEGIN lasts until its first row is logged, and DDL for as long as it has held others up. */
    void query(Event event) {
        long endSeconds = event.seconds() + QueryEvent.durationSeconds(event);
        if (endSeconds > busyUntilSeconds) {
            busyUntilSeconds = endSeconds;
            busyServerId = event.serverId();
        }
    }

    void rows(Event event) {
        rowsSeconds = event.seconds();
        rowsEvents++;
    }

    /**
     * Is asked at its last event. A COMMIT with a stamp of its own came after any wait.
     *
     * @param own whether it was made on the server that is read. On a replica, a statement's duration includes the lag.
     */
    boolean hasDelayed(Event last, boolean own) {
        return last.seconds() == rowsSeconds
                && (waited
                        || rowsEvents >= MANY_EVENTS
                        || (own && last.serverId() == busyServerId && rowsSeconds < busyUntilSeconds - 1));
    }
}
