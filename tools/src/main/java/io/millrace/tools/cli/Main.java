package io.millrace.tools.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.tools.config.ProcessText;
import io.millrace.tools.console.StandardError;
import io.millrace.tools.demo.DemoCommand;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.TypeConversionException;

/** The entry point of the jar. */
@Command(
        name = "millrace",
        description = "Follows a MySQL or MariaDB binlog, runs rules on every change, and writes the matches to Redis.",
        scope = ScopeType.INHERIT,
        mixinStandardHelpOptions = true,
        versionProvider = Main.Version.class,
        subcommands = {
            InitCommand.class,
            RunCommand.class,
            CheckCommand.class,
            StatusCommand.class,
            WaitCommand.class,
            ReloadCommand.class,
            TailCommand.class,
            ReplayCommand.class,
            TestCommand.class,
            GetCommand.class,
            SnapshotCommand.class,
            AuditCommand.class,
            ExplainCommand.class,
            PurgeCommand.class,
            AlertsCommand.class,
            DeadLettersCommand.class,
            LatencyCommand.class,
            DemoCommand.class,
            SchemaCommand.class,
            CompletionCommand.class,
        })
public final class Main {
    private static final Duration EXIT_LIMIT = Duration.ofSeconds(10);

    @Option(names = "--debug", scope = ScopeType.INHERIT, description = "Log more, and show stack traces.")
    private boolean debug;

    private Main() {}

    public static void main(String[] args) {
        prepareProcess();
        exit(execute(ProcessText.arguments(args)));
    }

    static void prepareProcess() {
        // Before any of Chronicle's classes loads: it would otherwise report to a third party.
        System.setProperty("chronicle.analytics.disable", "true");
        System.setProperty("chronicle.announcer.disable", "true");
        UnsafeWarning.silence();
        Logging.claim();
        System.setOut(new PrintStream(new FileOutputStream(FileDescriptor.out), true, UTF_8));
        Thread.setDefaultUncaughtExceptionHandler(Failures::uncaught);
    }

    static void exit(int exitCode) {
        StandardError.flushBeforeExit();
        Failures.haltAfter(EXIT_LIMIT, () -> true, exitCode, "A library's shutdown hook did not end.");
        System.exit(exitCode);
    }

    static int execute(String[] args) {
        Main main = new Main();
        CommandLine commandLine = new CommandLine(main)
                .setExpandAtFiles(false)
                .registerConverter(Path.class, Main::path)
                .setOut(new PrintWriter(System.out, true, UTF_8))
                .setErr(new PrintWriter(System.err, true, UTF_8))
                .setParameterExceptionHandler((e, ignored) -> wrongUsage(e))
                .setExecutionExceptionHandler((e, command, parsed) -> Failures.report(e))
                .setExecutionStrategy(parsed -> {
                    Logging.debug(main.debug);
                    return new CommandLine.RunLast().execute(parsed);
                });
        try {
            return commandLine.execute(args);
        } catch (Error e) {
            return Failures.report(e);
        }
    }

    private static Path path(String text) {
        try {
            return Path.of(text);
        } catch (InvalidPathException e) {
            throw new TypeConversionException("This system cannot use that path. Keep to ASCII, or set LANG=C.UTF-8.");
        }
    }

    private static int wrongUsage(ParameterException e) {
        CommandLine command = e.getCommandLine();
        Failures.print(String.valueOf(e.getMessage()));
        Suggestions.of(e).ifPresent(command.getErr()::println);
        command.usage(command.getErr());
        return Failures.WRONG_INPUT;
    }

    /** Reads the version from the jar's manifest. */
    static final class Version implements IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {
                "millrace "
                        + Objects.requireNonNullElse(
                                Main.class.getPackage().getImplementationVersion(), "(not packaged)")
            };
        }
    }
}
