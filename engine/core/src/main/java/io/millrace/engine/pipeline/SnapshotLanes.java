package io.millrace.engine.pipeline;

import io.millrace.engine.change.Aim;
import io.millrace.engine.lane.Lane;
import io.millrace.engine.lane.RuleSetVersions;
import io.millrace.engine.source.SnapshotTargets;
import io.millrace.engine.sql.TableName;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The lanes that one source's snapshots wait for. Any thread may call it. */
final class SnapshotLanes implements SnapshotTargets {
    private final String source;
    private final List<PipelineSettings.LanePlan> plans;
    private final List<Lane> lanes;
    private final RuleSetVersions ruleSets;
    private final @Nullable Aim aim;
    private final boolean onlyMoving;

    SnapshotLanes(String source, List<PipelineSettings.LanePlan> plans, List<Lane> lanes, RuleSetVersions ruleSets) {
        this(source, plans, lanes, ruleSets, null, false);
    }

    private SnapshotLanes(
            String source,
            List<PipelineSettings.LanePlan> plans,
            List<Lane> lanes,
            RuleSetVersions ruleSets,
            @Nullable Aim aim,
            boolean onlyMoving) {
        this.aim = aim;
        this.onlyMoving = onlyMoving;
        this.ruleSets = ruleSets;
        this.source = source;
        this.plans = plans;
        this.lanes = lanes;
    }

    private IntStream taking(TableName table) {
        return IntStream.range(0, lanes.size())
                .filter(i -> takes(plans.get(i), table) && !(onlyMoving && isStopped(i)));
    }

    private boolean takes(PipelineSettings.LanePlan plan, TableName table) {
        return (aim == null || aim.isAt(plan.sink()))
                && ((aim != null && aim.isResync())
                        || ruleSets.newest(plan.id()).takesSnapshot(source, table.db(), table.table()));
    }

    private boolean isStopped(int lane) {
        return !lanes.get(lane).gauge().stoppage().isEmpty();
    }

    @Override
    public SnapshotTargets aimedAt(Aim rules) {
        return new SnapshotLanes(source, plans, lanes, ruleSets, rules, onlyMoving);
    }

    @Override
    public SnapshotTargets moving() {
        return new SnapshotLanes(source, plans, lanes, ruleSets, aim, true);
    }

    @Override
    public boolean isAnyStopped(TableName table) {
        return taking(table).anyMatch(this::isStopped);
    }

    @Override
    public boolean take(TableName table) {
        return taking(table).findAny().isPresent();
    }

    @Override
    public long deliveredVersion(TableName table) {
        return taking(table)
                .mapToLong(i -> lanes.get(i).deliveredVersion(source))
                .min()
                .orElse(Long.MAX_VALUE);
    }

    @Override
    public double maxRate(TableName table) {
        return taking(table)
                .mapToDouble(i -> plans.get(i).settings().maxRate())
                .filter(rate -> rate > 0)
                .min()
                .orElse(Double.POSITIVE_INFINITY);
    }
}
