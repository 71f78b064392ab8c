package io.millrace.engine.pipeline;

import io.millrace.engine.datadir.DataDir;
import io.millrace.engine.datadir.DataFiles;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.journal.JournalView;
import io.millrace.engine.journal.SourceHistory;
import io.millrace.engine.lane.Lane;
import io.millrace.engine.pipeline.PipelineSettings.LanePlan;
import io.millrace.engine.priority.EpochKeeper;
import io.millrace.engine.priority.RoutesCopy;
import io.millrace.engine.route.Route;
import io.millrace.engine.write.LaneSink;
import io.millrace.engine.write.MirrorKeeper;
import io.millrace.engine.write.RouteStore;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * The journals in the {@code dataDir}, as lanes read them.
 *
 * @param settings with every lane
 * @param journals the sources' and then those of alerts, which may grow in number
 * @param keepers by sink
 */
record JournalSources(
        PipelineSettings settings, DataDir dataDir, List<Journal> journals, Function<String, MirrorKeeper> keepers)
        implements LaneSources {
    /** For a pipeline that is not running. Each journal goes to {@code opened}, which must close it. */
    static JournalSources ofStopped(PipelineSettings settings, DataDir dataDir, Consumer<AutoCloseable> opened) {
        List<Journal> journals = new ArrayList<>();
        for (String source : settings.journals()) {
            Journal journal = Journal.open(
                    source, DataFiles.journal(settings.dataDir(), source), settings.journal(), Clock.systemUTC());
            opened.accept(journal);
            journals.add(journal);
        }
        return new JournalSources(settings, dataDir, journals, sink -> MirrorKeeper.NONE);
    }

    @Override
    public MirrorKeeper mirrors(String sink) {
        return keepers.apply(sink);
    }

    @Override
    public Lane start(LanePlan plan, Lane.Parts parts, Consumer<Throwable> onFailure) {
        return new Lane(parts, journals, dataDir.starts().of(plan.sink()), onFailure);
    }

    @Override
    public List<? extends SourceHistory> histories() {
        return journals;
    }

    @Override
    public List<? extends SourceHistory> routedHistories(String sink) {
        return JournalView.of(
                journals.stream().limit(settings.sources().size()).toList(),
                dataDir.starts().of(sink));
    }

    @Override
    public EpochKeeper routeEpochs(String sink, List<String> lanes) {
        return EpochKeeper.LANES;
    }

    @Override
    public LaneSink keepRoutes(LanePlan plan, LaneSink sink) {
        List<LanePlan> lanes = settings.lanes().stream()
                .filter(lane -> lane.sink().equals(plan.sink()))
                .toList();
        PipelineSettings.Routing routing = lanes.get(0).routing();
        if (RouteStore.of(sink).isEmpty() || routing == null) {
            return sink;
        }
        return new RoutesCopy(
                sink,
                new RoutesCopy.Plan(
                        plan.sink(),
                        lanes.stream().map(LanePlan::name).toList(),
                        Set.copyOf(settings.sourceNames()),
                        DataFiles.routeEpochs(settings.dataDir(), plan.sink()),
                        DataFiles.checkpoint(settings.dataDir(), plan.sink(), Route.DEFAULT_LANE),
                        lane -> routing.plans().apply(lane).sinkFactory().apply(dataDir.writer())));
    }

    /** All of it is, which a sink assumes. */
    @Override
    public void assignTo(LaneSink sink) {}

    @Override
    public void refuseRenaming(String sink, List<String> lanes, LaneSink opened) {
        dataDir.renameGuard().refuseRenaming(sink, lanes, opened);
    }
}
