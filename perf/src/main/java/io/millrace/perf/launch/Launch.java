package io.millrace.perf.launch;

import static java.util.Objects.requireNonNull;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * How the jar is started.
 *
 * @param runOptions those of {@code millrace run}
 */
public record Launch(Path jar, List<String> jvmOptions, List<String> runOptions) {
    /** The jar of this build. */
    public static Path builtJar() {
        return Path.of(requireNonNull(System.getProperty("millrace.jar"), "Start this with perf/run or mvn verify"));
    }

    /** As a user would, for a run that is measured. */
    public static Launch plain(List<String> jvmOptions) {
        return new Launch(builtJar(), jvmOptions, List.of());
    }

    /** For a run that starts the jar hundreds of times: these halve what that costs. It logs enough to explain a failure. */
    public static Launch light(Path jar) {
        return new Launch(
                jar, List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xms64m", "-Xmx256m"), List.of("--debug"));
    }

    List<String> arguments(String command, Path config, List<String> options) {
        return Stream.of(jvmOptions, List.of("-jar", jar.toString(), command, config.toString()), options)
                .flatMap(List::stream)
                .toList();
    }
}
