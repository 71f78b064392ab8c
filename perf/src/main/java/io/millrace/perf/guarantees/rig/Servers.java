package io.millrace.perf.guarantees.rig;

import io.millrace.tools.servers.DatabaseServer;
import io.millrace.tools.servers.DatabaseServer.Flavor;
import io.millrace.tools.servers.TcpProxy;
import org.agrona.CloseHelper;

/** The servers that the rigs of one topology use in turn. One thread controls them. */
public final class Servers implements AutoCloseable {
    private final DatabaseServer database;
    private final TcpProxy sourceProxy;
    private final Redis redis;

    public Servers(Flavor flavor, Topology topology) {
        redis = new Redis(topology);
        try {
            // Small files, so that faults also meet the change from one to the next.
            database = DatabaseServer.start(flavor, "--max-binlog-size=1M");
        } catch (RuntimeException e) {
            redis.close();
            throw e;
        }
        sourceProxy = TcpProxy.start(database.port());
    }

    public DatabaseServer database() {
        return database;
    }

    /** What stands between Millrace and the database. */
    public TcpProxy sourceProxy() {
        return sourceProxy;
    }

    public Redis redis() {
        return redis;
    }

    @Override
    public void close() {
        CloseHelper.closeAll(sourceProxy, database, redis);
    }
}
