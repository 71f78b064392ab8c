package io.millrace.perf.mirrors;

import io.millrace.perf.figures.Table;
import io.millrace.perf.launch.Commands;
import io.millrace.perf.launch.Host;
import io.millrace.perf.launch.Jar;
import io.millrace.perf.launch.Jvm;
import io.millrace.perf.launch.Launch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** What it costs to keep mirrors equal to their tables. */
@Command(name = "perf/run mirrors", showDefaultValues = true)
public final class MirrorCosts implements Callable<Integer> {
    private static final String MIRROR =
            "  - { name: m, table: bench.%s, sink: cache, key: 'm:${row.id}', mirror: true%s }";

    /** So that Redis can hold ten million. */
    private static final String SMALL_VALUE = ", value: '${row.n}'";

    private static final int CHILDREN = 100;
    private static final int CASCADES = 20;
    private static final int MIN_SIZE = CHILDREN * CASCADES;

    @Option(
            names = "--only",
            paramLabel = "PATTERN",
            description = "Of 'mirror', 'sharded mirror', 'plain rule', 'index', 'cascade' and 'audit'.")
    private Pattern only = Pattern.compile("");

    @Option(names = "--baseline", paramLabel = "JAR", description = "An earlier build, which the first three need.")
    private @Nullable Path baseline;

    @Option(names = "--changes", description = "The backlog of the first three.")
    private int changes = 2_000_000;

    @Option(names = "--repeat", description = "The rounds of the first three, and of 'audit'.")
    private int repeat = 3;

    @Option(names = "--rows", description = "The table of 'index'.")
    private int rows = 10_000_000;

    @Option(names = "--cascade-rows", description = "The children of 'cascade'.")
    private int cascadeRows = 2_000_000;

    @Option(names = "--audit-rows", description = "The table of 'audit'.")
    private int auditRows = 2_000_000;

    private final Table table = new Table();

    private MirrorCosts() {}

    public static void main(String[] arguments) {
        Commands.run(new MirrorCosts(), arguments);
    }

    @Override
    public Integer call() throws IOException {
        if (repeat < 1 || IntStream.of(changes, rows, cascadeRows, auditRows).anyMatch(size -> size < MIN_SIZE)) {
            System.err.println("Give at least 1 for --repeat, and " + MIN_SIZE + " for each size.");
            return 2;
        }
        if (baseline != null && !Files.isRegularFile(baseline)) {
            System.err.println("There is no file " + baseline + ". Give --baseline the jar of an earlier build.");
            return 2;
        }
        try (MirrorBed bed = new MirrorBed()) {
            for (CatchUp.Case measured : CatchUp.Case.values()) {
                if (wants(measured.label) && baseline == null) {
                    table.row("'%s' is left out, since it needs --baseline.", measured.label);
                } else if (wants(measured.label) && baseline != null) {
                    new CatchUp(bed, table, baseline, changes).compare(measured, repeat);
                }
            }
            if (wants("index")) {
                index(bed);
            }
            if (wants("cascade")) {
                cascade(bed);
            }
            if (wants("audit")) {
                audit(bed);
            }
        }
        table.printVerdict();
        return table.exitCode();
    }

    private boolean wants(String part) {
        return only.matcher(part).find();
    }

    /** Fills a mirror of that many rows. */
    private Jar filled(MirrorBed bed, String rule, int keys, String... jvmOptions) throws IOException {
        Jar pipeline = bed.start(Launch.plain(List.of(jvmOptions)), "snapshot: true", rule);
        double readySeconds = pipeline.awaitReady().seconds();
        pipeline.settle();
        table.row(
                "%n%d rows were mirrored and indexed in %.1f s.",
                keys, pipeline.cost().seconds() - readySeconds);
        bed.requireKeys(keys);
        return pipeline;
    }

    private void index(MirrorBed bed) throws IOException {
        bed.reset();
        bed.execute("CREATE TABLE items (id BIGINT PRIMARY KEY, n INT)");
        bed.fill("items", "seq, seq MOD 1000", rows);
        try (Jar pipeline = filled(bed, MIRROR.formatted("items", SMALL_VALUE), rows, "-Xmx256m")) {
            double bytesPerRow = sizeBytes(pipeline.dataDir().resolve("index")) / (double) rows;
            table.row(
                    "index: %.1f bytes of disk a row, and %.1f MiB of live heap under -Xmx256m.",
                    bytesPerRow, pipeline.liveHeapMib());
            table.atMost(100, bytesPerRow, "the index's size in bytes a row");
            long startNs = System.nanoTime();
            bed.execute("TRUNCATE items");
            pipeline.settle();
            table.row("index: after a TRUNCATE, every key was gone in %.1f s.", secondsSince(startNs));
            bed.requireKeys(0);
        }
    }

    private static long sizeBytes(Path folder) throws IOException {
        try (Stream<Path> files = Files.walk(folder)) {
            return files.filter(Files::isRegularFile)
                    .mapToLong(file -> file.toFile().length())
                    .sum();
        }
    }

    /** A parent's children lie all over their table. */
    private void cascade(MirrorBed bed) throws IOException {
        int parents = cascadeRows / CHILDREN;
        bed.reset();
        bed.execute("CREATE TABLE parents (id INT PRIMARY KEY)");
        bed.execute("CREATE TABLE children (id BIGINT PRIMARY KEY, n INT,"
                + " FOREIGN KEY (n) REFERENCES parents (id) ON DELETE CASCADE)");
        bed.fill("parents", "seq", parents);
        bed.fill("children", "seq, (seq - 1) MOD " + parents + " + 1", parents * CHILDREN);
        try (Jar pipeline = filled(bed, MIRROR.formatted("children", SMALL_VALUE), parents * CHILDREN)) {
            double[] seconds = new double[CASCADES];
            for (int i = 0; i < CASCADES; i++) {
                int parent = 1 + i * (parents / CASCADES);
                String[] exists = Stream.concat(
                                Stream.of("EXISTS"),
                                IntStream.range(0, CHILDREN).mapToObj(child -> "m:" + (parent + child * parents)))
                        .toArray(String[]::new);
                // Each meets an idle pipeline, at another moment of its timers.
                Host.hold(200 + 13L * i);
                long startNs = System.nanoTime();
                bed.execute("DELETE FROM parents WHERE id = %d", parent);
                while (bed.number(exists) > 0) {
                    pipeline.requireRunning();
                    Host.hold(1);
                }
                seconds[i] = secondsSince(startNs);
            }
            bed.requireKeys((long) (parents - CASCADES) * CHILDREN);
            Arrays.sort(seconds);
            table.row(
                    "cascade: the keys of %d children were gone in %.0f ms at the median, and %.0f ms at most.",
                    CHILDREN, 1e3 * seconds[CASCADES / 2], 1e3 * seconds[CASCADES - 1]);
            table.atMost(1, seconds[CASCADES - 1], "the slowest cascade's time in seconds");
        }
    }

    private void audit(MirrorBed bed) throws IOException {
        bed.reset();
        bed.execute("CREATE TABLE orders %s", MirrorBed.ORDER_COLUMNS);
        bed.fill("orders", MirrorBed.ORDER_VALUES, auditRows);
        try (Jar pipeline = filled(bed, MIRROR.formatted("orders", ""), auditRows)) {
            double best = 0;
            for (int round = 0; round < repeat; round++) {
                long startNs = System.nanoTime();
                try (Jvm audit = pipeline.command("audit")) {
                    audit.awaitExit(0, Duration.ofMinutes(20));
                }
                double rate = auditRows / secondsSince(startNs);
                table.row("audit: %.0f rows/s, from the command's launch to its exit.", rate);
                best = Math.max(best, rate);
            }
            table.atLeast(100_000, best, "the audit's rate in rows/s");
        }
    }

    private static double secondsSince(long ns) {
        return (System.nanoTime() - ns) / 1e9;
    }
}
