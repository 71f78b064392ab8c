package io.millrace.sinks.redis;

import io.millrace.engine.position.Progress;

/** A {@link Committer} for one layout of progress keys. */
sealed interface ProgressStore extends Committer
        permits SingleCommitter, ClusterCommitter, PartitionCommitter, ClusterPartitionCommitter {
    /** Reads the progress, which the next commit then expects. For a key that was evicted, it expects that there is none. */
    Progress open(EvictedProgress evicted);

    /** The earliest progress of the parts that have any. */
    default Progress earliestKept() {
        return resumePoint();
    }
}
