package io.millrace.engine.pipeline;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.journal.DiskFaultException;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.reconcile.Stalls;
import io.millrace.engine.source.SourceRun;
import io.millrace.engine.source.SourceSnapshots;
import io.millrace.engine.source.TimeStanding;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A pipeline's sources, started and stopped together. The supervising thread owns it; any thread may ask for a time. */
final class RunningSources {
    private static final Duration STOP_LIMIT = Duration.ofSeconds(5);

    private final List<SourceRun> runs = new ArrayList<>();
    private final List<CompletableFuture<Void>> streaming = new ArrayList<>();
    private final Map<String, Supplier<TimeStanding>> times = new ConcurrentHashMap<>();
    private final SourceStops stops;

    /** The map has the sources that stay stopped, and why. */
    RunningSources(List<String> names, Map<String, Throwable> abandoned, Consumer<Throwable> onFailure) {
        stops = new SourceStops(names, onFailure);
        names.stream()
                .filter(abandoned::containsKey)
                .forEach(name -> stops.failed(name, requireNonNull(abandoned.get(name))));
    }

    /** Takes what stops the source that writes that journal. */
    Consumer<Throwable> onFailureOf(Journal journal) {
        // The JVM reports a fault on a mapped file late, wherever the thread then is.
        return failure -> stops.failed(
                journal.source(),
                failure instanceof InternalError fault ? new DiskFaultException(journal.directory(), fault) : failure);
    }

    void add(SourceRun run) {
        runs.add(run);
    }

    /** In the order of the settings. */
    List<SourceRun> all() {
        return List.copyOf(runs);
    }

    List<SourceSnapshots> snapshots() {
        return runs.stream().map(SourceRun::snapshots).toList();
    }

    /** Has that source journal its time from now on, and tells how that stands. */
    Supplier<TimeStanding> keepTime(String source) {
        return times.computeIfAbsent(source, name -> {
            CompletableFuture<String> stopped = stops.reason(name);
            Supplier<TimeStanding> time = runs.stream()
                    .filter(run -> run.snapshots().source().equals(name))
                    .findFirst()
                    .orElseThrow()
                    .keepTime();
            return () -> stopped.isDone() ? Stalls.ofStopped(stopped.join()) : time.get();
        });
    }

    /** Starts them, and runs the action whenever one has stopped. */
    void start(Runnable onStop) {
        for (SourceRun run : runs) {
            CompletableFuture<String> stopped = stops.reason(run.snapshots().source());
            if (!stopped.isDone()) {
                run.start();
            }
            CompletableFuture<Void> settled = run.streaming().copy();
            streaming.add(settled);
            CompletableFuture<?> unused = stopped.thenAccept(why -> {
                run.gauge().stop(why);
                if (stops.lastFailure() == null) {
                    settled.complete(null);
                }
                onStop.run();
            });
        }
    }

    /** Completes when each is streaming or has stopped. */
    CompletableFuture<Void> streaming() {
        return CompletableFuture.allOf(streaming.toArray(CompletableFuture<?>[]::new));
    }

    /** Ends what is left of those that have stopped, and returns the last one's failure once all have. */
    @Nullable
    Throwable endStopped() {
        for (SourceRun run : runs) {
            SourceSnapshots snapshots = run.snapshots();
            if (!snapshots.isClosed() && stops.reason(snapshots.source()).isDone()) {
                run.stop();
                snapshots.close();
            }
        }
        return stops.lastFailure();
    }

    void logLastFailure() {
        stops.logLast();
    }

    /** Ends them all, and tells whether they have let go of the journals. */
    boolean stop() {
        runs.forEach(SourceRun::stop);
        snapshots().forEach(SourceSnapshots::close);
        return runs.stream().allMatch(run -> run.join(STOP_LIMIT));
    }
}
