package io.millrace.engine.reconcile;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.journal.JournalFiles;
import io.millrace.engine.position.AlertPosition;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads the windows' alerts back from their journal, as any release has written it. It changes no file. */
final class JournalledAlerts {
    private static final Logger LOG = LoggerFactory.getLogger(JournalledAlerts.class);

    private JournalledAlerts() {}

    static boolean existIn(Path folder) {
        return !segments(folder).isEmpty();
    }

    /** Gives the consumer all that the journal in that folder still holds, in order. */
    static void read(Path folder, Consumer<Alert> consumer) {
        ChangeCursor cursor = new ChangeCursor((source, db, table) -> !table.isEmpty(), null);
        ChangeView view = new ChangeView();
        AtomicBoolean consuming = new AtomicBoolean();
        try {
            JournalFiles.read(segments(folder), (bytes, offset, limit) -> {
                cursor.wrap(bytes, offset, limit);
                while (cursor.next(view)) {
                    AlertPosition position = (AlertPosition)
                            view.transaction().progressAt(view.version()).position();
                    if (position.offset() == 1) {
                        consuming.set(true);
                        consumer.accept(AlertTable.alertOf(position.number(), view.rows()));
                        consuming.set(false);
                    }
                }
            });
        } catch (IOException e) {
            throw unreadable(folder, e);
        } catch (MillraceException e) {
            if (consuming.get()) {
                throw e;
            }
            LOG.warn("The open alerts in {} are read only up to a fault in their journal: {}", folder, e.getMessage());
        }
    }

    private static List<Path> segments(Path folder) {
        try {
            return Files.isDirectory(folder) ? JournalFiles.in(folder) : List.of();
        } catch (IOException e) {
            throw unreadable(folder, e);
        }
    }

    private static MillraceException unreadable(Path folder, IOException e) {
        return new MillraceException(
                "The alerts in " + folder + " cannot be read: " + e + ". Check their permissions.", e);
    }
}
