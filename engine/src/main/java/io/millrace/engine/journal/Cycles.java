package io.millrace.engine.journal;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.error.MillraceException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicLong;
import net.openhft.chronicle.bytes.Bytes;
import net.openhft.chronicle.queue.ExcerptAppender;
import net.openhft.chronicle.queue.ExcerptTailer;
import net.openhft.chronicle.queue.RollCycles;
import net.openhft.chronicle.queue.impl.single.SingleChronicleQueue;
import net.openhft.chronicle.queue.impl.single.SingleChronicleQueueBuilder;
import net.openhft.chronicle.wire.DocumentContext;
import org.jspecify.annotations.Nullable;

/**
 * The Chronicle queue of one folder, on a clock of its own. Chronicle rolls files by time alone, and loses its order
 * when time steps back. This clock stands still until {@link #roll} moves it on, so a segment ends between two
 * transactions and at a size of our choosing. One thread appends; any may make a tailer.
 */
final class Cycles implements AutoCloseable {
    private static final String METADATA_FILE = "metadata.cq4t";
    private static final long CYCLE_MS = Duration.ofMinutes(5).toMillis();
    private static final DateTimeFormatter FILE_NAME =
            DateTimeFormatter.ofPattern("yyyyMMdd-HHmm'V.cq4'", Locale.ROOT).withZone(ZoneOffset.UTC);

    static {
        // Also for a program that embeds the pipeline: the journal reports to nobody.
        System.setProperty("chronicle.analytics.disable", "true");
        System.setProperty("chronicle.announcer.disable", "true");
        System.setProperty("chronicle.disk.monitor.disable", "true");
    }

    private final Path directory;
    private final AtomicLong nowMs;
    private final SingleChronicleQueue queue;
    private @Nullable ExcerptAppender appender;

    /** The caller holds the folder's lock, so the state of Chronicle's own lock, left by a killed process, can go. */
    Cycles(Path directory, long cycle, long mappingBytes) throws IOException {
        this.directory = directory;
        nowMs = new AtomicLong(cycle * CYCLE_MS);
        Files.deleteIfExists(directory.resolve(METADATA_FILE));
        queue = SingleChronicleQueueBuilder.binary(directory)
                .rollCycle(RollCycles.FIVE_MINUTELY)
                .blockSize(mappingBytes)
                .timeProvider(nowMs::get)
                .build();
    }

    static long cycleOf(Path file) {
        try {
            return FILE_NAME.parse(file.getFileName().toString(), Instant::from).toEpochMilli() / CYCLE_MS;
        } catch (DateTimeException e) {
            throw new MillraceException(file + " is not named like a journal segment. Move it out of that folder.", e);
        }
    }

    /** Makes the next entry begin a file, named for the wall clock's time unless that name is not the last. */
    Path roll(long wallMs) {
        nowMs.set(Math.max(nowMs.get() + CYCLE_MS, wallMs - wallMs % CYCLE_MS));
        return directory.resolve(FILE_NAME.format(Instant.ofEpochMilli(nowMs.get())));
    }

    void append(byte[] header, int headerLength, byte[] block, int blockLength) {
        if (appender == null) {
            appender = queue.createAppender();
            appender.singleThreadedCheckDisabled(true);
        }
        try (DocumentContext document = appender.writingDocument()) {
            try {
                Bytes<?> out = requireNonNull(document.wire()).bytes();
                out.write(header, 0, headerLength);
                out.write(block, 0, blockLength);
            } catch (RuntimeException | Error e) {
                // Closing would otherwise commit the part that was written.
                document.rollbackOnClose();
                throw e;
            }
        }
    }

    ExcerptTailer newTailer() {
        ExcerptTailer tailer = queue.createTailer();
        tailer.singleThreadedCheckDisabled(true);
        return tailer;
    }

    /** Chronicle's index of a segment's first entry. */
    long indexOf(Segment segment) {
        return queue.rollCycle().toIndex((int) cycleOf(segment.file()), 0);
    }

    void filesChanged() {
        queue.refreshDirectoryListing();
    }

    @Override
    public void close() {
        queue.close();
    }
}
