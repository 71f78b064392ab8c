package io.millrace.engine.lookup;

import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.position.Transaction;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Borrows a source's connections for each question, so that hundreds who seldom ask keep few open, and none waits for
 * another's query. One thread at a time asks; any may close it.
 */
public final class PooledQueryClient implements QueryClient {
    private static final int MAX_IDLE = 2;

    /** Those that have a user. It guards them too. */
    private static final Map<QuerySource, Pool> POOLS = new HashMap<>();

    private static final class Pool {
        final Deque<QueryClient> idle = new ArrayDeque<>();
        int users;
    }

    private final QuerySource source;
    private final Pool pool;
    private @Nullable QueryClient borrowed;
    private boolean closed;

    /** It shares with all that are made for an equal source, until the last of them is closed. */
    public PooledQueryClient(QuerySource source) {
        this.source = source;
        synchronized (POOLS) {
            pool = POOLS.computeIfAbsent(source, unused -> new Pool());
            pool.users++;
        }
    }

    @Override
    public List<QueryResult> ask(Query question, List<byte[]> calls, @Nullable Transaction asOf, long maxBytes) {
        return with(client -> client.ask(question, calls, asOf, maxBytes));
    }

    @Override
    public List<QueryResult> stream(
            Query question, List<byte[]> calls, @Nullable Transaction asOf, RowHandler handler) {
        return with(client -> client.stream(question, calls, asOf, handler));
    }

    private List<QueryResult> with(Function<QueryClient, List<QueryResult>> work) {
        QueryClient client;
        synchronized (POOLS) {
            if (closed) {
                throw new UnavailableException(
                        "Source " + source.source() + " is asked no more: the pipeline is stopping");
            }
            client = pool.idle.isEmpty() ? source.newClient() : pool.idle.pop();
            borrowed = client;
        }
        try {
            return work.apply(client);
        } finally {
            giveBack(client);
        }
    }

    /** Also after a failure, since the client then knows to try the next host. */
    private void giveBack(QueryClient client) {
        synchronized (POOLS) {
            borrowed = null;
            if (!closed && pool.idle.size() < MAX_IDLE) {
                pool.idle.push(client);
                return;
            }
        }
        client.close();
    }

    @Override
    public void close() {
        List<QueryClient> unused = new ArrayList<>();
        synchronized (POOLS) {
            if (borrowed != null) {
                unused.add(borrowed);
            }
            if (!closed && --pool.users == 0) {
                POOLS.remove(source);
                unused.addAll(pool.idle);
            }
            closed = true;
        }
        unused.forEach(QueryClient::close);
    }
}
