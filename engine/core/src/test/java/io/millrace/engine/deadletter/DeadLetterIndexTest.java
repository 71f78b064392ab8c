package io.millrace.engine.deadletter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.engine.api.Op;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.position.PartitionPosition;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.Transaction;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DeadLetterIndexTest {
    private static final Transaction TRANSACTION =
            new Transaction("shop", "j", 1, 100_000, 5, 6, new PartitionPosition("log", 0, 0).span(4, 99, null));

    private Path file = Path.of("");

    @BeforeEach
    void chooseFile(@TempDir Path folder) {
        file = folder.resolve("letters");
    }

    @Test
    void aFileCutAnywhereLosesOnlyItsLastLetterAndCanBeAddedTo() throws IOException {
        store(1, 1);
        int first = (int) Files.size(file);
        store(2, 2);
        byte[] whole = Files.readAllBytes(file);
        for (int length = 0; length < whole.length; length++) {
            Files.write(file, Arrays.copyOf(whole, length));
            assertThat(versions()).hasSize(length < first ? 0 : 1);
        }
        store(1, 3);
        assertThat(versions()).containsExactly(1L, 2L, 3L);
        Files.write(file, Arrays.copyOf(whole, whole.length + 100));
        assertThat(versions()).containsExactly(1L, 2L);
    }

    @Test
    void damageBeforeTheLastLetterIsAnError() throws IOException {
        store(1, 1);
        int first = (int) Files.size(file);
        store(2, 2);
        byte[] whole = Files.readAllBytes(file);
        for (int at = 8; at < first; at++) {
            byte[] damaged = whole.clone();
            damaged[at] ^= 0x40;
            Files.write(file, damaged);
            assertThatThrownBy(this::versions).hasMessageContaining("is corrupt at byte 8");
        }
    }

    @Test
    void aFileOfTheFirstFormatOpensWholeAndIsRaisedWhenItIsAddedTo() throws IOException {
        store(1, 2);
        byte[] bytes = Files.readAllBytes(file);
        bytes[4] = 1;
        Files.write(file, bytes);
        assertThat(versions()).containsExactly(1L, 2L);
        store(3, 3);
        assertThat(versions()).containsExactly(1L, 2L, 3L);
        assertThat(Files.readAllBytes(file)[4]).isEqualTo((byte) 2);
    }

    @Test
    void oneThatWasOpenedToReadKnowsWhenItIsOutdated() {
        store(1, 1);
        try (DeadLetterIndex read = DeadLetterIndex.open(file)) {
            assertThat(read.isOutdated()).isFalse();
            store(2, 2);
            assertThat(read.isOutdated()).isTrue();
        }
    }

    @Test
    void tidyingKeepsTheOpenLettersAndGivesRoomBack() throws IOException {
        try (DeadLetters letters = new DeadLetters("sink cache", file, 32 << 20)) {
            letters.store(letters(1, 10_000), Progress.NONE);
            long before = Files.size(file);
            letters.drop(letters(2, 9_999).stream().map(DeadLetter::id).toList());
            letters.tidy();
            assertThat(Files.size(file)).isLessThan(before * 2 / 3);
            letters.store(letters(9_999, 10_001), Progress.NONE);
        }
        assertThat(versions()).containsExactly(1L, 10_000L, 10_001L);
    }

    private void store(long from, long to) {
        try (DeadLetters letters = new DeadLetters("sink cache", file, DeadLetters.DEFAULT_MAX_BYTES)) {
            assertThat(letters.store(letters(from, to), Progress.NONE)).isTrue();
        }
    }

    private static List<DeadLetter> letters(long from, long to) {
        return LongStream.rangeClosed(from, to)
                .mapToObj(version -> {
                    ChangeView change = new ChangeView();
                    change.wrapTable(Op.TRUNCATE, "db", "t");
                    change.place(TRANSACTION, version, null);
                    return DeadLetter.of(change, "rule", "reason");
                })
                .toList();
    }

    private List<Long> versions() {
        try (DeadLetterIndex ledger = DeadLetterIndex.open(file)) {
            return ledger.openLetters(Set.of()).stream()
                    .map(entry -> ledger.read(entry).change().version())
                    .toList();
        }
    }
}
