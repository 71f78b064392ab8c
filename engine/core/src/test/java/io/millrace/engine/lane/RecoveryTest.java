package io.millrace.engine.lane;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.engine.api.Op;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.deadletter.DeadLetters;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.frame.Commit;
import io.millrace.engine.frame.FrameWriter;
import io.millrace.engine.frame.SnapshotMark;
import io.millrace.engine.frame.TransactionBuffer;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.journal.JournalSettings;
import io.millrace.engine.position.PartitionPosition;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.row.RowsKind;
import io.millrace.engine.schema.Column;
import io.millrace.engine.schema.ColumnType;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.write.LaneSink;
import io.millrace.engine.write.MirrorKeeper;
import io.millrace.engine.write.Outcome;
import io.millrace.engine.write.RecoverableSink;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.TrackedRule;
import io.millrace.engine.write.Write;
import io.millrace.engine.write.WriteKind;
import io.millrace.engine.write.Writes;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.agrona.CloseHelper;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Steps a lane whose sink loses data. Change {@code n} has the version {@code n}: the rule {@code mirror} writes or removes the
 * key {@code mN} for it, and the others {@code lN} and {@code vN}.
 */
class RecoveryTest {
    private static final RowLayout TABLE =
            new RowLayout(new TableSchema("shop", "orders", List.of(Column.of("id", ColumnType.INT)), List.of(0)));
    private static final Duration TTL = Duration.ofHours(1);

    @TempDir
    Path folder;

    private final ListingScheduler scheduler = new ListingScheduler();
    private final FakeSink sink = new FakeSink();

    /** What the sink and the mirror keeper were told, in order. */
    private final List<String> events = new ArrayList<>();

    private final List<Progress> commits = new ArrayList<>();
    private final Set<String> rules = new HashSet<>(Set.of("mirror"));
    private final Set<String> failing = new HashSet<>();
    private Journal journal;
    private FrameWriter writer;
    private DeadLetters letters;
    private Lane lane;
    private boolean readsTables = true;
    private boolean diskIsFull;
    private int changes;

    @BeforeEach
    void openJournal() {
        journal = Journal.open("shop", folder.resolve("journal"), JournalSettings.DEFAULT, Clock.systemUTC());
        writer = journal.begin(0, new PartitionPosition("log", 0, 4), false, SnapshotMark.NONE, () -> {});
    }

    @AfterEach
    void close() {
        CloseHelper.closeAll(lane, writer, journal);
    }

    private void start() {
        CloseHelper.close(lane);
        letters = new DeadLetters("cache", folder.resolve("letters"), DeadLetters.DEFAULT_MAX_BYTES);
        Lane.Parts parts = new Lane.Parts(
                "cache",
                new LaneSettings(1, 1, 1 << 20, Duration.ZERO, LaneSettings.OnReset.REWRITE),
                LaneMemory.of(1),
                new RuleSetVersions(Map.of("cache", new FakeRules())),
                sink,
                null,
                new FakeKeeper(),
                folder.resolve("default.json"),
                letters,
                new LaneMeters(),
                opened -> {},
                scheduler);
        lane = new Lane(parts, List.of(journal), Progress.NONE, failure -> {});
    }

    private void run() {
        for (int second = 0; second < 4; second++) {
            scheduler.clock().advance(Duration.ofSeconds(1).toNanos());
            scheduler.step();
        }
    }

    private void journal(RowsKind kind, Duration age) {
        ByteWriter body = new ByteWriter(16).putByte(1).putByte(0).putInt(7);
        TransactionBuffer buffer = new TransactionBuffer(folder);
        buffer.addRows(writer.newTable(TABLE), kind, 1, body.array(), 0, body.size());
        changes++;
        long receivedMicros = journal.sourceClock().nowMicros() - age.toNanos() / 1000;
        writer.commit(
                new Commit(new PartitionPosition("log", 0, 0).span(3 + changes, 4 + changes, null), 0, receivedMicros),
                buffer);
        writer.flush();
    }

    /** Delivers an insert, another, a delete and an insert. */
    private void deliverHistory() {
        start();
        for (RowsKind kind : List.of(RowsKind.INSERT, RowsKind.INSERT, RowsKind.DELETE, RowsKind.INSERT)) {
            journal(kind, Duration.ZERO);
            run();
        }
        events.clear();
    }

    private Progress after(long version) {
        return commits.stream()
                .filter(progress -> progress.of("shop").version() == version)
                .findFirst()
                .orElseThrow();
    }

    private void loseAllAfter(Progress kept) {
        sink.stored = kept;
        journal(RowsKind.INSERT, Duration.ZERO);
        run();
    }

    @Test
    void anEmptiedSinkOfMirrorsGetsOnlyNewChangesOnceTheTablesAreAskedFor() {
        deliverHistory();
        long passed = sink.stored.of("shop").version();
        diskIsFull = true;
        loseAllAfter(Progress.NONE);
        assertThat(events).isEmpty();
        assertThat(lane.resumePoint().of("shop").version()).isEqualTo(passed);

        diskIsFull = false;
        commits.clear();
        run();

        assertThat(events).containsExactly("rewrite all", "SET m5");
        assertThat(commits).hasSize(1);
    }

    @Test
    void otherRulesAreRewrittenWithoutTheMirrorsAlsoAcrossARestart() {
        rules.add("list");
        deliverHistory();
        CloseHelper.close(lane);
        lane = null;
        sink.commitsLeft = 2;
        start();
        loseAllAfter(Progress.NONE);
        assertThat(events).containsExactly("rewrite all", "APPEND l1", "APPEND l2");

        sink.commitsLeft = Integer.MAX_VALUE;
        failing.add("list4");
        start();
        run();

        assertThat(events).containsExactly("rewrite all", "APPEND l1", "APPEND l2", "APPEND l3", "SET m5", "APPEND l5");
        assertThat(letters.openCount()).isZero();
        assertThat(folder.resolve("default.json.history")).doesNotExist();
    }

    @Test
    void anOlderSinkIsReplayedAndAMirrorThatFailsOnHistoryIsRewritten() {
        deliverHistory();
        failing.addAll(Set.of("mirror2", "mirror4", "mirror5"));

        loseAllAfter(after(1));

        assertThat(events).containsExactly("rewrite mirror", "DELETE m3");
        assertThat(letters.openCount()).as("only the new change").isOne();
    }

    @Test
    void anOlderSinkThanTheJournalNeedsTheTablesAndAnAudit() {
        deliverHistory();

        loseAllAfter(Progress.NONE.with(
                "shop", new SourceProgress("earlier", 0, new PartitionPosition("log", 0, 1), null, 0)));

        assertThat(events).containsExactly("audit", "rewrite all", "SET m1", "SET m2", "DELETE m3", "SET m4", "SET m5");
    }

    @Test
    void whereOneNodeIsEmptyAndAnotherOlderMirrorsOnlyRemove() {
        deliverHistory();
        sink.remains = new RecoverableSink.Remains(true, after(1), false);

        loseAllAfter(Progress.NONE);

        assertThat(events).containsExactly("rewrite all", "DELETE m3", "SET m5");
    }

    @Test
    void aLaneThatWasGivenItsStartCannotTellThatTheSinkIsEmpty() {
        deliverHistory();
        sink.remains = RecoverableSink.Remains.of(Progress.NONE);

        loseAllAfter(after(1));

        assertThat(events).containsExactly("rewrite all", "DELETE m3", "SET m5");
    }

    @Test
    void anIndexWithUnknownDocumentsLosesTheDeletedOnesAndNeedsAnAudit() {
        deliverHistory();
        sink.remains = new RecoverableSink.Remains(true, Progress.NONE, true);

        loseAllAfter(Progress.NONE);

        assertThat(events).containsExactly("audit", "rewrite all", "DELETE m3", "SET m5");
    }

    @Test
    void withoutTablesMirrorsComeFromTheLogAndMakeNoDeadLetter() {
        readsTables = false;
        deliverHistory();
        failing.add("mirror2");

        loseAllAfter(Progress.NONE);

        assertThat(events).containsExactly("SET m1", "DELETE m3", "SET m4", "SET m5");
        assertThat(letters.openCount()).isZero();
    }

    @Test
    void aWriteFromHistoryLivesOnlyAsLongAsItHadLeft() {
        rules.clear();
        rules.addAll(Set.of("list", "value"));
        sink.ttl = TTL;
        start();
        journal(RowsKind.INSERT, TTL.plusMinutes(1));
        journal(RowsKind.INSERT, Duration.ofMinutes(40).plusSeconds(1));
        run();
        assertThat(events).allMatch(event -> event.endsWith(" 60m")).hasSize(4);
        events.clear();

        loseAllAfter(Progress.NONE);

        assertThat(events)
                .containsExactly(
                        "rewrite all", "DELETE v1", "APPEND l2 19m", "SET v2 19m", "APPEND l3 60m", "SET v3 60m");
    }

    @Test
    void aLetterWhoseWriteIsRefusedAgainStaysAndNoOtherIsMade() {
        rules.add("list");
        sink.refused = Set.of("l1");
        deliverHistory();
        assertThat(letters.openCount()).isOne();
        sink.refused = Set.of("l1", "l2");

        loseAllAfter(Progress.NONE);

        assertThat(events).contains("APPEND l5");
        assertThat(letters.openCount()).isOne();
    }

    private final class FakeRules implements Rules {
        @Override
        public boolean watches(String source, String db, String table) {
            return true;
        }

        @Override
        public boolean dependsOnHistory(String source) {
            return !rules.equals(Set.of("mirror"));
        }

        @Override
        public List<TrackedRule> tracked() {
            return List.of((TrackedRule) Proxy.newProxyInstance(
                    getClass().getClassLoader(),
                    new Class<?>[] {TrackedRule.class},
                    (proxy, method, arguments) ->
                            method.getName().equals("kind") ? TrackedRule.Kind.MIRROR : "mirror"));
        }

        @Override
        public Evaluator newEvaluator() {
            return (change, writes) -> {
                write("mirror", change.op() == Op.DELETE ? WriteKind.DELETE : WriteKind.SET, change, writes);
                write("list", WriteKind.APPEND, change, writes);
                write("value", WriteKind.SET, change, writes);
            };
        }

        private void write(String rule, WriteKind kind, ChangeView change, Writes writes) {
            if (!rules.contains(rule) || !writes.takes(rule)) {
                return;
            }
            if (failing.contains(rule + change.version())) {
                writes.fail(rule, "It has no such column.");
                return;
            }
            int offset = writes.bytes().size();
            int end = writes.bytes()
                    .putUtf8(rule.substring(0, 1) + change.version())
                    .size();
            writes.add(kind, rule, offset, end - offset).ttlMs(sink.ttl.toMillis());
        }
    }

    private final class FakeKeeper implements MirrorKeeper {
        @Override
        public boolean readsTables() {
            return readsTables;
        }

        @Override
        public void rewriteAll(String cause) {
            if (diskIsFull) {
                throw new UnavailableException("The disk is full.");
            }
            events.add("rewrite all");
        }

        @Override
        public void rewrite(String rule, String cause) {
            events.add("rewrite " + rule);
        }

        @Override
        public void requireAudit(String cause) {
            events.add("audit");
        }
    }

    private final class FakeSink implements LaneSink, RecoverableSink {
        Progress stored = Progress.NONE;
        Remains remains;
        Set<String> refused = Set.of();
        Duration ttl = Duration.ZERO;
        int commitsLeft = Integer.MAX_VALUE;
        private Progress expected = Progress.NONE;

        @Override
        public Progress open() {
            expected = stored;
            return stored;
        }

        @Override
        public Remains remains() {
            return remains == null ? Remains.of(expected) : remains;
        }

        @Override
        public CompletableFuture<Outcome> commit(List<Write> writes, Progress progress) {
            if (!stored.equals(expected)) {
                return CompletableFuture.completedFuture(Outcome.DIVERGED);
            } else if (commitsLeft-- <= 0) {
                throw new UnavailableException("It is down.");
            }
            for (int i = 0; i < writes.size(); i++) {
                if (refused.contains(writes.get(i).keyText())) {
                    return CompletableFuture.completedFuture(
                            new Outcome.Rejected(List.of(new Outcome.Rejection(i, "refused"))));
                }
            }
            writes.forEach(write -> events.add(write.kind() + " " + write.keyText()
                    + (write.ttlMs() == 0 ? "" : " " + write.ttlMs() / 60_000 + "m")));
            commits.add(progress);
            stored = progress;
            expected = progress;
            return CompletableFuture.completedFuture(Outcome.DONE);
        }

        @Override
        public CompletableFuture<Outcome> probe() {
            return CompletableFuture.completedFuture(stored.equals(expected) ? Outcome.DONE : Outcome.DIVERGED);
        }

        @Override
        public Progress resumePoint() {
            return expected;
        }

        @Override
        public List<Outcome.Rejection> apply(List<Write> writes) {
            throw new AssertionError("a lane commits");
        }

        @Override
        public void close() {}
    }
}
