package io.millrace.engine.journal;

import static io.millrace.engine.journal.Bench.after;
import static io.millrace.engine.journal.Bench.ids;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.engine.change.TableEvent;
import io.millrace.engine.frame.Blocks;
import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.frame.TransactionBuffer;
import io.millrace.engine.pipeline.OfflineChanges;
import io.millrace.engine.source.NoLogFiles;
import io.millrace.engine.source.RecordedFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.zip.CRC32C;
import net.openhft.chronicle.queue.impl.single.SingleChronicleQueue;
import net.openhft.chronicle.queue.impl.single.SingleChronicleQueueBuilder;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(60)
class JournalTest {
    private final Bench bench;

    JournalTest(@TempDir Path directory) {
        bench = new Bench(directory).open();
    }

    @AfterEach
    void close() {
        bench.close();
    }

    private void writeThreeSegments() {
        bench.writeUpTo(3, 10);
        bench.roll();
        bench.writeUpTo(6, 10);
        bench.roll();
        bench.writeUpTo(9, 10);
    }

    private boolean reaches(int id) {
        try (JournalReader reader = bench.journal().read(bench.journal().newHold(), after(id))) {
            return reader.reaches(after(id));
        }
    }

    @Test
    void readsAcrossRollsRestartsAndFramesOfSeveralBlocks() {
        bench.writeUpTo(2, 700_000);
        bench.open().writeUpTo(4, Blocks.MAX_BYTES - 5);
        bench.writeUpTo(600, 0);
        bench.roll();
        bench.writeUpTo(601, 0);
        assertThat(bench.readAll()).isEqualTo(ids(1, 601));
        assertThat(bench.read(bench.journal().newHold(), after(3))).isEqualTo(ids(4, 601));
    }

    @Test
    void dropsATransactionWhoseLastBlockWasNeverWritten() throws IOException {
        bench.writeUpTo(3, 10);
        bench.writeUpTo(4, 700_000);
        Path file = bench.files().get(0);
        List<Long> ends = Bench.entryEnds(file);
        Bench.overwrite(file, ends.get(ends.size() - 2), new byte[4]);
        assertThat(bench.open().last()).isEqualTo(3);
        bench.writeUpTo(5, 10);
        assertThat(bench.readAll()).isEqualTo(ids(1, 5));
    }

    @Test
    @Timeout(10)
    void opensAtOnceAfterAWriterWithTheSameProcessIdDiedHoldingChroniclesLock() {
        bench.writeUpTo(3, 10);
        bench.close();
        try (SingleChronicleQueue queue = SingleChronicleQueueBuilder.binary(bench.directory.resolve("new"))
                .build()) {
            queue.tableStorePut("chronicle.write.lock", ProcessHandle.current().pid());
        }
        bench.open().writeUpTo(5, 10);
        assertThat(bench.readAll()).isEqualTo(ids(1, 5));
    }

    @Test
    void neverCommitsTheHalfOfAWriteThatFailed() {
        bench.writeUpTo(3, 10);
        TransactionBuffer changes = bench.add(bench.add(bench.buffer(), 4, 10), 5, 2 << 20);
        // An interrupt closes the spool, so reading it back fails after the transaction's own frame is written.
        Thread.currentThread().interrupt();
        assertThatThrownBy(() -> bench.writer().commit(bench.nextCommit(), changes))
                .hasMessageContaining("cannot be read back");
        assertThat(Thread.interrupted()).isTrue();
        bench.writer().flush();
        assertThat(bench.open().last()).isEqualTo(3);
    }

    @Test
    void aCorruptMiddleStopsOnlyTheLanesThatNeedIt() throws IOException {
        writeThreeSegments();
        Path middle = bench.files().get(1);
        Bench.overwrite(middle, Bench.entryEnds(middle).get(1) + 50, new byte[] {-1, 7, -1});
        bench.open();
        assertThatThrownBy(bench::readAll)
                .isInstanceOf(UnusableJournalException.class)
                .hasMessageContaining(middle.toString());
        assertThat(bench.read(bench.journal().newHold(), after(7))).isEqualTo(ids(8, 9));
    }

    @ParameterizedTest
    @CsvSource({"0,3", "1,6"})
    void reachesOnlyAsFarBackAsAMissingSegment(int missing, int earliest) throws IOException {
        writeThreeSegments();
        Files.delete(bench.files().get(missing));
        bench.open();
        assertThat(reaches(earliest - 1)).isFalse();
        assertThat(reaches(earliest)).isTrue();
        assertThat(bench.readAll()).isEqualTo(ids(earliest + 1, 9));
    }

    @Test
    void pullsAMissingLastSegmentAgain() throws IOException {
        writeThreeSegments();
        Files.delete(bench.files().get(2));
        assertThat(bench.open().last()).isEqualTo(6);
        bench.writeUpTo(10, 10);
        assertThat(bench.read(bench.journal().newHold(), after(8))).isEqualTo(ids(9, 10));
    }

    @Test
    void noticesASegmentDeletedWhileItRuns() throws IOException {
        writeThreeSegments();
        Files.delete(bench.files().get(1));
        assertThatThrownBy(bench::readAll).isInstanceOf(UnusableJournalException.class);
        assertThatThrownBy(() -> OfflineChanges.read(NoLogFiles.READER, List.of(bench.directory), "", change -> {}))
                .hasMessageContaining("a segment is missing");
    }

    @Test
    void theSizeOfItsSparseFilesIsWhatAReplayReads() throws IOException {
        writeThreeSegments();
        List<Path> folder = List.of(bench.directory);
        AtomicLong read = new AtomicLong();

        OfflineChanges.read(NoLogFiles.READER, folder, "", (source, db, table) -> true, change -> {}, read::addAndGet);

        assertThat(RecordedFiles.sizeBytes(folder))
                .isEqualTo(read.get())
                .isEqualTo(bench.journal().writtenBytes());
    }

    @Test
    void keepsItsOrderWhenTheClockStepsBack() {
        for (int id = 1; id <= 6; id++) {
            bench.now = bench.now.minus(Duration.ofDays(id));
            (id % 3 == 0 ? bench.open() : bench).writeUpTo(id, 10);
        }
        assertThat(bench.files()).hasSize(6);
        assertThat(bench.open().readAll()).isEqualTo(ids(1, 6));
    }

    @Test
    void forgetsPreparedTransactionsAtAGap() {
        bench.writer().prepare(bench.nextCommit(), "x", bench.add(bench.buffer(), 101, 10));
        bench.writer().jumpTo(Bench.after(7).position());
        assertThat(bench.writer().isPrepared("x")).isFalse();
        bench.open().writer().resolve(bench.nextCommit(), "x", true);
        bench.writeUpTo(9, 10);
        assertThat(bench.readAll()).containsExactly(9);
    }

    @Test
    void everyReaderThatResumesBeforeAGapGetsItsEventEvenWhereASegmentBegins() {
        TableEvent gap = TableEvent.unknown("a gap");
        bench.writeUpTo(2, 10);
        bench.writer().precedeWith(gap);
        bench.roll();
        bench.writer().jumpTo(Bench.after(7).position());
        bench.open().writeUpTo(8, 10);

        assertThat(eventsAfter(1)).containsExactly(gap);
        assertThat(eventsAfter(2)).containsExactly(gap);
        assertThat(eventsAfter(8)).isEmpty();
    }

    private List<TableEvent> eventsAfter(int id) {
        List<TableEvent> events = new ArrayList<>();
        ChangeCursor.Filter filter = new ChangeCursor.Filter() {
            @Override
            public boolean wants(String source, String db, String table) {
                return true;
            }

            @Override
            public void tableEvent(TableEvent event) {
                events.add(event);
            }
        };
        try (HistoryScan scan = bench.journal().scan(Bench.after(id), filter)) {
            scan.advance(bench.journal().end(), () -> false, change -> {});
        }
        return events;
    }

    @Test
    void keepsPreparedTransactionsThroughRollsRestartsAndDeletions() {
        bench.writer().prepare(bench.nextCommit(), "small", bench.add(bench.buffer(), 101, 10));
        bench.writer().prepare(bench.nextCommit(), "large", bench.add(bench.buffer(), 102, 1_500_000));
        bench.writer().prepare(bench.nextCommit(), "dropped", bench.add(bench.buffer(), 103, 10));
        bench.roll();
        bench.open().writeUpTo(4, 10);
        bench.writer().resolve(bench.nextCommit(), "dropped", false);
        bench.roll();
        bench.now = bench.now.plus(Duration.ofDays(1));
        bench.journal().tidy();
        assertThat(bench.files()).hasSize(1);
        bench.open().writeUpTo(6, 10);
        assertThat(bench.writer().isPrepared("dropped")).isFalse();
        bench.writer().resolve(bench.nextCommit(), "large", true);
        bench.writer().resolve(bench.nextCommit(), "small", true);
        bench.writer().flush();
        assertThat(bench.open().readAll()).containsExactly(6, 102, 101);
        assertThat(bench.writer().isPrepared("large")).isFalse();
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4})
    void rollsBackToSavepointsOnEitherSideOfTheSpool(long seed) {
        Random random = new Random(seed);
        TransactionBuffer buffer = bench.buffer();
        List<Integer> kept = new ArrayList<>();
        List<TransactionBuffer.Mark> marks = new ArrayList<>();
        for (int id = 1; id <= 80; id++) {
            marks.add(buffer.mark());
            bench.add(buffer, id, random.nextInt(random.nextBoolean() ? 100 : 600_000));
            kept.add(id);
            if (random.nextInt(5) == 0) {
                int back = Math.max(0, kept.size() - 1 - random.nextInt(6));
                buffer.rollBackTo(marks.get(back));
                kept.subList(back, kept.size()).clear();
                marks.subList(back, marks.size()).clear();
            }
        }
        bench.writer().commit(bench.nextCommit(), buffer);
        bench.writer().flush();
        assertThat(bench.readAll()).isNotEmpty().isEqualTo(kept);
    }

    @Test
    void refusesANewerFormatAndChangesNothing() throws IOException {
        writeThreeSegments();
        bench.open().writeUpTo(10, 10);
        Path file = bench.files().get(3);
        List<Long> ends = Bench.entryEnds(file);
        SegmentFile.seal(file, ends.get(1));
        ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(file)).order(LITTLE_ENDIAN);
        int entry = ends.get(0).intValue() + 4;
        bytes.put(entry + 4, (byte) (JournalEntry.FORMAT + 1));
        CRC32C crc = new CRC32C();
        crc.update(bytes.array(), entry + 4, JournalEntry.HEADER_BYTES - 4 + bytes.getInt(entry + 32));
        Files.write(file, bytes.putInt(entry, (int) crc.getValue()).array());

        assertThatThrownBy(bench::open).hasMessageContaining("has format 3");
        assertThatThrownBy(() -> OfflineChanges.read(NoLogFiles.READER, List.of(file), "", change -> {}))
                .hasMessageContaining("has format 3");
        assertThat(file).hasBinaryContent(bytes.array());
    }

    @Test
    void leavesAForeignFileAlone() throws IOException {
        Path foreign = Files.writeString(bench.directory.resolve("notes.cq4"), "mine");
        assertThatThrownBy(bench::open).hasMessageContaining("not named like a journal segment");
        assertThat(foreign).hasContent("mine");
    }
}
