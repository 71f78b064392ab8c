package io.millrace.engine.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.engine.pipeline.PipelineStatus.SourceStatus;
import java.util.List;
import org.junit.jupiter.api.Test;

class CatchUpTest {
    @Test
    void aLaneGainsWhatItPassesBeyondItsSources() {
        List<SourceStatus> sources = List.of(source(0, 300, 0L), source(0, 200, 0L));

        assertThat(CatchUp.ofLane(10_000, 1500, sources)).isEqualTo(10);
        assertThat(CatchUp.ofLane(10_000, 500, sources)).isNull();
    }

    /** The server makes 1,000 a second, and the puller takes ten of its seconds in one. */
    @Test
    void aLaneThatIsSlowerThanAPullerInAHurryStillCatchesUp() {
        List<SourceStatus> hurrying = List.of(source(900_000, 10_000, 100L));

        assertThat(CatchUp.ofLane(100_000, 3000, hurrying)).isEqualTo((100_000 + 900_000) / 2000);
        assertThat(CatchUp.ofLane(100_000, 900, hurrying)).isNull();
    }

    private static SourceStatus source(long lagMs, double changesPerSecond, Long catchUpSeconds) {
        return new SourceStatus(
                "shop", "streaming", "", "", lagMs, "", List.of(), changesPerSecond, catchUpSeconds, null);
    }
}
