package io.millrace.tools.cli;

import io.millrace.engine.control.ControlClient;
import io.millrace.engine.control.ControlCommand;
import io.millrace.engine.control.ControlReply;
import io.millrace.engine.control.NotRunningException;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.SettingsException;
import io.millrace.engine.pipeline.Pipeline;
import io.millrace.tools.config.ConfigException;
import io.millrace.tools.config.ConfigLoader;
import io.millrace.tools.config.DataDirSetting;
import io.millrace.tools.console.Mask;
import io.millrace.tools.reload.Reloader;
import io.millrace.tools.runtime.Runner;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Both ends of the commands that a running pipeline carries out. */
public final class Controls {
    private Controls() {}

    /** What a running pipeline serves, by name. */
    public static Map<String, ControlCommand> of(Runner runner) {
        Reloader reloader = runner.reloader();
        Map<String, ControlCommand> commands = new HashMap<>();
        commands.put(LetterJob.COMMAND, (arguments, reply) -> {
            Pipeline pipeline = runner.pipeline();
            reloader.catchUp();
            Reloader.Loaded live = reloader.loaded();
            live.notices().forEach(reply::err);
            return LetterJob.of(arguments).run(pipeline.deadLetterAdmin(), live.config(), live.earlier(), reply);
        });
        commands.put(ReloadCommand.NAME, (arguments, reply) -> ReloadCommand.serve(reloader, arguments, reply));
        commands.put(WaitCommand.NAME, (arguments, reply) -> WaitCommand.serve(runner, arguments, reply));
        commands.put(PurgeCommand.NAME, (arguments, reply) -> PurgeCommand.serve(runner, arguments, reply));
        commands.put(StatusCommand.NAME, (arguments, reply) -> StatusCommand.serve(runner.status(), arguments, reply));
        commands.put(
                "snapshot",
                (arguments, reply) -> new SnapshotControl(runner.pipeline(), reloader).run(arguments, reply));
        commands.put(AuditCommand.NAME, (arguments, reply) -> AuditCommand.serve(runner, arguments, reply));
        commands.put(ExplainCommand.NAME, (arguments, reply) -> ExplainCommand.serve(runner, arguments, reply));
        commands.put(
                AlertsCommand.NAME,
                (arguments, reply) ->
                        AlertJob.of(arguments).run(runner.pipeline().alerts().admin(), reply));
        commands.replaceAll((name, command) -> reportingProblems(command));
        return commands;
    }

    /** Has the running pipeline carry a command out, prints its lines, and returns its exit code. */
    static int callAt(Path dataDir, String command, List<String> arguments) {
        return ControlClient.call(dataDir, command, arguments, new Terminal());
    }

    /** The same, whatever is wrong with the file's rules. If no pipeline answers, a wrong file is the likelier cause. */
    static int call(Path file, String command, List<String> arguments) {
        return call(file, command, arguments, new Terminal());
    }

    static int call(Path file, String command, List<String> arguments, ControlReply reply) {
        try {
            return ControlClient.call(DataDirSetting.read(file), command, arguments, reply);
        } catch (NotRunningException e) {
            ConfigLoader.load(file);
            throw e;
        }
    }

    /** The pipeline masks its own answers, because whoever asks need not have its variables. */
    private static ControlCommand reportingProblems(ControlCommand command) {
        return (arguments, plain) -> {
            ControlReply reply = new Masked(plain);
            try {
                return command.run(arguments, reply);
            } catch (ConfigException wrong) {
                wrong.problems().forEach(reply::err);
                return Failures.WRONG_INPUT;
            } catch (MillraceException failure) {
                String.valueOf(failure.getMessage()).lines().forEach(reply::err);
                return failure instanceof SettingsException ? Failures.WRONG_INPUT : Failures.FAILED;
            }
        };
    }

    private record Masked(ControlReply plain) implements ControlReply {
        /** A line of JSON has had its strings masked, and its numbers must stay. */
        @Override
        public void out(String line) {
            plain.out(line.startsWith("{") ? line : Mask.message(line));
        }

        @Override
        public void err(String line) {
            plain.err(Mask.message(line));
        }
    }

    /** This process's standard output and error. */
    static final class Terminal implements ControlReply {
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
