package io.millrace.engine.status;

import io.millrace.engine.error.Uris;
import io.millrace.engine.lane.Bottleneck;
import io.millrace.engine.lane.Lag;
import io.millrace.engine.lane.Lane;
import io.millrace.engine.lane.LaneCounters;
import io.millrace.engine.lane.LaneGauge;
import io.millrace.engine.lane.LaneLoad;
import io.millrace.engine.status.PipelineStatus.LaneStatus;
import io.millrace.engine.status.PipelineStatus.SourceStatus;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Follows one lane's figures, and tells what holds it back. The supervising thread samples it; any thread may ask. */
final class LaneMonitor {
    /** The bottleneck goes by fewer readings than the rates, so that it follows a new cause quickly. */
    private static final int RECENT_READINGS = 5;

    /** The backlog is sampled only where brokers report it. Elsewhere counting it would read the journals. */
    private record Reading(long changes, long writes, long backlog, LaneLoad load) {}

    private final String sink;
    private final String name;
    private final LaneGauge gauge;
    private final Lane.Parts parts;
    private final RecentReadings<Reading> samples;

    LaneMonitor(String sink, String name, LaneGauge gauge, Lane.Parts parts) {
        this.sink = sink;
        this.name = name;
        this.gauge = gauge;
        this.parts = parts;
        LaneCounters counters = parts.meters().counters();
        samples = new RecentReadings<>(() -> new Reading(
                counters.changes(),
                counters.writes(),
                gauge.hasReportedLag() ? gauge.lag(1).changes() : 0,
                gauge.load()));
    }

    void sample() {
        samples.takeIfDue();
    }

    PipelineHealth.LaneHealth health() {
        return new PipelineHealth.LaneHealth(
                sink,
                name,
                Uris.withoutSecrets(gauge.stoppage()),
                parts.meters().counters().deadLetters(),
                parts.meters().latency().totals());
    }

    /** It is one of that many lanes. */
    LaneStatus status(List<SourceStatus> sources, int lanes) {
        long sourceLagMs = sources.stream().mapToLong(SourceStatus::lagMs).max().orElse(0);
        Lag lag = gauge.lag(lanes);
        RecentReadings.Period<Reading> window = samples.window();
        LaneGauge.State state = gauge.state();
        // It is not the lane's doing that a batch waits out its maxDelay, or a record a silent broker.
        long excusedMs = parts.settings().maxDelay().toMillis() + (gauge.hasReportedLag() ? sourceLagMs : 0);
        boolean hasBacklog = lag.waitedMs() - excusedMs >= PipelineStatus.BEHIND_MS;
        Bottleneck stop = stoppedBy(state, window);
        Bottleneck bottleneck = stop != null
                ? stop
                : hasBacklog ? slowest(window) : sourceLagMs >= PipelineStatus.BEHIND_MS ? Bottleneck.SOURCE : null;
        return new LaneStatus(
                sink,
                name,
                state.name().toLowerCase(Locale.ROOT),
                Math.max(lag.ms(), sourceLagMs),
                lag.changes(),
                window.last().changes(),
                window.last().writes(),
                window.rate(Reading::changes),
                window.rate(Reading::writes),
                parts.deadLetters().openCount(),
                parts.deadLetters().setAside().status(),
                Uris.withoutSecrets(gauge.problem()),
                bottleneck == null ? "" : bottleneck.label(),
                stop != null ? null : catchUp(hasBacklog ? lag.changes() : 0, window, sources),
                gauge.mayEvictAppends(),
                parts.meters().latency().history());
    }

    private static @Nullable Bottleneck stoppedBy(LaneGauge.State state, RecentReadings.Period<Reading> window) {
        return switch (state) {
            case PAUSED -> Bottleneck.PAUSED;
            case CONNECTING -> Bottleneck.SINK;
            case UNAVAILABLE ->
                window.last().load().slowerPartSince(window.first().load());
            case RUNNING, THROTTLED -> null;
        };
    }

    private static Bottleneck slowest(RecentReadings.Period<Reading> window) {
        return LaneLoad.slowest(window.readings().stream()
                .skip(Math.max(0, window.readings().size() - RECENT_READINGS))
                .map(Reading::load)
                .toList());
    }

    private @Nullable Long catchUp(long backlog, RecentReadings.Period<Reading> window, List<SourceStatus> sources) {
        Long seconds;
        if (backlog == 0) {
            seconds = 0L;
        } else if (gauge.hasReportedLag()) {
            seconds = CatchUp.of(backlog, -window.perSecond(Reading::backlog));
        } else {
            seconds = CatchUp.ofLane(backlog, window.perSecond(Reading::changes), sources);
        }
        for (SourceStatus source : sources) {
            seconds = CatchUp.later(seconds, source.catchUpSeconds());
        }
        return seconds;
    }
}
