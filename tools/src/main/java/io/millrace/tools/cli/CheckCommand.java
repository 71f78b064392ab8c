package io.millrace.tools.cli;

import io.millrace.tools.check.Finding;
import io.millrace.tools.check.LiveCheck;
import io.millrace.tools.config.Additions;
import io.millrace.tools.config.Config;
import io.millrace.tools.config.ConfigLoader;
import io.millrace.tools.config.RuleFileStatus;
import io.millrace.tools.json.JsonTree;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code millrace check}. */
@Command(name = "check", description = "Checks a configuration against its servers, and reports every problem at once.")
final class CheckCommand implements Callable<Integer> {
    @Option(names = "--offline", description = "Check the file alone, and connect to nothing.")
    private boolean offline;

    @Option(names = "--print", description = "Print it resolved, as JSON, with secrets masked.")
    private boolean print;

    @Parameters(paramLabel = "CONFIG", description = "The configuration file.")
    private Path file = Path.of("");

    @Override
    public Integer call() {
        Config loaded = ConfigLoader.load(file, Additions.NONE, input -> {});
        LiveCheck checked = offline ? LiveCheck.offline(loaded) : LiveCheck.of(loaded);
        Config config = checked.config();
        List<RuleFileStatus> refused = config.ruleFiles().refused();
        for (RuleFileStatus each : refused) {
            each.problems().forEach(Failures::print);
            Failures.print(outcome(each));
        }
        checked.findings().forEach(finding -> System.err.println(Logging.oneLine(finding.toString())));
        int exitCode = refused.isEmpty()
                ? checked.findings().stream()
                        .mapToInt(CheckCommand::exitCode)
                        .max()
                        .orElse(0)
                : Failures.WRONG_INPUT;
        if (print || exitCode == 0) {
            JsonLines.print(print ? JsonTree.indented(config.places().shownSettings()) : summary(config));
        }
        return exitCode;
    }

    private static String outcome(RuleFileStatus refused) {
        return "run and reload would refuse " + refused.name() + ", and run "
                + (refused.state() == RuleFileStatus.State.LAST_GOOD
                        ? "its last good version."
                        : "nothing of it, since it has no good version that can run.");
    }

    private static int exitCode(Finding finding) {
        return switch (finding.level()) {
            case ERROR -> Failures.WRONG_INPUT;
            case UNREACHABLE -> Failures.FAILED;
            case WARNING -> 0;
        };
    }

    private String summary(Config config) {
        return file + " is valid: " + count(config.sourceNames(), "source") + ", " + count(config.sinks(), "sink")
                + ", "
                + count(config.rules(), "rule")
                + (config.reconciliations().isEmpty() ? "" : ", " + count(config.reconciliations(), "reconciliation"))
                + ".";
    }

    private static String count(List<?> things, String noun) {
        return things.size() + " " + noun + (things.size() == 1 ? "" : "s");
    }
}
