package io.millrace.perf.reconcile;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.millrace.engine.mysql.Endpoint;
import io.millrace.engine.thread.Daemons;
import io.millrace.perf.contest.RedisSocket;
import io.millrace.perf.launch.Instance;
import io.millrace.perf.launch.Jvm;
import io.millrace.perf.launch.Launch;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * One case's pipeline, and the consumer of its Redis list. One thread at a time controls it, and a thread of its own
 * takes the alerts.
 */
final class CasePipeline implements AutoCloseable {
    private static final String RECONCILIATION = "paid-order-has-payment";
    private static final String SETTINGS = """
            name: %1$s
            sources:
              shop: { type: mysql, host: %2$s, port: %3$d, user: %5$s, password: '%6$s', start: earliest }
              pay: { type: mysql, host: %2$s, port: %4$d, user: %5$s, password: '%6$s', start: earliest }
            sinks:
              cache: { type: redis, uri: '%7$s', compression: none }
            reconcile:
              - name: %8$s
                left:
                  source: shop
                  table: shop.orders
                  when: "row.status == 'PAID' && before.status != 'PAID'"
                  cancelWhen: "row.status == 'CANCELLED'"
                  key: "${row.id}"
                right: { source: pay, table: pay.payments, when: "row.state == 'SETTLED'", key: "${row.order_id}" }
                within: %9$ds
                expect: "sum(right.amount) == left.amount && count(right) <= 2"
                alerts: [{ sink: cache, key: 'alerts:%1$s', as: list }]
            """;
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final Duration PATIENCE = Duration.ofMinutes(5);

    final Instance instance;
    private final String name;
    private final RedisSocket line;
    private final List<Received> alerts = new CopyOnWriteArrayList<>();
    private volatile boolean closed;

    CasePipeline(String name, Path folder, Stores stores, int paymentsPort, Duration window) throws IOException {
        this.name = name;
        Endpoint at = stores.orders.endpoint();
        String settings = SETTINGS.formatted(
                name,
                at.host(),
                at.port(),
                paymentsPort,
                at.user(),
                at.password(),
                stores.redis.uri(),
                RECONCILIATION,
                window.toSeconds());
        instance = new Instance(Launch.light(Launch.builtJar()), folder.resolve(name), settings);
        line = new RedisSocket(stores.redis);
        Daemons.start("alerts-of-" + name, this::consume);
    }

    private void consume() {
        try {
            while (true) {
                byte[] payload = line.call("BLPOP", "alerts:" + name, "0").get(1);
                Instant arrival = Instant.now();
                alerts.add(new Received(JSON.readTree(payload), arrival));
            }
        } catch (IOException e) {
            if (!closed) {
                System.err.println("The alerts of " + name + " can no longer be read: " + e);
            }
        }
    }

    List<Received> alerts() {
        return List.copyOf(alerts);
    }

    boolean hasAlertAbout(int orderId) {
        return alerts.stream().anyMatch(alert -> alert.orderId() == orderId);
    }

    void awaitAlertAbout(int orderId) {
        instance.await(name + " to report order " + orderId, PATIENCE, () -> hasAlertAbout(orderId));
    }

    /** The alerts that {@code replay} makes of its journals. */
    List<JsonNode> replay() throws IOException {
        long mark = instance.mark();
        try (Jvm replay = instance.command("replay", "--rule=" + RECONCILIATION)) {
            replay.awaitExit(0, PATIENCE);
        }
        List<JsonNode> replayed = new ArrayList<>();
        for (String printed : instance.saidSince(mark).lines().toList()) {
            if (printed.startsWith("{")) {
                replayed.add(JSON.readTree(printed).path("payload"));
            }
        }
        return replayed;
    }

    @Override
    public void close() throws IOException {
        closed = true;
        instance.close();
        line.close();
    }
}
