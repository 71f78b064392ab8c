package io.millrace.perf.snapshot;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.mysql.Endpoint;
import io.millrace.perf.launch.Jar;
import io.millrace.perf.workload.Commits;
import io.millrace.perf.workload.Orders;
import io.millrace.tools.servers.DatabaseServer;
import io.millrace.tools.servers.RedisAdmin;
import io.millrace.tools.servers.RedisServer;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.function.BooleanSupplier;

/** {@code perf/run snapshot}: the same orders through the same rule, from the binlog and from the table in turn. */
public final class SnapshotSpeed {
    private static final String SETTINGS = """
            name: speed
            sources:
              shop: { type: mysql, host: %s, port: %d, user: %s, password: '%s', %s }
            sinks:
              cache: { type: redis, uri: '%s' }
            rules:
              - { name: members, table: shop.orders, when: "row.is_member == 1", sink: cache, key: members, as: list }
            """;
    private static final int ROUNDS = 2;

    private SnapshotSpeed() {}

    /** The only argument is the number of orders. */
    public static void main(String[] arguments) throws IOException {
        int orders = arguments.length == 0 ? 1_000_000 : Integer.parseInt(arguments[0]);
        try (DatabaseServer database = DatabaseServer.start(
                        DatabaseServer.Flavor.MARIADB,
                        "--innodb-buffer-pool-size=1500M",
                        "--innodb-log-file-size=512M");
                RedisServer redis = RedisServer.start();
                RedisAdmin admin = new RedisAdmin()) {
            long matches = load(database, orders);
            System.out.printf("%d orders, of which %d match%n", orders, matches);
            for (int round = 0; round < ROUNDS; round++) {
                for (String mode : List.of("start: earliest", "snapshot: true")) {
                    admin.call(redis, "FLUSHALL");
                    Endpoint at = database.endpoint();
                    double seconds = time(
                            SETTINGS.formatted(at.host(), at.port(), at.user(), at.password(), mode, redis.uri()),
                            () -> admin.call(redis, "LLEN", "members").equals(List.of(matches)));
                    System.out.printf(Locale.ROOT, "%-16s %6.1f s %9.0f orders/s%n", mode, seconds, orders / seconds);
                }
            }
        }
    }

    private static long load(DatabaseServer database, int orders) {
        Commits.load(database, statements -> Orders.inserts(orders, 1, statements));
        return Long.parseLong(requireNonNull(database.query("SELECT COUNT(*) FROM shop.orders WHERE is_member = 1")
                .get(0)
                .get(0)));
    }

    /** The seconds from the start of a new pipeline's process until it has delivered everything. */
    private static double time(String settings, BooleanSupplier delivered) throws IOException {
        try (Jar pipeline = new Jar("speed", settings)) {
            pipeline.await("every match", delivered);
            return pipeline.cost().seconds();
        }
    }
}
