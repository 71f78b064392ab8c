package io.millrace.sinks.redis;

import io.millrace.engine.position.Progress;
import io.millrace.engine.write.Outcome;
import io.millrace.engine.write.Write;
import java.util.List;

/** A way to commit batches with their progress: the blocking side of a {@link LaneSink}. */
sealed interface Committer permits ProgressStore, EvictionAwareCommitter {
    Outcome commit(List<Write> writes, Progress progress);

    /** Stores writes if the progress is the expected one, whatever it has taken, and takes it past no new change. */
    Outcome amend(List<Write> writes);

    Outcome probe();

    Progress resumePoint();

    /** The furthest that any part of the store has come. */
    default Progress frontier() {
        return resumePoint();
    }

    boolean hasTaken(Write write);
}
