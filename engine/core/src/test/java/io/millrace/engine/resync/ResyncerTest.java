package io.millrace.engine.resync;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.engine.change.TableEvent;
import io.millrace.engine.datadir.DataFiles;
import io.millrace.engine.file.SqliteDatabase;
import io.millrace.engine.resync.MemoryDatabase.Item;
import io.millrace.engine.source.SourceRun;
import io.millrace.engine.thread.Scheduler;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.agrona.concurrent.Agent;
import org.agrona.concurrent.NanoClock;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Steps a resyncer by hand, on a real journal and a real index. */
class ResyncerTest implements Scheduler {
    private Path folder;
    private MemoryDatabase database;
    private PlaceMirror mirror;
    private PipelineResyncs resyncs;
    private Agent resyncer;
    private long nowNs = 1;

    @BeforeEach
    void begin(@TempDir Path temporary) {
        folder = temporary;
        database = new MemoryDatabase(folder.resolve("journal"));
        mirror = new PlaceMirror(database.journal);
        open("index");
    }

    private void open(String index) {
        ResyncSource source = new ResyncSource(
                database.journal, true, CompletableFuture.completedFuture(database.as(SourceRun.class)));
        resyncs = new PipelineResyncs(
                folder.resolve(index), List.of(source), mirror, this, Clock.systemUTC(), failure -> {});
        resyncs.follow(() -> Map.of("cache", mirror), mirror.delivered());
    }

    /** Goes on from a copy of the files, which lacks all that was not committed. */
    private String crash(String index, String copy) throws IOException {
        Files.createDirectory(folder.resolve(copy));
        for (Path file : DataFiles.children(folder.resolve(index))) {
            Files.copy(file, folder.resolve(copy).resolve(file.getFileName()));
        }
        resyncs.close();
        open(copy);
        return copy;
    }

    @AfterEach
    void end() {
        resyncs.close();
        mirror.close();
        database.journal.close();
    }

    @Override
    public NanoClock clock() {
        return () -> nowNs;
    }

    @Override
    public Running start(Agent agent, Runnable idle, Runnable wake, Consumer<Throwable> onFailure) {
        resyncer = agent;
        return new Running() {
            @Override
            public void stop() {}

            @Override
            public boolean join(Duration limit) {
                return true;
            }
        };
    }

    @Override
    public void execute(Runnable task) {
        task.run();
    }

    private void step() throws Exception {
        nowNs += TimeUnit.MILLISECONDS.toNanos(50);
        resyncer.doWork();
    }

    private boolean settles() throws Exception {
        BooleanSupplier barrier = resyncs.barrier();
        for (int steps = 0; steps < 500; steps++) {
            mirror.deliver();
            if (barrier.getAsBoolean()) {
                return true;
            }
            step();
        }
        return false;
    }

    private void fill(int count) throws Exception {
        IntStream.range(0, count).forEach(id -> database.put(new Item(id, id % 10, id, 1)));
        assertThat(settles()).isTrue();
        database.rowsAskedFor = 0;
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void theMirrorEqualsItsTableThroughEveryOrderOfEvents(long seed) throws Exception {
        Random random = new Random(seed);
        String index = "index";
        for (int round = 0; round < 15; round++) {
            database.meanwhile = () -> IntStream.range(0, random.nextInt(3)).forEach(i -> change(random));
            for (int i = 0; i < 80; i++) {
                switch (random.nextInt(5)) {
                    case 0 -> step();
                    case 1 -> mirror.deliver();
                    default -> change(random);
                }
                index = random.nextInt(200) == 0 ? crash(index, "copy-" + round + "-" + i) : index;
            }
            database.meanwhile = () -> {};
            assertThat(settles()).isTrue();

            Map<Long, List<Long>> prices = database.items.values().stream()
                    .collect(Collectors.groupingBy(
                            item -> (long) item.place(),
                            Collectors.mapping(item -> (long) item.price(), Collectors.toList())));
            assertThat(mirror.prices.keySet()).as("round " + round).isEqualTo(prices.keySet());
            mirror.prices.forEach((place, price) -> assertThat(price).isIn(prices.get(place)));
            assertThat(resyncs.status()).isEmpty();
        }
    }

    private void change(Random random) {
        int choice = random.nextInt(100);
        if (choice < 78) {
            database.put(new Item(random.nextInt(30), random.nextInt(6), random.nextInt(25), random.nextInt()));
        } else if (choice < 88) {
            database.delete(random.nextInt(30));
        } else if (choice < 95) {
            database.deleteShop(random.nextInt(6));
        } else if (choice < 96) {
            database.items.clear();
            database.ddl(TableEvent.Kind.EMPTIED);
        } else {
            database.items.values().removeIf(item -> random.nextInt(8) == 0);
            database.items.replaceAll((id, item) -> random.nextBoolean()
                    ? item
                    : new Item(id, random.nextInt(6), random.nextInt(25), random.nextInt()));
            database.ddl(TableEvent.Kind.REPLACED);
        }
    }

    @Test
    void aCascadeReadsOnlyItsChildrenAndATruncateNothing() throws Exception {
        fill(100);

        database.deleteShop(3);
        assertThat(settles()).isTrue();
        assertThat(mirror.prices).hasSize(90);
        database.items.clear();
        database.ddl(TableEvent.Kind.EMPTIED);
        assertThat(settles()).isTrue();

        assertThat(mirror.prices).isEmpty();
        assertThat(database.rowsAskedFor).isEqualTo(10);
    }

    @Test
    void aResyncKeepsToTheRateAndTellsTheTimeLeft() throws Exception {
        fill(200);
        database.rowsPerSecond = 20;
        crash("index", "slow");
        assertThat(settles()).isTrue();
        database.rowsAskedFor = 0;

        database.ddl(TableEvent.Kind.REDUCED);
        for (int i = 0; i < 100; i++) {
            step();
            mirror.deliver();
        }

        assertThat(database.rowsAskedFor).isBetween(80, 102);
        assertThat(resyncs.status()).singleElement().satisfies(status -> {
            assertThat(List.of(status.rule(), status.cause())).containsExactly("place", "DDL");
            assertThat(status.secondsLeft()).isBetween(4L, 8L);
        });
    }

    @Test
    void aTableThatCannotBeReadIsNamedAndTriedAgain() throws Exception {
        fill(10);
        database.refusesReading = true;
        database.deleteShop(3);

        assertThat(settles()).isFalse();
        assertThat(resyncs.status()).extracting(ResyncStatus::problem).containsExactly("Grant SELECT on it.");

        database.refusesReading = false;
        assertThat(settles()).isTrue();
        assertThat(mirror.prices).hasSize(9);
    }

    @Test
    void aDamagedIndexIsMadeAgainAndANewerOneRefused() throws Exception {
        fill(10);
        resyncs.close();
        Files.writeString(folder.resolve("index/rows.db"), "damaged ".repeat(2000));
        open("index");
        database.deleteShop(3);
        assertThat(settles()).isTrue();
        assertThat(mirror.prices).hasSize(9);

        resyncs.close();
        SqliteDatabase.open(folder.resolve("newer/rows.db"), IndexFile.FORMAT + 1, List.of())
                .close();
        assertThatThrownBy(() -> open("newer")).hasMessageContaining("Run the newer Millrace");
    }
}
