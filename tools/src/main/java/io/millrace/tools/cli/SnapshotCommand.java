package io.millrace.tools.cli;

import io.millrace.engine.control.ControlClient;
import io.millrace.engine.control.ControlReply;
import io.millrace.tools.config.Config;
import io.millrace.tools.config.ConfigLoader;
import io.millrace.tools.config.DataDirSetting;
import io.millrace.tools.console.ProgressLine;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code millrace snapshot}. */
@Command(name = "snapshot", description = "Has the running pipeline send the rows that tables hold through the rules.")
final class SnapshotCommand implements Callable<Integer> {
    @Parameters(index = "0", paramLabel = "CONFIG", description = "The configuration file.")
    private Path file = Path.of("");

    @Parameters(
            index = "1..*",
            arity = "0..*",
            paramLabel = "TABLE",
            description =
                    "A table as db.table, where * stands for any characters. By default, every table of the rules.")
    private List<String> tables = new ArrayList<>();

    @Option(names = "--source", paramLabel = "NAME", description = "Only this source. By default, every source.")
    private String source = "";

    @Option(
            names = "--rule",
            paramLabel = "NAME",
            description = "Only through this rule; may be repeated. By default, through all but the lists and streams"
                    + " whose ops do not name snapshot.")
    private List<String> rules = new ArrayList<>();

    @Override
    public Integer call() {
        Config config = ConfigLoader.load(file);
        config.role().requireSnapshots();
        try (ProgressLine progress = new ProgressLine()) {
            List<String> arguments = new ArrayList<>(List.of(String.valueOf(progress.isVisible()), source));
            arguments.addAll(tables);
            rules.forEach(rule -> arguments.add(SnapshotControl.RULE + rule));
            return ControlClient.call(DataDirSetting.of(config), "snapshot", arguments, new WithProgress(progress));
        }
    }

    private record WithProgress(ProgressLine progress) implements ControlReply {
        @Override
        public void out(String line) {
            progress.erase();
            System.out.println(line);
        }

        @Override
        public void err(String line) {
            if (line.endsWith(SnapshotControl.PROGRESS_END)) {
                progress.show(Logging.oneLine(line));
            } else {
                Failures.print(line);
            }
        }
    }
}
