package io.millrace.engine.journal;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a journal within its size and its disk. The puller's thread owns it. */
final class Room {
    private static final Logger LOG = LoggerFactory.getLogger(Room.class);

    /** Left free, because a mapped file on a full disk loses writes without an error. */
    private static final long DISK_RESERVE_BYTES = 4 << 20;

    private static final long DISK_CHECK_BYTES = 2 << 20;
    private static final long DISK_CHECK_MS = 200;

    private final String source;
    private final Path directory;
    private final long maxBytes;
    private final Segments segments;
    private long diskCheckedUpToBytes;
    private long diskCheckedMs;
    private @Nullable String shortage;

    Room(String source, Path directory, long maxBytes, Segments segments) {
        this.source = source;
        this.directory = directory;
        this.maxBytes = maxBytes;
        this.segments = segments;
    }

    /**
     * Deletes what every lane has read until that many more bytes fit, and says once when they do not.
     *
     * @param segmentBytes the size of the newest segment, which cannot be deleted
     */
    boolean make(long totalBytes, long segmentBytes, long bytes, long nowMs) {
        String problem = problem(totalBytes, segmentBytes, bytes, nowMs);
        while (problem != null && segments.deleteOldest(Long.MAX_VALUE)) {
            problem = problem(totalBytes, segmentBytes, bytes, nowMs);
        }
        if (problem != null && !problem.equals(shortage)) {
            LOG.error("source {} is paused: {} Until then its changes wait in the binlog.", source, problem);
        } else if (problem == null && shortage != null) {
            LOG.info("source {} has room in its journal again", source);
        }
        shortage = problem;
        return problem == null;
    }

    private @Nullable String problem(long totalBytes, long segmentBytes, long bytes, long nowMs) {
        long usedBytes = totalBytes - segments.bytesBeforeOldest();
        // A transaction is never cut, so one that is larger than the limit gets the journal to itself.
        if (usedBytes + bytes > maxBytes && usedBytes > segmentBytes) {
            return "its journal is full (journal.maxSize) of changes that a lane has not delivered."
                    + " Bring that lane's sink back, or raise journal.maxSize.";
        }
        if (totalBytes + bytes > diskCheckedUpToBytes || Math.abs(nowMs - diskCheckedMs) > DISK_CHECK_MS) {
            long freeBytes = directory.toFile().getUsableSpace() - DISK_RESERVE_BYTES;
            diskCheckedUpToBytes = totalBytes + Math.min(freeBytes, DISK_CHECK_BYTES);
            diskCheckedMs = nowMs;
            if (freeBytes < bytes) {
                diskCheckedUpToBytes = 0;
                return "the disk of " + directory + " is full. Make room on it.";
            }
        }
        return null;
    }
}
