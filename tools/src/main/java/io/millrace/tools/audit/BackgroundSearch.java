package io.millrace.tools.audit;

import io.millrace.engine.pipeline.Pipeline;
import io.millrace.engine.resync.KeySearch;
import io.millrace.engine.thread.Daemons;
import io.millrace.tools.reload.Reloader;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs each {@link KeySearch} when it is due, whatever {@code audit.sampleRate} is. A thread of its own does that. */
final class BackgroundSearch implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(BackgroundSearch.class);
    private static final long INTERVAL_MS = 500;

    private final Reloader reloader;
    private final Supplier<@Nullable Pipeline> pipelines;
    private final CountDownLatch closed = new CountDownLatch(1);
    private volatile @Nullable Subject subject;

    /** The supplier gives the pipeline that runs now, if one does. */
    BackgroundSearch(Reloader reloader, Supplier<@Nullable Pipeline> pipelines) {
        this.reloader = reloader;
        this.pipelines = pipelines;
    }

    void start() {
        Daemons.start("key-search", this::run);
    }

    private void run() {
        try {
            while (!closed.await(INTERVAL_MS, TimeUnit.MILLISECONDS)) {
                try {
                    searchWhileDue();
                } catch (RuntimeException e) {
                    LOG.debug("the search for keys begins again", e);
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void searchWhileDue() throws InterruptedException {
        Pipeline pipeline = pipelines.get();
        if (pipeline == null || !pipeline.ready().isDone() || pipeline.health() == null || !isAnyDue(pipeline)) {
            return;
        }
        try (Subject current = new Subject(pipeline, reloader, text -> {})) {
            subject = current;
            KeySearcher searcher = new KeySearcher(current);
            do {
                searcher.runDue();
            } while (isAnyDue(pipeline) && !closed.await(INTERVAL_MS, TimeUnit.MILLISECONDS));
        } finally {
            subject = null;
        }
    }

    private static boolean isAnyDue(Pipeline pipeline) {
        return pipeline.resyncs().searches().stream().anyMatch(KeySearch::isDue);
    }

    /** It does not wait: a search writes only through a pipeline that runs. */
    @Override
    public void close() {
        closed.countDown();
        CloseHelper.close(subject);
    }
}
