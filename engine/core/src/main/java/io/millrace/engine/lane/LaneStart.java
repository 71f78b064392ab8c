package io.millrace.engine.lane;

import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.SettingsException;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourceKind;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.write.RecoverableSink.Remains;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Where a lane starts reading, given what its sink holds.
 *
 * @param healing whether the sink has lost data, which is now written again
 * @param history what the lane had passed before that loss
 */
record LaneStart(Progress from, boolean healing, History history) {
    private static final Logger LOG = LoggerFactory.getLogger(LaneStart.class);

    /**
     * Compares what the sink holds with what it was known to hold. If that shows a loss which the tables must mend, they are
     * asked for before it returns.
     *
     * @param reached how far the lane had come, which may be later than what the sink was sure to hold
     */
    static LaneStart decide(
            LaneContext lane, Progress stored, Remains remains, LocalCheckpoint checkpoint, Progress reached) {
        refuseRenamedSource(lane, stored);
        Progress known = checkpoint.progress();
        History unfinished = checkpoint.history();
        List<String> losses = new ArrayList<>();
        Progress furthest = stored;
        for (String source : lane.input().names()) {
            SourceProgress had = known.of(source);
            SourceProgress has = stored.of(source);
            if (had != null && (has == null || isBehind(has, had))) {
                losses.add("for source %s it had %s, and now has %s"
                        .formatted(source, place(source, had), has == null ? "no progress" : place(source, has)));
                furthest = furthest.with(source, Objects.requireNonNullElse(reached.of(source), had));
            }
        }
        if (losses.isEmpty()) {
            return new LaneStart(stored, isHealing(lane.input(), stored, unfinished), unfinished);
        }
        String loss = lane.label() + " has lost data: " + String.join("; ", losses) + ".";
        return switch (lane.settings().onReset()) {
            case REWRITE -> {
                LOG.warn(
                        "{} It is rewritten from the {}{} (onReset: rewrite).",
                        loss,
                        lane.input().medium(),
                        lane.mirrors().readsTables() ? " and the tables" : "");
                yield new Recovery(lane, stored, remains, reached, unfinished).begin();
            }
            case RESUME -> {
                LOG.warn("{} What it lost stays missing (onReset: resume).", loss);
                yield new LaneStart(furthest, false, unfinished);
            }
            case STOP ->
                throw new MillraceException(loss + " The pipeline stops (onReset: stop). Restore the sink's data,"
                        + " or set onReset to rewrite or resume.");
        };
    }

    /** Only history may be missing from a journal. One that lacks later changes must be pulled again. */
    private static boolean isHealing(LaneInput input, Progress stored, History history) {
        return !history.isPassedBy(stored, input.names())
                && input.names().stream()
                        .allMatch(source -> input.beginningAfter(
                                        source, stored.union(history.end()).of(source))
                                == null);
    }

    private static String place(String source, SourceProgress progress) {
        return SourceKind.of(source).describe(progress);
    }

    private static boolean isBehind(SourceProgress has, SourceProgress had) {
        return has.journalId().equals(had.journalId()) ? has.version() < had.version() : !has.includes(had);
    }

    /** A renamed source would start afresh, and repeat or miss changes. */
    private static void refuseRenamedSource(LaneContext lane, Progress stored) {
        List<String> names = lane.input().names().stream()
                .filter(name -> SourceKind.of(name).isCommitted())
                .toList();
        List<String> gone = stored.sources().keySet().stream()
                .filter(name -> !names.contains(name))
                .filter(name ->
                        SourceKind.of(name).isCommitted() && SourceKind.of(name).isAlwaysRead())
                .toList();
        List<String> fresh =
                names.stream().filter(name -> stored.of(name) == null).toList();
        if (!gone.isEmpty() && !fresh.isEmpty()) {
            throw new SettingsException(
                    ("%s holds progress for source %s, which is no longer configured, and none for %s."
                                    + " If it was renamed, change the name back. If it was replaced, run once with both, then remove the old one.")
                            .formatted(lane.label(), gone.get(0), fresh.get(0)));
        }
    }

    /** The progress to go on from, without sources that are no longer configured. */
    Progress of(LaneInput input) {
        // A worker that waits for its partitions must not wipe out where it stood in them.
        return input.names().isEmpty() ? from : from.only(Set.copyOf(input.names()));
    }
}
