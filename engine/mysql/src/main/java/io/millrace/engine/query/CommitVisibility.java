package io.millrace.engine.query;

import io.millrace.engine.mysql.Endpoint;
import io.millrace.engine.mysql.Galera;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.engine.mysql.position.BinlogPosition;
import io.millrace.engine.mysql.position.GtidSet;
import io.millrace.engine.position.Transaction;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Knows whether a SELECT on one connection shows a transaction. That is in the binlog before it is visible, and reaches
 * a replica later still. The connection's thread owns it.
 */
public final class CommitVisibility {
    private static final long PATIENCE_NS = TimeUnit.SECONDS.toNanos(5);
    private static final long MIN_WAIT_NS = TimeUnit.MICROSECONDS.toNanos(200);
    private static final long MAX_WAIT_NS = TimeUnit.MILLISECONDS.toNanos(50);

    /** Where the server cannot tell, a transaction is taken to be visible this long after it was pulled. */
    private static final long DOUBT_MICROS = TimeUnit.SECONDS.toMicros(2);

    /** A logged transaction is in the group that commits now, or in one of those that queue behind it. */
    private static final int QUEUED_GROUPS = 3;

    /** What a group is given to commit, once it has stopped waiting. */
    private static final long RELEASE_NS = TimeUnit.MILLISECONDS.toNanos(200);

    private final MysqlConnection connection;
    private final Endpoint host;
    private final long serverId;
    private final boolean hasGtids;

    /** The domain of a Galera cluster's transactions, if any of its nodes may have been read; otherwise null. */
    private final @Nullable String clusterDomain;

    private @Nullable BinlogPosition shown;

    /** Without GTIDs: what was pulled up to this time is taken to be visible. */
    private long visibleMicros;

    private long acknowledged;
    private int groupsPassed;
    private long heldUntilNs = System.nanoTime();

    CommitVisibility(MysqlConnection connection, Endpoint host) throws IOException {
        this.connection = connection;
        this.host = host;
        serverId = Long.parseLong(connection.value("SELECT @@server_id"));
        hasGtids = connection.hasGtids();
        clusterDomain = Galera.read(connection)
                .filter(Galera::sharesGtids)
                .map(Galera::clusterDomain)
                .orElse(null);
    }

    boolean hasGtids() {
        return hasGtids;
    }

    /**
     * Waits until the transaction and all before it are visible.
     *
     * @return 0; or, where the server cannot tell, for how many more nanoseconds they may not be
     */
    long await(Transaction transaction) throws IOException {
        if (!hasGtids) {
            long nowMicros = connection.nowMicros();
            long leftMicros = transaction.receivedMicros() + DOUBT_MICROS - nowMicros;
            groupsPassed = 0;
            acknowledged = -1;
            if (leftMicros <= 0 && transaction.receivedMicros() > visibleMicros) {
                if (holdsCommits()) {
                    return 1;
                }
                visibleMicros = nowMicros - DOUBT_MICROS;
            }
            return TimeUnit.MICROSECONDS.toNanos(Math.max(0, Math.min(DOUBT_MICROS, leftMicros)));
        }
        BinlogPosition end = BinlogPosition.of(transaction.end());
        for (long startNs = System.nanoTime(); shown == null || !shown.includes(end); ) {
            shown = read(end);
            if (!shown.includes(end) && !waitsOn(startNs)) {
                throw new IOException("%s has yet to apply the changes up to %s. If it is a replica, let it catch up."
                        .formatted(host, end));
            }
        }
        return 0;
    }

    /**
     * Whether the transaction that was last awaited may still be waiting for a semi-synchronous replica. That keeps it
     * logged but not visible, for 10 s by default and perhaps for ever.
     */
    boolean holdsCommits() throws IOException {
        long waiting = 0;
        long passed = 0;
        for (List<@Nullable String> row : connection.query("SHOW GLOBAL STATUS LIKE 'Rpl_semi_sync_%'")) {
            String name = String.valueOf(row.get(0));
            if (name.endsWith("_wait_sessions")) {
                waiting += Long.parseLong(String.valueOf(row.get(1)));
            } else if (name.endsWith("_yes_tx") || name.endsWith("_no_tx")) {
                passed += Long.parseLong(String.valueOf(row.get(1)));
            }
        }
        groupsPassed += acknowledged >= 0 && passed != acknowledged ? 1 : 0;
        acknowledged = passed;
        long nowNs = System.nanoTime();
        if (waiting > 0 && groupsPassed < QUEUED_GROUPS) {
            heldUntilNs = nowNs + RELEASE_NS;
        }
        return nowNs - heldUntilNs < 0;
    }

    /** Pauses in a wait for a commit that began then, unless that has lasted too long. */
    public static boolean waitsOn(long startNs) {
        long waitedNs = System.nanoTime() - startNs;
        if (waitedNs > PATIENCE_NS) {
            return false;
        }
        pause(waitedNs);
        return true;
    }

    /** Waits a little, and the longer the longer it has waited. */
    static void pause(long waitedNs) {
        LockSupport.parkNanos(Math.max(MIN_WAIT_NS, Math.min(MAX_WAIT_NS, waitedNs / 4)));
    }

    /** How far the server has committed, in terms that can be held against that position. */
    private BinlogPosition read(BinlogPosition end) throws IOException {
        // MariaDB's own GTID position moves when a transaction is logged, and its snapshot's when it is committed.
        boolean ownFiles = connection.isMariaDb()
                && end.isOfServer(serverId)
                && !end.file().isEmpty();
        if (ownFiles && (end.gtids().isEmpty() || (end.serverId() == serverId && clusterDomain == null))) {
            BinlogPosition committed = committed(end.serverId());
            if (committed.includes(end) || end.gtids().isEmpty()) {
                return committed;
            }
        }
        String applied = connection.value(
                connection.isMariaDb() ? "SELECT @@gtid_current_pos" : "SELECT @@global.gtid_executed");
        if (end.gtids().isEmpty()) {
            // It is from before the source had GTIDs, or from before its first transaction.
            return end;
        }
        if (ownFiles && !commitsAllLogged()) {
            return new BinlogPosition(serverId, "", 0, GtidSet.EMPTY);
        }
        // A node's own writes never reach the others.
        GtidSet local =
                end.gtids().only(last -> clusterDomain != null && !last.domain().equals(clusterDomain));
        return new BinlogPosition(serverId, "", 0, GtidSet.parse(applied).with(local));
    }

    /**
     * Whether all that it has logged by now gets committed soon. That takes no position in its files, which may not be
     * those that were read although it has the same id.
     */
    private boolean commitsAllLogged() throws IOException {
        List<@Nullable String> status = connection.query("SHOW MASTER STATUS").get(0);
        BinlogPosition logged = at(serverId, status.get(0), status.get(1));
        for (long startNs = System.nanoTime(); !committed(serverId).includes(logged); ) {
            if (!waitsOn(startNs)) {
                return false;
            }
        }
        return true;
    }

    private BinlogPosition committed(long id) throws IOException {
        List<List<@Nullable String>> status = connection.query("SHOW SESSION STATUS LIKE 'binlog\\_snapshot\\_%'");
        return at(id, status.get(0).get(1), status.get(1).get(1));
    }

    private static BinlogPosition at(long id, @Nullable String file, @Nullable String offset) {
        return new BinlogPosition(id, String.valueOf(file), Long.parseLong(String.valueOf(offset)), GtidSet.EMPTY);
    }
}
