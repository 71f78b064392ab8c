package io.millrace.engine.reconcile;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.timeline.TimelinePosition;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import org.agrona.IoUtil;

/** A reconciliation's windows outside a pipeline, in a temporary folder that goes with them. One thread owns it. */
public final class OfflineWindows implements AutoCloseable {
    private static final int MAX_ALERTS_AT_ONCE = 256;

    private final Path folder = temporaryFolder();
    private final Reconciler reconciler;
    private final Consumer<ChangeView> alerts;
    private long lastNumber;

    /**
     * Opens them.
     *
     * @param alerts gets each alert in order, as a change of {@link AlertTable}
     */
    public OfflineWindows(Function<Path, Reconciler> windows, Consumer<ChangeView> alerts) {
        this.alerts = alerts;
        try {
            reconciler = windows.apply(folder);
        } catch (RuntimeException e) {
            IoUtil.delete(folder.toFile(), true);
            throw e;
        }
    }

    private static Path temporaryFolder() {
        try {
            return Files.createTempDirectory("millrace-windows");
        } catch (IOException e) {
            throw new MillraceException(
                    "The windows need a temporary folder: " + e + ". Name one with java -Djava.io.tmpdir=FOLDER.", e);
        }
    }

    public Reconciler reconciler() {
        return reconciler;
    }

    /** Commits, and hands on the new alerts. */
    public void report(TimelinePosition place) {
        reconciler.commit(place);
        List<Alert> next;
        do {
            next = reconciler.alertsAfter(lastNumber, MAX_ALERTS_AT_ONCE);
            for (Alert alert : next) {
                lastNumber = alert.number();
                alerts.accept(AlertTable.changeOf(alert));
            }
        } while (!next.isEmpty());
        reconciler.forgetAlerts(lastNumber);
    }

    @Override
    public void close() {
        try {
            reconciler.close();
        } finally {
            IoUtil.delete(folder.toFile(), true);
        }
    }
}
