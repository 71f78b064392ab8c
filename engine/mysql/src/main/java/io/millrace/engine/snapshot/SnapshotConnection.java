package io.millrace.engine.snapshot;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.engine.mysql.StatusQuery;
import io.millrace.engine.mysql.position.BinlogPosition;
import io.millrace.engine.mysql.position.GtidSet;
import io.millrace.engine.query.CommitVisibility;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The reader's connection, and what its server says of its binlog. The reader's thread owns it; any may close it. */
final class SnapshotConnection implements AutoCloseable {
    static final Duration TIMEOUT = Duration.ofMinutes(10);

    /**
     * A short wait for DDL keeps the connection from looking dead. Keys with a prefix index are sorted in full. MySQL
     * would give a table's rows as of yesterday.
     */
    private static final String SETTINGS = "SET SESSION autocommit = 1, time_zone = '+00:00',"
            + " sql_mode = 'ALLOW_INVALID_DATES', lock_wait_timeout = 30, max_sort_length = 16384, sql_big_selects = 1"
            + " /*!80003 , information_schema_stats_expiry = 0 */";

    final MysqlConnection connection;
    final FollowedServer upstream;

    private final StatusQuery endQuery = new StatusQuery("SHOW MASTER STATUS", "SHOW BINARY LOG STATUS");
    private final boolean readsPositions;
    private boolean gtids;
    private @Nullable BinlogPosition shown;

    SnapshotConnection(FollowedServer upstream) throws IOException {
        this(upstream, true);
    }

    /** Unless it {@code readsPositions}, it asks nothing about the binlog, and takes all that is committed as visible. */
    SnapshotConnection(FollowedServer upstream, boolean readsPositions) throws IOException {
        this.readsPositions = readsPositions;
        this.upstream = upstream;
        connection = MysqlConnection.open(upstream.endpoint(), TIMEOUT);
    }

    void prepare() throws IOException {
        connection.query(SETTINGS);
        connection.query("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ");
        if (!readsPositions) {
            return;
        }
        upstream.requireReachedBy(connection);
        gtids = !connection.isMariaDb() && connection.hasGtids();
        // So that a missing grant shows before any table is read.
        endQuery.rows(connection);
    }

    /** Whether {@link #shows} knows. MySQL without GTIDs does not. */
    boolean knowsWhatIsVisible() {
        return gtids || connection.isMariaDb();
    }

    /** Whether a SELECT now sees every transaction before that position. They are logged before they are visible. */
    boolean shows(BinlogPosition position) throws IOException {
        if (gtids) {
            return GtidSet.parse(connection.value("SELECT @@global.gtid_executed"))
                    .containsAll(position.gtids());
        }
        beginReadView();
        List<List<@Nullable String>> status = connection.query("SHOW SESSION STATUS LIKE 'binlog\\_snapshot\\_%'");
        connection.commit();
        return at(status.get(0).get(1), status.get(1).get(1)).includes(position);
    }

    /**
     * Waits until it {@link #shows} that position, which may be in the binlog of a server that was followed before.
     *
     * @return false if it cannot tell. See {@link SnapshotPage#compareWith}.
     */
    boolean awaitVisible(BinlogPosition position) throws IOException {
        if (!readsPositions || position.equals(shown)) {
            return true;
        }
        if (!knowsWhatIsVisible() || (gtids && position.gtids().isEmpty())) {
            return false;
        }
        // It is followed because it has logged all that the other had.
        boolean comparable = gtids
                || (position.serverId() == upstream.serverId()
                        && !position.file().isEmpty());
        BinlogPosition wanted = comparable ? position : end();
        for (long startNs = System.nanoTime(); !shows(wanted); ) {
            if (!CommitVisibility.waitsOn(startNs)) {
                throw new IOException(
                        "%s has yet to commit the changes up to %s".formatted(upstream.endpoint(), wanted));
            }
        }
        shown = position;
        return true;
    }

    /** Has the next transaction or statement see changes that are not committed. */
    static void readNextUncommitted(MysqlConnection connection) throws IOException {
        connection.query("SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED");
    }

    /** Its idle limit is long, since the scan of a table with no key waits in it for the journal to come that far. */
    void beginReadView() throws IOException {
        connection.begin("START TRANSACTION WITH CONSISTENT SNAPSHOT", Duration.ofMinutes(10));
    }

    /** A position after every transaction that is visible now. */
    BinlogPosition end() throws IOException {
        if (!readsPositions) {
            return upstream.at("", 0);
        }
        Map<String, String> status = endQuery.rows(connection).get(0);
        return at(status.get("File"), status.get("Position"));
    }

    private BinlogPosition at(@Nullable String file, @Nullable String offset) {
        return upstream.at(requireNonNull(file), Long.parseLong(requireNonNull(offset)));
    }

    @Override
    public void close() {
        connection.close();
    }
}
