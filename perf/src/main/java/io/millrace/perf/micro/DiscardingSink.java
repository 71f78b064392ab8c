package io.millrace.perf.micro;

import io.millrace.engine.position.Progress;
import io.millrace.engine.write.LaneSink;
import io.millrace.engine.write.Outcome;
import io.millrace.engine.write.Write;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/**
 * Takes the workload in laps, and keeps nothing. At the workload's last change it reports that it has lost everything,
 * so that the lane starts over from its journal. The lane's thread calls it as a sink, and the benchmark's thread
 * starts each lap.
 */
final class DiscardingSink implements LaneSink {
    private static final long PATIENCE_SECONDS = 120;

    private final Semaphore atStart = new Semaphore(0);
    private final Semaphore started = new Semaphore(0);
    private final Semaphore finished = new Semaphore(0);
    private long writesSoFar;
    private volatile Progress stored = Progress.NONE;
    private volatile long lastLapWrites;
    private volatile boolean retired;

    /** Waits until the lane asks where to begin, which it does before each lap. */
    void awaitLane() throws InterruptedException {
        take(atStart);
    }

    /** Lets the lane go, and returns the number of writes once it has reached the last change. */
    long runLap() throws InterruptedException {
        started.release();
        take(finished);
        return lastLapWrites;
    }

    /** Holds the lane up no longer, so that the pipeline can stop. */
    void retire() {
        retired = true;
        started.release();
    }

    @Override
    public Progress open() {
        if (!retired) {
            atStart.release();
            started.acquireUninterruptibly();
        }
        writesSoFar = 0;
        stored = Progress.NONE;
        return stored;
    }

    @Override
    public CompletableFuture<Outcome> commit(List<Write> writes, Progress progress) {
        writesSoFar += writes.size();
        if (!retired
                && !writes.isEmpty()
                && writes.get(writes.size() - 1).change().table().equals("markers")) {
            lastLapWrites = writesSoFar;
            finished.release();
            return CompletableFuture.completedFuture(Outcome.DIVERGED);
        }
        stored = progress;
        return CompletableFuture.completedFuture(Outcome.DONE);
    }

    @Override
    public List<Outcome.Rejection> apply(List<Write> writes) {
        return List.of();
    }

    @Override
    public CompletableFuture<Outcome> probe() {
        return CompletableFuture.completedFuture(Outcome.DONE);
    }

    @Override
    public Progress resumePoint() {
        return stored;
    }

    @Override
    public void close() {}

    private static void take(Semaphore signal) throws InterruptedException {
        if (!signal.tryAcquire(PATIENCE_SECONDS, TimeUnit.SECONDS)) {
            throw new IllegalStateException("The lane has stood still for " + PATIENCE_SECONDS + " s");
        }
    }
}
