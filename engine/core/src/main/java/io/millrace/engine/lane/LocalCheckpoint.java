package io.millrace.engine.lane;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.file.SmallFiles;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.ProgressFile;
import io.millrace.engine.thread.Scheduler;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The lane's own record of how far its sink had come, in {@code dataDir}. The sink's progress decides where a lane goes
 * on; this only shows when the sink has lost data, and frees the journal while the sink is away. It may trail the
 * sink, and never leads it. Beside it lies the {@link History} of a loss, until the lane has passed that. The sink stage's thread owns it.
 */
final class LocalCheckpoint {
    private static final Logger LOG = LoggerFactory.getLogger(LocalCheckpoint.class);
    private static final long SAVE_INTERVAL_NS = TimeUnit.SECONDS.toNanos(1);

    private final ProgressFile file;
    private final Path historyFile;
    private final LaneInput input;
    /** A slow disk must not hold a batch up. */
    private final Executor writer;

    private volatile Progress progress;
    private volatile Progress saved;
    private CompletableFuture<Void> saving = CompletableFuture.completedFuture(null);
    private long savedNs;
    private History history;

    LocalCheckpoint(Path file, LaneInput input, Scheduler scheduler) {
        this.file = new ProgressFile(file);
        historyFile = file.resolveSibling(file.getFileName() + ".history");
        history = History.parse(SmallFiles.read(historyFile), historyFile);
        this.input = input;
        writer = scheduler;
        savedNs = scheduler.clock().nanoTime() - SAVE_INTERVAL_NS;
        saved = this.file.get();
        progress = saved;
        input.hold(saved);
    }

    /** Any thread may ask. */
    Progress progress() {
        return progress;
    }

    void moveTo(Progress next) {
        progress = next;
        input.hold(next);
        List<String> sources = history.equals(History.NONE) ? List.of() : input.names();
        // A worker that waits for its partitions has passed nothing.
        if (!sources.isEmpty() && history.isPassedBy(next, sources)) {
            remember(History.NONE);
        }
    }

    History history() {
        return history;
    }

    /** It must come before the progress goes back, or a crash would have the lane take history for new changes. */
    void remember(History next) {
        if (next.equals(history)) {
            return;
        }
        history = next;
        try {
            if (next.equals(History.NONE)) {
                Files.deleteIfExists(historyFile);
            } else {
                SmallFiles.replaceDurably(historyFile, next.toText().getBytes(UTF_8));
            }
        } catch (IOException e) {
            // As for the progress: the lane must go on.
            LOG.warn("{} cannot be written: {}. Check that its disk has room.", historyFile, e.toString());
        }
    }

    void saveIfDue(long nowNs) {
        if (nowNs - savedNs >= SAVE_INTERVAL_NS && saving.isDone() && !progress.equals(saved)) {
            savedNs = nowNs;
            Progress due = progress;
            saving = CompletableFuture.runAsync(() -> write(due), writer);
        }
    }

    /** A lane that has delivered nothing leaves no file, so that it can still be renamed. */
    void save() {
        saving.join();
        if (!progress.equals(saved)) {
            write(progress);
        }
    }

    private void write(Progress due) {
        try {
            file.save(due);
            saved = due;
        } catch (UnavailableException e) {
            // On a full disk the lane must go on, since that is what frees the journal.
            LOG.debug("a lane's note is not saved", e);
        }
    }
}
