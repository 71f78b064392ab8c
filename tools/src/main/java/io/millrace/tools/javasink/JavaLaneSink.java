package io.millrace.tools.javasink;

import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.position.Progress;
import io.millrace.engine.write.LaneSink;
import io.millrace.engine.write.Outcome;
import io.millrace.engine.write.Write;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/**
 * Gives a lane's batches to a user's sink, and then stores the progress in a file. Calls follow one another, so its state
 * passes between the sink stage's thread and the sink's own with their futures.
 */
public final class JavaLaneSink implements LaneSink {
    private final SinkThread sink;
    private final Path file;
    private volatile @Nullable Progress stored;

    /** What the sink has taken of the batch that is out. The lane commits it again after a rejection. */
    private final Set<Write> taken = new HashSet<>();

    private Progress takenAt = Progress.NONE;

    /** Instantiates the user's class, and does not open it. */
    public JavaLaneSink(String name, JavaSinkSettings settings, Path progressFile) {
        sink = new SinkThread(name, settings);
        file = progressFile;
    }

    /** The user's sink is opened by the first probe, so that one which hangs there cannot hold up the sources. */
    @Override
    public Progress open() {
        Progress progress = stored;
        if (progress == null) {
            progress = load();
            stored = progress;
        }
        return progress;
    }

    @Override
    public CompletableFuture<Outcome> commit(List<Write> writes, Progress progress) {
        if (!progress.equals(takenAt)) {
            taken.clear();
            takenAt = progress;
        }
        // Whatever follows a write that is new goes again, so that each key still ends on its last write.
        List<Write> rest = writes.stream().dropWhile(taken::contains).toList();
        int skipped = writes.size() - rest.size();
        return sink.give(rest).thenApply(rejections -> {
            if (rejections.isEmpty()) {
                save(progress);
                taken.clear();
                return Outcome.DONE;
            }
            taken.addAll(rest);
            rejections.forEach(rejection -> taken.remove(rest.get(rejection.index())));
            return new Outcome.Rejected(rejections.stream()
                    .map(rejection -> new Outcome.Rejection(skipped + rejection.index(), rejection.reason()))
                    .toList());
        });
    }

    @Override
    public List<Outcome.Rejection> apply(List<Write> writes) {
        try {
            return sink.give(writes).join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }

    @Override
    public CompletableFuture<Outcome> probe() {
        return sink.give(List.of()).thenApply(none -> Outcome.DONE);
    }

    @Override
    public Progress resumePoint() {
        return open();
    }

    @Override
    public void close() {
        sink.close();
    }

    private Progress load() {
        try {
            // A power cut can leave it empty. The lane then goes on from its own note, which never leads the sink.
            String text = Files.exists(file) ? new String(Files.readAllBytes(file), StandardCharsets.UTF_8).trim() : "";
            return text.isEmpty() ? Progress.NONE : Progress.fromJson(text, file.toString());
        } catch (IOException e) {
            throw new MillraceException(file + " cannot be read: " + e + ". Check its permissions.", e);
        }
    }

    private void save(Progress progress) {
        Path draft = file.resolveSibling(file.getFileName() + ".new");
        try {
            Files.writeString(draft, progress.toJson() + "\n");
            Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
            stored = progress;
        } catch (IOException e) {
            throw new UnavailableException(file + " cannot be written: " + e + ". Check that its disk has room.", e);
        }
    }
}
