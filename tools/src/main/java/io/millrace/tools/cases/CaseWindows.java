package io.millrace.tools.cases;

import io.millrace.engine.api.Op;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.lane.TimedRules;
import io.millrace.engine.reconcile.OfflineWindows;
import io.millrace.engine.timeline.CommitTime;
import io.millrace.engine.timeline.TimelinePosition;
import io.millrace.engine.write.Writes;
import io.millrace.rules.reconcile.Reconciliation;
import io.millrace.tools.config.Config;
import io.millrace.tools.config.ReconcileConfig;
import java.util.function.Consumer;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/** One reconciliation during one case. Its windows are opened by the first change of a side. One thread owns it. */
final class CaseWindows implements AutoCloseable {
    private final Config config;
    private final ReconcileConfig reconciliation;
    private final Reconciliation compiled;
    private final Consumer<ChangeView> alerts;
    private final Consumer<Writes.Failure> failures;
    private @Nullable OfflineWindows windows;

    /** The compiled one is that reconciliation with the case's database. */
    CaseWindows(
            Config config,
            ReconcileConfig reconciliation,
            Reconciliation compiled,
            Consumer<ChangeView> alerts,
            Consumer<Writes.Failure> failures) {
        this.config = config;
        this.reconciliation = reconciliation;
        this.compiled = compiled;
        this.alerts = alerts;
        this.failures = failures;
    }

    void accept(ChangeView change, long micros) {
        if (change.op() == Op.SNAPSHOT
                || !compiled.spec().watches(change.source(), change.db() + "." + change.table())) {
            return;
        }
        if (windows == null) {
            windows = new OfflineWindows(
                    folder -> compiled.open(
                            folder,
                            config.journal().retain(),
                            rules -> TimedRules.of(rules, reconciliation.ruleTimeout())),
                    alerts);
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
