package io.millrace.tools.cli;

import io.millrace.engine.control.ControlClient;
import io.millrace.engine.control.ControlReply;
import io.millrace.engine.control.NotRunningException;
import io.millrace.engine.settings.Type;
import io.millrace.tools.config.ConfigLoader;
import io.millrace.tools.config.DataDirSetting;
import io.millrace.tools.runtime.Runner;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.TypeConversionException;

/** {@code millrace wait}. */
@Command(
        name = WaitCommand.NAME,
        description = "Returns once every sink has all that is committed now, with its snapshots and resyncs.")
final class WaitCommand implements Callable<Integer> {
    static final String NAME = "wait";
    private static final int START_POLL_MS = 50;

    /** The pipeline keeps the time-out, so this matters only if it is frozen. */
    private static final Duration ANSWER_LIMIT = Duration.ofSeconds(5);

    @Parameters(paramLabel = "CONFIG", description = "The configuration file.")
    private Path file = Path.of("");

    @Option(
            names = "--timeout",
            paramLabel = "TIME",
            converter = Timeout.class,
            description = "Exit 1 after this long. Default: 60s.")
    private Duration timeout = Duration.ofSeconds(60);

    @Override
    public Integer call() throws InterruptedException {
        long deadlineNs = System.nanoTime() + timeout.toNanos();
        AtomicBoolean waiting = new AtomicBoolean(true);
        Failures.haltAfter(
                timeout.plus(ANSWER_LIMIT),
                waiting::get,
                Failures.FAILED,
                "Timed out, and the pipeline does not answer. Check that its process is not frozen.");
        try {
            return callOnceItRuns(DataDirSetting.read(file), deadlineNs);
        } finally {
            waiting.set(false);
        }
    }

    private int callOnceItRuns(Path dataDir, long deadlineNs) throws InterruptedException {
        for (boolean first = true; ; first = false) {
            long leftMs = TimeUnit.NANOSECONDS.toMillis(deadlineNs - System.nanoTime());
            try {
                return ControlClient.call(dataDir, NAME, List.of(Long.toString(leftMs)), new Waiter.Terminal());
            } catch (NotRunningException e) {
                if (first) {
                    // With a wrong file, no pipeline will come.
                    ConfigLoader.load(file);
                }
                if (leftMs <= 0) {
                    throw e;
                }
                Thread.sleep(START_POLL_MS);
            }
        }
    }

    /** The running pipeline's side. The argument is the milliseconds that are left. */
    static int serve(Runner runner, List<String> arguments, ControlReply reply) throws InterruptedException {
        Waiter waiter = new Waiter(runner, reply, Duration.ofMillis(Long.parseLong(arguments.get(0))));
        waiter.awaitReload();
        waiter.awaitDeliveryWithAlerts();
        return 0;
    }

    static final class Timeout implements ITypeConverter<Duration> {
        @Override
        public Duration convert(String text) {
            try {
                return Type.duration(Duration.ofMillis(1), Duration.ofDays(365))
                        .parse()
                        .apply(text);
            } catch (IllegalArgumentException e) {
                throw new TypeConversionException(e.getMessage());
            }
        }
    }
}
