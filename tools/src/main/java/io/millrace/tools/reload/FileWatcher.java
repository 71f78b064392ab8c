package io.millrace.tools.reload;

import io.millrace.engine.thread.AgentThread;
import io.millrace.engine.thread.Signal;
import java.nio.file.Path;
import java.util.Set;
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

    private final Reloader reloader;
    private final Signal signal = new Signal();
    private final AgentThread thread;
    private final PendingChanges changes;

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
        changes.look(reloader.inputs()).ifPresent(this::reload);
        return 0;
    }

    private void reload(Set<Path> restless) {
        try {
            reloader.catchUp(restless);
        } catch (RuntimeException e) {
            LOG.error("the changed rules could not be loaded, and the old ones go on: {}", e.toString());
        }
    }

    @Override
    public void close() {
        thread.stop();
    }
}
