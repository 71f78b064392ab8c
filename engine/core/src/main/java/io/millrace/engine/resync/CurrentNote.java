package io.millrace.engine.resync;

import java.util.List;
import java.util.concurrent.TimeUnit;
import org.agrona.concurrent.NanoClock;
import org.jspecify.annotations.Nullable;

/** The text of the row index's {@link ResyncNote} as of now, which lanes can have without the index. Any thread may call it. */
final class CurrentNote {
    /** So that a busy lane need not store the note twice for each cascade. */
    private static final long LINGER_NS = TimeUnit.SECONDS.toNanos(5);

    private final NanoClock clock;
    private @Nullable RowIndex seen;
    private String ofStaleKeys = "";
    private String ofNone = "";
    private int revision = -1;
    private boolean staleKeys;
    private boolean lingers;
    private long staleNs;

    CurrentNote(NanoClock clock) {
        this.clock = clock;
    }

    /** The caller holds the index's lock. */
    void takeFrom(RowIndex index) {
        boolean stale = index.knowsOfStaleKeys();
        synchronized (this) {
            staleKeys = stale;
            if (revision != index.tables.revision() || !index.equals(seen)) {
                seen = index;
                revision = index.tables.revision();
                List<String> mirrors = ResyncNote.mirrorsOf(index.editions);
                ofNone = new ResyncNote(index.id, false, mirrors).text();
                ofStaleKeys = new ResyncNote(index.id, true, mirrors).text();
            }
        }
    }

    /**
     * Empty until the index has been opened.
     *
     * @param trails whether the index has yet to read changes that the lanes may have passed
     */
    synchronized String text(boolean trails, boolean idle) {
        if (staleKeys || trails) {
            lingers = true;
            staleNs = clock.nanoTime();
        } else if (lingers && (idle || clock.nanoTime() - staleNs > LINGER_NS)) {
            lingers = false;
        }
        return lingers ? ofStaleKeys : ofNone;
    }
}
