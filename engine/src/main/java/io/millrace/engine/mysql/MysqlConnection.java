package io.millrace.engine.mysql;

import io.millrace.engine.position.GtidSet;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** SKELETON: one logged-in connection. One thread uses it; any thread may close it, which ends a blocked read. */
public final class MysqlConnection implements Closeable {
    /** Connects and logs in, with utf8mb4 as the character set. The timeout holds for connecting and for each read. */
    public static MysqlConnection open(Endpoint endpoint, Duration timeout) throws IOException {
        throw new UnsupportedOperationException();
    }

    /** Without MariaDB's {@code 5.5.5-} prefix. */
    public String serverVersion() {
        throw new UnsupportedOperationException();
    }

    public boolean isMariaDb() {
        throw new UnsupportedOperationException();
    }

    /** Runs one statement, and returns its rows as text; none if it is not a query. */
    public List<List<@Nullable String>> query(String sql) throws IOException {
        throw new UnsupportedOperationException();
    }

    /** Turns the connection into a stream of the events from that position on. */
    public BinlogStream dump(long replicaId, String file, long offset, Duration heartbeat) throws IOException {
        throw new UnsupportedOperationException();
    }

    /** Turns the connection into a stream of the transactions that are not in the set. */
    public BinlogStream dump(long replicaId, GtidSet executed, Duration heartbeat) throws IOException {
        throw new UnsupportedOperationException();
    }

    @Override
    public void close() {}
}
