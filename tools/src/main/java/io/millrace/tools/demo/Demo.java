package io.millrace.tools.demo;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.millrace.engine.compress.Payloads;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.latency.Stage;
import io.millrace.engine.mysql.Endpoint;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.engine.pipeline.Pipeline;
import io.millrace.engine.pipeline.Pipeline.LaneFigures;
import io.millrace.engine.thread.Futures;
import io.millrace.sinks.redis.RedisSettings;
import io.millrace.sinks.redis.RedisSinks;
import io.millrace.tools.config.Additions;
import io.millrace.tools.runtime.Runner;
import io.millrace.tools.runtime.Startup;
import io.millrace.tools.servers.DatabaseServer;
import io.millrace.tools.servers.RedisServer;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;

/** The demo's story, on running servers: configure, serve lunch, look into Redis. The main thread owns it. */
final class Demo {
    private static final String ALERTS = "alerts";
    private static final long TICK_MS = 10;
    private static final double NS_PER_SECOND = 1e9;
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private final DatabaseServer database;
    private final RedisServer redis;
    private final Report report;
    private final Latencies latencies = new Latencies();

    /** The running totals at one moment. */
    private record Totals(double seconds, long orders, long changes, long writes) {}

    Demo(DatabaseServer database, RedisServer redis, Report report) {
        this.database = database;
        this.redis = redis;
        this.report = report;
    }

    void run(int seconds) throws IOException, InterruptedException {
        database.execute(LunchPeak.SCHEMA.toArray(String[]::new));
        Path config = writeConfig();
        try (MysqlConnection connection = database.connect()) {
            report.indented("%s %s is on port %s, and Redis on port %s."
                    .formatted(
                            connection.isMariaDb() ? "MariaDB" : "MySQL",
                            connection.serverVersion().split("-", -1)[0],
                            database.port(),
                            redis.port()));
            report.heading("The configuration");
            report.indented(Files.readString(config));

            LunchPeak lunch = new LunchPeak(connection, seconds);
            Runner runner = start(config);
            Pipeline pipeline = runner.pipeline();
            try (runner) {
                report.heading("The status page");
                report.indented(
                        "Open %s while the demo runs. --seconds makes it run longer.".formatted(runner.pageUrl()));
                pipeline.onLatency((lane, stages) -> latencies.add(requireNonNull(stages.get(Stage.TOTAL))));
                CompletableFuture<Void> ended = CompletableFuture.runAsync(pipeline::await);
                waitUntil(pipeline.ready()::isDone, ended, "connect to the database");
                serve(lunch, seconds, pipeline, ended);
                lunch.finish();
                int faults = lunch.faults().size();
                waitUntil(() -> stored(ALERTS).size() >= faults, ended, "report the faults");
                // A lane counts each alert as a change.
                waitUntil(() -> figures(pipeline).changes() >= lunch.changes() + faults, ended, "catch up");
            }
            report.heading("Summary");
            report.summary(lunch.orders(), lunch.changes(), figures(pipeline), latencies.all());
            showAlerts(lunch);
            showStoredChange("order:" + lunch.orders());
        }
    }

    private static Runner start(Path file) {
        return new Startup(file, Additions.NONE).run(runner -> Map.of());
    }

    /** The file, and with it the journal, go in Redis's folder, which is deleted however the demo ends. */
    private Path writeConfig() throws IOException {
        Endpoint source = database.endpoint();
        try (InputStream template = requireNonNull(Demo.class.getResourceAsStream("millrace.yaml"))) {
            String text = new String(template.readAllBytes(), UTF_8)
                    .formatted(source.host(), source.port(), source.user(), source.password(), redis.uri());
            return Files.writeString(redis.dir().resolve("millrace.yaml"), text);
        }
    }

    private void serve(LunchPeak lunch, int seconds, Pipeline pipeline, CompletableFuture<Void> ended)
            throws IOException, InterruptedException {
        report.heading("Orders are placed, paid and delivered");
        report.columns();
        long startNs = System.nanoTime();
        Totals last = new Totals(0, 0, 0, 0);
        while (last.seconds() < seconds) {
            tick(ended);
            double elapsed = (System.nanoTime() - startNs) / NS_PER_SECOND;
            lunch.advanceTo(elapsed);
            if ((int) elapsed > (int) last.seconds()) {
                LaneFigures lane = figures(pipeline);
                Totals now = new Totals(elapsed, lunch.orders(), lane.changes(), lane.writes());
                double span = elapsed - last.seconds();
                report.second(
                        (int) elapsed,
                        Math.round((now.orders() - last.orders()) / span),
                        Math.round((now.changes() - last.changes()) / span),
                        Math.round((now.writes() - last.writes()) / span),
                        latencies.takeRecent());
                last = now;
            }
        }
    }

    private void showAlerts(LunchPeak lunch) throws IOException {
        report.heading("Payments that went wrong");
        report.indented("The demo lost or changed the payments of orders %s. The list \"%s\" in Redis has:"
                .formatted(lunch.faults().keySet().stream().map(String::valueOf).collect(joining(", ")), ALERTS));
        for (byte[] payload : stored(ALERTS)) {
            report.alert(Payloads.decompress(payload));
        }
    }

    private List<byte[]> stored(String key) {
        List<byte[]> payloads = new ArrayList<>();
        RedisSinks.read(new RedisSettings(redis.uri(), false, null, null, null), key, payloads::add);
        return payloads;
    }

    private void showStoredChange(String key) throws IOException {
        List<byte[]> stored = stored(key);
        if (stored.isEmpty()) {
            throw new MillraceException(
                    "The demo's last order, " + key + ", is not in Redis. Please report this as a bug.");
        }
        byte[] json = Payloads.decompress(stored.get(0));
        report.heading("The last delivery, read back from Redis");
        report.indented("GET %s gives %s bytes of zstd, which hold:".formatted(key, stored.get(0).length));
        report.json(json);
    }

    private static LaneFigures figures(Pipeline pipeline) {
        return pipeline.figures().get(0);
    }

    private static void waitUntil(BooleanSupplier condition, CompletableFuture<Void> ended, String what)
            throws InterruptedException {
        long startNs = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - startNs > PATIENCE.toNanos()) {
                throw new MillraceException(
                        "The pipeline did not %s within %s s. Run the demo with --debug to see its log."
                                .formatted(what, PATIENCE.toSeconds()));
            }
            tick(ended);
        }
    }

    /** Pauses, and throws the failure that stopped the pipeline, if one did. */
    private static void tick(CompletableFuture<Void> ended) throws InterruptedException {
        Thread.sleep(TICK_MS);
        if (ended.isDone()) {
            Futures.join(ended);
        }
    }
}
