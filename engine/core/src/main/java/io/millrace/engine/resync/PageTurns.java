package io.millrace.engine.resync;

import io.millrace.engine.frame.FrameWriter;
import io.millrace.engine.frame.TableRef;
import io.millrace.engine.frame.TransactionBuffer;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.thread.Futures;
import io.millrace.engine.thread.Signal;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.agrona.concurrent.AgentTerminationException;
import org.agrona.concurrent.NanoClock;
import org.jspecify.annotations.Nullable;

/** Settles steps at the end of one journal, and writes their pages there. The resyncer's thread owns it, apart from the turns. */
final class PageTurns {
    private static final Duration LOCK_WAIT = Duration.ofMillis(1);
    private static final long POLL_NS = TimeUnit.MILLISECONDS.toNanos(1);
    private static final int MAX_KNOWN_TABLES = 256;

    /**
     * A step that is settled.
     *
     * @param lastVersion that of its page's last row; 0 if it has none
     */
    record Written(long lastVersion, int rows, Set<String> sinks) {}

    private final SharedIndex shared;
    private final ResyncSource source;
    private final ResyncLanes lanes;
    private final NanoClock clock;
    private final Signal signal;
    private final BooleanSupplier stopping;

    // The source's thread owns these two.
    private final Map<TableSchema, TableRef> tables = new HashMap<>();
    private @Nullable FrameWriter lastWriter;

    PageTurns(
            SharedIndex shared,
            ResyncSource source,
            ResyncLanes lanes,
            NanoClock clock,
            Signal signal,
            BooleanSupplier stopping) {
        this.shared = shared;
        this.source = source;
        this.lanes = lanes;
        this.clock = clock;
        this.signal = signal;
        this.stopping = stopping;
    }

    /** Waits for a turn, and feeds the index meanwhile. Null if the step must be made again. */
    @Nullable
    Written write(Step step, Readings readings) {
        AtomicReference<@Nullable Written> written = new AtomicReference<>();
        CompletableFuture<Void> turn =
                source.run().join().turns().after(readings.after(), writer -> take(writer, step, readings, written));
        CompletableFuture<?> unused = turn.whenComplete((done, failure) -> signal.raise());
        try {
            while (!turn.isDone()) {
                if (stopping.getAsBoolean()) {
                    throw new AgentTerminationException();
                }
                if (!shared.get(this::feedMeanwhile)) {
                    signal.await(POLL_NS);
                }
            }
        } finally {
            turn.cancel(false);
        }
        Futures.join(turn);
        return written.get();
    }

    private boolean feedMeanwhile(RowIndex index) {
        Indexer indexer = index.indexer(source.name());
        // The source may be waiting for the index to let go of the journal.
        if (source.journal().isFull() && indexer.hasMoved()) {
            index.commit();
        }
        return indexer.feedSome();
    }

    private boolean take(FrameWriter writer, Step step, Readings readings, AtomicReference<@Nullable Written> written) {
        AtomicReference<@Nullable CorrectionPage> made = new AtomicReference<>();
        Boolean taken = shared.tryGet(LOCK_WAIT, index -> {
            Indexer indexer = index.indexer(source.name());
            if (!indexer.hasCaughtUp()) {
                return false;
            }
            if (step.watch.equals(indexer.watch()) && step.isDue()) {
                made.set(step.settle(index, readings, clock.nanoTime()));
                indexer.endWatch();
            }
            return true;
        });
        CorrectionPage page = made.get();
        // A full journal makes the writer wait, perhaps for the index, whose lock is therefore given up by now.
        if (page != null) {
            written.set(new Written(page.size() == 0 ? 0 : journal(writer, page), page.size(), page.sinks()));
        }
        return Boolean.TRUE.equals(taken);
    }

    private long journal(FrameWriter writer, CorrectionPage page) {
        if (!writer.equals(lastWriter) || tables.size() > MAX_KNOWN_TABLES) {
            lastWriter = writer;
            tables.clear();
        }
        long delivered = lanes.delivered().stream()
                .flatMap(progress -> Stream.ofNullable(progress.of(source.name())))
                .mapToLong(SourceProgress::version)
                .max()
                .orElse(0);
        try (TransactionBuffer buffer = writer.newBuffer(source.journal().directory())) {
            page.addTo(buffer, layout -> tables.computeIfAbsent(layout.schema(), schema -> writer.newTable(layout)));
            writer.snapshot(buffer, delivered + 1, source.nowMicros(), writer.snapshotMark());
        }
        return writer.lastVersion();
    }
}
