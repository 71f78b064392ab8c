package io.millrace.perf.contest.throughput;

import io.millrace.perf.launch.Scratch;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of the benchmarks that work a backlog off. */
final class BacklogOptions {
    @Option(names = "--changes", paramLabel = "N", description = "The size of the backlog.")
    private int changes = 1_500_000;

    @Option(
            names = "--keep",
            paramLabel = "DIR",
            description = "Keeps the binlog and the expected state there, for later runs.")
    private @Nullable Path keep;

    int changes() {
        return changes;
    }

    /** Unless it is to be kept, its folder lasts until the JVM exits. */
    Backlog backlog() throws IOException {
        return new Backlog(keep != null ? keep : Scratch.create("backlog").path(), changes);
    }
}
