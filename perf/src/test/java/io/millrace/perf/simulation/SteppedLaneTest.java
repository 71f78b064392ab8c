package io.millrace.perf.simulation;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.engine.journal.JournalSettings;
import io.millrace.engine.lane.LaneGauge;
import io.millrace.engine.lane.LaneMeters;
import io.millrace.engine.lane.LaneSettings;
import io.millrace.engine.lane.LaneSettings.OnReset;
import io.millrace.engine.latency.Stage;
import io.millrace.engine.position.Progress;
import io.millrace.engine.write.WriteKind;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Steps a real lane by hand. Each change of a listed row makes two writes, and the changes are numbered by their stamps. */
class SteppedLaneTest {
    private static final Duration NANOSECOND = Duration.ofNanos(1);
    private static final Duration FIRST_BACK_OFF = Duration.ofMillis(20);
    private static final Duration PROBE_INTERVAL = Duration.ofSeconds(1);
    private static final int UNLISTED = SteppedPipeline.LAST_LISTED_ID + 1;
    private static final int UNWATCHED = SteppedPipeline.LAST_WATCHED_ID + 1;

    @TempDir
    Path dataDir;

    private final SteppedScheduler scheduler = new SteppedScheduler();
    private final MemoryBinlog binlog = new MemoryBinlog(scheduler.wallClock());
    private final MemorySink sink = new MemorySink("cache", false);
    private final MemoryStore store = sink.store();
    private final LaneMeters meters = new LaneMeters();
    private final List<Throwable> failures = new ArrayList<>();
    private SteppedPipeline.Setup setup;
    private SteppedPipeline pipeline;

    private static LaneSettings settings(int maxWrites, Duration maxDelay, OnReset onReset) {
        return new LaneSettings(2, maxWrites, 1 << 20, maxDelay, onReset);
    }

    private void start(OnReset onReset) {
        start(settings(100, Duration.ZERO, onReset));
    }

    private void start(LaneSettings settings) {
        setup = new SteppedPipeline.Setup(
                dataDir,
                JournalSettings.DEFAULT,
                binlog,
                List.of(new SteppedPipeline.LanePlan(sink, settings, meters)));
        scheduler.start(sink, () -> {}, () -> {}, failures::add);
        startAgain();
    }

    private void startAgain() {
        pipeline = new SteppedPipeline(setup, scheduler, failures::add);
        scheduler.runUntilIdle();
    }

    @AfterEach
    void stop() {
        pipeline.stop();
        assertThat(failures).isEmpty();
    }

    private void commit(int... ids) {
        binlog.commitWrites(ids);
        scheduler.runUntilIdle();
    }

    /** Leaves the batch out, where a fault can meet it. */
    private void commitWithoutAnswer(int... ids) {
        scheduler.stall(sink.roleName());
        commit(ids);
        scheduler.resume(sink.roleName());
    }

    private void pass(Duration time) {
        scheduler.runUntilIdle();
        scheduler.advance(time);
        scheduler.runUntilIdle();
    }

    /** The stamps that each commit has added to the list. */
    private List<List<Integer>> batches() {
        return store.commits().stream()
                .map(commit -> commit.writes().stream()
                        .filter(write -> write.kind() == WriteKind.APPEND)
                        .map(write -> (int) write.payload().change().newStamp())
                        .toList())
                .toList();
    }

    private List<Integer> listed() {
        return batches().stream().flatMap(List::stream).toList();
    }

    private LaneGauge.State state() {
        return pipeline.lane(0).gauge().state();
    }

    @Nested
    class Batching {
        @Test
        void sendsAtOnceWhenIdleAndGathersWhileABatchIsOut() {
            start(OnReset.STOP);
            scheduler.stall(sink.roleName());
            commit(1);
            commit(2);
            commit(3);

            scheduler.resume(sink.roleName());
            scheduler.runUntilIdle();

            assertThat(batches()).containsExactly(List.of(1), List.of(2, 3));
        }

        @Test
        void waitsForMaxDelayAndNoLonger() {
            Duration maxDelay = Duration.ofMillis(50);
            start(settings(100, maxDelay, OnReset.STOP));
            commit(1);
            pass(maxDelay.minus(NANOSECOND));
            commit(2);
            assertThat(batches()).isEmpty();

            pass(NANOSECOND);

            assertThat(batches()).containsExactly(List.of(1, 2));
        }

        @Test
        void endsAFullBatchWithATransactionUnlessThatIsTooLarge() {
            binlog.commitWrites(1, 2);
            binlog.commitWrites(3, 4);
            binlog.commitWrites(5, 6, 7, 8, 9, 10);

            start(settings(6, Duration.ofHours(1), OnReset.STOP));

            assertThat(batches()).containsExactly(List.of(1, 2), List.of(3, 4), List.of(5, 6, 7), List.of(8, 9, 10));
        }

        @Test
        void sendsOnlyTheLastValueOfAKey() {
            start(OnReset.STOP);

            commit(UNLISTED, UNLISTED, UNLISTED);

            assertThat(store.history(binlog, true).sightings())
                    .singleElement()
                    .satisfies(value -> assertThat(value.stamp()).isEqualTo(3));
        }

        @Test
        void storesProgressWithoutWritesOnlyAfterASecond() {
            start(OnReset.STOP);
            commit(1);
            Progress before = store.progress();
            commit(UNWATCHED);
            pass(Duration.ofSeconds(1).minus(NANOSECOND));
            assertThat(store.progress()).isEqualTo(before);

            pass(NANOSECOND);

            assertThat(batches()).containsExactly(List.of(1), List.of());
            assertThat(before.includes(store.progress())).isFalse();
        }

        @Test
        void spacesBatchesByMaxRate() {
            start(settings(100, Duration.ZERO, OnReset.STOP).withMaxRate(10));
            commit(1);
            commit(2);
            pass(Duration.ofMillis(200).minus(NANOSECOND));
            assertThat(listed()).containsExactly(1);
            assertThat(state()).isEqualTo(LaneGauge.State.THROTTLED);

            pass(NANOSECOND);

            assertThat(listed()).containsExactly(1, 2);
        }

        @Test
        void aDrainDoesNotWaitForMaxDelay() {
            start(settings(100, Duration.ofHours(1), OnReset.STOP));
            commit(1);
            assertThat(listed()).isEmpty();

            CompletableFuture<Void> drained = pipeline.drain();
            scheduler.runUntilIdle();

            assertThat(drained).isCompleted();
            assertThat(listed()).containsExactly(1);
        }
    }

    @Nested
    class Fencing {
        @Test
        void doesNotRepeatABatchWhoseReplyWasLost() {
            start(OnReset.STOP);
            commitWithoutAnswer(1, 2);

            assertThat(sink.loseReply()).isTrue();
            pass(FIRST_BACK_OFF);
            commit(3);

            assertThat(batches()).containsExactly(List.of(1, 2), List.of(3));
            assertThat(meters.counters().writes()).isEqualTo(6);
        }

        @Test
        void sendsABatchAgainThatTimedOutAndItsLateTwinChangesNothing() {
            start(OnReset.STOP);
            commitWithoutAnswer(1, 2);
            assertThat(sink.delayCommit()).isTrue();
            pass(FIRST_BACK_OFF);
            assertThat(listed()).containsExactly(1, 2);

            assertThat(sink.deliverDelayed()).isTrue();
            commit(3);

            assertThat(listed()).containsExactly(1, 2, 3);
        }

        @Test
        void goesOnAfterAnEarlierProcessesCommitThatOvertakesItsOwn() throws IOException {
            start(OnReset.STOP);
            commitWithoutAnswer(1);
            pipeline.kill();
            scheduler.stall(sink.roleName());
            startAgain();
            commit(2);

            assertThat(sink.deliverDelayed()).isTrue();
            scheduler.resume(sink.roleName());
            scheduler.runUntilIdle();

            assertThat(batches()).containsExactly(List.of(1), List.of(2));
        }

        @Test
        void backsOffTwiceAsLongEachTimeWhileTheSinkIsDown() {
            sink.setDown(true);
            start(OnReset.STOP);
            commit(1);
            assertThat(state()).isEqualTo(LaneGauge.State.UNAVAILABLE);
            pass(FIRST_BACK_OFF);
            sink.setDown(false);
            pass(FIRST_BACK_OFF.multipliedBy(2).minus(NANOSECOND));
            assertThat(sink.opens()).isEqualTo(2);

            pass(NANOSECOND);

            assertThat(listed()).containsExactly(1);
            assertThat(state()).isEqualTo(LaneGauge.State.RUNNING);
        }

        @Test
        void countsAnOutageAsTheSinksTimeAlsoForTheChangesBehindTheFailedBatch() {
            start(OnReset.STOP);
            sink.setDown(true);
            commit(1);
            commit(2);
            sink.setDown(false);
            pass(FIRST_BACK_OFF);

            var stages = meters.latency().takeInterval();
            assertThat(listed()).containsExactly(1, 2);
            assertThat(requireNonNull(stages.get(Stage.BATCH)).getMaxValue()).isZero();
            assertThat(requireNonNull(stages.get(Stage.SINK)).getTotalCount()).isEqualTo(2);
            assertThat(requireNonNull(stages.get(Stage.SINK)).getMinValue()).isPositive();
        }
    }

    @Nested
    class Rewinding {
        private void deliverThree(OnReset onReset) {
            start(onReset);
            commit(1);
            commit(2);
            commit(3);
        }

        @Test
        void anIdleLaneRewritesAFlushedSinkAtItsNextProbe() {
            deliverThree(OnReset.REWRITE);
            store.rollBackTo(0);
            pass(PROBE_INTERVAL.minus(NANOSECOND));
            assertThat(listed()).isEmpty();

            pass(NANOSECOND);

            assertThat(listed()).containsExactly(1, 2, 3);
        }

        @Test
        void aBusyLaneRewritesWhatWasLostBeforeItsNextBatch() {
            deliverThree(OnReset.REWRITE);
            store.rollBackTo(1);

            commit(4);

            assertThat(listed()).containsExactly(1, 2, 3, 4);
        }

        @Test
        void resumeLeavesOutWhatWasLostAndNothingElse() {
            deliverThree(OnReset.RESUME);
            store.rollBackTo(1);

            commit(4);

            assertThat(listed()).containsExactly(1, 4);
        }

        @Test
        void stopWritesNothingMore() {
            deliverThree(OnReset.STOP);
            store.rollBackTo(1);

            commit(4);

            assertThat(failures.remove(0)).hasMessageContaining("sink cache has lost data");
            assertThat(listed()).containsExactly(1);
        }

        @Test
        void theCheckpointShowsALossWhileNoProcessRan() {
            deliverThree(OnReset.STOP);
            pipeline.stop();
            store.rollBackTo(2);

            startAgain();

            assertThat(failures.remove(0)).hasMessageContaining("sink cache has lost data");
        }
    }

    @Nested
    class Resuming {
        @Test
        void goesOnInsideATransactionAfterACrash() throws IOException {
            start(settings(4, Duration.ZERO, OnReset.STOP));
            commitWithoutAnswer(1, 2, 3, 4, 5);
            assertThat(sink.loseReply()).isTrue();
            pipeline.kill();
            assertThat(listed()).containsExactly(1, 2);

            startAgain();

            assertThat(listed()).containsExactly(1, 2, 3, 4, 5);
        }

        @Test
        void goesOnByPositionInAJournalThatIsPulledAgain() throws IOException {
            start(settings(4, Duration.ZERO, OnReset.STOP));
            commit(1);
            commitWithoutAnswer(2, 3, 4);
            assertThat(sink.loseReply()).isTrue();
            pipeline.kill();
            pipeline.deleteJournal();

            startAgain();

            assertThat(batches()).containsExactly(List.of(1), List.of(2, 3), List.of(4));
        }

        @Test
        void namesItsCheckpointAsItsStartWhileTheSinkIsDown() {
            start(OnReset.STOP);
            commit(1);
            pipeline.stop();
            sink.setDown(true);

            startAgain();

            assertThat(store.progress()).isNotEqualTo(Progress.NONE);
            assertThat(pipeline.lane(0).firstContact()).isCompletedWithValue(store.progress());
        }
    }
}
