package io.millrace.perf.mirrors;

import io.millrace.perf.figures.Cost;
import io.millrace.perf.figures.Table;
import io.millrace.perf.launch.Jar;
import io.millrace.perf.launch.Launch;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** Has this build and an earlier one work off the same backlog in turn. The main thread owns it. */
final class CatchUp {
    /** What is measured, and the share of the baseline's rate that it must reach. */
    enum Case {
        MIRROR("mirror", 1, "mirror: true", 0.90),
        SHARDS("sharded mirror", 16, "mirror: true", 0.90),
        /** The margin is the noise between two runs of one jar. */
        PLAIN("plain rule", 1, "payload: row", 0.95);

        final String label;
        private final int tables;
        private final String setting;
        private final double target;

        Case(String label, int tables, String setting, double target) {
            this.label = label;
            this.tables = tables;
            this.setting = setting;
            this.target = target;
        }

        private String rules() {
            return """
                      - { name: order, table: 'bench.%s', sink: cache, key: 'order:${row.id}', %s }
                      - { name: done, table: bench.done, sink: cache, key: done, value: '${row.id}' }
                    """.formatted(tables == 1 ? "orders_0" : "orders_*", setting);
        }
    }

    /** One step of the load inserts so many orders, updates four fifths as many, and deletes a fifth as many. */
    private static final int ORDERS_PER_STEP = 100;

    /** So many steps lie between an order's insert and its next change, which no batch can therefore compact. */
    private static final int STEPS_BEHIND = 160;

    private final MirrorBed bed;
    private final Table table;
    private final Path baseline;
    private final int steps;

    CatchUp(MirrorBed bed, Table table, Path baseline, int changes) {
        this.bed = bed;
        this.table = table;
        this.baseline = baseline;
        steps = Math.max(1, changes / (2 * ORDERS_PER_STEP));
    }

    void compare(Case measured, int repeat) throws IOException {
        load(measured.tables);
        table.row(
                "%n%-16s %-9s %10s %14s %22s",
                measured.label, "jar", "changes/s", "CPU us/change", "then `wait` takes, s");
        Cost before = Cost.UNKNOWN;
        Cost now = Cost.UNKNOWN;
        for (int round = 0; round < repeat; round++) {
            // Neither always follows the other.
            for (boolean isBaseline : List.of(round % 2 == 0, round % 2 != 0)) {
                Cost cost = time(measured, isBaseline);
                before = isBaseline ? before.best(cost) : before;
                now = isBaseline ? now : now.best(cost);
            }
        }
        double share = before.seconds() / now.seconds();
        table.row(
                "The best rounds: %.2f times the baseline's rate, and %.2f times its CPU.",
                share, now.cpuSeconds() / before.cpuSeconds());
        table.atLeast(measured.target, share, "the " + measured.label + "'s share of the baseline's rate");
    }

    private void load(int tables) throws IOException {
        bed.reset();
        bed.execute("CREATE TABLE done (id INT PRIMARY KEY)");
        for (int i = 0; i < tables; i++) {
            bed.execute("CREATE TABLE orders_%d %s", i, MirrorBed.ORDER_COLUMNS);
        }
        for (int step = 0; step < steps + STEPS_BEHIND; step++) {
            if (step < steps) {
                long first = (long) step * ORDERS_PER_STEP + 1;
                bed.execute(
                        "INSERT INTO orders_%d SELECT %s FROM seq_%d_to_%d",
                        step % tables, MirrorBed.ORDER_VALUES, first, first + ORDERS_PER_STEP - 1);
            }
            int old = step - STEPS_BEHIND;
            if (old >= 0) {
                long first = (long) old * ORDERS_PER_STEP + 1;
                String rows = "id BETWEEN %d AND %d".formatted(first, first + ORDERS_PER_STEP - 1);
                bed.execute(
                        "UPDATE orders_%d SET status = 'PAID', revision = 1 WHERE %s AND id MOD 5 != 0",
                        old % tables, rows);
                bed.execute("DELETE FROM orders_%d WHERE %s AND id MOD 5 = 0", old % tables, rows);
            }
        }
        bed.execute("INSERT INTO done VALUES (1)");
    }

    /** The time is until Redis has the last change. The CPU includes what the row index does after that. */
    private Cost time(Case measured, boolean isBaseline) throws IOException {
        Launch launch = new Launch(isBaseline ? baseline : Launch.builtJar(), List.of(), List.of());
        try (Jar pipeline = bed.start(launch, "start: earliest", measured.rules())) {
            Cost ready = pipeline.awaitReady();
            pipeline.await("the last change", () -> bed.number("EXISTS", "done") == 1);
            Cost delivered = pipeline.cost().since(ready);
            if (!isBaseline) {
                pipeline.settle();
            }
            Cost settled = pipeline.cost().since(ready);
            bed.requireKeys(1 + (long) steps * ORDERS_PER_STEP * 4 / 5);
            double changes = 2.0 * steps * ORDERS_PER_STEP;
            table.row(
                    "%-16s %-9s %10.0f %14.1f %22.1f",
                    "",
                    isBaseline ? "baseline" : "this",
                    changes / delivered.seconds(),
                    settled.cpuSeconds() * 1e6 / changes,
                    settled.seconds() - delivered.seconds());
            return new Cost(delivered.seconds(), settled.cpuSeconds());
        }
    }
}
