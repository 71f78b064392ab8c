package io.millrace.perf.guarantees.stale;

import io.millrace.perf.launch.Commands;
import io.millrace.perf.launch.Host;
import io.millrace.perf.launch.Launch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Pattern;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The track's long run. */
@Command(name = "perf/run stale-keys", showDefaultValues = true)
public final class StaleKeys implements Callable<Integer> {
    @Option(names = "--events", description = "How many events each database gets.")
    private int events = 1000;

    @Option(names = "--seed", description = "Decides the events and their SQL.")
    private long seed = ThreadLocalRandom.current().nextInt(1_000_000);

    @Option(names = "--only", paramLabel = "PATTERN", description = "Only the kinds whose name holds a match.")
    private Pattern only = Pattern.compile("");

    @Option(names = "--on", paramLabel = "PATTERN", description = "Only the deployments whose name holds a match.")
    private Pattern on = Pattern.compile("");

    @Option(names = "--no-snapshot", description = "Leaves out 'snapshot: true', so that a key may be missing.")
    private boolean noSnapshot;

    @Option(names = "--no-search", description = "Leaves out OpenSearch and its mirrors.")
    private boolean noSearch;

    private StaleKeys() {}

    public static void main(String[] arguments) {
        Commands.run(new StaleKeys(), arguments);
    }

    @Override
    public Integer call() throws IOException {
        List<Deployment> deployments = Deployment.all(seed, !noSnapshot).stream()
                .filter(deployment -> on.matcher(deployment.toString()).find())
                .toList();
        Script script = new Script(seed, events, !noSearch, only.asPredicate());
        if (script.rounds().isEmpty() || deployments.isEmpty()) {
            System.err.println(
                    "Give at least 1 for --events, an --only that leaves a kind, and an --on that leaves one of "
                            + Deployment.all(seed, true) + ".");
            return 2;
        }
        Path folder = Files.createTempDirectory("millrace-stale-keys-");
        // A copy, so that a build during the run changes nothing.
        Path jar = Files.copy(Launch.builtJar(), folder.resolve("millrace.jar"));
        StaleKeyRun.Plan plan = new StaleKeyRun.Plan(jar, folder, seed, script, deployments, !noSearch);
        if (!StaleKeyRun.run(plan, System.out).failures().isEmpty()) {
            return 1;
        }
        Host.delete(folder);
        return 0;
    }
}
