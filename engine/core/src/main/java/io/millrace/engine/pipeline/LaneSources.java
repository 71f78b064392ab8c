package io.millrace.engine.pipeline;

import io.millrace.engine.journal.SourceHistory;
import io.millrace.engine.lane.Lane;
import io.millrace.engine.pipeline.PipelineSettings.LanePlan;
import io.millrace.engine.priority.EpochKeeper;
import io.millrace.engine.write.LaneSink;
import io.millrace.engine.write.MirrorKeeper;
import java.util.List;
import java.util.function.Consumer;

/** What a pipeline's lanes read, and all else in which lanes on journals differ from lanes on partitions. */
interface LaneSources {
    /** What keeps that sink's mirrors equal to their tables. */
    default MirrorKeeper mirrors(String sink) {
        return MirrorKeeper.NONE;
    }

    /** Starts a lane of that plan on them. */
    Lane start(LanePlan plan, Lane.Parts parts, Consumer<Throwable> onFailure);

    /** Where a retry looks for later changes. */
    List<? extends SourceHistory> histories();

    /** Those whose changes are routed among that sink's lanes, from where the sink began. */
    List<? extends SourceHistory> routedHistories(String sink);

    /** Who settles the route epochs of a sink with those lanes. */
    EpochKeeper routeEpochs(String sink, List<String> lanes);

    /** The lane's sink, with whatever keeps the route epochs for a process that lacks this {@code dataDir}. */
    LaneSink keepRoutes(LanePlan plan, LaneSink sink);

    /** Tells a sink that has yet to be opened which progress is this process's. */
    void assignTo(LaneSink sink);

    /** Throws if a sink with several lanes, one of which has no progress, looks renamed. */
    void refuseRenaming(String sink, List<String> lanes, LaneSink opened);
}
