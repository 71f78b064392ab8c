package io.millrace.engine.snapshot;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.engine.sql.TableName;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SnapshotQueueTest {
    @Test
    void aLongQueueIsSavedNowAndThenAndAnEmptyOneAtOnce(@TempDir Path folder) {
        Path file = folder.resolve("shop.queue");
        SnapshotQueue jobs = new SnapshotQueue(file);
        long startNs = System.nanoTime();
        List<SnapshotJob> queued = jobs.add(
                IntStream.range(0, 1000)
                        .mapToObj(n -> new TableName("shop", "t" + n))
                        .toList(),
                table -> null);

        queued.subList(0, 100).forEach(job -> jobs.end(job, null));
        jobs.saveIfDue(startNs);
        assertThat(new SnapshotQueue(file).all()).hasSize(1000);

        jobs.saveIfDue(System.nanoTime() + Duration.ofSeconds(1).toNanos());
        assertThat(new SnapshotQueue(file).all()).hasSize(900);

        queued.subList(100, 1000).forEach(job -> jobs.end(job, null));
        assertThat(new SnapshotQueue(file).all()).isEmpty();
    }
}
