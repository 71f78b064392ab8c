package io.millrace.engine.retry;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.Aim;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.deadletter.DeadLetter;
import io.millrace.engine.deadletter.DeadLetterIndex;
import io.millrace.engine.deadletter.DeadLetters;
import io.millrace.engine.frame.Commit;
import io.millrace.engine.frame.FrameWriter;
import io.millrace.engine.frame.SnapshotMark;
import io.millrace.engine.frame.TableRef;
import io.millrace.engine.frame.TransactionBuffer;
import io.millrace.engine.journal.HistoryScan;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.journal.JournalSettings;
import io.millrace.engine.position.PartitionPosition;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourcePosition;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.row.RowsKind;
import io.millrace.engine.schema.Column;
import io.millrace.engine.schema.ColumnType;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.write.Effect;
import io.millrace.engine.write.LaneSink;
import io.millrace.engine.write.Outcome;
import io.millrace.engine.write.RelayMetadata;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.Write;
import io.millrace.engine.write.WriteKind;
import io.millrace.engine.write.Writes;
import java.nio.file.Path;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.agrona.CloseHelper;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Letters of the updates in a real journal, each of which is a transaction. */
class LaterWritesTest {
    private static final RowLayout TABLE =
            new RowLayout(new TableSchema("shop", "orders", List.of(Column.of("id", ColumnType.INT)), List.of(0)));

    @TempDir
    Path folder;

    private final List<DeadLetter> letters = new ArrayList<>();
    private Journal journal;
    private Progress end;
    private WriteKind kind = WriteKind.SET;
    private Consumer<Write> marks = write -> {};

    /** One key for all rows; an append is a topic's record. */
    private final Rules rules = new Rules() {
        @Override
        public boolean watches(String source, String db, String table) {
            return true;
        }

        @Override
        public boolean takesAimed(Aim aim, boolean tableWatched) {
            return aim.isAt("cache");
        }

        @Override
        public Evaluator newEvaluator() {
            return (change, writes) -> {
                Write write = writes.add(
                        kind, "each", 0, writes.bytes().putUtf8("key").size());
                marks.accept(write);
                if (kind.effect() == Effect.APPEND) {
                    write.envelope(new RelayMetadata("", null, null));
                }
            };
        }
    };

    private final RetryRules retryRules = new RetryRules(rules, Set.of("each"), null);

    @AfterEach
    void close() {
        CloseHelper.close(journal);
    }

    private void commitUpdatesOf(int... ids) {
        commitUpdatesOf(writer -> {}, ids);
    }

    /** What follows them is journalled next. */
    private void commitUpdatesOf(Consumer<FrameWriter> follows, int... ids) {
        journal = Journal.open("shop", folder.resolve("journal"), JournalSettings.DEFAULT, Clock.systemUTC());
        long offset = 4;
        SourceProgress last;
        try (FrameWriter writer = journal.begin(0, place(offset), false, SnapshotMark.NONE, () -> {})) {
            TableRef table = writer.newTable(TABLE);
            for (int id : ids) {
                ByteWriter body = new ByteWriter(16)
                        .putByte(1)
                        .putByte(1)
                        .putByte(0)
                        .putInt(id)
                        .putByte(0)
                        .putInt(id);
                TransactionBuffer changes = new TransactionBuffer(folder);
                changes.addRows(table, RowsKind.UPDATE, 1, body.array(), 0, body.size());
                writer.commit(
                        new Commit(new PartitionPosition("log", 0, 0).span(offset, ++offset, null), 0, 0), changes);
            }
            follows.accept(writer);
            writer.flush();
            last = new SourceProgress(writer.journalId(), writer.lastVersion(), writer.position(), null, 0);
        }
        end = Progress.NONE.with("shop", last);
        try (HistoryScan scan = journal.scan(null, rules::watches)) {
            scan.advance(last, () -> false, change -> letters.add(DeadLetter.of(change, "each", "refused")));
        }
    }

    private static SourcePosition place(long offset) {
        return new PartitionPosition("log", 0, offset);
    }

    private RetryAttempt attempt(int index) {
        return new RetryAttempt(letters.get(index), retryRules, rules.newEvaluator());
    }

    private List<Write> writesOf(int index) {
        ChangeView change = letters.get(index).change();
        Writes writes = new Writes(change);
        rules.newEvaluator().evaluate(change, writes);
        return List.of(writes.get(0));
    }

    private DeadLetters laneWithLetter(int index) {
        DeadLetters lane = new DeadLetters("sink cache", folder.resolve("letters"), DeadLetters.DEFAULT_MAX_BYTES);
        assertThat(lane.store(List.of(letters.get(index)), Progress.NONE)).isTrue();
        lane.expectRepeats();
        return lane;
    }

    @Test
    void aRecordIsKeptOnlyIfALaterChangeOfItsOwnRowIsInTheTopic() {
        kind = WriteKind.APPEND;
        commitUpdatesOf(1, 2, 1);
        List<RetryAttempt> attempts = List.of(attempt(0), attempt(1));

        try (LaterWrites later = new LaterWrites(attempts, retryRules, List.of(journal), List.of())) {
            assertThat(later.catchUp(end, () -> false)).isTrue();
        }

        assertThat(attempts.get(0).report("relay").reason()).contains("later change of its row");
        assertThat(attempts.get(1).isPending()).isTrue();
    }

    /** Whether a retry would write the first letter. */
    private boolean isFirstDue(List<DeadLetterIndex> indexes) {
        RetryAttempt attempt = attempt(0);
        try (LaterWrites later = new LaterWrites(List.of(attempt), retryRules, List.of(journal), indexes)) {
            assertThat(later.catchUp(end, () -> false)).isTrue();
        }
        assertThat(attempt.isPending()).isNotEqualTo(attempt.isNeedless());
        return attempt.isPending();
    }

    @ParameterizedTest
    @CsvSource({"cache, false", "other, true"})
    void aResyncsRowIsALaterWriteForTheSinkThatItIsAimedAt(String sink, boolean due) {
        commitUpdatesOf(
                writer -> {
                    TransactionBuffer rows = new TransactionBuffer(folder);
                    rows.addAim(new Aim(Aim.Purpose.CORRECTION, List.of(new Aim.Target(sink, "each", 0, false, ""))));
                    rows.addRows(writer.newTable(TABLE), RowsKind.DELETE, 1, new byte[] {1, 0, 1, 0, 0, 0}, 0, 6);
                    writer.snapshot(rows, 0, 0, SnapshotMark.NONE);
                },
                1);

        assertThat(isFirstDue(List.of())).isEqualTo(due);
    }

    @Test
    void aMirrorsLaterLetterSupersedesBeforeItIsRetried() {
        marks = write -> write.takenBy(8);
        commitUpdatesOf(1, 1);
        laneWithLetter(1).close();

        try (DeadLetterIndex index = DeadLetterIndex.open(folder.resolve("letters"))) {
            assertThat(isFirstDue(List.of(index))).isFalse();
        }
    }

    @ParameterizedTest
    @CsvSource({"8, false", "16, true"})
    void onlyItsOwnRowsRemovalSupersedesALetterWithinItsTransaction(long leaver, boolean due) {
        marks = write -> {
            if (write.change().version() == 1) {
                write.takenBy(8);
            } else {
                write.vacatedBy(leaver);
            }
        };
        commitUpdatesOf(writer -> {
            TransactionBuffer changes = new TransactionBuffer(folder);
            changes.addRows(
                    writer.newTable(TABLE), RowsKind.INSERT, 2, new byte[] {1, 0, 1, 0, 0, 0, 0, 2, 0, 0, 0}, 0, 11);
            writer.commit(new Commit(new PartitionPosition("log", 0, 0).span(4, 5, null), 0, 0), changes);
        });

        assertThat(isFirstDue(List.of())).isEqualTo(due);
    }

    @Test
    void aLaterConditionalWriteIsMadeInTheLettersPlace() {
        marks = write -> write.ifPresent(write.change().version() == 2);
        commitUpdatesOf(1, 7);
        RetryAttempt attempt = attempt(0);
        try (LaterWrites later = new LaterWrites(List.of(attempt), retryRules, List.of(journal), List.of())) {
            assertThat(later.catchUp(end, () -> false)).isTrue();
        }

        assertThat(attempt.isPending()).isTrue();
        assertThat(attempt.writes).singleElement().satisfies(write -> {
            assertThat(write.isIfPresent()).isFalse();
            assertThat(write.change().rows().row().getLong(0)).isEqualTo(7);
        });
    }

    @Test
    void noticesThatAnotherLaneWritesTheChangeOfALetterThatItPassedOver() {
        commitUpdatesOf(1, 1);
        RetryAttempt attempt = attempt(0);
        try (DeadLetters other = laneWithLetter(1);
                DeadLetterIndex beside = DeadLetterIndex.open(folder.resolve("letters"));
                LaterWrites later = new LaterWrites(List.of(attempt), retryRules, List.of(journal), List.of(beside))) {
            later.catchUp(end, () -> false);
            assertThat(attempt.isPending()).isTrue();
            assertThat(later.isOutdatedBy(beside)).isFalse();

            other.giveWayTo(writesOf(1), new EmptySink());

            assertThat(later.isOutdatedBy(beside)).isTrue();
        }
    }

    @Test
    void aDiscardedLetterStaysDiscardedWhenARewriteIsRefusedAgain() {
        commitUpdatesOf(1);
        try (DeadLetters lane = laneWithLetter(0)) {
            lane.drop(List.of(letters.get(0).id()));

            lane.giveWayTo(writesOf(0), new EmptySink());
            lane.store(letters, Progress.NONE);

            assertThat(lane.openCount()).isZero();
        }
    }

    /** One that has lost all its data. */
    private static final class EmptySink implements LaneSink {
        @Override
        public Progress open() {
            return Progress.NONE;
        }

        @Override
        public CompletableFuture<Outcome> commit(List<Write> writes, Progress progress) {
            throw new AssertionError("nothing is written");
        }

        @Override
        public List<Outcome.Rejection> apply(List<Write> writes) {
            throw new AssertionError("nothing is written");
        }

        @Override
        public CompletableFuture<Outcome> probe() {
            return CompletableFuture.completedFuture(Outcome.DONE);
        }

        @Override
        public Progress resumePoint() {
            return Progress.NONE;
        }

        @Override
        public void close() {}
    }
}
