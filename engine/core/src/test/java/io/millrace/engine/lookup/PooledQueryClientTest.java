package io.millrace.engine.lookup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.position.Transaction;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class PooledQueryClientTest {
    private final Server server = new Server();

    private static final class Server implements QuerySource {
        int open;
        Runnable meanwhile = () -> {};

        @Override
        public String source() {
            return "pay";
        }

        @Override
        public QueryClient newClient() {
            open++;
            return new QueryClient() {
                @Override
                public List<QueryResult> ask(
                        Query question, List<byte[]> calls, @Nullable Transaction asOf, long maxBytes) {
                    Runnable once = meanwhile;
                    meanwhile = () -> {};
                    once.run();
                    return List.of();
                }

                @Override
                public List<QueryResult> stream(
                        Query question, List<byte[]> calls, @Nullable Transaction asOf, RowHandler handler) {
                    throw new UnsupportedOperationException();
                }

                @Override
                public void close() {
                    open--;
                }
            };
        }
    }

    private static void ask(QueryClient client) {
        client.ask(new Query.Select("SELECT 1"), List.of(), null, 1);
    }

    @Test
    void sharesConnectionsWithoutWaitingForThemUntilTheLastUserHasGone() {
        QueryClient first = new PooledQueryClient(server);
        QueryClient second = new PooledQueryClient(server);
        ask(first);
        ask(second);
        assertThat(server.open).isOne();

        server.meanwhile = () -> ask(second);
        ask(first);
        assertThat(server.open).isEqualTo(2);

        first.close();
        first.close();
        assertThat(server.open).isEqualTo(2);
        assertThatThrownBy(() -> ask(first)).isInstanceOf(UnavailableException.class);
        second.close();
        assertThat(server.open).isZero();
    }
}
