package io.millrace.perf.guarantees.stale;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.perf.guarantees.rig.Topology;
import io.millrace.perf.launch.Launch;
import io.millrace.tools.servers.DatabaseServer.Flavor;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** The track's short run, on Redis alone. {@code -DstaleKeys.seed=N} gives it another script. */
class StaleKeysIT {
    /** Its first round has no flush, which would leave the invalidations no cached row to delete. */
    private static final long SEED = Long.getLong("staleKeys.seed", 9);

    @Test
    void mirrorsEqualTheirTablesThroughEachKindOfEvent(@TempDir(cleanup = CleanupMode.ON_SUCCESS) Path folder) {
        List<Deployment> deployments = List.of(
                new Deployment(Flavor.MYSQL_9, Topology.STANDALONE, true),
                new Deployment(Flavor.MYSQL_8_4, Topology.STANDALONE, true),
                new Deployment(Flavor.MARIADB, Topology.STANDALONE, false));
        Script script = new Script(SEED, 40, false, kind -> true);

        StaleKeyRun.Result result = StaleKeyRun.run(
                new StaleKeyRun.Plan(Launch.builtJar(), folder, SEED, script, deployments, false), System.out);

        assertThat(result.failures()).isEmpty();
        assertThat(result.outcomes()).allSatisfy(outcome -> {
            assertThat(outcome.rounds()).hasSameSizeAs(script.rounds());
            assertThat(outcome.judged()).isGreaterThan(100);
            assertThat(outcome.pagesKept()).isPositive();
        });
    }
}
