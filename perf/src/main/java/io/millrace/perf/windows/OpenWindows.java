package io.millrace.perf.windows;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.millrace.engine.api.Op;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.charset.CharacterSet;
import io.millrace.engine.output.Selection;
import io.millrace.engine.position.PartitionPosition;
import io.millrace.engine.position.Transaction;
import io.millrace.engine.reconcile.Alert;
import io.millrace.engine.reconcile.Reconciler;
import io.millrace.engine.row.RowEncoder;
import io.millrace.engine.row.RowsKind;
import io.millrace.engine.schema.Column;
import io.millrace.engine.schema.ColumnType;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.timeline.CommitTime;
import io.millrace.engine.timeline.TimelinePosition;
import io.millrace.perf.launch.Scratch;
import io.millrace.rules.expr.SourceZones;
import io.millrace.rules.reconcile.ReconcileSpec;
import io.millrace.rules.reconcile.Reconciliation;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * {@code perf/run windows}: a reconciler alone, on one thread, committed as a pipeline commits it. Its changes are made
 * in memory, and their making is in the times.
 */
public final class OpenWindows {
    private static final long SECOND = 1_000_000;
    private static final long START_MICROS = 1_800_000_000 * SECOND;
    private static final long PAIRS_PER_SECOND = 5_000;
    private static final long PAYMENT_DELAY_SECONDS = 5;
    private static final Duration WITHIN = Duration.ofSeconds(60);
    private static final RowEncoder ORDERS = table("orders");
    private static final RowEncoder PAYMENTS = table("payments");

    private final Path folder;
    private final boolean scattered;
    private final String expect;
    private final ChangeView view = new ChangeView();
    private final ByteWriter body = new ByteWriter(256);
    private Reconciler reconciler;
    private long version;
    private long committedNs = System.nanoTime();

    private OpenWindows(Path folder, boolean scattered, boolean sums) {
        this.folder = folder;
        this.scattered = scattered;
        expect = sums ? "sum(right.amount) == left.amount && count(right) <= 3" : "left.amount == right.amount";
        reconciler = open();
    }

    /** The arguments are the number of windows, {@code random} for keys in no order, and {@code sums} for aggregates. */
    public static void main(String[] arguments) throws IOException {
        long windows = arguments.length == 0 ? 10_000_000 : Long.parseLong(arguments[0]);
        try (Scratch folder = Scratch.create("windows")) {
            System.out.printf(
                    Locale.ROOT, "heap limit %d MB%n", Runtime.getRuntime().maxMemory() >> 20);
            OpenWindows run = new OpenWindows(
                    folder.path(),
                    List.of(arguments).contains("random"),
                    List.of(arguments).contains("sums"));
            run.step("match", 2 * (windows / 10), () -> run.match(windows / 10));
            run.step("open", windows, () -> run.openAll(windows));
            run.step("restart", 1, () -> run.restart(windows));
            run.step("expire", windows, () -> run.expire(windows));
            run.step("deliver", windows, () -> run.deliver(windows));
            run.reconciler.close();
        }
    }

    private Reconciler open() {
        ReconcileSpec spec = new ReconcileSpec("paid", side("orders"), side("payments"), WITHIN, expect, false);
        return requireNonNull(Reconciliation.compile(spec, null, null, SourceZones.STORED, System.err::println))
                .open(folder, Duration.ofDays(3), rules -> rules);
    }

    private static ReconcileSpec.Side side(String table) {
        return new ReconcileSpec.Side(
                null,
                List.of("shop." + table),
                List.of(),
                Set.of(Op.INSERT, Op.UPDATE),
                "row.state == 'DONE'",
                null,
                "${row.order_id}",
                Selection.ALL);
    }

    private static RowEncoder table(String name) {
        List<Column> columns = List.of(
                Column.of("order_id", ColumnType.BIGINT),
                Column.of("amount", ColumnType.DECIMAL, 10, 2),
                Column.of("state", ColumnType.VARCHAR, 64, 0).withCharset(CharacterSet.UTF8MB4),
                Column.of("note", ColumnType.VARCHAR, 240, 0).withCharset(CharacterSet.UTF8MB4));
        return new RowEncoder(new TableSchema("shop", name, columns, List.of(0)));
    }

    private void match(long pairs) {
        long delay = PAYMENT_DELAY_SECONDS * PAIRS_PER_SECOND;
        for (long i = 0; i < pairs + delay; i++) {
            long micros = START_MICROS + i * SECOND / PAIRS_PER_SECOND;
            if (i < pairs) {
                insert(ORDERS, -1 - i, micros);
            }
            if (i >= delay) {
                insert(PAYMENTS, -1 - (i - delay), micros);
            }
        }
        require("matched", reconciler.figures().matched(), pairs);
    }

    /** All in one second of the source's, as one huge transaction would. */
    private void openAll(long windows) {
        for (long i = 0; i < windows; i++) {
            insert(ORDERS, i, 2 * START_MICROS);
        }
    }

    private void restart(long windows) {
        reconciler.close();
        reconciler = open();
        require("open", reconciler.figures().open(), windows);
    }

    private void expire(long windows) {
        reconciler.advance(2 * START_MICROS + WITHIN.toSeconds() * SECOND + 1);
        require("missing", reconciler.figures().missing(), windows);
    }

    private void deliver(long windows) {
        long delivered = 0;
        for (List<Alert> alerts = reconciler.alertsAfter(0, 1_000); !alerts.isEmpty(); ) {
            long last = alerts.get(alerts.size() - 1).number();
            delivered += alerts.size();
            reconciler.forgetAlerts(last);
            commitIfDue();
            alerts = reconciler.alertsAfter(last, 1_000);
        }
        require("alerts", delivered, windows);
    }

    private void insert(RowEncoder table, long order, long micros) {
        // An odd factor maps the longs one to one.
        long id = scattered ? order * 0x9E37_79B9_7F4A_7C15L : order;
        table.begin(body.clear().put(table.bitmap()));
        List<String> values =
                List.of(Long.toString(id), "12.50", "DONE", "Leave it at the front desk, and ring twice before noon.");
        for (int column = 0; column < values.size(); column++) {
            byte[] text = values.get(column).getBytes(UTF_8);
            table.put(column, text, 0, text.length, body);
        }
        version++;
        view.place(
                new Transaction(
                        "shop",
                        "journal",
                        version,
                        1,
                        micros,
                        micros,
                        new PartitionPosition("log", 0, 0).span(version, version + 1, null)),
                version,
                null);
        view.wrapRow(table.layout(), RowsKind.INSERT, body.array(), 0, table.bitmap().length, body.size());
        require(
                "dead letters",
                reconciler.accept(view, new CommitTime(micros, micros)).size(),
                0);
        commitIfDue();
    }

    private void commitIfDue() {
        if (reconciler.isFull() || System.nanoTime() - committedNs > TimeUnit.SECONDS.toNanos(1)) {
            reconciler.commit(TimelinePosition.NONE);
            committedNs = System.nanoTime();
        }
    }

    private static void require(String what, long found, long wanted) {
        if (found != wanted) {
            throw new IllegalStateException("%s: %d, where %d were due".formatted(what, found, wanted));
        }
    }

    private void step(String name, long count, Runnable work) throws IOException {
        long startNs = System.nanoTime();
        long startCpuNs = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
        work.run();
        reconciler.commit(TimelinePosition.NONE);
        long ns = System.nanoTime() - startNs;
        long cpuNs = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - startCpuNs;
        ManagementFactory.getMemoryMXBean().gc();
        System.out.printf(
                Locale.ROOT,
                "%-8s %,11d in %6.1f s, %7.1f us of CPU each; live heap %3d MB, peak RSS %s, disk %,d MB%n",
                name,
                count,
                ns / 1e9,
                cpuNs / 1e3 / Math.max(1, count),
                ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() >> 20,
                peakRss(),
                diskBytes() >> 20);
    }

    private static String peakRss() throws IOException {
        Path status = Path.of("/proc/self/status");
        return (Files.exists(status) ? Files.readAllLines(status) : List.<String>of())
                .stream()
                        .filter(line -> line.startsWith("VmHWM:"))
                        .map(line -> (Long.parseLong(line.replaceAll("\\D", "")) >> 10) + " MB")
                        .findFirst()
                        .orElse("unknown");
    }

    private long diskBytes() throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            return files.mapToLong(file -> file.toFile().length()).sum();
        }
    }
}
