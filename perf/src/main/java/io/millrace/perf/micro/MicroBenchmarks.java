package io.millrace.perf.micro;

import io.millrace.tools.servers.DatabaseServer;
import io.millrace.tools.servers.DatabaseServer.Flavor;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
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
    private MicroBenchmarks() {}

    public static void main(String[] args) throws IOException, RunnerException {
        try {
            CommandLineOptions given = new CommandLineOptions(args);
            if (given.shouldHelp()
                    || given.shouldList()
                    || given.shouldListWithParams()
                    || given.shouldListProfilers()
                    || given.shouldListResultFormats()) {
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

    private static void run(Options given) throws RunnerException {
        System.err.println("Recording " + Recording.CHANGES + " changes from a throw-away MariaDB");
        try (DatabaseServer database = DatabaseServer.start(Flavor.MARIADB)) {
            Path binlog = Recording.makeOn(database);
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

    private static void refuse(String message) {
        System.err.println(message);
        System.exit(2);
    }
}
