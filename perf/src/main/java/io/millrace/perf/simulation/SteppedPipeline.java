package io.millrace.perf.simulation;

import io.millrace.engine.deadletter.DeadLetters;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.journal.JournalSettings;
import io.millrace.engine.lane.Lane;
import io.millrace.engine.lane.LaneMemory;
import io.millrace.engine.lane.LaneMeters;
import io.millrace.engine.lane.LaneSettings;
import io.millrace.engine.lane.RuleSetVersions;
import io.millrace.engine.position.Progress;
import io.millrace.engine.thread.Scheduler;
import io.millrace.engine.write.MirrorKeeper;
import io.millrace.engine.write.Rules;
import io.millrace.perf.launch.Host;
import io.millrace.perf.micro.RuleTexts;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** One life of a process: a real journal, and a real lane with real rules for each sink, on a {@link SteppedScheduler}. */
final class SteppedPipeline {
    /** The changes of rows up to this id go to a list. Those of the others are free to be compacted. */
    static final int LAST_LISTED_ID = 10;
    /** Rows up to this id have a value. The changes of the others make no write. */
    static final int LAST_WATCHED_ID = 20;

    /** Just too little for a ring above the smallest size, so that rings fill up and wrap around. */
    private static final LaneMemory MEMORY =
            new LaneMemory((3 << 19) - 1, LaneMemory.of(1).largeRows());

    private static final Rules RULES = compileRules();

    /** What outlasts a process. */
    record Setup(Path dataDir, JournalSettings journal, MemoryBinlog binlog, List<LanePlan> lanes) {
        Path journalDir() {
            return dataDir.resolve("journal");
        }

        Path checkpoint(LanePlan lane) {
            return dataDir.resolve(lane.sink().name() + ".checkpoint");
        }
    }

    record LanePlan(MemorySink sink, LaneSettings settings, LaneMeters meters) {}

    private final Setup setup;
    private final Journal journal;
    private final List<Lane> lanes = new ArrayList<>();
    private final Scheduler.Running source;

    SteppedPipeline(Setup setup, SteppedScheduler scheduler, Consumer<Throwable> onFailure) {
        this.setup = setup;
        journal = Journal.open(MemoryBinlogReader.SOURCE, setup.journalDir(), setup.journal(), scheduler.wallClock());
        Map<String, Rules> rules = new HashMap<>();
        setup.lanes().forEach(plan -> rules.put(plan.sink().name(), RULES));
        RuleSetVersions ruleSets = new RuleSetVersions(rules);
        for (LanePlan plan : setup.lanes()) {
            String id = plan.sink().name();
            Lane.Parts parts = new Lane.Parts(
                    id,
                    plan.settings(),
                    MEMORY,
                    ruleSets,
                    plan.sink(),
                    null,
                    MirrorKeeper.NONE,
                    setup.checkpoint(plan),
                    new DeadLetters(id, setup.dataDir().resolve(id + ".letters"), DeadLetters.DEFAULT_MAX_BYTES),
                    plan.meters(),
                    sink -> {},
                    scheduler);
            lanes.add(new Lane(parts, List.of(journal), Progress.NONE, onFailure));
        }
        MemoryBinlogReader reader = new MemoryBinlogReader(
                setup.binlog(), journal, lanes.stream().map(Lane::firstContact).toList());
        source = scheduler.start(reader, () -> {}, () -> {}, onFailure);
    }

    private static Rules compileRules() {
        try {
            return RuleTexts.compile("""
                    rules:
                      - { name: log, table: kit.items, sink: cache, when: "row.id <= %d", key: log, as: list }
                      - { name: item, table: kit.items, sink: cache, when: "row.id <= %d", key: "item:${row.id}", mirror: true, payload: change }
                    """.formatted(LAST_LISTED_ID, LAST_WATCHED_ID), "none");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    Lane lane(int index) {
        return lanes.get(index);
    }

    /** Deletes what the journal need not keep. */
    void tidy() {
        journal.tidy();
    }

    /** Stops the source, and completes when the lanes have delivered the journal, or cannot. */
    CompletableFuture<Void> drain() {
        source.stop();
        return CompletableFuture.allOf(lanes.stream().map(Lane::drain).toArray(CompletableFuture<?>[]::new));
    }

    /** Ends it in order, so that the lanes save their checkpoints. */
    void stop() {
        source.stop();
        lanes.forEach(Lane::close);
        journal.close();
    }

    /** Ends it as {@code kill -9} does: the checkpoints stay as they were last saved. */
    void kill() throws IOException {
        Map<Path, byte[]> saved = new HashMap<>();
        List<Path> files = setup.lanes().stream().map(setup::checkpoint).toList();
        for (Path file : files) {
            if (Files.exists(file)) {
                saved.put(file, Files.readAllBytes(file));
            }
        }
        stop();
        for (Path file : files) {
            Files.deleteIfExists(file);
            if (saved.containsKey(file)) {
                Files.write(file, saved.get(file));
            }
        }
    }

    /** Follows {@link #stop} or {@link #kill}. */
    void deleteJournal() {
        Host.delete(setup.journalDir());
    }
}
