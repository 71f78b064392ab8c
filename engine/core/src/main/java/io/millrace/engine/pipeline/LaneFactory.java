package io.millrace.engine.pipeline;

import io.millrace.engine.datadir.DataDir;
import io.millrace.engine.datadir.DataFiles;
import io.millrace.engine.datadir.LeaseTerm;
import io.millrace.engine.deadletter.DeadLetters;
import io.millrace.engine.error.HeapUse;
import io.millrace.engine.lane.Lane;
import io.millrace.engine.lane.LaneMemory;
import io.millrace.engine.lane.LaneMeters;
import io.millrace.engine.lane.RuleSetVersions;
import io.millrace.engine.lane.TimedRules;
import io.millrace.engine.priority.OrderedLaneSink;
import io.millrace.engine.route.Route;
import io.millrace.engine.standby.LeasedSink;
import io.millrace.engine.thread.Scheduler;
import io.millrace.engine.write.IndexedSink;
import io.millrace.engine.write.LaneSink;
import io.millrace.engine.write.MirrorKeeper;
import io.millrace.engine.write.ResyncNoteSink;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.SharedMemberSink;
import io.millrace.engine.write.WholeSetSink;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Assembles lanes, whatever they read and whether or not the pipeline runs. The thread that starts the lanes owns it. */
final class LaneFactory {
    /**
     * A lane's sink with all that stands before it.
     *
     * @param ordered the link in it that orders writes across lanes; null if the sink has no other lane
     */
    record SinkChain(LaneSink sink, @Nullable OrderedLaneSink ordered) {}

    /** It gives no members, so that a set which has vanished stays absent until the pipeline runs. */
    private static final MirrorKeeper CLOSED_INDEX = new MirrorKeeper() {
        @Override
        public boolean readsTables() {
            return true;
        }
    };

    private final PipelineSettings settings;
    private final DataDir dataDir;
    private final LaneSources sources;
    private final CrossLaneOrders orders;

    /** The settings have every lane. */
    LaneFactory(PipelineSettings settings, DataDir dataDir, LaneSources sources) {
        this.settings = settings;
        this.dataDir = dataDir;
        this.sources = sources;
        orders = new CrossLaneOrders(settings, sources);
    }

    /** For a lane that will run. */
    Lane.Parts parts(PipelineSettings.LanePlan plan, LaneMeters meters, RuleSetVersions ruleSets) {
        LaneMemory memory = LaneMemory.of(settings.lanes().size());
        DeadLetters deadLetters = settings.openDeadLetters(plan);
        HeapUse.notePipeline(
                settings.sources().size() + settings.topics().size(),
                settings.lanes().size(),
                settings.reconciliations().size());
        LaneSink made = sources.keepRoutes(plan, plan.sinkFactory().apply(dataDir.writer()));
        LeaseTerm term = dataDir.term();
        MirrorKeeper mirrors = sources.mirrors(plan.sink());
        LaneSink noting = made;
        if (plan.name().equals(Route.DEFAULT_LANE)) {
            noting = ResyncNoteSink.before(made, mirrors);
            IndexedSink.of(made).ifPresent(mirrors::watch);
        }
        LaneSink own = term == null ? noting : new LeasedSink(noting, term);
        SinkChain chain = chain(plan, own, () -> ruleSets.newest(plan.id()), () -> ruleSets.fingerprint(plan.id()));
        OrderedLaneSink ordered = chain.ordered();
        if (ordered != null) {
            ordered.followReloads(
                    () -> ruleSets.earlier(plan.id()).stream()
                            .map(rules -> TimedRules.of(rules, plan.settings().ruleTimeout()))
                            .toList(),
                    ruleSets::evictions);
        }
        return new Lane.Parts(
                plan.id(),
                plan.settings(),
                memory,
                ruleSets,
                chain.sink(),
                ordered,
                sources.mirrors(plan.sink()),
                DataFiles.checkpoint(settings.dataDir(), plan.sink(), plan.name()),
                deadLetters,
                meters,
                // A sink with several lanes asks for itself, and about its lanes too.
                ordered == null ? sink -> dataDir.renameGuard().refuseRenamedSink(plan.sink(), sink) : sink -> {},
                Scheduler.THREADS);
    }

    /** For retrying the dead letters of a lane that does not run. */
    SinkChain sinkOfStopped(PipelineSettings.LanePlan plan) {
        LaneSink own = plan.sinkFactory().apply(dataDir.instance());
        String fingerprint = plan.rules().fingerprint();
        SinkChain chain = chain(plan, own, plan::rules, () -> fingerprint);
        if (settings.topics().isEmpty()) {
            WholeSetSink.of(own).takeMembersFrom(CLOSED_INDEX);
        }
        return chain;
    }

    private SinkChain chain(
            PipelineSettings.LanePlan plan, LaneSink own, Supplier<Rules> rules, Supplier<String> fingerprint) {
        MirrorKeeper mirrors = sources.mirrors(plan.sink());
        WholeSetSink.of(own).takeMembersFrom(mirrors);
        // Nothing orders two sources, so a removal is checked again once no other lane can write its key.
        LaneSink inTurn = settings.sources().size() > 1 ? SharedMemberSink.before(own, mirrors, rules) : own;
        OrderedLaneSink ordered = orders.pass(plan, inTurn, rules, fingerprint);
        LaneSink sink =
                plan.finishing().apply(SharedMemberSink.before(ordered == null ? own : ordered, mirrors, rules));
        sources.assignTo(sink);
        return new SinkChain(sink, ordered);
    }
}
