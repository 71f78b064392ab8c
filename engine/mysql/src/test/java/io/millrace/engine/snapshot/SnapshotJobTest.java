package io.millrace.engine.snapshot;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.engine.source.SnapshotStatus;
import io.millrace.engine.sql.TableName;
import org.junit.jupiter.api.Test;

class SnapshotJobTest {
    private final SnapshotJob job = new SnapshotJob(1, new TableName("db", "t"), null);

    @Test
    void theTimeLeftGoesByTheRowsReadSinceItWasResumed() {
        job.started = true;
        job.rows = 4000;
        job.expect(10_000, 4000, SECONDS.toNanos(50));
        assertThat(job.status("shop", SECONDS.toNanos(51)).secondsLeft()).isNull();

        job.rows = 5000;
        assertThat(job.status("shop", SECONDS.toNanos(60)))
                .isEqualTo(new SnapshotStatus("shop", "db.t", "reading", 5000, 10_000L, 50L));
    }

    @Test
    void anEstimateThatProvesWrongIsDropped() {
        job.expect(100, 0, 0);
        job.rows = 100;
        assertThat(job.status("shop", 1).estimatedRows()).isNull();

        job.rows = 60;
        job.endVersion = 7;
        assertThat(job.status("shop", 1)).isEqualTo(new SnapshotStatus("shop", "db.t", "delivering", 60, null, null));
    }
}
