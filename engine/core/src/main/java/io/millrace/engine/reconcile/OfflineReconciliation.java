package io.millrace.engine.reconcile;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.journal.Lookback;
import io.millrace.engine.source.LogFileReader;
import io.millrace.engine.timeline.Timeline;
import io.millrace.engine.write.Writes;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Runs a reconciliation on files, with windows of its own in a temporary folder. The calling thread owns it. */
public final class OfflineReconciliation {

    /**
     * How it ended.
     *
     * @param reachedMicros the time up to which windows were closed; 0 if the files tell none
     * @param slowestSource the source whose files end there
     */
    public record Result(Reconciler.Figures figures, long reachedMicros, String slowestSource) {}

    private final OfflineWindows windows;
    private final Reconciler reconciler;
    private final Timeline timeline;

    private OfflineReconciliation(OfflineWindows windows, Timeline timeline) {
        this.windows = windows;
        this.timeline = timeline;
        reconciler = windows.reconciler();
        reconciler.follow(timeline);
    }

    /**
     * Reads each source's files until those of one end, or the time is past {@code untilMicros}.
     *
     * @param servers by source, where the partners from before its journal are read
     * @param alerts gets each alert in order, as a change of {@link AlertTable}
     * @param failures gets what would be a dead letter
     */
    public static Result run(
            ReconcilePlan plan,
            LogFileReader logs,
            Map<String, List<Path>> files,
            Function<String, Lookback.@Nullable Server> servers,
            long untilMicros,
            Consumer<ChangeView> alerts,
            BiConsumer<ChangeView, Writes.Failure> failures) {
        try (OfflineWindows windows = new OfflineWindows(plan.windows(), alerts);
                Timeline timeline =
                        Timeline.ofFiles(logs, files, new SideTables(plan), false, plan.within(), servers)) {
            return new OfflineReconciliation(windows, timeline).read(untilMicros, failures);
        }
    }

    private Result read(long untilMicros, BiConsumer<ChangeView, Writes.Failure> failures) {
        while (!timeline.isWaiting()) {
            boolean found = timeline.next();
            if (timeline.watermarkMicros() > untilMicros) {
                break;
            }
            if (found) {
                ChangeView change = timeline.change();
                reconciler.accept(change, timeline.moment()).forEach(failure -> failures.accept(change, failure));
            }
            if (reconciler.isFull()) {
                windows.report(timeline.place());
            }
        }
        long reachedMicros = Math.min(timeline.watermarkMicros() - 1, untilMicros) + 1;
        reconciler.advance(reachedMicros);
        windows.report(timeline.place());
        return new Result(reconciler.figures(), reachedMicros, timeline.slowestSource());
    }
}
