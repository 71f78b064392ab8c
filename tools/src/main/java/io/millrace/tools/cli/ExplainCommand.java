package io.millrace.tools.cli;

import io.millrace.engine.control.ControlReply;
import io.millrace.tools.audit.Explanation;
import io.millrace.tools.audit.Subject;
import io.millrace.tools.runtime.Runner;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** {@code millrace explain}, both ends. */
@Command(
        name = ExplainCommand.NAME,
        description = "Prints the rule, the row and the change behind a key, and whether it is right now.")
final class ExplainCommand implements Callable<Integer> {
    static final String NAME = "explain";

    @Parameters(index = "0", paramLabel = "CONFIG", description = "The configuration file.")
    private Path file = Path.of("");

    @Parameters(index = "1", paramLabel = "KEY", description = "A Redis key, or a document's INDEX/ID.")
    private String key = "";

    @Override
    public Integer call() {
        return Controls.call(file, NAME, List.of(key), new Waiter.Terminal());
    }

    static int serve(Runner runner, List<String> arguments, ControlReply reply) throws InterruptedException {
        try (Subject subject = AuditProgress.subjectOf(runner, reply)) {
            return new Explanation(subject, reply).run(arguments.get(0)) ? 0 : Failures.FAILED;
        }
    }
}
