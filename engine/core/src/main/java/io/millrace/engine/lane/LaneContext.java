package io.millrace.engine.lane;

import io.millrace.engine.priority.OrderedLaneSink;
import io.millrace.engine.thread.Scheduler;
import io.millrace.engine.thread.Signal;
import io.millrace.engine.write.MirrorKeeper;
import java.util.function.Consumer;
import org.agrona.concurrent.NanoClock;
import org.jspecify.annotations.Nullable;

/**
 * What the parts of one lane share.
 *
 * @param id the sink's name, with the lane's unless that is {@code default}
 * @param orderedSink what orders its writes with those of other lanes, if its sink has any
 * @param onFailure stops the pipeline
 */
record LaneContext(
        String id,
        LaneSettings settings,
        LaneMemory memory,
        RuleSetVersions ruleSets,
        LaneInput input,
        @Nullable OrderedLaneSink orderedSink,
        MirrorKeeper mirrors,
        Signal feederSignal,
        Signal sinkSignal,
        Scheduler scheduler,
        Consumer<Throwable> onFailure) {

    NanoClock clock() {
        return scheduler.clock();
    }

    /** How messages name it. */
    String label() {
        return "sink " + id;
    }
}
