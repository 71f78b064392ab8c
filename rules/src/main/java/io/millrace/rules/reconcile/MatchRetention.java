package io.millrace.rules.reconcile;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps matched keys from filling the disk: past a size of the store, the oldest are forgotten before their time. Open
 * and reported keys never are. The reconciler's thread owns it.
 */
final class MatchRetention {
    static final long MAX_BYTES = 1L << 30;

    private static final Logger LOG = LoggerFactory.getLogger(MatchRetention.class);

    /** On a small disk, the store keeps to this part of the room that it could have. */
    private static final int DISK_SHARE = 4;

    private final String name;
    private final WindowStore store;
    private final long maxBytes;
    /** No matched key is due earlier. It spares a walk over the other windows each time. */
    private long fromMicros = Window.NEVER;

    private long added;
    private boolean warned;

    MatchRetention(String name, WindowStore store, long maxBytes) {
        this.name = name;
        this.store = store;
        this.maxBytes = maxBytes;
    }

    /** Notes that so many matched keys have been stored. */
    void added(int windows) {
        added += windows;
    }

    /** Forgets more than were added, if the store is too large, so that it gets back under its limit. */
    void prepareCommit() {
        if (added == 0) {
            return;
        }
        long usedBytes = store.usedBytes();
        long limitBytes = Math.min(maxBytes, (usedBytes + store.freeBytes()) / DISK_SHARE);
        if (usedBytes > limitBytes) {
            fromMicros = store.dropMatched(fromMicros, added + added / 4 + 1);
            if (!warned) {
                warned = true;
                LOG.warn(
                        "reconciliation {} has more than {} MiB of windows, so it forgets its oldest matched keys before"
                                + " journal.retain has passed. A late change of such a key is judged without its earlier rows.",
                        name,
                        limitBytes >> 20);
            }
        }
        added = 0;
    }
}
