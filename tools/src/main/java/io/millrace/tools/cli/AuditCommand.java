package io.millrace.tools.cli;

import io.millrace.engine.control.ControlReply;
import io.millrace.tools.audit.Audit;
import io.millrace.tools.audit.Subject;
import io.millrace.tools.runtime.Runner;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code millrace audit}, both ends. */
@Command(
        name = AuditCommand.NAME,
        description =
                "Has the running pipeline compare its mirrors with their tables, and prints each difference as JSON Lines.")
final class AuditCommand implements Callable<Integer> {
    static final String NAME = "audit";

    @Parameters(index = "0", paramLabel = "CONFIG", description = "The configuration file.")
    private Path file = Path.of("");

    @Option(names = "--rule", paramLabel = "NAME", description = "Only this mirror. It may be repeated.")
    private List<String> rules = new ArrayList<>();

    @Option(names = "--repair", description = "Also write missing and stale keys again, and remove extra ones.")
    private boolean repair;

    @Override
    public Integer call() {
        List<String> arguments = new ArrayList<>(List.of(String.valueOf(repair)));
        arguments.addAll(rules);
        return Controls.call(file, NAME, arguments, new Waiter.Terminal());
    }

    /** The arguments are whether to repair, and the rules. */
    static int serve(Runner runner, List<String> arguments, ControlReply reply) throws InterruptedException {
        try (Subject subject = AuditProgress.subjectOf(runner, reply)) {
            Audit audit = new Audit(subject, reply, Boolean.parseBoolean(arguments.get(0)));
            return audit.run(arguments.subList(1, arguments.size())) ? 0 : Failures.FAILED;
        }
    }
}
