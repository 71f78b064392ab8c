package io.millrace.engine.reconcile;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.datadir.DataFiles;
import io.millrace.engine.datadir.ReconcileFolder;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.frame.Commit;
import io.millrace.engine.frame.FrameWriter;
import io.millrace.engine.frame.SnapshotMark;
import io.millrace.engine.frame.TableRef;
import io.millrace.engine.frame.TransactionBuffer;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.journal.JournalSettings;
import io.millrace.engine.journal.UnusableJournalException;
import io.millrace.engine.pipeline.OfflineChanges;
import io.millrace.engine.position.PartitionPosition;
import io.millrace.engine.position.Progress;
import io.millrace.engine.reconcile.ReconcileStage.State;
import io.millrace.engine.row.RowsKind;
import io.millrace.engine.source.NoLogFiles;
import io.millrace.engine.source.TimeStanding;
import io.millrace.engine.timeline.CommitTime;
import io.millrace.engine.timeline.TimeCoverage;
import io.millrace.engine.timeline.TimelinePosition;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.WriteKind;
import io.millrace.engine.write.Writes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.HdrHistogram.Histogram;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Steps a stage whose windows raise the alerts that the test gives them. */
class ReconcileStageTest {
    private static final long TICK_NS = Duration.ofMillis(100).toNanos();

    private static final Map<String, Rules> SINKS = Map.of("chat", new Rules() {
        @Override
        public boolean watches(String source, String db, String table) {
            return true;
        }

        @Override
        public Evaluator newEvaluator() {
            return (change, writes) -> writes.add(WriteKind.APPEND, "paid", 0, 0);
        }
    });

    @TempDir
    Path folder;

    private final List<Alert> raised = new ArrayList<>();
    private final List<Alert> committed = new ArrayList<>();
    private final CompletableFuture<Void> contacted = new CompletableFuture<>();
    private TimeStanding time = new TimeStanding(Duration.ZERO, Duration.ZERO, "");
    private List<Progress> delivered = List.of(Progress.NONE);
    private long nowNs;
    private long forgotten;
    private int commits;
    private boolean diskFull;
    private boolean uncommitted;
    private int openings;
    private @Nullable RuntimeException fault;
    private final List<Throwable> failures = new ArrayList<>();
    private ReconcilePool.Task task;
    private Journal source;
    private Journal alerts;
    private UnevaluatedChanges letters;
    private ReconcileStage stage;

    @BeforeEach
    void begin() {
        ReconcilePlan plan = plan("pay");
        source = Journal.open(
                "pay", folder.resolve("pay"), new JournalSettings(Duration.ofHours(1), 1 << 20), Clock.systemUTC());
        alerts = Journal.open(
                plan.alertSource(),
                DataFiles.journal(folder, plan.alertSource()),
                JournalSettings.DEFAULT,
                Clock.systemUTC());
        letters = new UnevaluatedChanges("paid", folder.resolve("letters"), 1 << 20);
        PipelineAlerts all = new PipelineAlerts(folder, null, () -> SINKS, Map::of, Clock.systemUTC());
        stage = new ReconcileStage(
                plan,
                alerts,
                letters,
                new ReconcileContext(folder, name -> source, all, Duration.ofSeconds(10), () -> nowNs, failures::add));
        task = stage.begin(Map.of("pay", () -> time), new ReconcileStage.Lanes(contacted, () -> delivered));
    }

    private ReconcilePlan plan(String owner) {
        return new ReconcilePlan(
                "paid",
                Duration.ofSeconds(10),
                List.of("pay"),
                (name, db, table) -> true,
                path -> {
                    openings++;
                    return new FakeWindows();
                },
                owner,
                "",
                owner);
    }

    @AfterEach
    void close() {
        task.close();
        CloseHelper.closeAll(letters, alerts, source);
    }

    /** Moves the clock, and steps until there is no work. */
    private void runAfter(long ns) {
        nowNs += ns;
        for (int cycles = 0; task.doWork(); cycles++) {
            assertThat(cycles).isLessThan(100);
        }
    }

    private void raise() {
        long number = raised.size() + 1L;
        raised.add(new Alert(number, "id" + number, "paid", Alert.Kind.MISSING, "1", "{}", null, number));
    }

    private List<String> journalled() {
        List<String> kinds = new ArrayList<>();
        if (!alerts.isEmpty()) {
            OfflineChanges.read(
                    NoLogFiles.READER,
                    List.of(alerts.directory()),
                    alerts.source(),
                    alert -> kinds.add(String.valueOf(alert.rows().row().get(2))));
        }
        return kinds;
    }

    @Test
    void commitsOnlyWhenThereIsSomethingToStoreAndSleepsMeanwhile() {
        runAfter(Duration.ofMinutes(1).toNanos());
        assertThat(commits).isZero();
        assertThat(task.isDue(nowNs + Duration.ofSeconds(1).toNanos() - 1, 0)).isFalse();
        assertThat(task.isDue(nowNs + Duration.ofSeconds(1).toNanos(), 0)).isTrue();

        uncommitted = true;
        runAfter(Duration.ofSeconds(10).toNanos() - TICK_NS);
        assertThat(commits).isZero();
        runAfter(TICK_NS);
        assertThat(commits).isOne();
    }

    @Test
    void anErrorStopsItAloneAndItIsTriedAgainAfterGrowingPauses() {
        contacted.complete(null);
        fault = new IllegalStateException("card 4111");
        raise();
        runAfter(TICK_NS);
        assertThat(stage.status().state()).isEqualTo("stopped");
        assertThat(stage.status().problem()).contains("IllegalStateException").doesNotContain("4111");
        assertThat(stage.reads("pay")).isTrue();

        runAfter(Duration.ofSeconds(1).toNanos());
        assertThat(openings).isEqualTo(2);
        fault = null;
        runAfter(Duration.ofSeconds(2).toNanos() - 1);
        assertThat(openings).isEqualTo(2);
        runAfter(1);
        runAfter(TICK_NS);
        assertThat(stage.status().state()).isEqualTo("running");
        assertThat(journalled()).containsExactly("missing");
        assertThat(failures).isEmpty();
    }

    @Test
    void oneThatHasStoppedKeepsItsChangesOnlyUntilTheyWouldPauseTheSource() {
        fault = new IllegalStateException();
        runAfter(TICK_NS);
        List<Boolean> heldWhileFull = new ArrayList<>();
        FrameWriter writer = source.begin(0, new PartitionPosition("log", 0, 0), false, SnapshotMark.NONE, () -> {
            runAfter(TICK_NS);
            heldWhileFull.add(stage.reads("pay"));
            assertThat(heldWhileFull).hasSizeLessThan(1000);
            // Until the lanes have passed them, it is not what fills the journal.
            delivered = List.of(heldWhileFull.size() < 30 ? Progress.NONE : Progress.NONE.with("pay", source.end()));
        });
        TableRef table = writer.newTable(AlertTable.LAYOUT);
        byte[] row = AlertTable.body(new Alert(1, "", "", Alert.Kind.MISSING, "k".repeat(100_000), null, null, 1));
        for (int i = 0; i < 20; i++) {
            TransactionBuffer rows = writer.newBuffer(folder);
            rows.addRows(table, RowsKind.INSERT, 1, row, 0, row.length);
            writer.commit(new Commit(new PartitionPosition("log", 0, 0).span(i, i + 1, null), 0, 0), rows);
            writer.flush();
        }

        assertThat(heldWhileFull.subList(0, 30)).containsOnly(true);
        assertThat(heldWhileFull).endsWith(false);
        assertThat(new ReconcileFolder(folder, "paid").isReleased()).isTrue();
    }

    @Test
    void tellsWhereTheAlertsEndOnceItsSourcesHaveReachedThePresent() {
        contacted.complete(null);
        FrameWriter writer = source.begin(0, new PartitionPosition("log", 0, 0), false, SnapshotMark.NONE, () -> {});
        CompletableFuture<Progress> end = stage.alertsDueByNow();
        runAfter(TICK_NS);
        assertThat(end).isNotDone();

        raise();
        writer.clock(source.sourceClock().nowMicros());
        writer.flush();
        runAfter(0);
        assertThat(journalled()).containsExactly("missing");
        assertThat(end).isCompletedWithValue(Progress.NONE.with(alerts.source(), alerts.end()));
    }

    @Test
    void doesNotWaitForTheTimeOfASourceThatIsFarBehind() {
        contacted.complete(null);
        CompletableFuture<Progress> end = stage.alertsDueByNow();
        time = new TimeStanding(Duration.ofSeconds(5), Duration.ZERO, "");
        runAfter(TICK_NS);
        assertThat(end).isNotDone();

        time = new TimeStanding(Duration.ofSeconds(6), Duration.ZERO, "");
        runAfter(TICK_NS);
        assertThat(end).isCompletedWithValue(Progress.NONE);
    }

    @Test
    void aQuietOneLetsNewEntriesWaitAsLongAsItsPoolSays() {
        FrameWriter writer = source.begin(0, new PartitionPosition("log", 0, 0), false, SnapshotMark.NONE, () -> {});
        runAfter(Duration.ofMinutes(1).toNanos());
        assertThat(task.isDue(nowNs, 0)).isFalse();

        writer.clock(1);
        writer.flush();
        assertThat(task.isDue(nowNs + TICK_NS - 1, TICK_NS)).isFalse();
        assertThat(task.isDue(nowNs + TICK_NS, TICK_NS)).isTrue();
    }

    @Test
    void leavesADamagedJournalToThePipeline() {
        fault = new UnusableJournalException("pay", "It is corrupt.", null);
        runAfter(TICK_NS);
        assertThat(failures).containsExactly(fault);
        assertThat(stage.state()).isEqualTo(State.DRAINED);
    }

    @Test
    void anEditCommitsFirstAndRepeatsNoAlert() {
        contacted.complete(null);
        raise();
        runAfter(0);
        assertThat(committed).isEmpty();

        CompletableFuture<Void> edited = stage.edit(plan("books"), Map.of("pay", () -> time));
        task.doWork();
        assertThat(edited).isDone();
        assertThat(committed).hasSize(1);
        runAfter(Duration.ofMinutes(1).toNanos());
        assertThat(stage.status().owner()).isEqualTo("books");
        assertThat(journalled()).containsExactly("missing");
    }

    @Test
    void aRemovalJournalsTheLastAlertsBeforeItLetsGoAndOneThatIsPutBackBeginsAnew() throws IOException {
        ReconcileFolder own = new ReconcileFolder(folder, "paid");
        Files.createDirectories(own.windows());
        raise();
        runAfter(0);
        CompletableFuture<Void> unused = stage.remove();
        runAfter(0);
        assertThat(stage.state()).isEqualTo(State.REMOVING);

        contacted.complete(null);
        runAfter(TICK_NS);
        assertThat(journalled()).containsExactly("missing");
        assertThat(stage.isRemoved()).isTrue();
        assertThat(stage.reads("pay")).isFalse();
        assertThat(own.isRemoved()).isTrue();
        assertThat(task.isDue(nowNs + Duration.ofHours(1).toNanos(), 0)).isFalse();

        unused = stage.edit(plan("pay"), Map.of("pay", () -> time));
        runAfter(0);
        assertThat(stage.state()).isEqualTo(State.READING);
        assertThat(stage.reads("pay")).isTrue();
        assertThat(own.isRemoved()).isFalse();
        assertThat(own.windows()).doesNotExist();
    }

    @Test
    void journalsAnAlertOnceTheLanesHaveTriedTheirSinks() {
        raise();
        runAfter(TICK_NS);
        assertThat(committed).hasSize(1);
        assertThat(journalled()).isEmpty();

        contacted.complete(null);
        runAfter(0);
        assertThat(journalled()).containsExactly("missing");
    }

    @Test
    void keepsAnAlertUntilEveryLaneHasDeliveredIt() {
        contacted.complete(null);
        raise();
        runAfter(TICK_NS);
        Progress all = Progress.NONE.with(alerts.source(), alerts.end());

        delivered = List.of(all, Progress.NONE);
        runAfter(TICK_NS);
        assertThat(forgotten).isZero();
        delivered = List.of(all, all);
        runAfter(TICK_NS);
        assertThat(forgotten).isOne();
    }

    @Test
    void opensItsWindowsAgainASecondAfterAFailedCommit() {
        contacted.complete(null);
        diskFull = true;
        raise();
        runAfter(TICK_NS);
        assertThat(stage.state()).isEqualTo(State.REOPENING);
        assertThat(stage.status().state()).isEqualTo("paused");

        diskFull = false;
        runAfter(Duration.ofSeconds(1).toNanos() - 1);
        assertThat(stage.state()).isEqualTo(State.REOPENING);
        runAfter(1);
        assertThat(stage.state()).isEqualTo(State.READING);
        runAfter(TICK_NS);
        assertThat(stage.status().state()).isEqualTo("running");
        assertThat(journalled()).containsExactly("missing");
    }

    @Test
    void aDrainJournalsTheLastAlertsAndTheStallThatCausedIt() {
        contacted.complete(null);
        runAfter(0);
        raise();
        time = Stalls.ofStopped("It has stopped.");

        CompletableFuture<Void> drained = stage.drain(Duration.ofSeconds(1));
        assertThat(stage.state()).isEqualTo(State.DRAINING);
        runAfter(0);
        assertThat(drained).isDone();
        assertThat(journalled()).containsExactly("stalled", "missing");

        raise();
        runAfter(TICK_NS);
        assertThat(stage.state()).isEqualTo(State.DRAINED);
        assertThat(committed).hasSize(1);
    }

    @Test
    void aDrainDoesNotWaitForWindowsThatCannotBeStored() {
        diskFull = true;
        raise();
        runAfter(TICK_NS);

        CompletableFuture<Void> drained = stage.drain(Duration.ofMinutes(1));
        runAfter(0);
        assertThat(drained).isDone();
    }

    /** Each opening finds what was committed, and raises the rest again when it is told the time. */
    private final class FakeWindows implements Reconciler {
        private TimelinePosition place = TimelinePosition.NONE;
        private int missing = committed.size();

        @Override
        public TimelinePosition place() {
            return place;
        }

        @Override
        public void follow(TimeCoverage coverage) {}

        @Override
        public List<Writes.Failure> accept(ChangeView change, CommitTime moment) {
            return List.of();
        }

        @Override
        public void advance(long micros) {
            if (fault != null) {
                throw fault;
            }
            missing = raised.size();
        }

        @Override
        public boolean hasUncommitted() {
            return uncommitted || missing > committed.size();
        }

        @Override
        public boolean isFull() {
            return false;
        }

        @Override
        public void commit(TimelinePosition reached) {
            if (diskFull) {
                throw new UnavailableException("The disk is full.");
            }
            committed.addAll(raised.subList(committed.size(), missing));
            place = reached;
            commits++;
        }

        @Override
        public List<Alert> alertsAfter(long number, int limit) {
            return committed.stream().skip(number).limit(limit).toList();
        }

        @Override
        public void forgetAlerts(long number) {
            forgotten = number;
        }

        @Override
        public @Nullable Progress rebuildPlace() {
            return null;
        }

        @Override
        public Figures figures() {
            return new Figures(0, 0, missing, 0, 0, new Histogram(1));
        }

        @Override
        public void close() {}
    }
}
