package io.millrace.perf.snapshot;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.mysql.Endpoint;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.perf.workload.Orders;
import io.millrace.tools.servers.DatabaseServer;
import io.millrace.tools.servers.RedisAdmin;
import io.millrace.tools.servers.RedisServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.function.BooleanSupplier;
import org.agrona.IoUtil;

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
    private static final Duration PATIENCE = Duration.ofMinutes(20);

    private SnapshotSpeed() {}

    /** The only argument is the number of orders. */
    public static void main(String[] arguments) throws IOException, InterruptedException {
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

    private static long load(DatabaseServer database, int orders) throws IOException {
        database.execute(Orders.schema().toArray(String[]::new));
        try (MysqlConnection connection = database.connect()) {
            Orders.inserts(orders, 1, sql -> {
                try {
                    connection.query(sql);
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            });
            return Long.parseLong(requireNonNull(connection
                    .query("SELECT COUNT(*) FROM shop.orders WHERE is_member = 1")
                    .get(0)
                    .get(0)));
        }
    }

    /** The seconds from the start of a new pipeline's process until it has delivered everything. */
    private static double time(String settings, BooleanSupplier delivered) throws IOException, InterruptedException {
        Path folder = Files.createTempDirectory("millrace-snapshot");
        Path config = Files.writeString(folder.resolve("speed.yaml"), settings);
        Path log = folder.resolve("millrace.log");
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        long startNs = System.nanoTime();
        Process pipeline = new ProcessBuilder(
                        java, "-jar", System.getProperty("millrace.jar"), "run", config.toString())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            while (!delivered.getAsBoolean()) {
                if (!pipeline.isAlive() || System.nanoTime() - startNs > PATIENCE.toNanos()) {
                    throw new IllegalStateException("The pipeline has ended or is stuck:\n" + Files.readString(log));
                }
                Thread.sleep(20);
            }
            return (System.nanoTime() - startNs) / 1e9;
        } finally {
            pipeline.destroyForcibly().waitFor();
            IoUtil.delete(folder.toFile(), false);
        }
    }
}
