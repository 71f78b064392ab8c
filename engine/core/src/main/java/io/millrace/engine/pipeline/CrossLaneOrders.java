package io.millrace.engine.pipeline;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.datadir.DataFiles;
import io.millrace.engine.deadletter.DeadLetterIndex;
import io.millrace.engine.deadletter.SetAsideFile;
import io.millrace.engine.deadletter.SinkGrant;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.lane.Lane;
import io.millrace.engine.lane.LaneSettings;
import io.millrace.engine.lane.TimedRules;
import io.millrace.engine.pipeline.PipelineSettings.LanePlan;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.ProgressFile;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.priority.CrossLaneOrder;
import io.millrace.engine.priority.OrderedLaneSink;
import io.millrace.engine.route.RouteEpochs;
import io.millrace.engine.write.LaneSink;
import io.millrace.engine.write.Rules;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.agrona.IoUtil;
import org.jspecify.annotations.Nullable;

/** Puts the lanes of each sink that has several behind one {@link CrossLaneOrder}. The thread that starts them owns it. */
final class CrossLaneOrders {
    private final PipelineSettings settings;
    private final LaneSources sources;
    private final Map<String, CrossLaneOrder> bySink = new HashMap<>();

    /** The settings have every lane. */
    CrossLaneOrders(PipelineSettings settings, LaneSources sources) {
        this.settings = settings;
        this.sources = sources;
    }

    /** The lane's sink behind its cross-lane order, which closing it closes; null if the sink has no other lane. */
    @Nullable
    OrderedLaneSink pass(LanePlan lane, LaneSink sink, Supplier<Rules> rules, Supplier<String> fingerprint) {
        List<LanePlan> lanes = settings.lanes().stream()
                .filter(other -> other.sink().equals(lane.sink()))
                .toList();
        if (lanes.size() == 1) {
            return null;
        }
        List<String> names = lanes.stream().map(LanePlan::name).toList();
        return new OrderedLaneSink(
                bySink.computeIfAbsent(lane.sink(), name -> open(lanes.get(0), names, fingerprint)),
                new OrderedLaneSink.Member(
                        lane.name(),
                        checkpoint(settings, lane.sink(), lane.name()),
                        () -> TimedRules.of(rules.get(), lane.settings().ruleTimeout()),
                        opened -> sources.refuseRenaming(lane.sink(), names, opened)),
                sink);
    }

    private CrossLaneOrder open(LanePlan first, List<String> lanes, Supplier<String> fingerprint) {
        PipelineSettings.Routing routing = requireNonNull(first.routing());
        return new CrossLaneOrder(new CrossLaneOrder.Plan(
                first.sink(),
                lanes,
                routing.routes(),
                routing.compiler(),
                DataFiles.routeEpochs(settings.dataDir(), first.sink()),
                DataFiles.lastWriteIndex(settings.dataDir(), first.sink()),
                List.copyOf(sources.routedHistories(first.sink())),
                first.settings().onReset() != LaneSettings.OnReset.RESUME,
                fingerprint,
                sources.routeEpochs(first.sink(), lanes)));
    }

    /** The lane's turns. Any other lanes of the sink wait too, since a retry must see all that they have written. */
    static SinkGrant.Source turnsOf(Lane lane, @Nullable OrderedLaneSink ordered) {
        if (ordered == null) {
            return lane.turns();
        }
        return new SinkGrant.Source() {
            @Override
            public <T> T take(Function<SinkGrant, T> action) {
                return lane.turns().take(grant -> ordered.alone(() -> action.apply(grant)));
            }
        };
    }

    private static Progress checkpoint(PipelineSettings settings, String sink, String lane) {
        return new ProgressFile(DataFiles.checkpoint(settings.dataDir(), sink, lane)).get();
    }

    /** Lets go of the lanes that are no longer configured and have nothing left to do. The caller holds the lock. */
    static void retireFinished(PipelineSettings settings) {
        for (LanePlan sink : settings.lanes()) {
            PipelineSettings.Routing routing = sink.routing();
            Path file = DataFiles.routeEpochs(settings.dataDir(), sink.sink());
            RouteEpochs stored = RouteEpochs.read(file);
            if (routing == null || stored.equals(RouteEpochs.NONE)) {
                continue;
            }
            List<Progress> checkpoints = Stream.concat(Stream.of(sink.name()), stored.lanes().stream())
                    .map(lane -> checkpoint(settings, sink.sink(), lane))
                    .toList();
            RouteEpochs kept = stored.pruned(
                    routing.routes(),
                    start -> checkpoints.stream().allMatch(checkpoint -> hasPassed(settings, checkpoint, start)),
                    lane -> hasNoLetters(settings, routing.plans().apply(lane)));
            if (!kept.equals(stored)) {
                kept.save(file);
                stored.lanes().stream()
                        .filter(lane -> !kept.lanes().contains(lane))
                        .forEach(lane -> deleteProgress(settings, sink.sink(), lane));
            }
            if (kept.equals(RouteEpochs.NONE)) {
                IoUtil.delete(
                        DataFiles.lastWriteIndex(settings.dataDir(), sink.sink())
                                .toFile(),
                        true);
            }
        }
    }

    private static boolean hasPassed(PipelineSettings settings, Progress checkpoint, Progress start) {
        return settings.sources().stream().allMatch(source -> {
            SourceProgress own = checkpoint.of(source.name());
            SourceProgress needed = start.of(source.name());
            return needed == null || (own != null && own.includes(needed));
        });
    }

    private static boolean hasNoLetters(PipelineSettings settings, LanePlan lane) {
        try (DeadLetterIndex letterIndex = DeadLetterIndex.open(settings.deadLettersFile(lane))) {
            return letterIndex.openLetters(Set.of()).isEmpty()
                    && SetAsideFile.of(settings.deadLettersFile(lane)).isEmpty();
        }
    }

    private static void deleteProgress(PipelineSettings settings, String sink, String lane) {
        Path checkpoint = DataFiles.checkpoint(settings.dataDir(), sink, lane);
        try {
            Files.deleteIfExists(checkpoint);
            Files.deleteIfExists(DataFiles.ownProgress(settings.dataDir(), sink, lane));
        } catch (IOException e) {
            throw new MillraceException(checkpoint + " cannot be deleted: " + e + ". Check its permissions.", e);
        }
    }
}
