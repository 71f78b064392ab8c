package io.millrace.engine.snapshot;

import io.millrace.engine.journal.JournalUse;
import io.millrace.engine.source.SnapshotTargets;
import io.millrace.engine.sql.TableName;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Which job is read next, and for which lanes it waits. What a user asked for goes first, and waits for all its lanes. A
 * resync leaves behind those that are down or paused, which find its rows in the journal. The reader's thread owns it.
 */
final class SnapshotSchedule {
    private final SnapshotQueue jobs;
    private final SnapshotTargets lanes;
    private final Supplier<JournalUse> journalUse;
    private final SnapshotRateLimit ofSnapshots;
    private final SnapshotRateLimit ofResyncs;

    SnapshotSchedule(SnapshotQueue jobs, SnapshotTargets lanes, long rowsPerSecond, Supplier<JournalUse> journalUse) {
        this.jobs = jobs;
        this.lanes = lanes;
        this.journalUse = journalUse;
        ofSnapshots = new SnapshotRateLimit(rowsPerSecond, new Awaited(false));
        ofResyncs = new SnapshotRateLimit(rowsPerSecond, new Awaited(true));
    }

    /** Null if none is to be read now. */
    @Nullable
    SnapshotJob next() {
        SnapshotJob snapshot = jobs.first(job -> !job.isResync() && !job.isRead());
        if (snapshot != null && !snapshot.among(lanes).isAnyStopped(snapshot.table())) {
            return snapshot;
        }
        SnapshotJob resync = jobs.first(job -> job.isResync() && !job.isRead() && canGoOn(job));
        return resync != null ? resync : snapshot;
    }

    /** A full journal would hold up the live changes of every sink, so half of its room stays theirs. */
    private boolean canGoOn(SnapshotJob resync) {
        SnapshotTargets aimed = resync.among(lanes);
        if (!aimed.isAnyStopped(resync.table())) {
            return true;
        }
        if (!aimed.moving().take(resync.table())) {
            return false;
        }
        JournalUse use = journalUse.get();
        return use.roomBytes() > Math.min(use.sizeBytes(), use.maxSizeBytes() / 2);
    }

    /** Pages that wait for a sink must not hold up the other kind of job, so each kind has its own. */
    SnapshotRateLimit rateLimit(SnapshotJob job) {
        return job.isResync() ? ofResyncs : ofSnapshots;
    }

    /** For a job that has been read. */
    boolean isDelivered(SnapshotJob job) {
        SnapshotTargets aimed = job.among(lanes);
        SnapshotTargets awaited = job.isResync() && aimed.moving().take(job.table()) ? aimed.moving() : aimed;
        return awaited.deliveredVersion(job.table()) >= job.endVersion;
    }

    /** For each table, the lanes that set the pace of its oldest job of one kind. */
    private final class Awaited implements SnapshotTargets {
        private final boolean resyncs;

        Awaited(boolean resyncs) {
            this.resyncs = resyncs;
        }

        private @Nullable SnapshotTargets of(TableName table) {
            SnapshotJob job = jobs.first(
                    each -> each.isResync() == resyncs && each.table().equals(table));
            return job == null ? null : resyncs ? job.among(lanes).moving() : job.among(lanes);
        }

        @Override
        public boolean take(TableName table) {
            SnapshotTargets targets = of(table);
            return targets != null && targets.take(table);
        }

        @Override
        public long deliveredVersion(TableName table) {
            SnapshotTargets targets = of(table);
            return targets == null ? Long.MAX_VALUE : targets.deliveredVersion(table);
        }

        @Override
        public double maxRate(TableName table) {
            SnapshotTargets targets = of(table);
            return targets == null ? Double.POSITIVE_INFINITY : targets.maxRate(table);
        }
    }
}
