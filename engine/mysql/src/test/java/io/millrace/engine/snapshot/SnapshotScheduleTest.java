package io.millrace.engine.snapshot;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.engine.change.Aim;
import io.millrace.engine.journal.JournalUse;
import io.millrace.engine.source.SnapshotTargets;
import io.millrace.engine.sql.TableName;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SnapshotScheduleTest {
    private static final TableName A = new TableName("d", "a");
    private static final TableName B = new TableName("d", "b");

    private final Map<String, Long> delivered = new HashMap<>(Map.of("cache", 0L, "search", 0L));
    private final Set<String> down = new HashSet<>();
    private JournalUse journal = new JournalUse(10, 100, 90);
    private SnapshotQueue jobs;
    private SnapshotSchedule schedule;

    private final class Lanes implements SnapshotTargets {
        private final Predicate<String> among;

        Lanes(Predicate<String> among) {
            this.among = among;
        }

        @Override
        public boolean take(TableName table) {
            return delivered.keySet().stream().anyMatch(among);
        }

        @Override
        public long deliveredVersion(TableName table) {
            return delivered.keySet().stream()
                    .filter(among)
                    .mapToLong(delivered::get)
                    .min()
                    .orElse(Long.MAX_VALUE);
        }

        @Override
        public SnapshotTargets aimedAt(Aim aim) {
            return new Lanes(among.and(aim::isAt));
        }

        @Override
        public SnapshotTargets moving() {
            return new Lanes(among.and(sink -> !down.contains(sink)));
        }

        @Override
        public boolean isAnyStopped(TableName table) {
            return down.stream().anyMatch(among);
        }
    }

    @BeforeEach
    void open(@TempDir Path folder) {
        jobs = new SnapshotQueue(folder.resolve("queue"));
        schedule = new SnapshotSchedule(jobs, new Lanes(sink -> true), 0, () -> journal);
    }

    private SnapshotJob resync(TableName table, String... sinks) {
        List<Aim.Target> targets = Stream.of(sinks)
                .map(sink -> new Aim.Target(sink, "rule", 0, false, ""))
                .toList();
        return jobs.add(table, new Aim(Aim.Purpose.FILL, targets), true);
    }

    @Test
    void aSnapshotGoesBeforeAResyncUnlessOneOfItsSinksIsDown() {
        SnapshotJob resync = resync(A, "cache");
        SnapshotJob snapshot = jobs.add(List.of(B)).get(0);
        assertThat(schedule.next()).isSameAs(snapshot);

        down.add("search");
        assertThat(schedule.next()).isSameAs(resync);
    }

    @Test
    void aResyncLeavesBehindASinkThatIsDownWhileTheJournalHasRoom() {
        SnapshotJob waiting = resync(A, "search");
        SnapshotJob shared = resync(B, "cache", "search");
        down.add("search");
        assertThat(schedule.next()).isSameAs(shared);

        journal = new JournalUse(60, 100, 40);
        assertThat(schedule.next()).isNull();

        down.clear();
        assertThat(schedule.next()).isSameAs(waiting);
    }

    @Test
    void aResyncEndsOnceThoseOfItsSinksThatMoveHaveItsRows() {
        SnapshotJob shared = resync(A, "cache", "search");
        SnapshotJob ofSearch = resync(B, "search");
        SnapshotJob ofIndex = resync(new TableName("d", "c"));
        SnapshotJob snapshot = jobs.add(List.of(A)).get(0);
        jobs.all().forEach(job -> job.endVersion = 7);
        delivered.put("cache", 7L);
        assertThat(jobs.all()).filteredOn(schedule::isDelivered).containsExactly(ofIndex);

        down.add("search");
        assertThat(jobs.all()).filteredOn(schedule::isDelivered).containsExactly(shared, ofIndex);

        delivered.put("search", 7L);
        assertThat(jobs.all()).filteredOn(schedule::isDelivered).containsExactly(shared, ofSearch, ofIndex, snapshot);
    }
}
