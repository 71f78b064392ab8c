package io.millrace.tools.demo;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import io.millrace.engine.error.MillraceException;
import io.millrace.tools.servers.DatabaseServer;
import io.millrace.tools.servers.DatabaseServer.Flavor;
import io.millrace.tools.servers.RedisServer;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** {@code millrace demo}: starts the throw-away servers, and sees that they go again. Runs on the main thread. */
@Command(name = "demo", description = "Runs a lunch peak through a throw-away database and Redis, with live figures.")
public final class DemoCommand implements Callable<Integer> {
    /** Bounds the disk and memory that the throw-away servers take. */
    private static final int MAX_SECONDS = 600;

    private static final int EXIT_INTERRUPTED = 130;

    @Spec
    @SuppressWarnings("NullAway.Init") // Set by picocli.
    private CommandSpec spec;

    @Option(
            names = "--seconds",
            paramLabel = "N",
            defaultValue = "20",
            description = "How long lunch lasts (default: ${DEFAULT-VALUE}).")
    private int seconds;

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (seconds < 1 || seconds > MAX_SECONDS) {
            throw new ParameterException(
                    spec.commandLine(), "--seconds must be from 1 to " + MAX_SECONDS + ", not " + seconds + ".");
        }
        // Log lines would break up the figures, and a failure is reported all the same. --debug keeps them.
        if (LoggerFactory.getLogger("io.millrace") instanceof Logger log && !log.isDebugEnabled()) {
            log.setLevel(Level.OFF);
        }
        Report report = new Report(
                spec.commandLine().getOut(), spec.commandLine().getColorScheme().ansi());
        report.title("Millrace demo: the lunch peak of a food-delivery platform");
        report.indented("Starting a throw-away database and Redis...");

        // On Ctrl-C the servers' own hooks end them and delete their folders.
        Thread farewell = new Thread(report::interrupted, "millrace-demo-farewell");
        Runtime.getRuntime().addShutdownHook(farewell);
        try (RedisServer redis = RedisServer.start();
                DatabaseServer database = startDatabase()) {
            new Demo(database, redis, report).run(seconds);
        } catch (IOException | RuntimeException e) {
            if (withdraw(farewell)) {
                throw e;
            }
            return EXIT_INTERRUPTED;
        }
        withdraw(farewell);
        report.heading("Done");
        report.indented("The servers are stopped and their files deleted.");
        report.indented("To follow your own database, write a configuration like the one above: millrace run CONFIG");
        return 0;
    }

    private static DatabaseServer startDatabase() {
        try {
            return DatabaseServer.start(Flavor.MARIADB);
        } catch (MillraceException noMariaDb) {
            for (Flavor flavor : List.of(Flavor.MYSQL_8_4, Flavor.MYSQL_9)) {
                try {
                    return DatabaseServer.start(flavor);
                } catch (MillraceException noMySql) {
                    noMariaDb.addSuppressed(noMySql);
                }
            }
            throw noMariaDb;
        }
    }

    /** False if the JVM is shutting down, when a failure only means that the servers went first. */
    private static boolean withdraw(Thread shutdownHook) {
        try {
            return Runtime.getRuntime().removeShutdownHook(shutdownHook);
        } catch (IllegalStateException shuttingDown) {
            return false;
        }
    }
}
