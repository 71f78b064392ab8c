package io.millrace.tools.cli;

import io.millrace.tools.cases.Case;
import io.millrace.tools.cases.Suite;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** {@code millrace test}. */
@Command(name = "test", description = "Runs rules and reconciliations on written-out changes, with no server.")
final class TestCommand implements Callable<Integer> {
    @Parameters(index = "0", paramLabel = "CONFIG", description = "The configuration file.")
    private Path file = Path.of("");

    @Parameters(index = "1..*", arity = "1..*", paramLabel = "FILE", description = "Files with a schema and cases.")
    private List<Path> files = new ArrayList<>();

    @Override
    public Integer call() {
        Suite suite = Suite.load(file, files);
        suite.warnings().forEach(warning -> System.err.print(Logging.failure("", warning)));
        int failed = 0;
        for (Case each : suite.cases()) {
            List<String> report = each.run(suite.config());
            System.out.println((report.isEmpty() ? "ok   " : "FAIL ") + each.title());
            report.forEach(line -> System.out.println("     " + line));
            failed += report.isEmpty() ? 0 : 1;
        }
        System.out.println((suite.cases().size() - failed) + " passed, " + failed + " failed.");
        return failed == 0 ? 0 : Failures.FAILED;
    }
}
