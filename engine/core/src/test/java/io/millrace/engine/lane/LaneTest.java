package io.millrace.engine.lane;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.Aim;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.deadletter.DeadLetterIndex;
import io.millrace.engine.deadletter.DeadLetters;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.frame.Commit;
import io.millrace.engine.frame.FrameWriter;
import io.millrace.engine.frame.SnapshotMark;
import io.millrace.engine.frame.TableRef;
import io.millrace.engine.frame.TransactionBuffer;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.journal.JournalSettings;
import io.millrace.engine.position.PartitionPosition;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.row.RowImage;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.row.RowsKind;
import io.millrace.engine.schema.Column;
import io.millrace.engine.schema.ColumnType;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.thread.Scheduler;
import io.millrace.engine.thread.Signal;
import io.millrace.engine.write.LaneSink;
import io.millrace.engine.write.MirrorKeeper;
import io.millrace.engine.write.Outcome;
import io.millrace.engine.write.PipelinedSink;
import io.millrace.engine.write.RuleTimer;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.ValueBuilder;
import io.millrace.engine.write.Write;
import io.millrace.engine.write.WriteKind;
import io.millrace.engine.write.Writes;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.agrona.CloseHelper;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A real journal, ring and workers, between rules and a sink that the test watches. */
class LaneTest {
    private static final RowLayout TABLE =
            new RowLayout(new TableSchema("shop", "orders", List.of(Column.of("id", ColumnType.INT)), List.of(0)));

    private static final ValueBuilder VERSION = (change, out) -> out.putDigits(change.version());

    @TempDir
    Path folder;

    private final LaneMeters meters = new LaneMeters();
    private final Collector sink = new Collector();
    private final CompletableFuture<Throwable> failure = new CompletableFuture<>();
    private RuleSetVersions ruleSets;
    private Journal journal;
    private FrameWriter writer;
    private TableRef table;
    private Lane lane;
    private long offset = 4;
    private MirrorKeeper mirrors = MirrorKeeper.NONE;
    private LaneMemory memory = LaneMemory.of(1);

    @BeforeEach
    void openJournal() {
        journal = Journal.open("shop", folder.resolve("journal"), JournalSettings.DEFAULT, Clock.systemUTC());
        writer = journal.begin(0, new PartitionPosition("log", 0, offset), false, SnapshotMark.NONE, () -> {});
        table = writer.newTable(TABLE);
    }

    @AfterEach
    void close() {
        CloseHelper.closeAll(lane, writer, journal);
    }

    /** Commits one update from each id to the next: an id twice in a row is an update that keeps its key. */
    private void commitUpdates(int... oldAndNewIds) {
        ByteWriter body = new ByteWriter(16).putByte(1).putByte(1);
        for (int id : oldAndNewIds) {
            body.putByte(0).putInt(id);
        }
        TransactionBuffer changes = new TransactionBuffer(folder);
        changes.addRows(table, RowsKind.UPDATE, oldAndNewIds.length / 2, body.array(), 0, body.size());
        writer.commit(new Commit(new PartitionPosition("log", 0, 0).span(offset, ++offset, null), 0, 0), changes);
    }

    /** Starts a lane whose rule runs the check, and then appends. */
    private void start(int workers, int maxWrites, Consumer<ChangeView> check) {
        start(workers, maxWrites, (change, writes) -> {
            check.accept(change);
            writes.add(WriteKind.APPEND, "each", 0, 0);
        });
    }

    private void start(int workers, int maxWrites, Rules.Evaluator evaluator) {
        start(workers, maxWrites, rules(watch -> evaluator));
    }

    private static Rules rules(Function<RuleTimer, Rules.Evaluator> evaluators) {
        return new Rules() {
            @Override
            public boolean watches(String source, String db, String name) {
                return true;
            }

            @Override
            public boolean takesAimed(Aim aim, boolean tableWatched) {
                return aim.isAt("cache");
            }

            @Override
            public Evaluator newEvaluator() {
                return newEvaluator(new RuleTimer());
            }

            @Override
            public Evaluator newEvaluator(RuleTimer watch) {
                return evaluators.apply(watch);
            }
        };
    }

    private void start(int workers, int maxWrites, Rules rules) {
        writer.flush();
        lane = new Lane(parts(workers, maxWrites, rules), List.of(journal), Progress.NONE, failure::complete);
    }

    private Lane.Parts parts(int workers, int maxWrites, Rules rules) {
        ruleSets = new RuleSetVersions(Map.of("cache", rules));
        LaneSettings settings = new LaneSettings(workers, maxWrites, 1 << 20, Duration.ZERO, LaneSettings.OnReset.STOP);
        DeadLetters letters = new DeadLetters("cache", folder.resolve("letters"), DeadLetters.DEFAULT_MAX_BYTES);
        return new Lane.Parts(
                "cache",
                settings,
                memory,
                ruleSets,
                sink,
                null,
                mirrors,
                folder.resolve("bookmark"),
                letters,
                meters,
                opened -> {},
                Scheduler.THREADS);
    }

    private void assertDeliveredInOrder(int count) {
        await().atMost(Duration.ofSeconds(60))
                .until(() -> failure.isDone() || sink.versions().size() >= count);
        assertThat(failure).isNotDone();
        assertThat(sink.versions())
                .isEqualTo(LongStream.rangeClosed(1, count).boxed().toList());
    }

    private static int id(RowImage image) {
        return (int) image.getLong(0);
    }

    private static Rules appending(String key) {
        return rules(watch -> (change, writes) -> {
            writes.bytes().putUtf8(key);
            writes.add(WriteKind.APPEND, "each", 0, key.length());
        });
    }

    /** Journals a page with one row, for a mirror of that sink. */
    private void correct(String sinkName, int id) {
        ByteWriter body = new ByteWriter(8).putByte(1).putByte(0).putInt(id);
        TransactionBuffer rows = new TransactionBuffer(folder);
        rows.addAim(new Aim(Aim.Purpose.CORRECTION, List.of(new Aim.Target(sinkName, "each", 0, false, ""))));
        rows.addRows(table, RowsKind.SNAPSHOT, 1, body.array(), 0, body.size());
        writer.snapshot(rows, 0, 0, SnapshotMark.NONE);
    }

    /** A mirror's write of the row's version, which waits for its batch. The row 0 has no value. */
    private static Write mirror(ChangeView change, Writes writes) {
        int id = id(change.rows().row());
        writes.deferValues();
        Write write = writes.add(
                WriteKind.SET, "each", 0, writes.bytes().putDigits(id).size());
        write.value((row, out) -> {
                    if (id == 0) {
                        throw new MillraceException("no value");
                    }
                    VERSION.write(row, out);
                })
                .takenBy(id);
        return write;
    }

    private List<String> awaitWrites(int count) {
        await().until(() -> failure.isDone() || sink.descriptions.size() >= count);
        assertThat(failure).isNotDone();
        return sink.descriptions;
    }

    private List<String> letterReasons() {
        try (DeadLetterIndex index = DeadLetterIndex.open(folder.resolve("letters"))) {
            return index.openLetters(Set.of()).stream()
                    .map(entry -> index.read(entry).reason())
                    .toList();
        }
    }

    @Test
    void removesAMirrorsKeyWhoseValueFailsOrIsRefusedAndKeepsALetter() {
        commitUpdates(0, 0, 1, 1, 1, 1, 2, 2);
        sink.refusedValue = "3";

        start(1, 100, LaneTest::mirror);

        assertThat(awaitWrites(3)).containsExactly("DELETE 0 ", "DELETE 1 ", "SET 2 4");
        assertThat(letterReasons()).containsExactly("no value", "refused");
    }

    @Test
    void tellsTheKeeperOfAFailureOnAResyncsRowAndMakesNoLetter() {
        List<String> told = new CopyOnWriteArrayList<>();
        mirrors = new MirrorKeeper() {
            @Override
            public void failed(String rule, String reason) {
                told.add(rule + ": " + reason);
            }
        };
        correct("cache", 0);
        correct("cache", 1);
        correct("other", 2);
        correct("cache", 3);
        sink.refusedValue = "2";

        start(1, 100, LaneTest::mirror);

        assertThat(awaitWrites(3)).containsExactly("DELETE 0 ", "DELETE 1 ", "SET 3 4");
        assertThat(told).containsExactly("each: no value", "each: refused");
        assertThat(letterReasons()).isEmpty();
    }

    @Test
    void aWriteThatNeedsItsKeyPresentOverwritesOnlyItsLike() {
        commitUpdates(1, 1, 1, 1, 2, 2, 2, 2);

        start(1, 100, (change, writes) -> mirror(change, writes).ifPresent(change.version() > 1));

        assertThat(awaitWrites(3)).containsExactly("SET 1 1", "SET 1 2", "SET 2 4");
    }

    @Test
    void switchesRuleSetsInCommitOrderAndBetweenTransactions() {
        start(4, 100, appending("10"));
        for (int set = 11; set < 30; set++) {
            for (int i = 0; i < 100; i++) {
                commitUpdates(i, i, i + 1, i + 1);
                writer.flush();
            }
            ruleSets.replace(Map.of("cache", appending(String.valueOf(set))));
        }
        commitUpdates(1, 1, 2, 2);
        writer.flush();

        assertDeliveredInOrder(3802);
        assertThat(sink.descriptions).isSorted().endsWith("APPEND 29 ");
        for (int i = 0; i < sink.descriptions.size(); i += 2) {
            assertThat(sink.descriptions.get(i + 1)).isEqualTo(sink.descriptions.get(i));
        }
    }

    @Test
    void replacesAStuckWorkerWhichCanTouchNothingWhenItWakes() {
        CompletableFuture<Void> wake = new CompletableFuture<>();
        CompletableFuture<Thread> stuck = new CompletableFuture<>();
        Rules.Evaluator append = (change, writes) -> writes.add(WriteKind.APPEND, "each", 0, 0);
        for (int i = 0; i < 2 * Ring.SIZE; i++) {
            commitUpdates(i % 2, i % 2);
        }
        start(1, 100, rules(watch -> (change, writes) -> {
            watch.enter((limit, next) -> append, null);
            if (change.version() == 5) {
                stuck.complete(Thread.currentThread());
                wake.join();
            }
            watch.leave();
            append.evaluate(change, writes);
        }));
        assertDeliveredInOrder(2 * Ring.SIZE);

        wake.complete(null);
        await().until(() -> !stuck.join().isAlive());
        commitUpdates(0, 0);
        writer.flush();
        assertDeliveredInOrder(2 * Ring.SIZE + 1);
    }

    @Test
    void judgesAKeysChangesInOrderAndNeverAtOnceAlsoWhenTheKeyChanges() {
        int keys = 12;
        int count = 5 * Ring.SIZE;
        Random random = new Random(17);
        for (int i = 0; i < count; i++) {
            int id = random.nextInt(keys);
            commitUpdates(id, random.nextInt(4) == 0 ? random.nextInt(keys) : id);
        }
        AtomicLongArray lastVersion = new AtomicLongArray(keys);
        Set<Integer> busy = ConcurrentHashMap.newKeySet();

        start(4, 2000, change -> {
            Set<Integer> own = new HashSet<>(
                    List.of(id(change.rows().before()), id(change.rows().after())));
            for (int key : own) {
                assertThat(busy.add(key)).isTrue();
                assertThat(lastVersion.getAndSet(key, change.version())).isLessThan(change.version());
            }
            if (change.version() % 16 == 0) {
                LockSupport.parkNanos(1);
            }
            busy.removeAll(own);
        });

        assertDeliveredInOrder(count);
    }

    @Test
    void judgesOtherKeysWhileOneIsStuckButDeliversInCommitOrder() {
        int others = 500;
        for (int id = 1; id <= others; id++) {
            commitUpdates(0, 0, id, id);
        }
        CompletableFuture<Void> gate = new CompletableFuture<>();
        AtomicInteger judged = new AtomicInteger();

        start(2, 2000, change -> {
            if (id(change.rows().row()) == 0) {
                gate.join();
            } else {
                judged.incrementAndGet();
            }
        });

        await().atMost(Duration.ofSeconds(60)).until(() -> judged.get() == others);
        assertThat(sink.versions()).isEmpty();
        gate.complete(null);
        assertDeliveredInOrder(2 * others);
    }

    /** One transaction, in which a hot key lets other workers run ahead and spend the budget before it. */
    @Test
    void judgesNoMoreThanItsShareOfTheHeapHoldsAndStillDeliversAll() {
        int count = 600;
        int writeBytes = 64 << 10;
        memory = new LaneMemory(4 << 20, new LargeRows(0));
        commitUpdates(IntStream.range(0, 2 * count)
                .map(i -> i / 2 % 2 == 0 ? 0 : i / 2)
                .toArray());
        AtomicInteger judged = new AtomicInteger();
        AtomicInteger mostAhead = new AtomicInteger();

        start(4, 2000, (change, writes) -> {
            mostAhead.accumulateAndGet(judged.incrementAndGet() - sink.descriptions.size(), Math::max);
            writes.bytes().put(new byte[writeBytes]);
            writes.add(WriteKind.APPEND, "each", 0, 0);
        });

        assertDeliveredInOrder(count);
        assertThat(mostAhead.get() * (long) writeBytes).isLessThan(memory.shareBytes() / 2);
    }

    @Test
    void holdsOneChangeAtATimeWhoseManyWritesExceedItsShare() {
        int count = 40;
        int rules = 16;
        memory = new LaneMemory(4 << 20, new LargeRows(0));
        commitUpdates(IntStream.range(0, 2 * count).map(i -> i / 2).toArray());
        AtomicInteger made = new AtomicInteger();
        AtomicInteger mostHeld = new AtomicInteger();

        start(4, 2000, (change, writes) -> {
            for (int i = 0; i < rules; i++) {
                writes.bytes().put(new byte[128 << 10]);
                writes.add(WriteKind.APPEND, "each", 0, 0);
            }
            mostHeld.accumulateAndGet(made.incrementAndGet() - sink.descriptions.size() / rules, Math::max);
        });

        await().until(() -> sink.descriptions.size() == count * rules);
        assertThat(sink.versions()).isSorted();
        assertThat(mostHeld).hasValue(1);
    }

    @Test
    void aLaneWhoseSinkIsDownLeavesTheRoomForLargeRowsToTheOthers() {
        memory = new LaneMemory(1 << 20, new LargeRows(0));
        // Too large for one block, so it is read as one large frame.
        int count = 40_000;
        commitUpdates(new int[2 * count]);
        sink.down = true;
        CompletableFuture<Void> reading = new CompletableFuture<>();
        start(1, 2000, change -> reading.complete(null));
        assertThat(reading).succeedsWithin(Duration.ofSeconds(60));

        LargeRows.Reservation other = memory.largeRows().newReservation(new Signal());
        long askedNs = System.nanoTime();
        assertThat(other.tryAcquire(1, askedNs)).isFalse();
        await().until(() -> other.tryAcquire(1, askedNs));

        other.release();
        sink.down = false;
        assertDeliveredInOrder(count);
    }

    @Test
    void endsABatchWithATransactionUnlessThatIsTooLarge() {
        for (int i = 0; i < 20; i++) {
            commitUpdates(1, 1, 2, 2, 3, 3);
        }
        commitUpdates(new int[2 * 25]);

        start(2, 10, change -> {});

        assertDeliveredInOrder(85);
        assertThat(sink.batches).allSatisfy(batch -> assertThat(batch).hasSizeLessThanOrEqualTo(10));
        assertThat(sink.batches.stream().map(batch -> batch.get(batch.size() - 1)))
                .allMatch(last -> last > 60 || last % 3 == 0)
                .endsWith(60L, 70L, 80L, 85L);
    }

    /** One transaction on one row, whose changes make those writes, such as {@code SET a}. Returns what is delivered. */
    private List<String> compacted(ValueBuilder recipe, String... script) {
        commitUpdates(new int[2 * script.length]);
        start(2, 2000, (change, writes) -> {
            String[] words = script[(int) change.version() - 1].split(" ", 2);
            Write write = writes.add(
                    WriteKind.valueOf(words[0]),
                    "each",
                    0,
                    writes.bytes().putUtf8(words[1]).size());
            if (write.kind() != WriteKind.DELETE) {
                write.value(recipe);
            }
            writes.finish();
        });
        await().atMost(Duration.ofSeconds(60)).until(() -> !sink.batches.isEmpty());
        return sink.descriptions;
    }

    @Test
    void keepsOnlyTheLastWriteToAKeyAndBuildsNoOtherPayload() {
        List<Long> built = new CopyOnWriteArrayList<>();
        ValueBuilder recipe = (change, out) -> {
            built.add(change.version());
            out.putDigits(change.version());
        };

        assertThat(compacted(recipe, "SET A", "SET B", "SET C", "SET D", "SET B", "SET A", "DELETE C", "SET B"))
                .containsExactly("SET D 4", "SET A 6", "DELETE C ", "SET B 8");
        assertThat(built).containsExactlyInAnyOrder(4L, 6L, 8L);
    }

    @Test
    void compactsNothingAcrossAnAppend() {
        assertThat(compacted(VERSION, "DELETE A", "APPEND A", "APPEND A", "DELETE A", "SET A"))
                .containsExactly("DELETE A ", "APPEND A 2", "APPEND A 3", "SET A 5");
    }

    @Test
    void keepsAWriteWhoseSuccessorCannotBeBuilt() {
        ValueBuilder recipe = (change, out) -> {
            if (change.version() == 2) {
                throw new MillraceException("undecodable");
            }
            VERSION.write(change, out);
        };

        assertThat(compacted(recipe, "SET A", "SET A", "SET B")).containsExactly("SET A 1", "SET B 3");
        assertThat(meters.counters().deadLetters()).isEqualTo(1);
    }

    @Test
    void keepsAWriteWhoseSuccessorTheSinkRejects() {
        sink.rejectedVersion = 2;

        assertThat(compacted(VERSION, "SET A", "SET A", "SET B")).containsExactly("SET A 1", "SET B 3");
        assertThat(meters.counters().deadLetters()).isEqualTo(1);
    }

    @Test
    void goesOnInsideATransactionFromTheSinksProgress() {
        commitUpdates(1, 1, 2, 2, 3, 3, 4, 4, 5, 5);
        sink.outagesAfterCommit.set(3);

        start(2, 2, change -> {});

        assertDeliveredInOrder(5);
        assertThat(sink.outagesAfterCommit.get()).isLessThanOrEqualTo(0);
    }

    @Test
    void showsTheNextBatchToASinkThatSendsAheadAndCommitsEachInItsTurn() {
        int count = 3 * Ring.SIZE;
        for (int i = 0; i < count; i++) {
            commitUpdates(i, i);
        }
        sink.sendsAhead = true;
        sink.outagesAfterCommit.set(3);
        sink.rejectedVersion = count;

        start(2, 100, change -> {});

        assertDeliveredInOrder(count - 1);
        assertThat(sink.shownAhead)
                .isNotEmpty()
                .allSatisfy(batch -> assertThat(batch).hasSize(50))
                .filteredOn(batch -> !batch.contains(sink.rejectedVersion))
                .isSubsetOf(sink.batches);
        assertThat(meters.counters().deadLetters()).isOne();
    }

    /** A worker's reader hears of a stop between two batches, and would otherwise read its whole backlog. */
    @Test
    void letsNoMoreBatchesOverlapOnceItIsStopping() {
        int count = Ring.SIZE;
        for (int i = 0; i < count; i++) {
            commitUpdates(i, i);
        }
        sink.sendsAhead = true;
        CompletableFuture<Void> stopping = new CompletableFuture<>();
        start(2, 100, change -> stopping.join());

        CompletableFuture<Void> drained = lane.drain();
        stopping.complete(null);

        assertThat(drained).succeedsWithin(Duration.ofSeconds(60));
        assertDeliveredInOrder(count);
        assertThat(sink.shownAhead).isEmpty();
    }

    @Test
    void aWorkerThatHasNoPartitionsYetKeepsItsProgressInThem() {
        Progress earlier = Progress.NONE.with(
                "in/orders/0", new SourceProgress("id", 7, new PartitionPosition("log", 0, 7), null, 0));
        sink.stored = earlier;

        lane = Lane.onPartitions(parts(1, 1, Rules.NONE), List.of(), failure::complete);
        assertThat(lane.drain()).succeedsWithin(Duration.ofSeconds(60));

        assertThat(sink.stored).isEqualTo(earlier);
    }

    @Test
    void handsAWorkersExceptionOverAndNeverPassesItsChange() {
        for (int i = 0; i < 3 * Ring.SIZE; i++) {
            commitUpdates(i, i);
        }
        RuntimeException thrown = new IllegalStateException("planted");

        start(2, 2000, change -> {
            if (change.version() == 100) {
                throw thrown;
            }
        });

        assertThat(failure).succeedsWithin(Duration.ofSeconds(60)).isSameAs(thrown);
        await().atMost(Duration.ofSeconds(60)).until(() -> sink.versions().size() >= 99);
        lane.close();
        assertThat(sink.versions()).isEqualTo(LongStream.range(1, 100).boxed().toList());
    }

    /** Keeps what it is given. It can lose a reply after it has stored the batch. */
    private static final class Collector implements LaneSink, PipelinedSink {
        final List<List<Long>> batches = new CopyOnWriteArrayList<>();
        final AtomicInteger outagesAfterCommit = new AtomicInteger();
        final List<String> descriptions = Collections.synchronizedList(new ArrayList<>());
        final List<List<Long>> shownAhead = new CopyOnWriteArrayList<>();
        volatile long rejectedVersion;
        volatile String refusedValue;
        volatile boolean sendsAhead;
        volatile boolean down;
        private Progress stored = Progress.NONE;

        List<Long> versions() {
            return batches.stream().flatMap(List::stream).toList();
        }

        @Override
        public Progress open() {
            return stored;
        }

        private static List<Long> versionsOf(List<Write> writes) {
            return writes.stream().map(write -> write.change().version()).toList();
        }

        @Override
        public boolean sendsAhead() {
            return sendsAhead;
        }

        @Override
        public CompletableFuture<Outcome> commit(List<Write> writes, Progress progress, List<Write> next) {
            if (!next.isEmpty()) {
                shownAhead.add(versionsOf(next));
            }
            return commit(writes, progress);
        }

        @Override
        public CompletableFuture<Outcome> commit(List<Write> writes, Progress progress) {
            if (down) {
                return CompletableFuture.failedFuture(new UnavailableException("it is down"));
            }
            for (int i = 0; i < writes.size(); i++) {
                if (writes.get(i).change().version() == rejectedVersion
                        || new String(writes.get(i).copyOfValue(), UTF_8).equals(refusedValue)) {
                    return CompletableFuture.completedFuture(
                            new Outcome.Rejected(List.of(new Outcome.Rejection(i, "refused"))));
                }
            }
            writes.forEach(write -> descriptions.add(
                    write.kind() + " " + write.keyText() + " " + new String(write.copyOfValue(), UTF_8)));
            if (!writes.isEmpty()) {
                batches.add(versionsOf(writes));
            }
            stored = progress;
            return outagesAfterCommit.getAndDecrement() > 0
                    ? CompletableFuture.failedFuture(new UnavailableException("the reply was lost"))
                    : probe();
        }

        @Override
        public List<Outcome.Rejection> apply(List<Write> writes) {
            throw new AssertionError("a lane commits");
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
        public void close() {}
    }
}
