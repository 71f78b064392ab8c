package io.millrace.tools.cli;

import io.millrace.engine.control.ControlClient;
import io.millrace.engine.control.ControlReply;
import io.millrace.engine.control.NotRunningException;
import io.millrace.engine.datadir.DataDir;
import io.millrace.engine.datadir.PipelineNames;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.reconcile.AlertAdmin;
import io.millrace.tools.config.Config;
import io.millrace.tools.config.ConfigLoader;
import io.millrace.tools.config.DataDirSetting;
import io.millrace.tools.wiring.Wiring;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code millrace alerts}. */
@Command(
        name = AlertsCommand.NAME,
        description = "Prints the open alerts as JSON Lines, or acknowledges or mutes them.")
final class AlertsCommand implements Callable<Integer> {
    static final String NAME = "alerts";

    @Spec
    private CommandSpec spec = CommandSpec.create();

    @Parameters(paramLabel = "CONFIG", description = "The configuration file.")
    private Path file = Path.of("");

    @Option(
            names = "--rule",
            paramLabel = "NAME",
            description = "Print only this reconciliation's. It may be repeated.")
    private List<String> names = new ArrayList<>();

    @Option(names = "--ack", paramLabel = "ID", description = "Close this alert. It may be repeated.")
    private List<String> ids = new ArrayList<>();

    @Option(names = "--ack-all", paramLabel = "NAME", description = "Close every open alert of this reconciliation.")
    private @Nullable String ackAll;

    @Option(names = "--mute", paramLabel = "NAME", description = "Hold this reconciliation's messages back.")
    private @Nullable String mute;

    @Option(
            names = "--for",
            paramLabel = "TIME",
            converter = WaitCommand.Timeout.class,
            description = "How long the mute lasts, such as 1h.")
    private @Nullable Duration length;

    @Option(names = "--unmute", paramLabel = "NAME", description = "End this reconciliation's mute now.")
    private @Nullable String unmute;

    @Override
    public Integer call() {
        AlertJob job = job();
        try (JsonLines out = new JsonLines()) {
            ControlReply reply = new Buffered(out);
            try {
                return ControlClient.call(DataDirSetting.read(file), NAME, job.arguments(), reply);
            } catch (NotRunningException e) {
                return runOnStopped(job, ConfigLoader.load(file), reply);
            }
        }
    }

    private AlertJob job() {
        if ((mute == null) != (length == null)) {
            throw new ParameterException(
                    spec.commandLine(), "Give --mute and --for together, as in --mute NAME --for 1h.");
        }

        List<AlertJob> jobs = new ArrayList<>();
        if (!ids.isEmpty()) {
            jobs.add(new AlertJob(AlertJob.Action.ACK, ids));
        }
        if (ackAll != null) {
            jobs.add(new AlertJob(AlertJob.Action.ACK_ALL, List.of(ackAll)));
        }
        if (mute != null) {
            jobs.add(new AlertJob(AlertJob.Action.MUTE, List.of(mute, String.valueOf(length))));
        }
        if (unmute != null) {
            jobs.add(new AlertJob(AlertJob.Action.UNMUTE, List.of(unmute)));
        }
        if (jobs.isEmpty() || !names.isEmpty()) {
            jobs.add(new AlertJob(AlertJob.Action.LIST, names));
        }

        if (jobs.size() > 1) {
            throw new ParameterException(
                    spec.commandLine(), "Give only one of --rule, --ack, --ack-all, --mute and --unmute.");
        }
        return jobs.get(0);
    }

    private static int runOnStopped(AlertJob job, Config config, ControlReply reply) {
        PipelineNames names = Wiring.pipeline(config).names();
        boolean lists = job.action() == AlertJob.Action.LIST;
        if (config.lease() != null) {
            if (!lists) {
                throw new MillraceException(
                        "This instance is stopped, and with standby another may have taken over,"
                                + " which would never hear of the change. Run the command on the active one, or start this one.");
            }
            reply.err("This instance is stopped. If another has taken over, these alerts are out of date.");
        }

        try (DataDir unused = lists ? null : DataDir.open(names)) {
            return AlertAdmin.ofStopped(names.dataDir(), names.reconciliations(), alerts -> job.run(alerts, reply));
        }
    }

    private record Buffered(JsonLines lines) implements ControlReply {
        @Override
        public void out(String line) {
            lines.raw(line).endLine();
        }

        @Override
        public void err(String line) {
            Failures.print(line);
        }
    }
}
