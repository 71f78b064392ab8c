package io.millrace.engine.journal;

import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.LongPredicate;

/**
 * Shares a disk among the journals of one {@code dataDir}, and between them and all else that is written there. Any thread may
 * call it.
 *
 * <p>Only its readers can free a journal, and they need room to do so: for windows, last-write indexes and dead
 * letters. So the journals together take no more than they leave free, and shrink as those grow. A reconciliation may
 * hold one journal while it waits for another, so a journal that is small, or that has been read to its end, always
 * goes on while the disk has room at all.
 */
public final class DiskBudget {
    /** With this much free, the journals may take all the rest. */
    static final long MAX_HEADROOM_BYTES = 8L << 30;

    /** How many segments fill the disk at least, so that room can be freed in small steps. */
    private static final int SEGMENTS_PER_DISK = 32;

    private static final long MIN_SEGMENT_BYTES = 1 << 20;
    private static final long MAX_ADVANCE_BYTES = 2 << 20;

    /** Why a journal may not grow. */
    enum Shortage {
        NONE,
        SHARE_USED,
        DISK_FULL
    }

    private final List<JournalSpace> spaces = new CopyOnWriteArrayList<>();
    private final LongPredicate deleteSpareFile;

    /** The predicate is given the free bytes, deletes something that is worth less than a journal's past, and tells whether it did. */
    public DiskBudget(LongPredicate deleteSpareFile) {
        this.deleteSpareFile = deleteSpareFile;
    }

    void add(JournalSpace space) {
        spaces.add(space);
    }

    /** Promises the journal room for that many bytes and a few more, so that it need not ask for each block. */
    synchronized Shortage claim(JournalSpace space, long bytes, long changeBytesOfSegment) {
        space.grant(0);
        long freeBytes = trim(space, bytes);
        if (freeBytes < bytes) {
            return Shortage.DISK_FULL;
        }
        boolean small = space.sizeBytes() + bytes <= freeBytes / (2L * spaces.size());
        boolean read = space.segments().count() <= 1 && changeBytesOfSegment < MIN_SEGMENT_BYTES;
        if (!small && !read && !leavesHeadroom(freeBytes, bytes)) {
            return Shortage.SHARE_USED;
        }
        space.grant(bytes + Math.min(MAX_ADVANCE_BYTES, (freeBytes - bytes) / (8L * spaces.size())));
        return Shortage.NONE;
    }

    /** Deletes what no reader needs until that many more bytes leave the headroom, and returns what is free then. */
    synchronized long trim(JournalSpace space, long bytes) {
        long freeBytes = freeBytes(space);
        while (!leavesHeadroom(freeBytes, bytes) && reclaim(space)) {
            freeBytes = freeBytes(space);
        }
        return freeBytes;
    }

    /** Deletes a spare file, or else the oldest segment of any journal that no reader needs, and tells whether there was one. */
    synchronized boolean reclaim(JournalSpace space) {
        return deleteSpareFile.test(space.usableDiskBytes())
                || spaces.stream()
                        .map(JournalSpace::segments)
                        .map(segments ->
                                new OldestSegment(segments, segments.isOldestHeld(), segments.oldestFinishedMs()))
                        .sorted(Comparator.comparing(OldestSegment::held).thenComparingLong(OldestSegment::finishedMs))
                        .anyMatch(oldest -> oldest.segments().deleteOldest(Long.MAX_VALUE));
    }

    private record OldestSegment(Segments segments, boolean held, long finishedMs) {}

    private boolean leavesHeadroom(long freeBytes, long bytes) {
        return freeBytes - bytes >= MAX_HEADROOM_BYTES || freeBytes - bytes >= journalBytes() + bytes;
    }

    private long freeBytes(JournalSpace space) {
        // In this order, a write between the two is counted twice, and not missed.
        long promisedBytes =
                spaces.stream().mapToLong(JournalSpace::promisedBytes).sum();
        return space.usableDiskBytes() - promisedBytes;
    }

    private long journalBytes() {
        return spaces.stream().mapToLong(JournalSpace::sizeBytes).sum();
    }

    long segmentLimitBytes(JournalSpace space) {
        return Math.max(
                MIN_SEGMENT_BYTES, (space.usableDiskBytes() + journalBytes()) / SEGMENTS_PER_DISK / spaces.size());
    }

    /** What the journals could still take if no reader moved on. */
    long roomBytes(JournalSpace space) {
        long capacityBytes = space.usableDiskBytes() + journalBytes();
        return Math.max(capacityBytes / 2, capacityBytes - MAX_HEADROOM_BYTES)
                - spaces.stream().mapToLong(JournalSpace::neededBytes).sum();
    }
}
