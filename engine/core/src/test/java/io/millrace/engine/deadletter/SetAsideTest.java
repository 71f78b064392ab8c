package io.millrace.engine.deadletter;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.position.PartitionPosition;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.Transaction;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.row.RowsKind;
import io.millrace.engine.schema.Column;
import io.millrace.engine.schema.ColumnType;
import io.millrace.engine.schema.TableSchema;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SetAsideTest {
    private static final RowLayout TABLE =
            new RowLayout(new TableSchema("shop", "orders", List.of(Column.of("id", ColumnType.INT)), List.of(0)));
    private Path file;

    @BeforeEach
    void chooseFile(@TempDir Path folder) {
        file = folder.resolve("default.dead-letters");
    }

    @Test
    void aRulePastItsBoundIsOnlyNotedAndStaysSoThroughARestartWhileAnotherKeepsItsLetters() {
        try (DeadLetters letters = new DeadLetters("sink cache", file, 2048)) {
            store(letters, "broken", 1, 2);
            assertThat(letters.setAside().status()).isEmpty();
            store(letters, "broken", 3, 3);
            store(letters, "broken", 4, 50);
            store(letters, "other", 51, 52);
            assertThat(letters.openCount()).isEqualTo(5);
        }
        try (DeadLetters letters = new DeadLetters("sink cache", file, 2048)) {
            // Some come again, and then another process has had 51 to 59.
            store(letters, "broken", 2, 50);
            store(letters, "broken", 60, 61);
            SetAside broken = requireNonNull(letters.setAside().find("broken"));
            assertThat(broken.changes()).isEqualTo(49);
            assertThat(LongStream.of(3, 4, 50, 55, 60, 62).mapToObj(version -> broken.misses(change(version))))
                    .containsExactly(false, true, true, false, true, true);
            assertThat(letters.openCount()).isEqualTo(5);
            assertThat(letters.discardStretches(Set.of())).isEqualTo(49);
        }
        assertThat(SetAsideFile.of(file).isEmpty()).isTrue();
    }

    @Test
    void manyBrokenRulesStayWithinTheHeapAndLeaveRoomForOneThatSeldomFails() {
        try (DeadLetters letters = new DeadLetters("sink cache", file, DeadLetters.DEFAULT_MAX_BYTES)) {
            letters.limitHeap(2000 * 100);
            for (int rule = 0; rule < 12; rule++) {
                for (int version = 1; version < 500; version += 50) {
                    store(letters, "broken" + rule, version, version + 49);
                }
            }
            store(letters, "seldom", 501, 510);
            assertThat(letters.setAside().status())
                    .hasSize(12)
                    .noneMatch(each -> each.rule().equals("seldom"));
            assertThat(letters.openCount()).isLessThan(2300);
        }
    }

    @Test
    void aRuleTakesOnlyAPartOfTheFreeDisk() {
        try (DeadLetters letters = new DeadLetters("sink cache", file, 1 << 20, () -> 400 << 10)) {
            store(letters, "broken", 1, 100);
            assertThat(letters.setAside().isEmpty()).isTrue();
            store(letters, "broken", 101, 101);
            assertThat(letters.setAside().isEmpty()).isFalse();
        }
    }

    @Test
    void aDiscardIsFollowedUpOnceAlsoAfterARestart() {
        try (DeadLetters letters = new DeadLetters("sink cache", file, 2048)) {
            letters.expectDiscard(
                    List.of(new Discard("mirror", List.of(DeadLetter.of(change(7), "mirror", "reason")), true)));
        }
        List<String> resynced = new ArrayList<>();
        for (int run = 0; run < 2; run++) {
            try (DeadLetters letters = new DeadLetters("sink cache", file, 2048)) {
                letters.followUp(discard -> resynced.add(
                        discard.rule() + discard.letters().get(0).change().version()));
            }
        }
        assertThat(resynced).containsExactly("mirror7");
    }

    @Test
    void aDamagedOrNewerFileIsRefused() throws IOException {
        try (DeadLetters letters = new DeadLetters("sink cache", file, 2048)) {
            store(letters, "broken", 1, 3);
        }
        Path notes = file.resolveSibling("default.stretches.dead-letters");
        byte[] bytes = Files.readAllBytes(notes);
        bytes[0] = 2;
        Files.write(notes, bytes);
        assertThatThrownBy(() -> SetAsideFile.of(file)).hasMessageContaining("is corrupt");

        CRC32C crc = new CRC32C();
        crc.update(bytes, 0, bytes.length - 4);
        Files.write(
                notes,
                ByteBuffer.wrap(bytes)
                        .order(ByteOrder.LITTLE_ENDIAN)
                        .putInt(bytes.length - 4, (int) crc.getValue())
                        .array());
        assertThatThrownBy(() -> SetAsideFile.of(file)).hasMessageContaining("has format 2");
    }

    private static void store(DeadLetters letters, String rule, long from, long to) {
        List<DeadLetter> batch = LongStream.rangeClosed(from, to)
                .mapToObj(version -> DeadLetter.of(change(version), rule, "reason"))
                .toList();
        assertThat(letters.store(
                        batch,
                        Progress.NONE.with("shop", change(to).transaction().progressAt(to))))
                .isTrue();
    }

    private static ChangeView change(long version) {
        byte[] body = new ByteWriter(16).putByte(1).putByte(0).putInt(7).toArray();
        ChangeView change = new ChangeView();
        change.wrapRow(TABLE, RowsKind.INSERT, body, 0, 1, body.length);
        change.place(
                new Transaction(
                        "shop",
                        "j",
                        version,
                        1,
                        0,
                        0,
                        new PartitionPosition("log", 0, 0).span(version, version + 1, null)),
                version,
                null);
        return change;
    }
}
