package io.millrace.engine.lane;

import io.millrace.engine.deadletter.DeadLetters;
import io.millrace.engine.deadletter.SinkGrant;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.journal.JournalView;
import io.millrace.engine.partitioned.Partition;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.priority.OrderedLaneSink;
import io.millrace.engine.thread.Scheduler;
import io.millrace.engine.thread.Signal;
import io.millrace.engine.write.BufferingSink;
import io.millrace.engine.write.LaneSink;
import io.millrace.engine.write.MirrorKeeper;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One path from the sources to a sink, with its own feeder, ring, rule threads and progress. Any thread may call it. */
public final class Lane implements AutoCloseable {
    private static final Duration STOP_LIMIT = Duration.ofSeconds(10);

    private final LaneSink sink;
    private final DeadLetters deadLetters;
    private final LaneInput input;
    private final SinkStage stage;
    private final Scheduler.Running thread;

    /**
     * What a lane is made of. The lane closes the sink and the dead letters.
     *
     * @param id the sink's name, with the lane's unless that is {@code default}
     * @param orderedSink what orders its writes with those of other lanes, if the sink has any
     * @param checkpoint the file for its own note of the sink's progress
     * @param onNoProgress gets the open sink if the lane is about to start from nothing, and may throw to refuse that
     */
    public record Parts(
            String id,
            LaneSettings settings,
            LaneMemory memory,
            RuleSetVersions ruleSets,
            LaneSink sink,
            @Nullable OrderedLaneSink orderedSink,
            MirrorKeeper mirrors,
            Path checkpoint,
            DeadLetters deadLetters,
            LaneMeters meters,
            Consumer<LaneSink> onNoProgress,
            Scheduler scheduler) {}

    /**
     * Starts it. A sink that was added at {@code start} gets nothing from before that. An exception in any of its stages
     * ends that stage, and goes to {@code onFailure}.
     */
    public Lane(Parts parts, List<Journal> journals, Progress start, Consumer<Throwable> onFailure) {
        this(parts, feeder -> JournalInput.of(JournalView.of(journals, start), feeder), onFailure);
        journals.forEach(deadLetters.setAside()::keepIn);
    }

    /** The same for a worker, which reads those partitions. */
    public static Lane onPartitions(Parts parts, List<Partition> partitions, Consumer<Throwable> onFailure) {
        return new Lane(parts, feeder -> new PartitionInput(partitions), onFailure);
    }

    /** The maker of the input is given the signal that wakes the feeder. */
    Lane(Parts parts, Function<Signal, LaneInput> supplier, Consumer<Throwable> onFailure) {
        sink = parts.sink();
        deadLetters = parts.deadLetters();
        BufferingSink.of(sink).limitHeap(parts.memory().shareBytes());
        deadLetters.limitHeap(parts.memory().shareBytes() / 3);
        Signal feederSignal = new Signal();
        input = supplier.apply(feederSignal);
        LaneContext lane = new LaneContext(
                parts.id(),
                parts.settings(),
                parts.memory(),
                parts.ruleSets(),
                input,
                parts.orderedSink(),
                parts.mirrors(),
                feederSignal,
                new Signal(),
                parts.scheduler(),
                onFailure);

        stage = new SinkStage(lane, parts, new LocalCheckpoint(parts.checkpoint(), input, parts.scheduler()));
        thread = parts.scheduler().start(stage, stage::idle, lane.sinkSignal()::raise, onFailure);
    }

    /** Where the lane goes on from, as far as that is known after the first attempt to reach the sink. */
    public CompletableFuture<Progress> firstContact() {
        return stage.firstContact();
    }

    /** What the sink held when it first answered. */
    public CompletableFuture<Progress> firstFound() {
        return stage.firstFound();
    }

    /** Has it probe its sink now, and tells when that has shown no loss of data that the lane has not dealt with. */
    public BooleanSupplier verify() {
        return stage.verify();
    }

    /** Has a lane that reads journals read one more, from its beginning. */
    public void follow(Journal journal) {
        deadLetters.setAside().keepIn(journal);
        input.follow(journal);
    }

    public LaneGauge gauge() {
        return stage.gauge();
    }

    /** Lends its dead letters and its sink, between two commits. */
    public SinkGrant.Source turns() {
        return stage.turns();
    }

    /** The source's version up to which its sink has every write. */
    public long deliveredVersion(String source) {
        SourceProgress passed = stage.delivered().of(source);
        return passed == null ? 0 : passed.version();
    }

    /** Where it would go on from after a restart, if its sink has lost nothing. */
    public Progress resumePoint() {
        return stage.resumePoint();
    }

    /** Up to where its sink has every write. */
    public Progress delivered() {
        return stage.delivered();
    }

    /** Completes when all that the journals hold is delivered, or nothing more can be. */
    public CompletableFuture<Void> drain() {
        return stage.drain();
    }

    @Override
    public void close() {
        thread.stop();
        // A stage that is waiting for a frozen sink ends when the sink is closed.
        boolean ended = thread.join(Duration.ofMillis(500));
        sink.close();
        if (ended || thread.join(STOP_LIMIT)) {
            deadLetters.close();
        }
    }
}
