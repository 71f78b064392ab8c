package io.millrace.tools.reload;

import io.millrace.engine.thread.AgentThread;
import io.millrace.engine.thread.Signal;
import io.millrace.tools.check.ReloadCheck;
import io.millrace.tools.config.Config;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.agrona.concurrent.Agent;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reloads when the files have changed and then rested. It has a thread of its own. */
public final class FileWatcher implements Agent, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(FileWatcher.class);
    private static final long INTERVAL_NS = TimeUnit.MILLISECONDS.toNanos(250);

    /** Looking at a file takes some 10 microseconds, so this keeps a folder with a file for each tenant to 1% of a core. */
    private static final long INTERVAL_PER_FILE_NS = TimeUnit.MILLISECONDS.toNanos(1);

    private static final long RECHECK_NS = TimeUnit.SECONDS.toNanos(5);

    private final Reloader reloader;
    private final Signal signal = new Signal();
    private final AgentThread thread;
    private final PendingChanges changes;
    private CompletableFuture<Boolean> sourcesAnswer = CompletableFuture.completedFuture(false);
    private long askedNs = System.nanoTime();

    /** Starts it. */
    public FileWatcher(Reloader reloader) {
        this.reloader = reloader;
        changes = new PendingChanges(reloader.inputs());
        thread = new AgentThread(
                this,
                () -> signal.await(intervalNs()),
                signal::raise,
                failure -> LOG.error(
                        "changed files are no longer noticed, so run millrace reload: {}", failure.toString()));
    }

    private long intervalNs() {
        Inputs seen = changes.seen();
        return seen.isSameAs(reloader.inputs())
                ? Math.max(INTERVAL_NS, seen.count() * INTERVAL_PER_FILE_NS)
                : INTERVAL_NS;
    }

    @Override
    public String roleName() {
        return "file-watcher";
    }

    @Override
    public int doWork() {
        changes.look(reloader.inputs()).ifPresent(restless -> reload(() -> reloader.catchUp(restless)));
        followUnchecked();
        return 0;
    }

    /** An edit that was taken while its source was down is judged once that answers. */
    private void followUnchecked() {
        Reloader.Loaded loaded = reloader.loaded();
        Config running = loaded.config();
        if (running.ruleFiles().unchecked().isEmpty() || !loaded.refusal().isEmpty() || !sourcesAnswer.isDone()) {
            return;
        }
        if (sourcesAnswer.join()) {
            sourcesAnswer = CompletableFuture.completedFuture(false);
            reload(reloader::checkAgain);
        } else if (System.nanoTime() - askedNs >= RECHECK_NS) {
            askedNs = System.nanoTime();
            sourcesAnswer = ReloadCheck.canCheckMore(running).exceptionally(failure -> false);
        }
    }

    private void reload(Runnable attempt) {
        try {
            attempt.run();
        } catch (RuntimeException e) {
            LOG.error("the changed rules could not be loaded, and the old ones go on: {}", e.toString());
        }
    }

    @Override
    public void close() {
        thread.stop();
    }
}
