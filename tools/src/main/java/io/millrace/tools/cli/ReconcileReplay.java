package io.millrace.tools.cli;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.mysql.replication.BinlogLookback;
import io.millrace.engine.reconcile.OfflineReconciliation;
import io.millrace.engine.reconcile.Reconciler;
import io.millrace.engine.source.LogFileReader;
import io.millrace.rules.reconcile.ReconcileSpec;
import io.millrace.tools.config.Config;
import io.millrace.tools.config.ReconcileConfig;
import io.millrace.tools.wiring.Wiring;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;

/** Runs reconciliations on a replay's files, and hands their alerts to its rules. The command's thread owns it. */
final class ReconcileReplay {
    private final Config config;
    private final LogFileReader logs;
    private final Map<String, List<Path>> files;
    private final Replay replay;
    private final Predicate<ChangeView> wanted;
    private final long untilMicros;

    /**
     * Takes each source's files. The changes before the wanted alerts are read too: leaving one out could make its
     * other side look missing.
     */
    ReconcileReplay(
            Config config,
            LogFileReader logs,
            Map<String, List<Path>> files,
            Replay replay,
            Predicate<ChangeView> wanted,
            long untilMicros) {
        this.config = config;
        this.logs = logs;
        this.files = files;
        this.replay = replay;
        this.wanted = wanted;
        this.untilMicros = untilMicros;
    }

    /** Says how it ended on standard error. False if the files lack what it needs. */
    boolean run(ReconcileConfig reconciliation) {
        String title = "Reconciliation " + reconciliation.name();
        ReconcileSpec spec = reconciliation.compiled().spec();
        Map<String, List<Path>> own = new TreeMap<>(files);
        own.keySet().retainAll(reconciliation.sources());
        for (String source : reconciliation.sources()) {
            if (own.containsKey(source) || !(isRead(spec.left(), source) || isRead(spec.right(), source))) {
                continue;
            }
            if (own.isEmpty()
                    || source.equals(spec.left().source())
                    || source.equals(spec.right().source())) {
                Failures.print(title + " is left out, since there is no file of its source " + source
                        + ". Name that journal's folder too, or choose with --rule.");
                return false;
            }
            Failures.print(title + " has no file of source " + source + ", so rows from there will look missing.");
        }
        OfflineReconciliation.Result result = OfflineReconciliation.run(
                Wiring.reconciliation(config, reconciliation),
                logs,
                own,
                source -> config.sources().stream()
                        .filter(each -> each.name().equals(source))
                        .map(BinlogLookback::new)
                        .findFirst()
                        .orElse(null),
                untilMicros,
                alert -> {
                    if (wanted.test(alert)) {
                        replay.accept(alert);
                    }
                },
                replay::report);
        Reconciler.Figures figures = result.figures();
        Failures.print(String.format(
                Locale.ROOT,
                "%s: %d matched, %d missing, %d mismatched, %s%d resolved, and %d still open at %s%s.",
                title,
                figures.matched(),
                figures.missing(),
                figures.mismatched(),
                unlessZero(figures.duplicate(), "duplicate") + unlessZero(figures.unjudged(), "unjudged"),
                figures.resolved(),
                figures.open(),
                Instant.EPOCH.plusNanos(result.reachedMicros() * 1000),
                result.reachedMicros() > untilMicros ? "" : ", where source " + result.slowestSource() + " ends"));
        return true;
    }

    /** The source of {@code confirm} is only asked. */
    private static boolean isRead(ReconcileSpec.Side side, String source) {
        return side.source() == null || source.equals(side.source());
    }

    private static String unlessZero(long count, String kind) {
        return count == 0 ? "" : count + " " + kind + ", ";
    }
}
