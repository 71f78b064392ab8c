package io.millrace.engine.lane;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.engine.error.MillraceException;
import io.millrace.engine.position.Progress;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The lane's own note of how far its sink had come, in {@code dataDir}. The sink's progress decides where a lane goes
 * on; the note only shows when the sink has lost data, and frees the journal while the sink is away. It may trail the
 * sink, and never leads it. The sink stage's thread owns it.
 */
final class Bookmark {
    private static final Logger LOG = LoggerFactory.getLogger(Bookmark.class);
    private static final long SAVE_INTERVAL_NS = TimeUnit.SECONDS.toNanos(1);

    private final Path file;
    private final List<LaneSource> sources;
    private Progress progress;
    private Progress saved;
    private long savedNs = System.nanoTime() - SAVE_INTERVAL_NS;

    Bookmark(Path file, List<LaneSource> sources) {
        this.file = file;
        this.sources = sources;
        saved = load(file);
        progress = saved;
        moveTo(saved);
    }

    private static Progress load(Path file) {
        try {
            // A power cut can leave it empty.
            String text = Files.exists(file) ? new String(Files.readAllBytes(file), UTF_8).trim() : "";
            return text.isEmpty() ? Progress.NONE : Progress.fromJson(text, file.toString());
        } catch (IOException e) {
            throw new MillraceException(file + " cannot be read: " + e.getMessage() + ". Check its permissions.", e);
        }
    }

    Progress progress() {
        return progress;
    }

    void moveTo(Progress next) {
        progress = next;
        sources.forEach(source -> source.hold().moveTo(next.of(source.name())));
    }

    void saveIfDue(long nowNs) {
        if (nowNs - savedNs >= SAVE_INTERVAL_NS && !progress.equals(saved)) {
            savedNs = nowNs;
            save();
        }
    }

    /** A lane that has delivered nothing leaves no file, so that it can still be renamed. */
    void save() {
        if (progress.equals(saved)) {
            return;
        }
        Path draft = file.resolveSibling(file.getFileName() + ".new");
        try {
            Files.writeString(draft, progress.toJson() + "\n");
            Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
            saved = progress;
        } catch (IOException e) {
            // On a full disk the lane must go on, since that is what frees the journal.
            LOG.debug("{} cannot be written", file, e);
        }
    }
}
