package io.millrace.perf.scale;

import io.millrace.engine.mysql.Endpoint;
import io.millrace.perf.figures.Cost;
import io.millrace.perf.launch.Host;
import io.millrace.perf.launch.Jar;
import io.millrace.perf.launch.RunFailure;
import io.millrace.tools.servers.DatabaseServer;
import io.millrace.tools.servers.RedisAdmin;
import io.millrace.tools.servers.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.agrona.CloseHelper;

/**
 * {@code perf/run reconcile-many}: what many reconciliations cost in a heap of 512 MiB, each on two tables of its own. It
 * throws unless each raises its one alert and no other, also across a reload that adds one more.
 */
public final class ManyReconciliations implements AutoCloseable {
    private static final int PAIRS = 50;
    private static final long SETTLING_MS = 30_000;
    private static final long IDLE_MS = 30_000;
    private static final Pattern RESIDENT = Pattern.compile("VmRSS:\\s+(\\d+) kB");

    private final DatabaseServer database;
    private final RedisServer redis;
    private final RedisAdmin admin = new RedisAdmin();
    private final int count;
    private final Jar pipeline;

    private ManyReconciliations(DatabaseServer database, RedisServer redis, int count) throws IOException {
        this.database = database;
        this.redis = redis;
        this.count = count;
        database.execute("CREATE DATABASE teams");
        database.execute(IntStream.rangeClosed(0, count)
                .boxed()
                .flatMap(team -> Stream.of("orders" + team, "payments" + team))
                .map("CREATE TABLE teams.%s (id INT PRIMARY KEY, amount DECIMAL(9,2))"::formatted)
                .toArray(String[]::new));
        pipeline = new Jar("teams", settings(count), "-Xmx512m");
    }

    /** The argument is how many. */
    public static void main(String[] arguments) throws IOException {
        int count = arguments.length > 0 ? Integer.parseInt(arguments[0]) : 200;
        try (DatabaseServer database = DatabaseServer.start(DatabaseServer.Flavor.MARIADB);
                RedisServer redis = RedisServer.start();
                ManyReconciliations run = new ManyReconciliations(database, redis, count)) {
            run.measure();
        }
    }

    private void measure() throws IOException {
        Cost start = pipeline.awaitReady();
        System.out.printf(
                "%d reconciliations are ready after %.1f s, and %.1f s of CPU%n",
                count, start.seconds(), start.cpuSeconds());
        measureIdle("before any change");
        IntStream.range(0, count).forEach(this::plantFault);
        requireAlerts(count);
        pipeline.configure(settings(count + 1));
        System.out.printf(
                "a reload that adds one takes %.1f s%n", pipeline.reload().seconds());
        plantFault(count);
        requireAlerts(count + 1);
        measureIdle("after an alert of each");
        requireAlerts(count + 1);
        System.out.printf("each of the %d has raised its alert once%n", count + 1);
    }

    /** All orders but the first have their payments. */
    private void plantFault(int team) {
        database.execute(
                "INSERT INTO teams.orders%d SELECT seq, 10 FROM teams.seq_0_to_%d".formatted(team, PAIRS),
                "INSERT INTO teams.payments%d SELECT seq, 10 FROM teams.seq_1_to_%d".formatted(team, PAIRS));
    }

    private void requireAlerts(int teams) {
        pipeline.await(
                teams + " alerts",
                () -> (Long) admin.call(redis, "LLEN", "alerts").get(0) >= teams);
        List<String> found = admin.call(redis, "LRANGE", "alerts", 0, -1).stream()
                .flatMap(item -> item instanceof List<?> list ? list.stream() : Stream.of(item))
                .map(String::valueOf)
                .sorted()
                .toList();
        List<String> expected = IntStream.range(0, teams)
                .mapToObj("team%d missing 0"::formatted)
                .sorted()
                .toList();
        if (!found.equals(expected)) {
            throw new RunFailure("Each should raise one alert, but they raised " + found);
        }
    }

    private void measureIdle(String when) throws IOException {
        // The compiler is busy for a while after each new kind of work.
        Host.hold(SETTLING_MS);
        Cost before = pipeline.cost();
        Host.hold(IDLE_MS);
        Cost idle = pipeline.cost().since(before);
        Matcher resident = RESIDENT.matcher(Files.readString(Path.of("/proc/" + pipeline.pid() + "/status")));
        System.out.printf(
                "idle %s: %.1f%% of a core, %d MiB resident, %.0f MiB of live heap%n",
                when,
                idle.percentOfCore(),
                resident.find() ? Long.parseLong(resident.group(1)) >> 10 : 0,
                pipeline.liveHeapMib());
    }

    private String settings(int teams) {
        Endpoint endpoint = database.endpoint();
        StringBuilder yaml = new StringBuilder(
                """
                name: teams
                sources:
                  shop: { type: mysql, host: %s, port: %d, user: %s, password: '%s' }
                sinks:
                  cache: { type: redis, uri: '%s', compression: none }
                reconcile:
                """.formatted(endpoint.host(), endpoint.port(), endpoint.user(), endpoint.password(), redis.uri()));
        IntStream.range(0, teams).mapToObj("""
                  - name: team%1$d
                    left: { table: teams.orders%1$d, key: '${row.id}' }
                    right: { table: teams.payments%1$d, key: '${row.id}' }
                    within: 5s
                    expect: left.amount == right.amount
                    alerts: [{ sink: cache, key: alerts, as: list, value: '${alert.name} ${alert.kind} ${alert.key}' }]
                """::formatted).forEach(yaml::append);
        return yaml.toString();
    }

    @Override
    public void close() {
        CloseHelper.closeAll(pipeline, admin);
    }
}
