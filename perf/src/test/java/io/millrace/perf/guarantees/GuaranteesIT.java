package io.millrace.perf.guarantees;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.perf.guarantees.faults.Fault;
import io.millrace.perf.guarantees.history.Promise;
import io.millrace.perf.launch.Launch;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** The kit's short run. {@code -Dguarantees.seed=N} gives it another schedule. */
class GuaranteesIT {
    private static final long SEED = Long.getLong("guarantees.seed", 2);
    private static final int CHANGES = 60_000;

    @Test
    void thePromisesHoldThroughEachKindOfFault(@TempDir(cleanup = CleanupMode.ON_SUCCESS) Path folder) {

        List<Fault> kinds = Fault.unprivileged().stream()
                .filter(kind -> Track.eachTopology(SEED).stream().anyMatch(track -> track.fits(kind)))
                .toList();

        GuaranteeRun.Result result = runEachOnce(kinds, Track.eachTopology(SEED), CHANGES, folder);

        assertThat(result.failures()).isEmpty();
        assertThat(result.fired()).hasSameSizeAs(kinds).doesNotContainValue(0);
        assertThat(result.changes()).isGreaterThanOrEqualTo(CHANGES);
    }

    private static GuaranteeRun.Result runEachOnce(List<Fault> kinds, List<Track> tracks, int changes, Path folder) {
        return GuaranteeRun.run(
                new GuaranteeRun.Plan(
                        Launch.builtJar(),
                        folder,
                        SEED,
                        kinds.size(),
                        changes,
                        tracks,
                        kinds,
                        List.of(Promise.values())),
                System.out);
    }
}
