package io.millrace.engine.journal;

import io.millrace.engine.error.MillraceException;
import io.millrace.engine.frame.Blocks;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Writes blocks as entries, begins segments, and waits for room. The puller's thread owns it. */
final class Appender implements Blocks {
    private static final long MAX_SEGMENT_BYTES = 256 << 20;
    private static final long MAX_SEGMENT_MS = Duration.ofHours(1).toMillis();
    private static final long MIN_SEGMENT_MS = 1000;
    private static final int SEGMENTS_PER_LIMIT = 8;

    private final Cycles cycles;
    private final Segments segments;
    private final Room room;
    private final Clock clock;
    private final long segmentLimitBytes;
    private final long segmentLimitMs;
    private final LongConsumer onCommit;
    private final Runnable pause;
    private final Entry entry = new Entry();
    private long sequence;
    private long totalBytes;
    private long segmentStartBytes;
    private long segmentStartMs;
    private long checkpointEndBytes;
    private boolean rollDue = true;
    private @Nullable Path newFile;

    /**
     * Goes on after that entry, in a new segment.
     *
     * @param onCommit told the sequence of each entry that ends between transactions
     * @param pause waits a moment when there is no room, or throws to give up
     */
    Appender(Journal journal, long lastSequence, long totalBytes, LongConsumer onCommit, Runnable pause) {
        cycles = journal.cycles();
        segments = journal.segments();
        clock = journal.clock();
        JournalSettings settings = journal.settings();
        room = new Room(journal.source(), journal.directory(), settings.maxSizeBytes(), segments);
        segmentLimitBytes = segmentLimitBytes(settings);
        segmentLimitMs = Math.max(
                MIN_SEGMENT_MS, Math.min(MAX_SEGMENT_MS, settings.retain().toMillis() / SEGMENTS_PER_LIMIT));
        sequence = lastSequence;
        this.totalBytes = totalBytes;
        this.onCommit = onCommit;
        this.pause = pause;
    }

    static long segmentLimitBytes(JournalSettings settings) {
        return Math.min(MAX_SEGMENT_BYTES, settings.maxSizeBytes() / SEGMENTS_PER_LIMIT);
    }

    @Override
    public boolean prepare(long bytes) {
        long nowMs = clock.millis();
        boolean hasChanges = totalBytes > checkpointEndBytes;
        rollDue |= hasChanges
                && (totalBytes - checkpointEndBytes >= segmentLimitBytes
                        || Math.abs(nowMs - segmentStartMs) >= segmentLimitMs);
        if (rollDue) {
            // The segment that ends here can only be deleted once the next has begun, so the limit does not apply.
            awaitRoom(Blocks.MAX_BYTES, Long.MAX_VALUE);
            newFile = cycles.roll(nowMs);
            segmentStartBytes = totalBytes;
            segmentStartMs = nowMs;
            rollDue = false;
            return true;
        }
        awaitRoom(bytes, totalBytes - segmentStartBytes);
        return false;
    }

    private void awaitRoom(long bytes, long segmentBytes) {
        while (!room.make(totalBytes, segmentBytes, bytes, clock.millis())) {
            pause.run();
        }
    }

    @Override
    public void write(byte[] bytes, int length, End end) {
        byte[] header = entry.header(sequence + 1, totalBytes, clock.millis(), bytes, length, end);
        cycles.append(header, Entry.HEADER_BYTES, bytes, length);
        sequence++;
        totalBytes += Entry.HEADER_BYTES + length;
        if (end == End.COMMIT) {
            if (newFile != null) {
                announce(newFile);
            }
            onCommit.accept(sequence);
        }
    }

    private void announce(Path file) {
        try {
            Segment segment = Segment.read(file);
            if (segment == null) {
                throw new IOException("it does not read back");
            }
            segments.add(segment);
        } catch (IOException e) {
            throw new MillraceException(
                    "The journal cannot begin " + file + ": " + e.getMessage() + ". Check the disk.", e);
        }
        checkpointEndBytes = totalBytes;
        newFile = null;
    }
}
