package io.millrace.perf.launch;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.agrona.CloseHelper;

/** What must be closed even if the run is interrupted. The newest goes first, so a process ends before its folder is deleted. */
final class Leftovers {
    private static final Deque<AutoCloseable> OPEN = new ArrayDeque<>();
    private static boolean exiting;

    static {
        Runtime.getRuntime().addShutdownHook(new Thread(Leftovers::closeAll, "leftovers"));
    }

    /** Starts a process or makes a folder. */
    interface Opening<T> {
        T open() throws IOException;
    }

    private Leftovers() {}

    /** Opens it under the lock, since a run's threads go on while the JVM exits. */
    static synchronized <T extends AutoCloseable> T add(Opening<T> opening) throws IOException {
        if (exiting) {
            throw new IOException("The run was interrupted.");
        }
        T opened = opening.open();
        OPEN.push(opened);
        return opened;
    }

    static synchronized void remove(AutoCloseable closed) {
        OPEN.remove(closed);
    }

    private static synchronized void closeAll() {
        exiting = true;
        CloseHelper.quietCloseAll(List.copyOf(OPEN));
    }
}
