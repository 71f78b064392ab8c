package io.millrace.engine.snapshot;

import io.millrace.engine.mysql.Endpoint;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.engine.source.TableAccess;
import io.millrace.engine.sql.TableName;
import java.io.IOException;
import java.time.ZoneId;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Gives access to the tables of whichever server a binlog reader follows. Any thread may call it. */
public final class FollowedTables {
    /** Tells whether a server's binlog gets a table's changes. */
    public interface Logging {
        boolean covers(FollowedServer server, MysqlConnection connection, TableName table) throws IOException;
    }

    final String source;
    final Logging logging;
    private final TurnQueue turns;
    private final boolean hasReader;
    private final Set<SnapshotConnection> links = ConcurrentHashMap.newKeySet();
    private volatile @Nullable ZoneId timeZone;
    private volatile @Nullable FollowedServer server;

    public FollowedTables(String source, PageHandoff handoff, Logging logging) {
        this(source, handoff.turnQueue(), logging, true);
    }

    private FollowedTables(String source, TurnQueue turns, Logging logging, boolean hasReader) {
        this.source = source;
        this.logging = logging;
        this.turns = turns;
        this.hasReader = hasReader;
    }

    /** The tables of a server that no binlog reader follows. It needs only SELECT, and its positions mean nothing. */
    public static TableAccess ofServer(String source, Endpoint server, @Nullable ZoneId zone) {
        FollowedTables tables =
                new FollowedTables(source, new TurnQueue(source), (any, connection, table) -> false, false);
        tables.follow(new FollowedServer(server, 0, ""), zone);
        return tables.newAccess();
    }

    public TableAccess newAccess() {
        return new ServerTables(this);
    }

    /** The binlog reader has a new connection. This ends the queries to other servers, which may never answer. */
    public void follow(FollowedServer next, @Nullable ZoneId zone) {
        timeZone = zone;
        server = next;
        links.stream().filter(link -> !isFollowed(link)).forEach(this::disconnect);
    }

    @Nullable
    ZoneId timeZone() {
        return timeZone;
    }

    boolean isFollowed(SnapshotConnection link) {
        return link.upstream.equals(server);
    }

    /** One that is not prepared yet. Whoever reads tables may soon want a turn. */
    SnapshotConnection connect() throws IOException {
        turns.expect();
        FollowedServer upstream = server;
        if (upstream == null) {
            throw new IOException("it has not connected yet");
        }
        SnapshotConnection link = new SnapshotConnection(upstream, hasReader);
        links.add(link);
        return link;
    }

    void disconnect(SnapshotConnection link) {
        links.remove(link);
        link.close();
    }
}
