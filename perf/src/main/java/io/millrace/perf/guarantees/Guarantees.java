package io.millrace.perf.guarantees;

import io.millrace.perf.guarantees.faults.Fault;
import io.millrace.perf.guarantees.faults.FullDisk;
import io.millrace.perf.guarantees.history.Promise;
import io.millrace.perf.launch.Commands;
import io.millrace.perf.launch.Host;
import io.millrace.perf.launch.Launch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The kit's long run. */
@Command(name = "perf/run guarantees", showDefaultValues = true)
public final class Guarantees implements Callable<Integer> {
    private static final int USUAL_FAULTS = 500;
    private static final int SLOW_FAULTS = 20;
    private static final long CHANGES_PER_FAULT = 20_000;

    @Option(names = "--faults", description = "How many faults to inject: 500, or 20 on 'kafka' and 'standby'.")
    private @Nullable Integer givenFaults;

    @Option(names = "--changes", description = "How many changes to commit, at least: 20,000 for each fault.")
    private @Nullable Long givenChanges;

    @Option(names = "--seed", description = "Decides the schedule and the workload.")
    private long seed = ThreadLocalRandom.current().nextInt(1_000_000);

    @Option(names = "--only", paramLabel = "PATTERN", description = "Only the kinds whose name holds a match.")
    private Pattern only = Pattern.compile("");

    @Option(
            names = "--on",
            paramLabel = "PATTERN",
            description =
                    "Only the tracks whose name holds a match, as 'search'. Only it starts 'kafka' and 'standby'.")
    private @Nullable Pattern on;

    @Option(names = "--disk-full", description = "Also fill a disk. It mounts a tmpfs, which takes root.")
    private boolean diskFull;

    private Guarantees() {}

    public static void main(String[] arguments) {
        Commands.run(new Guarantees(), arguments);
    }

    @Override
    public Integer call() throws IOException {
        List<Track> named = on == null ? Track.wide(seed) : named(on);
        List<Fault> kinds = Stream.concat(
                        Fault.unprivileged().stream(), Stream.of(FullDisk.FAULT).filter(f -> diskFull))
                .filter(kind -> only.matcher(kind.name()).find())
                .filter(kind -> named.stream().anyMatch(track -> track.fits(kind)))
                .toList();
        List<Track> tracks = named.stream()
                .filter(track -> kinds.stream().anyMatch(track::fits))
                .toList();
        int faults = Objects.requireNonNullElse(
                givenFaults, Collections.disjoint(tracks, Track.wide(seed)) ? SLOW_FAULTS : USUAL_FAULTS);
        long changes = Objects.requireNonNullElse(givenChanges, faults * CHANGES_PER_FAULT);
        if (faults < 1 || changes < 0 || kinds.isEmpty()) {
            System.err.println(
                    "Give at least 1 for --faults, 0 for --changes, and an --only and --on that leave a kind.");
            return 2;
        }
        Path folder = Files.createTempDirectory("millrace-guarantees-");
        // A copy, so that a build during the run changes nothing.
        Path jar = Files.copy(Launch.builtJar(), folder.resolve("millrace.jar"));
        GuaranteeRun.Plan plan =
                new GuaranteeRun.Plan(jar, folder, seed, faults, changes, tracks, kinds, List.of(Promise.values()));
        if (!GuaranteeRun.run(plan, System.out).failures().isEmpty()) {
            return 1;
        }
        Host.delete(folder);
        return 0;
    }

    private List<Track> named(Pattern pattern) {
        return Track.all(seed).stream()
                .filter(track -> pattern.matcher(track.toString()).find())
                .toList();
    }
}
