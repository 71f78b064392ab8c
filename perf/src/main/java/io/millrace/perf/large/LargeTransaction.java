package io.millrace.perf.large;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.engine.compress.Payloads;
import io.millrace.engine.mysql.Endpoint;
import io.millrace.perf.launch.Instance;
import io.millrace.perf.launch.Launch;
import io.millrace.perf.launch.Scratch;
import io.millrace.sinks.redis.RedisSettings;
import io.millrace.sinks.redis.RedisSinks;
import io.millrace.tools.servers.DatabaseServer;
import io.millrace.tools.servers.RedisAdmin;
import io.millrace.tools.servers.RedisServer;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.agrona.CloseHelper;

/** {@code perf/run large}: one huge transaction through a small heap, with two kills and a paused Redis on the way. */
public final class LargeTransaction implements AutoCloseable {
    private static final int ROW_BYTES = 10_000;
    private static final Duration PATIENCE = Duration.ofMinutes(20);
    private static final Duration PAUSE = Duration.ofSeconds(10);
    private static final Pattern ID = Pattern.compile("\"after\":\\{\"id\":(\\d+),\"pad\":\"a{" + ROW_BYTES + "}\"");

    private final DatabaseServer database;
    private final RedisServer redis;
    private final RedisAdmin admin = new RedisAdmin();
    private final Scratch folder = Scratch.create("large");
    private final long startNs = System.nanoTime();
    private final Instance pipeline;

    private LargeTransaction(DatabaseServer database, RedisServer redis) throws IOException {
        this.database = database;
        this.redis = redis;
        pipeline = new Instance(
                Launch.plain(List.of("-Xmx256m", "-XX:+ExitOnOutOfMemoryError")), folder.path(), settings());
    }

    /** The only argument is the transaction's size in MB. */
    public static void main(String[] arguments) throws IOException {
        long bytes = (arguments.length == 0 ? 5000 : Long.parseLong(arguments[0])) * 1_000_000;
        try (DatabaseServer database = DatabaseServer.start(DatabaseServer.Flavor.MARIADB);
                RedisServer redis = RedisServer.start();
                LargeTransaction run = new LargeTransaction(database, redis)) {
            run.run(bytes);
        }
    }

    private void run(long bytes) throws IOException {
        long rows = bytes / ROW_BYTES;
        // MariaDB logs a virtual column, so only the binlog has to hold the bytes.
        database.execute(
                "CREATE DATABASE mill",
                "CREATE TABLE mill.grain (id INT PRIMARY KEY, pad VARCHAR(%d) AS (REPEAT('a', %1$d)) VIRTUAL)"
                        .formatted(ROW_BYTES),
                "INSERT INTO mill.grain (id) SELECT seq FROM mill.seq_1_to_" + rows,
                "INSERT INTO mill.grain (id) VALUES (" + (rows + 1) + ")");
        say("committed " + rows + " rows in a binlog of "
                + Files.size(database.dataDir().resolve("binlog.000001")) + " bytes");
        pipeline.start();
        await("half of the journal", () -> journalBytes() > bytes / 2);
        pipeline.kill();
        sayMidway("killed with " + journalBytes() + " bytes journalled,", rows);

        pipeline.start();
        await("a quarter of the rows", () -> delivered() > rows / 4);
        admin.call(redis, "CLIENT", "PAUSE", PAUSE.toMillis(), "WRITE");
        sayMidway("paused Redis for " + PAUSE.toSeconds() + " s", rows);
        await("half of the rows", () -> delivered() > rows / 2);
        pipeline.kill();
        sayMidway("killed", rows);

        pipeline.start();
        await("every row", () -> delivered() > rows);
        say("delivered " + delivered() + " rows");
        check(rows + 1);
        say("every row is whole, in order, and there once");
    }

    private String settings() {
        Endpoint endpoint = database.endpoint();
        return """
                name: large
                sources:
                  mill: { type: mysql, host: %s, port: %d, user: %s, password: '%s', start: earliest }
                sinks:
                  cache: { type: redis, uri: '%s' }
                rules:
                  - { name: grain, table: mill.grain, sink: cache, key: grain, as: list }
                """.formatted(endpoint.host(), endpoint.port(), endpoint.user(), endpoint.password(), redis.uri());
    }

    private void await(String what, BooleanSupplier condition) {
        pipeline.await(what, PATIENCE, condition);
    }

    private long journalBytes() {
        File[] files = pipeline.dataDir().resolve("journal/mill").toFile().listFiles();
        return files == null ? 0 : Stream.of(files).mapToLong(File::length).sum();
    }

    private long delivered() {
        return (Long) admin.call(redis, "LLEN", "grain").get(0);
    }

    private void check(long rows) {
        AtomicLong seen = new AtomicLong();
        RedisSinks.read(new RedisSettings(redis.uri(), false, null, null, null), "grain", stored -> {
            Matcher id = ID.matcher(new String(Payloads.decompress(stored), UTF_8));
            if (seen.incrementAndGet() != (id.find() ? Long.parseLong(id.group(1)) : -1)) {
                throw new IllegalStateException("Entry " + seen + " is not that row");
            }
        });
        if (seen.get() != rows) {
            throw new IllegalStateException("Redis has " + seen + " rows, not " + rows);
        }
    }

    private void sayMidway(String fault, long rows) {
        long delivered = delivered();
        say(fault + " at " + delivered + " rows delivered");
        if (delivered >= rows) {
            throw new IllegalStateException("That came too late to prove anything: use a larger transaction");
        }
    }

    private void say(String text) {
        System.out.printf(
                "%4d s  %s%n", Duration.ofNanos(System.nanoTime() - startNs).toSeconds(), text);
    }

    @Override
    public void close() {
        CloseHelper.closeAll(pipeline, admin, folder);
    }
}
