package io.millrace.engine.inspect;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.deadletter.SinkGrant;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.lane.Lane;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.write.LaneSink;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/** The sources and lanes that run now. Any thread may call it. */
public abstract sealed class Inspection permits JournalInspection, PartitionInspection {
    /** One lane, with turns in which the sink's other lanes wait too. */
    public record LaneAccess(String id, String sink, Lane lane, SinkGrant.Source turns) {}

    private final List<LaneAccess> lanes;

    Inspection(List<LaneAccess> lanes) {
        this.lanes = List.copyOf(lanes);
    }

    /** The changes that some lane of the sink has yet to deliver, and all later ones. */
    public abstract ChangeTail follow(String sink, ChangeCursor.Filter filter);

    /** All changes that are still kept. */
    public abstract ChangeTail history(String sink, ChangeCursor.Filter filter);

    /** Why a lane of the sink has stopped; empty while all move. */
    public String stoppage(String sink) {
        return lanesOf(sink).stream()
                .map(each -> each.lane().gauge().stoppage())
                .filter(why -> !why.isEmpty())
                .findFirst()
                .orElse("");
    }

    /**
     * Runs the action on the lane's sink while no lane of that sink delivers.
     *
     * @throws UnavailableException if the sink cannot be reached
     */
    public <T> T inTurn(String sink, Function<LaneSink, T> action) {
        return lanesOf(sink).get(0).turns().take(grant -> {
            Progress unused = grant.progress().get();
            return action.apply(grant.sink());
        });
    }

    /** The progress of the sink's slowest lane in that source; null if one has none. */
    public @Nullable SourceProgress slowest(String sink, String source) {
        SourceProgress slowest = null;
        for (SourceProgress progress : delivered(sink, source)) {
            if (progress == null) {
                return null;
            }
            slowest = slowest == null || slowest.includes(progress) ? progress : slowest;
        }
        return slowest;
    }

    /** The sources that the sink had progress in when its lanes began, also those that have left the configuration. */
    public Set<String> sourcesFound(String sink) {
        return lanesOf(sink).stream()
                .flatMap(each -> each.lane().firstFound().getNow(Progress.NONE).sources().keySet().stream())
                .collect(Collectors.toSet());
    }

    List<@Nullable SourceProgress> delivered(String sink, String source) {
        List<@Nullable SourceProgress> all = new ArrayList<>();
        lanesOf(sink).forEach(each -> all.add(each.lane().delivered().of(source)));
        return all;
    }

    private List<LaneAccess> lanesOf(String sink) {
        return lanes.stream().filter(each -> each.sink().equals(sink)).toList();
    }

    static ChangeTail all(List<? extends ChangeTail> tails) {
        return new ChangeTail() {
            @Override
            public void catchUp(Consumer<ChangeView> consumer) {
                tails.forEach(tail -> tail.catchUp(consumer));
            }

            @Override
            public void close() {
                CloseHelper.closeAll(tails);
            }
        };
    }
}
