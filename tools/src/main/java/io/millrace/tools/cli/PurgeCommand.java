package io.millrace.tools.cli;

import io.millrace.engine.control.ControlReply;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.SettingsException;
import io.millrace.engine.error.StoppingException;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.resync.ResyncStatus;
import io.millrace.tools.config.Config;
import io.millrace.tools.runtime.Runner;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code millrace purge}. */
@Command(name = PurgeCommand.NAME, description = "Removes the keys of a mirror that has left the configuration.")
final class PurgeCommand implements Callable<Integer> {
    static final String NAME = "purge";
    private static final Duration NO_LIMIT = Duration.ofDays(365);

    @Parameters(paramLabel = "CONFIG", description = "The configuration file.")
    private Path file = Path.of("");

    @Option(names = "--rule", required = true, paramLabel = "NAME", description = "The name that the mirror had.")
    private String rule = "";

    @Override
    public Integer call() {
        return Controls.call(file, NAME, List.of(rule), new Waiter.Terminal());
    }

    /** The running pipeline's side. */
    static int serve(Runner runner, List<String> arguments, ControlReply reply) throws InterruptedException {
        String rule = arguments.get(0);
        Waiter waiter = new Waiter(runner, reply, NO_LIMIT);
        waiter.awaitReload();
        Config config = runner.reloader().loaded().config();
        if (config.ruleFiles().awaits(rule)) {
            throw new SettingsException(
                    "The mirror %s is in a rule file that is refused, and has not been removed. Mend or delete that file first."
                            .formatted(rule));
        }
        if (!removed(runner).contains(rule)) {
            if (config.rules().stream()
                    .anyMatch(spec -> spec.name().equals(rule) && spec.output().mirror())) {
                throw new SettingsException(
                        "The mirror %s still runs, and would write its keys again. Take it out of the configuration first."
                                .formatted(rule));
            }
            // The row index may have yet to hear of a reload.
            waiter.awaitDelivery(() -> removed(runner).contains(rule));
        }
        begin(runner, rule);
        reply.err("Removing the keys of " + rule
                + ". That goes on if this command is ended, and millrace status shows it.");
        waiter.awaitDelivery(() -> false);
        if (runner.pipeline().resyncs().searches().stream()
                .anyMatch(search -> search.rule().equals(rule))) {
            throw new MillraceException(
                    "The known keys of %s are gone, but it may have left others. See millrace status.".formatted(rule));
        }
        reply.out("Purged " + rule + ".");
        return 0;
    }

    private static void begin(Runner runner, String rule) {
        List<String> removed = removed(runner);
        try {
            runner.pipeline().resyncs().purge(rule);
        } catch (UnavailableException | StoppingException e) {
            throw e;
        } catch (MillraceException e) {
            throw removed.contains(rule)
                    ? e
                    : new SettingsException(e.getMessage()
                            + (removed.isEmpty() ? "" : " These can be purged: " + String.join(", ", removed) + "."));
        }
    }

    private static List<String> removed(Runner runner) {
        return runner.pipeline().resyncs().status().stream()
                .filter(resync -> resync.state() == ResyncStatus.State.REMOVED)
                .map(ResyncStatus::rule)
                .distinct()
                .toList();
    }
}
