package io.millrace.engine.lane;

import static org.assertj.core.api.Assertions.assertThat;

import com.lmax.disruptor.RingBuffer;
import com.lmax.disruptor.Sequence;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.deadletter.DeadLetters;
import io.millrace.engine.frame.Commit;
import io.millrace.engine.frame.FrameWriter;
import io.millrace.engine.frame.SnapshotMark;
import io.millrace.engine.frame.TransactionBuffer;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.journal.JournalSettings;
import io.millrace.engine.journal.JournalView;
import io.millrace.engine.position.PartitionPosition;
import io.millrace.engine.position.Progress;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.row.RowsKind;
import io.millrace.engine.schema.Column;
import io.millrace.engine.schema.ColumnType;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.thread.Signal;
import io.millrace.engine.write.LaneSink;
import io.millrace.engine.write.MirrorKeeper;
import io.millrace.engine.write.Outcome;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.Write;
import io.millrace.engine.write.WriteKind;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.agrona.CloseHelper;
import org.agrona.concurrent.CachedNanoClock;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Steps a sink stage whose input can lose its place to another process, as a worker's partitions can. */
class SinkStageTest {
    private static final RowLayout TABLE =
            new RowLayout(new TableSchema("shop", "orders", List.of(Column.of("id", ColumnType.INT)), List.of(0)));
    private static final long SECOND_NS = Duration.ofSeconds(1).toNanos();

    @TempDir
    Path folder;

    private final ListingScheduler scheduler = new ListingScheduler();
    private final CachedNanoClock clock = scheduler.clock();
    private final List<String> calls = new ArrayList<>();
    private Journal journal;
    private FrameWriter writer;
    private DeadLetters letters;
    private SinkStage stage;
    private boolean owned = true;
    /** When the group last said that the lane has its place. */
    private long confirmedNs;

    private Outcome nextOutcome = Outcome.DONE;

    @BeforeEach
    void startOnOneChange() {
        journal = Journal.open("shop", folder.resolve("journal"), JournalSettings.DEFAULT, Clock.systemUTC());
        writer = journal.begin(0, new PartitionPosition("log", 0, 4), false, SnapshotMark.NONE, () -> {});
        ByteWriter body = new ByteWriter(16).putByte(1).putByte(0).putInt(7);
        TransactionBuffer changes = new TransactionBuffer(folder);
        changes.addRows(writer.newTable(TABLE), RowsKind.INSERT, 1, body.array(), 0, body.size());
        writer.commit(new Commit(new PartitionPosition("log", 0, 0).span(4, 5, null), 0, 0), changes);
        writer.flush();

        letters = new DeadLetters("cache", folder.resolve("letters"), DeadLetters.DEFAULT_MAX_BYTES);
        Lane.Parts parts = new Lane.Parts(
                "cache",
                LaneSettings.DEFAULT,
                LaneMemory.of(1),
                new RuleSetVersions(Map.of("cache", new AppendEach())),
                new RecordingSink(),
                null,
                MirrorKeeper.NONE,
                folder.resolve("checkpoint"),
                letters,
                new LaneMeters(),
                opened -> {},
                scheduler);
        LaneInput input =
                new SharedInput(JournalInput.of(JournalView.of(List.of(journal), Progress.NONE), new Signal()));
        LaneContext lane = new LaneContext(
                parts.id(),
                parts.settings(),
                parts.memory(),
                parts.ruleSets(),
                input,
                null,
                parts.mirrors(),
                new Signal(),
                new Signal(),
                parts.scheduler(),
                failure -> {});
        stage = new SinkStage(lane, parts, new LocalCheckpoint(folder.resolve("checkpoint"), input, parts.scheduler()));
        scheduler.start(stage, () -> {}, () -> {}, failure -> {});
    }

    @AfterEach
    void close() {
        CloseHelper.closeAll(stage::onClose, letters, writer, journal);
    }

    private void step() {
        scheduler.step();
    }

    @Test
    void doesNotOpenTheSinkWhileAnotherMayHaveItsPlace() {
        owned = false;
        step();
        assertThat(calls).isEmpty();
        assertThat(stage.gauge().state()).isEqualTo(LaneGauge.State.UNAVAILABLE);

        owned = true;
        step();
        assertThat(calls).containsExactly("open", "commit 1");
    }

    @Test
    void writesOnlyOnceItsGroupHasAnsweredSinceItOpenedTheSink() {
        clock.advance(1);
        step();
        clock.advance(SECOND_NS);
        step();
        assertThat(stage.gauge().state()).isEqualTo(LaneGauge.State.RUNNING);
        clock.advance(1);
        step();
        assertThat(stage.gauge().problem()).contains("waits to hear from its group");
        assertThat(calls).containsExactly("open");

        confirmedNs = clock.nanoTime();
        step();
        assertThat(calls).containsExactly("open", "commit 1");
    }

    @Test
    void holdsASealedBatchBackAndEndsADrainOnceItsPlaceIsInDoubt() {
        clock.advance(1);
        step();
        confirmedNs = clock.nanoTime();
        owned = false;

        CompletableFuture<Void> drained = stage.drain();
        step();

        assertThat(drained).isCompleted();
        assertThat(calls).containsExactly("open");
    }

    @Test
    void needsANewAnswerFromItsGroupEachTimeItOpensTheSink() {
        clock.advance(1);
        step();
        confirmedNs = clock.nanoTime();
        clock.advance(1);
        nextOutcome = Outcome.DIVERGED;
        step();
        assertThat(calls).containsExactly("open", "commit 1", "open");

        confirmedNs = clock.nanoTime();
        step();
        assertThat(calls).containsExactly("open", "commit 1", "open", "commit 1");
    }

    @Test
    void storesARejectedWriteAsADeadLetterAndCommitsTheProgressWithoutIt() {
        nextOutcome = new Outcome.Rejected(List.of(new Outcome.Rejection(0, "refused")));

        step();

        assertThat(calls).containsExactly("open", "commit 1", "commit 0");
        assertThat(letters.openCount()).isOne();
        assertThat(stage.delivered().of("shop").version()).isOne();
    }

    private static final class AppendEach implements Rules {
        @Override
        public boolean watches(String source, String db, String table) {
            return true;
        }

        @Override
        public Evaluator newEvaluator() {
            return (change, writes) -> writes.add(WriteKind.APPEND, "each", 0, 0);
        }
    }

    /** A journal, with the test in the place of the group. */
    private final class SharedInput implements LaneInput {
        private final LaneInput journals;

        SharedInput(LaneInput journals) {
            this.journals = journals;
        }

        @Override
        public boolean isOwned(long nowNs) {
            return owned;
        }

        @Override
        public boolean wasOwnedAt(long thenNs) {
            return confirmedNs >= thenNs;
        }

        @Override
        public List<String> names() {
            return journals.names();
        }

        @Override
        public void hold(Progress progress) {
            journals.hold(progress);
        }

        @Override
        public RingFeeder open(
                LaneContext lane,
                LaneStart start,
                RingBuffer<RingEvent> ring,
                Sequence released,
                KeySequencer sequencer) {
            return journals.open(lane, start, ring, released, sequencer);
        }

        @Override
        public Lag lag(Ring ring, Progress delivered, int lanes) {
            return journals.lag(ring, delivered, lanes);
        }
    }

    private final class RecordingSink implements LaneSink {
        private Progress stored = Progress.NONE;

        @Override
        public Progress open() {
            calls.add("open");
            return stored;
        }

        @Override
        public CompletableFuture<Outcome> commit(List<Write> writes, Progress progress) {
            calls.add("commit " + writes.size());
            Outcome outcome = nextOutcome;
            nextOutcome = Outcome.DONE;
            stored = outcome instanceof Outcome.Done ? progress : stored;
            return CompletableFuture.completedFuture(outcome);
        }

        @Override
        public CompletableFuture<Outcome> probe() {
            return CompletableFuture.completedFuture(Outcome.DONE);
        }

        @Override
        public Progress resumePoint() {
            return stored;
        }

        @Override
        public List<Outcome.Rejection> apply(List<Write> writes) {
            throw new AssertionError("a lane commits");
        }

        @Override
        public void close() {}
    }
}
