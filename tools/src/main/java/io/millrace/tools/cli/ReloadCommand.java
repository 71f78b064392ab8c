package io.millrace.tools.cli;

import io.millrace.engine.control.ControlReply;
import io.millrace.engine.error.MillraceException;
import io.millrace.tools.check.ReloadCheck;
import io.millrace.tools.config.Config;
import io.millrace.tools.config.RuleFileStatus;
import io.millrace.tools.reload.Reloader;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** {@code millrace reload}. */
@Command(
        name = ReloadCommand.NAME,
        description = "Has the running pipeline take the changed rules and reconciliations.")
final class ReloadCommand implements Callable<Integer> {
    static final String NAME = "reload";

    @Parameters(paramLabel = "CONFIG", description = "The configuration file.")
    private Path file = Path.of("");

    @Override
    public Integer call() {
        return Controls.call(file, NAME, List.of(file.toAbsolutePath().toString()));
    }

    /** The running pipeline's side. */
    static int serve(Reloader reloader, List<String> arguments, ControlReply reply) {
        if (arguments.size() != 1) {
            throw new MillraceException(
                    "The request is not understood. Use the Millrace version that the pipeline runs.");
        }
        ReloadCheck reloaded = reloader.reload(Path.of(arguments.get(0)));
        reloaded.warnings().forEach(warning -> reply.err("warning: " + warning));
        Config config = reloaded.config();
        List<RuleFileStatus> refused = config.ruleFiles().refused();
        for (RuleFileStatus each : refused) {
            each.problems().forEach(reply::err);
            reply.err(each.outcome());
        }
        reply.out((refused.isEmpty() ? "Reloaded" : "Reloaded the other files") + ". Rules that now run: "
                + config.rules().size() + "."
                + (config.reconciliations().isEmpty()
                        ? ""
                        : " Reconciliations: " + config.reconciliations().size() + "."));
        return refused.isEmpty() ? 0 : Failures.WRONG_INPUT;
    }
}
