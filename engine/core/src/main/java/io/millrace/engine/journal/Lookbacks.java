package io.millrace.engine.journal;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.sql.TableName;
import io.millrace.engine.thread.Daemons;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.agrona.IoUtil;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gets what a source logged just before its journal begins, and keeps that in the journal's folder. Readers that need
 * about as much share one reading of the server's log. Any thread may call it.
 */
public final class Lookbacks {
    private static final Logger LOG = LoggerFactory.getLogger(Lookbacks.class);
    private static final Executor THREADS = Executors.newCachedThreadPool(Daemons.named("lookback"));
    private static final Executor AFTER_A_PAUSE = CompletableFuture.delayedExecutor(1, TimeUnit.SECONDS, THREADS);
    private static final int TRIES = 4;

    private final String source;
    private final Path directory;
    private final long maxBytes;

    /** By span, those who have asked for the latest place. A long span must not hold up a short one. */
    private final Map<Long, Readers> readers = new HashMap<>();

    private volatile Lookback.@Nullable Server server;
    private volatile boolean stopped;
    private volatile boolean mayHaveFiles = true;

    private static final class Readers {
        final String place;
        final List<Predicate<TableName>> tables = new CopyOnWriteArrayList<>();
        CompletableFuture<?> last = CompletableFuture.completedFuture(null);

        /** How many of them had asked when the server last failed. */
        volatile int failed;

        Readers(String place) {
            this.place = place;
        }
    }

    Lookbacks(String source, Path directory, long maxBytes) {
        this.source = source;
        this.directory = directory;
        this.maxBytes = maxBytes;
    }

    /** Says where they come from. Until then there are none. */
    public void readFrom(Lookback.Server next) {
        server = next;
    }

    /** Leaves those that fail from now on unanswered, so that a reader tries again at the next start and notes no gap. */
    public void stop() {
        stopped = true;
    }

    /** Completes with a file that the caller must close, or with none if the server cannot give it. */
    public synchronized CompletableFuture<Optional<LookbackFile>> open(Lookback wanted) {
        if (server == null) {
            return CompletableFuture.completedFuture(Optional.empty());
        }
        Readers known = readers.get(wanted.spanMicros());
        Readers all = known != null && known.place.equals(wanted.place()) ? known : new Readers(wanted.place());
        readers.put(wanted.spanMicros(), all);
        all.tables.add(wanted.tables());
        int number = all.tables.size();
        CompletableFuture<Optional<LookbackFile>> opened = all.last
                .handle((done, failure) -> number)
                .thenComposeAsync(turn -> attempt(wanted, all, number, TRIES), THREADS);
        all.last = opened;
        return opened;
    }

    private CompletableFuture<Optional<LookbackFile>> attempt(Lookback wanted, Readers all, int number, int tries) {
        List<Predicate<TableName>> tables = List.copyOf(all.tables);
        Optional<LookbackFile> file = Optional.empty();
        try {
            file = LookbackFile.find(directory, wanted);
            if (file.isEmpty() && number > all.failed) {
                Lookback shared = wanted.of(table -> tables.stream().anyMatch(each -> each.test(table)));
                file = Optional.of(
                        LookbackFile.fetch(directory, shared, requireNonNull(server), room(directory, maxBytes)));
                mayHaveFiles = true;
            }
        } catch (IOException | RuntimeException e) {
            if (stopped) {
                return new CompletableFuture<>();
            }
            if (tries > 1 && (e instanceof IOException || e instanceof UnavailableException)) {
                return CompletableFuture.completedFuture(tries - 1)
                        .thenComposeAsync(left -> attempt(wanted, all, number, left), AFTER_A_PAUSE);
            }
            all.failed = tables.size();
            warn(source, e);
        }
        return CompletableFuture.completedFuture(file);
    }

    /** The same for a journal's folder that is only read. What it lacks, the server writes into a temporary folder. */
    public static Optional<LookbackFile> open(
            String source, Path directory, Lookback wanted, Lookback.@Nullable Server server) {
        try {
            Optional<LookbackFile> stored = LookbackFile.find(directory, wanted);
            if (stored.isPresent() || server == null) {
                return stored;
            }
            Path folder = Files.createTempDirectory("millrace-lookback");
            try {
                return Optional.of(LookbackFile.fetch(folder, wanted, server, room(folder, Long.MAX_VALUE)));
            } finally {
                IoUtil.delete(folder.toFile(), true);
            }
        } catch (IOException | MillraceException | CancellationException e) {
            warn(source, e);
            return Optional.empty();
        }
    }

    private static long room(Path folder, long maxBytes) {
        return Math.min(maxBytes, folder.toFile().getUsableSpace() / 2);
    }

    private static void warn(String source, Exception why) {
        LOG.warn(
                "What source {} logged just before the start cannot be read, so keys whose partners may lie"
                        + " there are not reported: {}",
                source,
                why.getMessage());
    }

    /** Deletes the files that were written by that time. Until then a replay may want them. */
    void deleteWrittenBy(long timeMs) {
        try {
            mayHaveFiles = mayHaveFiles && LookbackFile.deleteWrittenBy(directory, timeMs);
        } catch (IOException e) {
            LOG.debug("the look-backs of source {} stay for now", source, e);
        }
    }
}
