package io.millrace.engine.priority;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.route.LaneRouter;
import io.millrace.engine.route.Route;
import io.millrace.engine.route.RouteEpochs;
import io.millrace.engine.write.Condition;
import io.millrace.engine.write.Condition.Answer;
import io.millrace.engine.write.Hashing;
import io.millrace.engine.write.KeyTakeoverFilter;
import io.millrace.engine.write.MirrorKeeper;
import io.millrace.engine.write.Outcome;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.SharedMemberSink;
import io.millrace.engine.write.Write;
import io.millrace.engine.write.WriteKind;
import io.millrace.engine.write.Writes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.agrona.IoUtil;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Lanes that are stepped by hand, in a random order, over a real journal and the gate's real files. */
class CrossLaneOrderTest {
    private static final List<List<Route>> ROUTES = List.of(
            List.of(new Route("a", "rows")),
            List.of(new Route("a", "2")),
            List.of(new Route("a", "3"), new Route("b", "2")),
            List.of(new Route("b", "rows"), new Route("a", "2")),
            List.of(new Route("b", "3")));

    @TempDir
    Path folder;

    private final Model sink = new Model();
    private final Map<String, Progress> bookmarks = new ConcurrentHashMap<>();
    private List<Stepper> lanes = List.of();
    private History history;
    private Rules rules = History.RULES;
    private String fingerprint = "first";

    @BeforeEach
    void openJournal() {
        history = new History(folder);
    }

    @AfterEach
    void close() {
        lanes.forEach(Stepper::close);
        history.close();
    }

    /** Large transactions, or the rows whose stamp has that factor. */
    private static Condition condition(String when) {
        return (change, sight) -> {
            if (!when.equals("rows") && sight != Condition.Sight.ROW) {
                return Answer.DEPENDS;
            }
            boolean holds = when.equals("rows")
                    ? change.transaction().changes() > 3
                    : change.rows().row().getLong(History.STAMP) % Integer.parseInt(when) == 0;
            return holds ? Answer.YES : Answer.NO;
        };
    }

    private void restart(List<Route> routes) {
        lanes.forEach(Stepper::close);
        Path file = folder.resolve("routes");
        List<String> names = Stream.of(
                        Stream.of(Route.DEFAULT_LANE),
                        routes.stream().map(Route::lane),
                        RouteEpochs.read(file).lanes().stream())
                .flatMap(each -> each)
                .distinct()
                .toList();
        CrossLaneOrder order = new CrossLaneOrder(new CrossLaneOrder.Plan(
                "cache",
                names,
                routes,
                CrossLaneOrderTest::condition,
                file,
                folder.resolve("gate"),
                List.of(history.journal),
                true,
                () -> fingerprint,
                EpochKeeper.LANES));
        lanes = names.stream().map(name -> new Stepper(order, name)).toList();
        lanes.stream()
                .map(lane -> CompletableFuture.runAsync(lane::open, task -> new Thread(task).start()))
                .toList()
                .forEach(CompletableFuture::join);
    }

    private void drain() {
        for (int round = 0; round < 2; round++) {
            lanes.forEach(Stepper::probe);
            lanes.forEach(lane -> lane.step(Integer.MAX_VALUE));
        }
    }

    private List<Path> tables() throws IOException {
        try (Stream<Path> files = Files.walk(folder)) {
            return files.filter(file -> file.toString().endsWith(".keys")).toList();
        }
    }

    static LongStream seeds() {
        return LongStream.range(0, Long.getLong("seeds", 12));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void noLaneUndoesANewerWriteAndTheSinkEndsAsTheTableIs(long seed) throws IOException {
        Random random = new Random(seed);
        List<Route> routes = ROUTES.get(random.nextInt(ROUTES.size()));
        history.commit(random);
        restart(routes);
        int slow = 0;
        for (int turn = 0; turn < 600; turn++) {
            int dice = random.nextInt(200);
            int lane = random.nextInt(lanes.size());
            if (dice < 30) {
                history.commit(random);
            } else if (dice < 33) {
                routes = random.nextBoolean() ? routes : ROUTES.get(random.nextInt(ROUTES.size()));
                restart(routes);
            } else if (dice < 34) {
                lanes.forEach(Stepper::close);
                IoUtil.delete(folder.resolve("gate").toFile(), false);
                restart(routes);
            } else if (dice < 36) {
                sink.loseLastCommits(random);
            } else if (dice < 40) {
                sink.unansweredIsStored = random.nextBoolean();
                lanes.get(lane).step(5);
                sink.unansweredIsStored = null;
            } else if (dice < 44) {
                slow = lane;
            } else if (dice < 50) {
                drain();
                assertThat(sink.contents()).isEqualTo(history.truth());
            } else if (dice < 80) {
                lanes.get(lane).probe();
            } else if (lane != slow || dice < 90) {
                lanes.get(lane).step(1 + random.nextInt(8));
            }
        }
        drain();

        assertThat(sink.undone).isEmpty();
        assertThat(sink.contents()).isEqualTo(history.truth());
        drain();
        assertThat(tables()).isEmpty();
    }

    private void commitSome() {
        Random random = new Random(1);
        IntStream.range(0, 20).forEach(i -> history.commit(random));
    }

    /** The default lane passes everything under other rules, while the other lane has yet to write a thing. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aLaneThatIsBehindWritesNoOvertakenRowUnderOtherRules(boolean reloaded) {
        List<Route> routes = List.of(new Route("a", "2"));
        commitSome();
        rules = reloaded ? History.RULES : Rules.NONE;
        restart(routes);
        IntStream.range(0, 2).forEach(i -> lanes.forEach(Stepper::probe));
        assertThat(folder.resolve("gate/coverage")).exists();
        if (reloaded) {
            rules = Rules.NONE;
            fingerprint = "reloaded";
        }
        lanes.get(0).step(Integer.MAX_VALUE);

        rules = History.RULES;
        fingerprint = reloaded ? "first" : "second";
        restart(routes);
        drain();

        assertThat(sink.contents()).isNotEmpty();
        assertThat(history.truth()).containsAllEntriesOf(sink.contents());
    }

    @ParameterizedTest
    @ValueSource(strings = {"zeroed", "overwritten", "cut short", "deleted", "zeroed in the first format"})
    void aLaneThatIsBehindUndoesNothingAfterTheTableOfKeysIs(String damage) throws IOException {
        List<Route> routes = List.of(new Route("a", "2"));
        commitSome();
        restart(routes);
        IntStream.range(0, 2).forEach(i -> lanes.forEach(Stepper::probe));
        lanes.get(0).step(Integer.MAX_VALUE);
        lanes.forEach(Stepper::close);
        assertThat(folder.resolve("gate/coverage")).exists();

        Path table = tables().get(0);
        byte[] bytes = Files.readAllBytes(table);
        switch (damage) {
            case "deleted" -> Files.delete(table);
            case "overwritten" -> {
                Arrays.fill(bytes, 0, 4096, (byte) 'U');
                Files.write(table, bytes);
            }
            case "cut short" -> Files.write(table, Arrays.copyOf(bytes, 32 + 1024));
            default -> {
                Arrays.fill(bytes, 4096, bytes.length, (byte) 0);
                bytes[0] = damage.equals("zeroed") ? bytes[0] : 1;
                Files.write(table, bytes);
            }
        }
        restart(routes);
        drain();

        assertThat(sink.undone).isEmpty();
        assertThat(sink.contents()).isEqualTo(history.truth());
    }

    /** The default lane passes everything under rules that the other lane never gets to use. */
    @Test
    void aLaneThatIsBehindWritesNoOvertakenRowOnceItsRulesAreEvicted() {
        commitSome();
        rules = Rules.NONE;
        restart(List.of(new Route("a", "2")));
        AtomicLong evictions = new AtomicLong();
        lanes.forEach(lane -> lane.orderedSink.followReloads(List::of, evictions::get));
        IntStream.range(0, 2).forEach(i -> lanes.forEach(Stepper::probe));
        lanes.get(0).step(Integer.MAX_VALUE);

        rules = History.RULES;
        evictions.incrementAndGet();
        drain();

        assertThat(sink.contents()).isNotEmpty();
        assertThat(history.truth()).containsAllEntriesOf(sink.contents());
    }

    @Test
    void aRetiredLaneThatIsAddedAgainDoesNotGoOnFromItsOldProgress() throws IOException {
        List<Route> routes = List.of(new Route("a", "2"));
        history.commit(new Random(2));
        restart(routes);
        drain();
        Files.delete(folder.resolve("routes"));
        bookmarks.remove("a");
        restart(List.of());
        commitSome();
        drain();

        restart(routes);

        assertThat(lanes.get(1).progress).isEqualTo(lanes.get(0).progress);
    }

    @Test
    void aLaneKeepsItsProgressWhenTheRoutesOrTheWholeDataDirAreLost() throws IOException {
        List<Route> routes = List.of(new Route("a", "2"));
        commitSome();
        restart(routes);
        lanes.get(1).step(3);
        lanes.get(0).step(Integer.MAX_VALUE);
        Progress behind = lanes.get(1).progress;

        Files.delete(folder.resolve("routes"));
        restart(routes);
        assertThat(lanes.get(1).progress).isEqualTo(behind);

        Files.delete(folder.resolve("routes"));
        bookmarks.clear();
        restart(routes);
        assertThat(lanes.get(1).progress).isEqualTo(behind);
    }

    @Test
    void theFrontierIncludesAPageThatIsSentUnderEarlierProgress() {
        commitSome();
        restart(List.of(new Route("a", "2")));
        ChangeView change = history.after(null).toList().get(10);
        Writes writes = new Writes(change);
        writes.bytes().putUtf8("kv");

        lanes.get(0)
                .orderedSink
                .commit(List.of(writes.add(WriteKind.SET, "page", 0, 1).value(1, 1)), Progress.NONE)
                .join();

        assertThat(lanes.get(1).orderedSink.frontier().of("shop"))
                .isEqualTo(change.transaction().progressAt(change.version()));
    }

    @Test
    void aRetryWaitsForABatchWhosePagesHaveWrittenItsKey() {
        Random random = new Random(1);
        IntStream.range(0, 20).forEach(i -> history.commit(random));
        restart(List.of(new Route("a", "2")));
        Stepper lane = lanes.get(0);
        List<Write> letters = lane.step(Integer.MAX_VALUE, false).stream()
                .filter(write -> write.kind() == WriteKind.SET)
                .toList();
        IntStream.range(0, 20).forEach(i -> history.commit(random));
        lane.step(Integer.MAX_VALUE, true);
        Map<String, String> paged = sink.contents();

        lane.orderedSink.frontier();
        assertThat(lane.orderedSink.redeliver(letters, 1).toString()).contains("once the lanes have caught up");
        assertThat(sink.contents()).isEqualTo(paged);

        drain();
        lane.orderedSink.frontier();
        assertThat(lane.orderedSink.redeliver(letters, 1)).isEqualTo(Outcome.DONE);
    }

    @Test
    void aConditionalWriteBringsOnlyTheKeyThatASlowerLaneHadYetToWrite() {
        // The default lane writes k1 for the stamp 1. The other replaces k1 for 2, and k2 for 4, if they are there.
        rules = new Rules() {
            @Override
            public boolean watches(String source, String db, String table) {
                return true;
            }

            @Override
            public Evaluator newEvaluator() {
                return (change, writes) -> {
                    long stamp = change.rows().row().getLong(History.STAMP);
                    if (stamp <= 4 && stamp != 3) {
                        writes.bytes().putUtf8("k" + (stamp + 1) / 2 + stamp);
                        writes.add(WriteKind.SET, "mirror", 0, 2)
                                .value(2, 1)
                                .ifPresent(stamp % 2 == 0)
                                .takenBy(4);
                    }
                };
            }
        };
        commitSome();
        restart(List.of(new Route("a", "2")));

        lanes.get(1).step(Integer.MAX_VALUE);
        drain();

        assertThat(sink.contents()).containsExactly(Map.entry("k1", "2"));
        assertThat(sink.undone).isEmpty();
    }

    @ParameterizedTest
    @EnumSource(names = {"SET_REMOVE", "ZSET_REMOVE"})
    void aRemovalOfAHeldMemberLeavesASlowerLanesOlderAddAlone(WriteKind kind) {
        commitSome();
        restart(List.of(new Route("a", "2")));
        List<ChangeView> changes = history.after(null).toList();
        Write add = memberWrite(kind == WriteKind.SET_REMOVE ? WriteKind.SET_ADD : WriteKind.ZSET_ADD, changes.get(0));
        add.takenBy(4);
        Write removal = memberWrite(kind, changes.get(9));
        removal.vacatedBy(8);
        MirrorKeeper holdsAll = new MirrorKeeper() {
            @Override
            public boolean readsTables() {
                return true;
            }

            @Override
            public boolean isHeld(Write write) {
                return true;
            }
        };
        Stepper fast = lanes.get(1);
        fast.orderedSink.share().newSieve(() -> rules).keeps(changes.get(0), 1);

        SharedMemberSink.before(fast.orderedSink, holdsAll, () -> rules)
                .commit(List.of(removal), Progress.NONE)
                .join();
        lanes.get(0).orderedSink.commit(List.of(add), Progress.NONE).join();

        assertThat(sink.held("s/m"))
                .isEqualTo(new Model.Held("m", changes.get(0).version()));
    }

    private static Write memberWrite(WriteKind kind, ChangeView change) {
        Writes writes = new Writes(change);
        writes.bytes().putUtf8("sm");
        return writes.add(kind, "mirror", 0, 1).value(1, 1);
    }

    @Test
    void remembersMoreThanOneTableHoldsThroughARestart() {
        LastWriteIndex lastWrites = new LastWriteIndex(folder.resolve("memory"));
        for (long key = 1; key <= 50_000; key++) {
            lastWrites.put(Hashing.mix(1, key), Hashing.mix(2, key), new LastWriteIndex.Mark(key, 4), key);
        }
        lastWrites.close();

        LastWriteIndex again = new LastWriteIndex(folder.resolve("memory"));
        assertThat(again.isWhole()).isTrue();
        again.forget(20_000);
        assertThat(LongStream.rangeClosed(20_001, 50_000))
                .allMatch(key ->
                        again.get(Hashing.mix(1, key), Hashing.mix(2, key), 0).version() == key);
        assertThat(again.get(Hashing.mix(1, 1), Hashing.mix(2, 1), 0)).isEqualTo(LastWriteIndex.Mark.NONE);
        again.close();
    }

    /** Does what a lane's reader, workers and sink stage do. */
    private final class Stepper {
        private final String name;
        private final OrderedLaneSink orderedSink;
        private Progress progress = Progress.NONE;

        Stepper(CrossLaneOrder order, String name) {
            this.name = name;
            Progress bookmark = bookmarks.getOrDefault(name, Progress.NONE);
            orderedSink = new OrderedLaneSink(
                    order, new OrderedLaneSink.Member(name, bookmark, () -> rules, opened -> {}), sink.sinkOf(name));
        }

        void open() {
            progress = orderedSink.open();
            bookmarks.put(name, progress);
        }

        void probe() {
            call(orderedSink::probe);
        }

        private boolean call(Supplier<CompletableFuture<Outcome>> call) {
            boolean failed = call.get().isCompletedExceptionally();
            if (failed) {
                open();
            }
            return !failed;
        }

        /** Commits the next changes, up to that many. */
        void step(int count) {
            step(count, false);
        }

        /** A page goes ahead under the progress that is stored already. */
        List<Write> step(int count, boolean page) {
            SourceProgress from = progress.of("shop");
            List<ChangeView> changes = history.after(from).limit(count).toList();
            Rules.Evaluator evaluator = orderedSink.share().narrow(rules).newEvaluator();
            ChangeCursor.Sieve sieve = orderedSink.share().newSieve(() -> History.RULES);
            LaneRouter router = orderedSink.share().newRouter();
            KeyTakeoverFilter takeovers = new KeyTakeoverFilter();
            List<Write> batch = new ArrayList<>();
            Progress next = progress;
            // A lane keeps its handovers from batch to batch, which reading the transaction from its start stands for.
            for (ChangeView change : Stream.concat(history.takenOfPartial(from), changes.stream())
                    .toList()) {
                boolean fresh = from == null || change.version() > from.version();
                Writes writes = new Writes(change);
                if (sieve.keeps(change, 1)) {
                    evaluator.evaluate(change, writes);
                }
                IntStream.range(0, writes.size())
                        .mapToObj(writes::get)
                        .filter(write -> (router.maySplit(change.transaction()) || takeovers.admits(write)) && fresh)
                        .forEach(batch::add);
                next = fresh ? next.with("shop", change.transaction().progressAt(change.version())) : next;
            }
            Progress reached = page ? progress : next;
            if (call(() -> orderedSink.commit(batch, reached))) {
                progress = reached;
                bookmarks.put(name, reached);
            }
            return batch;
        }

        void close() {
            orderedSink.close();
        }
    }
}
