package io.millrace.perf.micro;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

import static java.util.Objects.requireNonNull;
import io.millrace.perf.workload.Orders;
import io.millrace.tools.servers.DatabaseServer;
import io.millrace.tools.servers.DatabaseServer.Flavor;
import org.openjdk.jmh.Main;
import org.openjdk.jmh.runner.NoBenchmarksException;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.CommandLineOptionException;
import org.openjdk.jmh.runner.options.CommandLineOptions;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.OptionsBuilder;

/** {@code perf/run jmh}: records the workload once, and runs JMH on it with JMH's own command line. */
public final class MicroBenchmarks {
    private static final long SEED = 1;

    private MicroBenchmarks() {}

    public static void main(String[] args) throws IOException, RunnerException {
        try {
            CommandLineOptions given = new CommandLineOptions(args);
            if (given.shouldHelp() || given.shouldList() || given.shouldListWithParams() || given.shouldListProfilers() || given.shouldListResultFormats()) {
                Main.main(args);
            } else {
                run(given);
            }
        } catch (CommandLineOptionException e) {
            refuse(e.getMessage() + ". `perf/run jmh -h` lists the options.");
        } catch (NoBenchmarksException e) {
            refuse("No benchmark matches. `perf/run jmh -l` lists them.");
        }
    }

    private static void run(Options given) throws IOException, RunnerException {
        System.err.println("Recording " + Recording.CHANGES + " changes from a throw-away MariaDB");
        try (DatabaseServer database = DatabaseServer.start(Flavor.MARIADB)) {
            Path binlog = record(database);
            // An idle server still takes turns on the cores.
            database.stop();

            List<String> jvmArgs = new ArrayList<>(given.getJvmArgsAppend().orElse(List.of()));
            jvmArgs.add("-D" + Recording.BINLOG_PROPERTY + "=" + binlog);
            // For -f 0, which runs the benchmarks in this JVM.
            System.setProperty(Recording.BINLOG_PROPERTY, binlog.toString());
            new Runner(new OptionsBuilder()
                            .parent(given)
                            .jvmArgsAppend(jvmArgs.toArray(String[]::new))
                            .shouldFailOnError(true)
                            .build())
                    .run();
        }
    }

    /** Runs the workload, and returns the binlog file that holds its changes and no DDL. */
    private static Path record(DatabaseServer database) throws IOException {
        List<String> statements = new ArrayList<>(Orders.schema());
        statements.add("FLUSH BINARY LOGS");
        Orders.changes(Recording.CHANGES, SEED, statements::add);
        database.execute(statements.toArray(String[]::new));
        return database.dataDir().resolve(requireNonNull(database.query("SHOW MASTER STATUS").get(0).get(0)));
    }

    private static void refuse(String message) {
        System.err.println(message);
        System.exit(2);
    }
}
