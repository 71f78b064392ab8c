package io.millrace.engine.snapshot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.millrace.engine.change.Aim;
import io.millrace.engine.sql.TableName;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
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
        List<SnapshotJob> queued = jobs.add(IntStream.range(0, 1000)
                .mapToObj(n -> new TableName("shop", "t" + n))
                .toList());

        queued.subList(0, 100).forEach(job -> jobs.end(job, null));
        jobs.saveIfDue(startNs);
        assertThat(new SnapshotQueue(file).all()).hasSize(1000);

        jobs.saveIfDue(System.nanoTime() + Duration.ofSeconds(1).toNanos());
        assertThat(new SnapshotQueue(file).all()).hasSize(900);

        queued.subList(100, 1000).forEach(job -> jobs.end(job, null));
        assertThat(new SnapshotQueue(file).all()).isEmpty();
    }

    @Test
    void keepsAimsAndOneResyncForEachTableThroughACrashInMidLine(@TempDir Path folder) throws IOException {
        Path file = Files.writeString(folder.resolve("shop.queue"), "format 1\n7\n7 shop a+b\n");
        TableName table = new TableName("shop", "a b");
        Aim ofUser = new Aim(Aim.Purpose.SNAPSHOT, List.of(new Aim.Target("cache", "a rule", 0, false, "")));
        Aim fill = new Aim(Aim.Purpose.FILL, List.of(new Aim.Target("cache", "a rule", 2, true, "")));
        SnapshotQueue jobs = new SnapshotQueue(file);

        SnapshotJob replaced = jobs.add(table, new Aim(Aim.Purpose.FILL, List.of()), false);
        SnapshotJob asked = jobs.add(table, ofUser, true);
        SnapshotJob first = jobs.add(table, fill, false);
        assertThat(replaced.isEnded()).isTrue();
        assertThat(jobs.add(table, ofUser, true)).isSameAs(asked);
        assertThat(jobs.add(table, fill, false)).isSameAs(first);
        SnapshotJob anew = jobs.add(table, fill, true);
        Files.writeString(file, "[9 shop torn", StandardOpenOption.APPEND);

        assertThat(file).content().startsWith("format 2\n");
        assertThat(new SnapshotQueue(file).all())
                .extracting(job -> job.id, SnapshotJob::table, job -> job.aim)
                .containsExactly(tuple(7L, table, null), tuple(asked.id, table, ofUser), tuple(anew.id, table, fill));
    }
}
