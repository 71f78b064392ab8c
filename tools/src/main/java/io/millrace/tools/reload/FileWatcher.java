package io.millrace.tools.reload;

import io.millrace.engine.thread.AgentThread;
import io.millrace.engine.thread.Signal;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.agrona.concurrent.Agent;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reloads when the files have changed and then rested. It has a thread of its own. */
public final class FileWatcher implements Agent, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(FileWatcher.class);
    private static final long INTERVAL_NS = TimeUnit.MILLISECONDS.toNanos(250);

    /** Looking at a file takes some 10 microseconds, so this keeps a folder with a file for each tenant to 1% of a core. */
    private static final long INTERVAL_PER_FILE_NS = TimeUnit.MILLISECONDS.toNanos(1);

    private static final int RESTING_LOOKS = 4;
    private static final int RESTING_LOOKS_IF_UNFINISHED = 20;

    /** After so many looks, a file that never rests no longer holds up the edits of the others. */
    private static final int MAX_WAITING_LOOKS = 40;

    private final Reloader reloader;
    private final Signal signal = new Signal();
    private final AgentThread thread;
    /** The look at which each file that has yet to be loaded last moved. */
    private final Map<Path, Integer> movedAt = new HashMap<>();

    private Inputs seen;
    /** Since the first change that has yet to be loaded. */
    private int looks;

    /** Starts it. */
    public FileWatcher(Reloader reloader) {
        this.reloader = reloader;
        seen = reloader.inputs();
        thread = new AgentThread(
                this,
                () -> signal.await(intervalNs()),
                signal::raise,
                failure -> LOG.error(
                        "changed files are no longer noticed, so run millrace reload: {}", failure.toString()));
    }

    private long intervalNs() {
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
        Inputs tried = reloader.inputs();
        Inputs now = tried.now();
        Set<Path> changed = now.changesSince(tried);
        looks = changed.isEmpty() ? 0 : looks + 1;
        now.changesSince(seen).forEach(path -> movedAt.put(path, looks));
        changed.forEach(path -> movedAt.putIfAbsent(path, looks));
        movedAt.keySet().retainAll(changed);
        seen = now;
        if (!changed.isEmpty()) {
            Set<Path> restless = movedWithin(now.looksUnfinished(tried) ? RESTING_LOOKS_IF_UNFINISHED : RESTING_LOOKS);
            if (restless.isEmpty() || (looks >= MAX_WAITING_LOOKS && restless.size() < changed.size())) {
                reload(restless);
            }
        }
        return 0;
    }

    private Set<Path> movedWithin(int recentLooks) {
        return movedAt.entrySet().stream()
                .filter(moved -> looks - moved.getValue() < recentLooks)
                .map(Map.Entry::getKey)
                .collect(Collectors.toSet());
    }

    private void reload(Set<Path> restless) {
        looks = 0;
        movedAt.clear();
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
