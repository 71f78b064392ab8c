package io.millrace.tools.cli;

import io.millrace.engine.thread.Daemons;
import io.millrace.tools.config.Additions;
import io.millrace.tools.console.StandardError;
import io.millrace.tools.runtime.Runner;
import io.millrace.tools.runtime.Startup;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code millrace run}. */
@Command(name = "run", description = "Runs the pipeline until SIGTERM or SIGINT, then drains it.")
final class RunCommand implements Callable<Integer> {
    private static final Duration STOP_LIMIT = Duration.ofSeconds(60);

    @Parameters(paramLabel = "CONFIG", description = "The configuration file.")
    private Path file = Path.of("");

    @Option(
            names = "--log-format",
            paramLabel = "FORMAT",
            description = "One of ${COMPLETION-CANDIDATES}. Default: text.")
    private Logging.Format logFormat = Logging.Format.TEXT;

    @Override
    public Integer call() throws InterruptedException {
        Logging.use(logFormat);
        StandardError.neverWait();
        CountDownLatch stop = new CountDownLatch(1);
        Signals.onStop(stop::countDown);
        Daemons.start("hints", RunCommand::giveHints);
        Startup startup = new Startup(file, Additions.NONE);
        if (stop.getCount() == 0) {
            return 0;
        }
        CompletableFuture<Void> ended;
        AtomicBoolean closed = new AtomicBoolean();
        try (Runner runner = startup.run(Controls::of)) {
            ended = runner.ended().whenComplete((done, failure) -> stop.countDown());
            stop.await();
            Failures.haltAfter(
                    STOP_LIMIT,
                    () -> !closed.get(),
                    Failures.FAILED,
                    "The pipeline did not stop in time. The next run goes on from its progress.");
        } finally {
            closed.set(true);
        }
        try {
            ended.get();

            return 0;
        } catch (ExecutionException e) {
            return Failures.report(Objects.requireNonNullElse(e.getCause(), e));
        }
    }

    private static void giveHints() {
        HeapHint.give();
        CompilerHints.give();
    }
}
