package io.millrace.engine.write;

import io.millrace.engine.position.Progress;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * One lane's connection to its sink. The lane's sink stage makes every call but {@link #close}, and none while the
 * future of an earlier one is open. Every future completes within a bounded time, and may do so before it is returned.
 *
 * <p>An {@link UnavailableException}, thrown or in a future, makes the lane back off and then {@link #open} again. Any
 * other exception stops the pipeline; a sink that finds another writer in its place throws a {@link MillraceException}.
 *
 * <p>A sink that can do more also implements that ability: {@link PipelinedSink}, {@link PartitionedSink},
 * {@link BufferingSink}, {@link ShardedSink}, {@link TrackingSink}, {@link FencedSink}, {@link ListingSink},
 * {@link WholeSetSink}, {@link DeferringSink} or {@link RouteStore}. Callers reach each through its {@code of}.
 */
public interface LaneSink extends AutoCloseable {
    /**
     * Connects if need be, and reads the stored progress, which the next {@link #commit} then expects. Writes nothing.
     *
     * @return {@link Progress#NONE} if the sink holds none
     */
    Progress open();

    /**
     * Stores the writes, in order, together with the progress, and only if the stored progress is still the expected
     * one. The writes may be none. They stay valid until the future completes.
     */
    CompletableFuture<Outcome> commit(List<Write> writes, Progress progress);

    /** Checks that the stored progress is still the expected one. An idle lane calls it about once a second. */
    CompletableFuture<Outcome> probe();

    /**
     * The progress that {@link #open} would return now, if the sink has lost nothing. It trails the last commit where
     * progress is stored in parts. The journal is kept from here on, and an earlier one means that data was lost.
     */
    Progress resumePoint();

    /**
     * Writes outside the lane's order, and leaves progress alone. It needs no {@link #open}.
     *
     * @return the writes that the sink refused; the others are stored
     */
    List<Outcome.Rejection> apply(List<Write> writes);

    /**
     * Stores writes whose changes the progress has passed, if the stored progress is still the expected one, and waits.
     * Each part of a {@link FencedSink} stores its share together with the mark, or neither. Another sink may get a
     * write twice.
     */
    default Outcome redeliver(List<Write> writes, long mark) {
        List<Outcome.Rejection> rejections = apply(writes);
        return rejections.isEmpty() ? Outcome.DONE : new Outcome.Rejected(rejections);
    }

    @Override
    void close();
}
