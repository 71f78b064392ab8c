package io.millrace.perf.guarantees.rig;

import io.millrace.perf.launch.Host;
import io.millrace.tools.servers.DatabaseServer;
import io.millrace.tools.servers.DatabaseServer.Flavor;
import io.millrace.tools.servers.KafkaServer;
import io.millrace.tools.servers.OpenSearchServer;
import io.millrace.tools.servers.Replication;
import io.millrace.tools.servers.TcpProxy;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/**
 * The servers that the rigs of one topology use in turn. Beside a standalone Redis, the database has a standby. One
 * thread controls them.
 */
public final class Servers implements AutoCloseable {
    private static final int CATCH_UP_SECONDS = 5;

    /** The primary comes first. */
    private final List<DatabaseServer> databases = new ArrayList<>();

    private final List<TcpProxy> proxies = new ArrayList<>();
    private final Topology topology;
    private final Redis redis;
    private @Nullable KafkaServer broker;
    private @Nullable OpenSearchServer search;
    private @Nullable TcpProxy searchProxy;

    public Servers(Flavor flavor, Topology topology) {
        this.topology = topology;
        redis = new Redis(topology);
        try {
            if (topology == Topology.KAFKA) {
                broker = KafkaServer.start();
            }
            if (topology == Topology.SEARCH) {
                search = OpenSearchServer.start();
                searchProxy = TcpProxy.start(search.port());
            }
            while (databases.size() < (topology == Topology.STANDALONE || hasSearch() ? 2 : 1)) {
                // Small files, so that faults also meet the change from one to the next.
                DatabaseServer database = DatabaseServer.start(flavor, "--max-binlog-size=1M", "--log-slave-updates");
                databases.add(database);
                proxies.add(TcpProxy.start(database.port()));
            }
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    /** The primary. */
    public DatabaseServer database() {
        return databases.get(0);
    }

    /** What stands between Millrace and the primary. */
    public TcpProxy sourceProxy() {
        return proxies.get(0);
    }

    /** The source's {@code hosts}, as YAML. */
    String hosts() {
        return proxies.stream()
                .map(proxy -> "'127.0.0.1:" + proxy.port() + "'")
                .toList()
                .toString();
    }

    /** Between these calls the standby falls behind, so Millrace must refuse it whenever it loses the primary. */
    void catchUpStandby() {
        for (DatabaseServer standby : databases.subList(1, databases.size())) {
            // A replica stops at a binlog that a crash has torn, and gets past it when it connects again.
            Host.await("the standby to catch up", () -> {
                Replication.follow(standby, database());
                boolean caughtUp = Replication.catchesUp(standby, database(), CATCH_UP_SECONDS);
                Replication.stop(standby);
                return caughtUp;
            });
        }
    }

    /** Has the two databases trade roles. Nothing may be committed meanwhile. */
    public void promoteStandby() {
        catchUpStandby();
        Collections.reverse(databases);
        Collections.reverse(proxies);
    }

    public Redis redis() {
        return redis;
    }

    Topology topology() {
        return topology;
    }

    public KafkaServer broker() {
        return Objects.requireNonNull(broker);
    }

    boolean hasSearch() {
        return search != null;
    }

    public OpenSearchServer search() {
        return Objects.requireNonNull(search);
    }

    /** What stands between Millrace and OpenSearch. */
    public TcpProxy searchProxy() {
        return Objects.requireNonNull(searchProxy);
    }

    @Override
    public void close() {
        CloseHelper.closeAll(searchProxy, search, broker);
        CloseHelper.closeAll(proxies);
        CloseHelper.closeAll(databases);
        redis.close();
    }
}
