package io.millrace.engine.status;

import io.millrace.engine.error.StoppingException;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.lane.Lane;
import io.millrace.engine.lane.LaneGauge;
import io.millrace.engine.partitioned.GroupMember;
import io.millrace.engine.position.Partitions;
import io.millrace.engine.reconcile.ReconcileStage;
import io.millrace.engine.resync.Resyncs;
import io.millrace.engine.source.SourceGauge;
import io.millrace.engine.source.SourceSnapshots;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads the gauges of one run's stages. The supervising thread fills it and samples it; any thread may ask. */
public final class StatusCollector {
    private final List<SourceMonitor> sources = new ArrayList<>();
    private final List<LaneMonitor> lanes = new ArrayList<>();
    private final List<SourceSnapshots> snapshots = new ArrayList<>();
    private final List<ReconcileStage> reconciliations = new CopyOnWriteArrayList<>();
    private volatile Resyncs resyncs = Resyncs.NONE;
    private volatile boolean closed;

    public void add(SourceGauge gauge, Journal journal, SourceSnapshots own) {
        sources.add(new SourceMonitor(gauge, journal));
        snapshots.add(own);
    }

    public void add(String sink, String lane, LaneGauge gauge, Lane.Parts parts) {
        lanes.add(new LaneMonitor(sink, lane, gauge, parts));
    }

    public void add(GroupMember member) {
        sources.add(new SourceMonitor(member));
    }

    public void add(ReconcileStage reconciliation) {
        reconciliations.add(reconciliation);
    }

    public void remove(ReconcileStage reconciliation) {
        reconciliations.remove(reconciliation);
    }

    public void add(Resyncs own) {
        resyncs = own;
    }

    public void sample() {
        sources.forEach(SourceMonitor::sample);
        lanes.forEach(LaneMonitor::sample);
    }

    /** Null once it is closed. */
    public @Nullable PipelineHealth health() {
        return closed
                ? null
                : new PipelineHealth(
                        sources.stream().map(SourceMonitor::health).toList(),
                        lanes.stream().map(LaneMonitor::health).toList());
    }

    public Map<String, String> stoppedSources() {
        return sources.stream()
                .filter(source -> !closed && source.hasStopped())
                .map(SourceMonitor::health)
                .collect(Collectors.toUnmodifiableMap(
                        PipelineHealth.SourceHealth::name, PipelineHealth.SourceHealth::stoppage));
    }

    public synchronized PipelineStatus status() {
        if (closed) {
            throw new StoppingException();
        }
        List<PipelineStatus.SourceStatus> ofSources =
                sources.stream().map(SourceMonitor::status).toList();
        return new PipelineStatus(
                ofSources,
                lanes.stream().map(lane -> lane.status(ofSources, lanes.size())).toList(),
                reconciliations.stream().map(ReconcileStage::status).toList(),
                snapshots.stream().flatMap(each -> each.status().stream()).toList(),
                resyncs.status());
    }

    public static List<String> partitionsOf(GroupMember member) {
        return member.ownership().owned().stream()
                .map(each -> Partitions.topicOf(each.source()) + "/" + Partitions.numberOf(each.source()))
                .toList();
    }

    /** Waits until nobody reads the journals for it. */
    public synchronized void close() {
        closed = true;
    }
}
