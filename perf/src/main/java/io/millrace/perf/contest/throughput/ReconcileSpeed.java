package io.millrace.perf.contest.throughput;

import io.millrace.perf.contest.Contender;
import io.millrace.perf.contest.ContenderProcess;
import io.millrace.perf.contest.RedisSocket;
import io.millrace.perf.contest.Usage;
import io.millrace.perf.launch.Commands;
import io.millrace.perf.launch.Jar;
import io.millrace.tools.servers.DatabaseServer;
import io.millrace.tools.servers.RedisServer;
import java.io.IOException;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Catching up with one reconciliation, of single rows and of sums, against the 70 rules on the same backlog. The main thread owns it. */
@Command(name = "perf/run reconcile-speed", showDefaultValues = true)
public final class ReconcileSpeed implements Callable<Integer> {
    private static final String RECONCILIATION = """
            reconcile:
              - name: paid-order-has-payment
                left: { table: shop.orders, when: "row.status == 'PAID' && before.status != 'PAID'", key: "${row.id}" }
                right: { table: shop.payments, when: "row.status == 'SUCCESS'", key: "${row.order_id}" }
                within: 60s
                expect: "%s"
                alerts: [{ sink: cache, key: alerts, as: list }]
            """;
    private static final String ONE_ROW = "left.total_amount == right.amount";
    private static final String SUMS = "sum(right.amount) == left.total_amount && count(right) <= 3";
    private static final double TARGET = 0.5;
    private static final double SUMS_TARGET = 0.8;
    private static final int MIN_CHANGES = 10_000;

    /** Long, since the pipeline does the work of answering. */
    private static final long STATUS_POLL_NS = TimeUnit.MILLISECONDS.toNanos(100);

    private static final long STALL_SECONDS = 90;

    @Mixin
    private BacklogOptions options = new BacklogOptions();

    @Option(names = "--repeat", paramLabel = "N", description = "Rounds.")
    private int repeat = 1;

    private ReconcileSpeed() {}

    public static void main(String[] arguments) {
        Commands.run(new ReconcileSpeed(), arguments);
    }

    @Override
    public Integer call() throws IOException {
        if (options.changes() < MIN_CHANGES || repeat < 1) {
            System.err.println("Give at least " + MIN_CHANGES + " for --changes, and 1 for --repeat.");
            return 2;
        }
        Backlog backlog = options.backlog();
        long payments = backlog.payments();
        double rules = 0;
        double reconciliation = 0;
        double sums = 0;
        try (DatabaseServer database = backlog.serve();
                RedisServer redis = RedisServer.start();
                RedisSocket line = new RedisSocket(redis)) {
            System.out.printf("%,d changes, with %,d paid orders%n", options.changes(), payments);
            System.out.println("pipeline         changes/s  CPU us/change  peak MB  others");
            for (int round = 0; round < repeat; round++) {
                backlog.warm();
                RunFigures runFigures =
                        new WriteTimer(database, redis, line, options.changes()).time(Contender.MILLRACE);
                rules = Math.max(
                        rules, print("70 rules", runFigures.seconds(), runFigures.usage(), runFigures.peakMemoryMb()));
                backlog.warm();
                reconciliation = Math.max(reconciliation, reconcile(ONE_ROW, database, redis, line, payments));
                backlog.warm();
                sums = Math.max(sums, reconcile(SUMS, database, redis, line, payments));
            }
        }
        double ratio = reconciliation / rules;
        System.out.printf("reconciliation / 70 rules = %.2fx in changes/s; the target is %.2fx%n", ratio, TARGET);
        System.out.printf(
                "with sums / with one row = %.2fx; the target is %.2fx%n", sums / reconciliation, SUMS_TARGET);
        return ratio >= TARGET && sums / reconciliation >= SUMS_TARGET ? 0 : 1;
    }

    /** Changes a second, from {@code ready} until every payment is matched. */
    private double reconcile(String expect, DatabaseServer database, RedisServer redis, RedisSocket line, long payments)
            throws IOException {
        line.call("FLUSHALL");
        try (Jar pipeline = ContenderProcess.millrace(RECONCILIATION.formatted(expect), database, redis)) {
            pipeline.awaitReady();
            long startNs = System.nanoTime();
            Usage before = Usage.now(pipeline.jvm(), database, line);
            awaitMatches(pipeline, payments);
            double seconds = (System.nanoTime() - startNs) / 1e9;
            Usage usage = Usage.now(pipeline.jvm(), database, line).since(before);
            if (line.has("alerts") || pipeline.total("matched") != payments) {
                throw pipeline.jvm().failure("raised an alert, or matched more orders than were paid");
            }
            long peakMemoryMb = Usage.peakMemoryMb(pipeline.jvm());
            pipeline.stop();
            return print(expect.equals(SUMS) ? "with sums" : "reconciliation", seconds, usage, peakMemoryMb);
        }
    }

    private static void awaitMatches(Jar pipeline, long payments) {
        long activeNs = System.nanoTime();
        for (long matched = 0; matched < payments; ) {
            LockSupport.parkNanos(STATUS_POLL_NS);
            pipeline.jvm().requireAlive();
            long now = pipeline.total("matched");
            if (now > matched) {
                activeNs = System.nanoTime();
            } else if (System.nanoTime() - activeNs > TimeUnit.SECONDS.toNanos(STALL_SECONDS)) {
                throw pipeline.jvm().failure("matched nothing for " + STALL_SECONDS + " s, short of the last payment");
            }
            matched = now;
        }
    }

    private double print(String name, double seconds, Usage usage, long peakMemoryMb) {
        double rate = options.changes() / seconds;
        System.out.printf(
                "%-16s%,10.0f%15.1f%9d%8.2f%n",
                name,
                rate,
                usage.contenderSeconds() * 1e6 / options.changes(),
                peakMemoryMb,
                usage.otherSeconds() / seconds);
        return rate;
    }
}
