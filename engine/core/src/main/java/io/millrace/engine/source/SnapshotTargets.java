package io.millrace.engine.source;

import io.millrace.engine.change.Aim;
import io.millrace.engine.sql.TableName;

/** The lanes, as one source's snapshots see them. Any thread may call it. */
public interface SnapshotTargets {
    /** Whether a rule that takes {@code snapshot} names the table. */
    boolean take(TableName table);

    /** The version up to which every lane that takes the table has delivered. */
    long deliveredVersion(TableName table);

    /** The lowest {@code maxRate} of the lanes that take the table, in writes per second; infinite if none has one. */
    default double maxRate(TableName table) {
        return Double.POSITIVE_INFINITY;
    }

    /** Only the lanes of that aim's sinks. For a resync, they take every table. */
    default SnapshotTargets aimedAt(Aim aim) {
        return this;
    }

    /** Only those that are not down or paused at the time of each call. */
    default SnapshotTargets moving() {
        return this;
    }

    /** Whether a lane that takes the table is down or paused. */
    default boolean isAnyStopped(TableName table) {
        return false;
    }
}
