package io.millrace.engine.journal;

import static io.millrace.engine.journal.Bench.after;
import static io.millrace.engine.journal.Bench.ids;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.agrona.concurrent.AgentTerminationException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(60)
class JournalSpaceTest {
    private static final int ROW_BYTES = 100_000;

    private final Bench bench;
    private final List<Integer> delivered = new ArrayList<>();
    private int pauses;

    JournalSpaceTest(@TempDir Path directory) {
        bench = new Bench(directory);
    }

    @AfterEach
    void close() {
        bench.close();
    }

    private void deliver(RetentionHold hold) {
        delivered.addAll(bench.read(hold, after(delivered.size())));
        hold.moveTo(after(delivered.size()));
    }

    private RetentionHold laneThatOnlyRunsDuringPauses() {
        RetentionHold hold = bench.journal().newHold();
        bench.pause = () -> {
            assertThat(++pauses).as("pauses, which should end").isLessThan(100);
            deliver(hold);
        };
        return hold;
    }

    private long usedBytes() {
        try {
            long bytes = 0;
            for (Path file : bench.files()) {
                List<Long> ends = Bench.entryEnds(file);
                bytes += ends.get(ends.size() - 1);
            }
            return bytes;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Test
    void deletesByAgeOnlyWhatEveryLaneHasRead() {
        RetentionHold fast = bench.open().journal().newHold();
        RetentionHold slow = bench.journal().newHold();
        for (int id = 1; id <= 3; id++) {
            bench.writeUpTo(id, 10);
            bench.roll();
        }
        fast.moveTo(after(3));
        slow.moveTo(after(2));
        bench.now = Bench.START.plus(Duration.ofHours(9)).minusMillis(1);
        bench.journal().tidy();
        assertThat(bench.files()).hasSize(4);
        bench.now = bench.now.plusMillis(1);
        bench.journal().tidy();
        assertThat(bench.files()).hasSize(3);
        bench.now = bench.now.plus(Duration.ofDays(100));
        bench.journal().tidy();
        assertThat(bench.readAll()).containsExactly(3);
    }

    @Test
    void aSoftHoldOutlastsRetainButGivesWayAtMaxSize() {
        bench.open().journal().newSoftHold().moveTo(after(1));
        for (int id = 1; id <= 3; id++) {
            bench.writeUpTo(id, 10);
            bench.roll();
        }
        bench.now = Bench.START.plus(Duration.ofDays(100));
        bench.journal().tidy();
        assertThat(bench.journal().reaches(after(0))).isFalse();
        assertThat(bench.journal().reaches(after(1))).isTrue();

        bench.writeUpTo(200, ROW_BYTES);
        assertThat(bench.journal().reaches(after(1))).isFalse();
    }

    @Test
    void pausesAtMaxSizeRatherThanDeleteWhatIsUnread() {
        bench.open().journal().newHold();
        assertThatThrownBy(() -> bench.writeUpTo(200, ROW_BYTES)).isInstanceOf(AgentTerminationException.class);
        assertThat((long) bench.last() * ROW_BYTES).isBetween(7L << 20, 8L << 20);
        assertThat(bench.readAll()).isEqualTo(ids(1, bench.last()));
    }

    @Test
    void goesOnAsTheLaneDeliversAndLetsGoOfDeletedFiles() throws IOException {
        bench.open();
        RetentionHold hold = laneThatOnlyRunsDuringPauses();
        bench.writeUpTo(200, ROW_BYTES);
        bench.writeUpTo(202, 10 << 20);
        bench.writeUpTo(220, ROW_BYTES);
        deliver(hold);
        assertThat(delivered).isEqualTo(ids(1, 220));
        assertThat(pauses).isGreaterThan(3);
        assertThat(usedBytes()).isLessThan(JournalSettings.MIN_SIZE_BYTES);

        List<String> held = new ArrayList<>(Files.readAllLines(Path.of("/proc/self/maps")));
        try (Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"))) {
            for (Path descriptor : descriptors.filter(Files::isRegularFile).toList()) {
                held.add(Files.readSymbolicLink(descriptor).toString());
            }
        }
        assertThat(held)
                .filteredOn(line -> line.contains(bench.directory.toString()))
                .isNotEmpty()
                .noneMatch(line -> line.contains("(deleted)"));
    }

    @Test
    void goesOnWhenItsOnlySegmentFillsTheDisk() {
        bench.settings = JournalSettings.DEFAULT;
        bench.freeDiskBytes = () -> (6 << 20) - usedBytes();
        bench.open();
        RetentionHold hold = laneThatOnlyRunsDuringPauses();
        bench.writeUpTo(60, ROW_BYTES);
        deliver(hold);
        assertThat(delivered).isEqualTo(ids(1, 60));
        assertThat(pauses).isPositive();
    }

    @Test
    void waitsOnADiskThatSomethingElseHasFilled() {
        bench.open().journal().newHold();
        bench.writeUpTo(3, 10);
        bench.freeDiskBytes = () -> pauses < 3 ? 0 : 1L << 30;
        bench.pause = () -> pauses++;
        bench.now = bench.now.plusSeconds(1);
        bench.writeUpTo(6, 10);
        assertThat(pauses).isEqualTo(3);
        assertThat(bench.readAll()).isEqualTo(ids(1, 6));
    }
}
