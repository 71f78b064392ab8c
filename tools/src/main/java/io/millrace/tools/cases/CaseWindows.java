package io.millrace.tools.cases;

import io.millrace.engine.api.Op;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.reconcile.OfflineWindows;
import io.millrace.engine.reconcile.ReconcilePlan;
import io.millrace.engine.timeline.CommitTime;
import io.millrace.engine.timeline.TimelinePosition;
import io.millrace.engine.write.Writes;
import java.util.function.Consumer;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/** One reconciliation during one case. Its windows are opened by the first change of a side. One thread owns it. */
final class CaseWindows implements AutoCloseable {
    private final ReconcilePlan plan;
    private final Consumer<ChangeView> alerts;
    private final Consumer<Writes.Failure> failures;
    private @Nullable OfflineWindows windows;

    CaseWindows(ReconcilePlan plan, Consumer<ChangeView> alerts, Consumer<Writes.Failure> failures) {
        this.plan = plan;
        this.alerts = alerts;
        this.failures = failures;
    }

    void accept(ChangeView change, long micros) {
        if (change.op() == Op.SNAPSHOT || !plan.tables().wants(change.source(), change.db(), change.table())) {
            return;
        }
        if (windows == null) {
            windows = new OfflineWindows(plan.windows(), alerts);
        }
        windows.reconciler().accept(change, new CommitTime(micros, micros)).forEach(failures);
        windows.report(TimelinePosition.NONE);
    }

    void advance(long micros) {
        if (windows != null) {
            windows.reconciler().advance(micros);
            windows.report(TimelinePosition.NONE);
        }
    }

    @Override
    public void close() {
        CloseHelper.close(windows);
    }
}
