package io.millrace.perf.reload;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.engine.control.ControlClient;
import io.millrace.engine.control.Reply;
import io.millrace.engine.mysql.Endpoint;
import io.millrace.tools.servers.DatabaseServer;
import io.millrace.tools.servers.RedisAdmin;
import io.millrace.tools.servers.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.agrona.IoUtil;

/**
 * {@code perf/run reloads}: successive rule sets that all reach Aviator, every tenth with a syntax error, under traffic and
 * a bound on class memory. It throws if a change is not judged by exactly one set, or if memory grows.
 */
public final class ManyReloads implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofMinutes(5);
    private static final int ROWS_PER_SET = 3;
    private static final long TOLERATED_CLASS_KIB = 4 << 10;
    private static final Pattern CLASS_MEMORY = Pattern.compile("Metaspace +used (\\d+)K");
    private static final Pattern RULE_SETS =
            Pattern.compile("(?m)(\\d+) +\\d+ +io\\.millrace\\.rules\\.set\\.SinkRules$");

    /** The running one, the one before it, the first, and those that idle workers last used. */
    private static final int TOLERATED_RULE_SETS = 8;

    private final DatabaseServer database;
    private final RedisServer redis;
    private final RedisAdmin admin = new RedisAdmin();
    private final Path folder = Files.createTempDirectory("millrace-reloads");
    private final Path config = folder.resolve("reloads.yaml");
    private final int rules;
    private final Process pipeline;

    /**
     * What the pipeline holds after a full collection.
     *
     * @param ruleSets how many compiled sets
     */
    public record Memory(long classKib, long ruleSets) {}

    private ManyReloads(DatabaseServer database, RedisServer redis, int rules) throws IOException {
        this.database = database;
        this.redis = redis;
        this.rules = rules;
        database.execute("CREATE DATABASE post", "CREATE TABLE post.parcel (id INT PRIMARY KEY, weight DOUBLE)");
        configure(0, false);
        String jar = System.getProperty("millrace.jar");
        pipeline = new ProcessBuilder(
                        tool("java"), "-XX:MaxMetaspaceSize=256m", "-Xmx1g", "-jar", jar, "run", config.toString())
                .inheritIO()
                .start();
    }

    /** The arguments are the number of sets, and of rules in each. */
    public static void main(String[] arguments) throws IOException, InterruptedException {
        run(
                arguments.length > 0 ? Integer.parseInt(arguments[0]) : 200,
                arguments.length > 1 ? Integer.parseInt(arguments[1]) : 10_000);
    }

    /** Returns the memory after the last set. */
    public static Memory run(int sets, int rules) throws IOException, InterruptedException {
        try (DatabaseServer database = DatabaseServer.start(DatabaseServer.Flavor.MARIADB);
                RedisServer redis = RedisServer.start();
                ManyReloads run = new ManyReloads(database, redis, rules)) {
            return run.load(sets);
        }
    }

    private Memory load(int sets) throws IOException, InterruptedException {
        insert(0);
        awaitRows(ROWS_PER_SET);
        long warmKib = 0;
        for (int set = 1; set <= sets; set++) {
            boolean broken = set % 10 == 0;
            configure(set, broken);
            CompletableFuture<Integer> exit = CompletableFuture.supplyAsync(this::reload);
            insert(2 * set - 1);
            require(exit.join() == (broken ? 2 : 0), "The reload of set " + set + " exited " + exit.join());
            insert(2 * set);
            awaitRows((2L * set + 1) * ROWS_PER_SET);
            String judge = text(admin.call(redis, "LINDEX", "last", -1)).get(0);
            require(judge.equals(String.valueOf(broken ? set - 1 : set)), "Set " + judge + " ran after set " + set);
            if (set == Math.max(1, sets / 2)) {
                warmKib = measure(set).classKib();
            }
        }
        List<String> first = text(admin.call(redis, "LRANGE", "first", 0, -1));
        require(
                first.size() == (2 * sets + 1) * ROWS_PER_SET
                        && first.equals(text(admin.call(redis, "LRANGE", "last", 0, -1))),
                "A change was not judged by exactly one set");
        Memory end = measure(sets);
        require(end.classKib() - warmKib <= TOLERATED_CLASS_KIB, "Class memory has not levelled off");
        require(end.ruleSets() <= TOLERATED_RULE_SETS, "Replaced rule sets are still held");
        return end;
    }

    private void configure(int set, boolean broken) throws IOException {
        Endpoint endpoint = database.endpoint();
        StringBuilder yaml = new StringBuilder(
                """
                name: reloads
                workers: 2
                sources:
                  post: { type: mysql, host: %s, port: %d, user: %s, password: '%s', start: earliest }
                sinks:
                  cache: { type: redis, uri: '%s', compression: none }
                rules:
                """.formatted(endpoint.host(), endpoint.port(), endpoint.user(), endpoint.password(), redis.uri()));
        String marker = "  - { name: %s, table: post.parcel, sink: cache, key: %1$s, as: list, value: '%d' }\n";
        yaml.append(marker.formatted("first", set));
        for (int i = 0; i < rules; i++) {
            yaml.append(
                    "  - { name: r%d, table: post.parcel, sink: cache, key: k, when: 'math.sqrt(row.weight) > %d.5%s' }\n"
                            .formatted(i, 100L + (long) set * rules + i, broken && i == rules / 2 ? " &&" : ""));
        }
        yaml.append(marker.formatted("last", set));
        Files.move(Files.writeString(folder.resolve("draft"), yaml), config, StandardCopyOption.ATOMIC_MOVE);
    }

    private int reload() {
        return ControlClient.call(folder.resolve("data"), "reload", List.of(config.toString()), new Reply() {
            @Override
            public void out(String line) {}

            @Override
            public void err(String line) {
                System.out.println(line);
            }
        });
    }

    private void insert(int round) {
        database.execute(IntStream.range(0, ROWS_PER_SET)
                .mapToObj(i -> "INSERT INTO post.parcel VALUES (" + (round * ROWS_PER_SET + i) + ", 2)")
                .toArray(String[]::new));
    }

    private void awaitRows(long rows) throws InterruptedException {
        long deadlineNs = System.nanoTime() + PATIENCE.toNanos();
        while ((Long) admin.call(redis, "LLEN", "last").get(0) < rows) {
            require(pipeline.isAlive() && System.nanoTime() - deadlineNs < 0, "The pipeline has ended or is stuck");
            Thread.sleep(10);
        }
    }

    private Memory measure(int set) throws IOException {
        long ruleSets = ask("GC.class_histogram", RULE_SETS);
        Memory memory = new Memory(ask("GC.heap_info", CLASS_MEMORY), ruleSets);
        System.out.printf(
                "after %d sets: %d KiB of class memory, %d rule sets held%n", set, memory.classKib(), ruleSets);
        return memory;
    }

    private long ask(String command, Pattern figure) throws IOException {
        Process jcmd = new ProcessBuilder(tool("jcmd"), String.valueOf(pipeline.pid()), command)
                .redirectErrorStream(true)
                .start();
        String answer = new String(jcmd.getInputStream().readAllBytes(), UTF_8);
        Matcher found = figure.matcher(answer);
        require(found.find(), "jcmd said: " + answer);
        return Long.parseLong(found.group(1));
    }

    private static List<String> text(List<Object> reply) {
        return reply.stream()
                .flatMap(item -> item instanceof List<?> list ? list.stream() : Stream.of(item))
                .map(String::valueOf)
                .toList();
    }

    private static String tool(String name) {
        return Path.of(System.getProperty("java.home"), "bin", name).toString();
    }

    private static void require(boolean condition, String problem) {
        if (!condition) {
            throw new IllegalStateException(problem);
        }
    }

    @Override
    public void close() {
        pipeline.destroyForcibly().onExit().join();
        admin.close();
        IoUtil.delete(folder.toFile(), false);
    }
}
