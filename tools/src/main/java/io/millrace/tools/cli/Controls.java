package io.millrace.tools.cli;

import io.millrace.engine.control.ControlClient;
import io.millrace.engine.control.ControlCommand;
import io.millrace.engine.control.Reply;
import io.millrace.engine.pipeline.Pipeline;
import io.millrace.tools.config.Config;
import io.millrace.tools.config.ConfigException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Both ends of the commands that a running pipeline carries out. */
final class Controls {
    private Controls() {}

    /** What {@code run} serves, by name. */
    static Map<String, ControlCommand> of(Pipeline pipeline, Config config) {
        Map<String, ControlCommand> commands = new HashMap<>();
        commands.put(
                LetterJob.COMMAND,
                (arguments, reply) -> LetterJob.of(arguments).run(pipeline.mailroom(), config, reply));
        commands.put("snapshot", new SnapshotControl(pipeline));
        commands.replaceAll((name, command) -> reportingProblems(command));
        return commands;
    }

    /** Has the running pipeline carry a command out, prints its lines, and returns its exit code. */
    static int call(Config config, String command, List<String> arguments) {
        return ControlClient.call(config.dataDir(), command, arguments, new Terminal());
    }

    private static ControlCommand reportingProblems(ControlCommand command) {
        return (arguments, reply) -> {
            try {
                return command.run(arguments, reply);
            } catch (ConfigException wrong) {
                wrong.problems().forEach(reply::err);
                return Failures.WRONG_INPUT;
            }
        };
    }

    /** This process's standard output and error. */
    static final class Terminal implements Reply {
        @Override
        public void out(String line) {
            System.out.println(line);
        }

        @Override
        public void err(String line) {
            Failures.print(line);
        }
    }
}
