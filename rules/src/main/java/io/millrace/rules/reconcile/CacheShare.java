package io.millrace.rules.reconcile;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/**
 * One reconciler's part of the memory that all of a process's have for their caches. A busy one may take what idle ones
 * leave. The reconciler's thread owns it.
 */
final class CacheShare implements AutoCloseable {
    private static final long HEAP_BYTES = Runtime.getRuntime().maxMemory() / 4;
    private static final long PAGE_BYTES = 128 << 20;
    private static final long MIN_PAGE_BYTES = 256 << 10;
    private static final long MAX_PAGE_BYTES = 64 << 20;

    /** Reading ahead in the store may take this part of a fair share on top. */
    private static final int AHEAD_SHARE = 64;

    private static final int FEW = 4;

    /** The others are told of a change only once it is this large. */
    private static final long STEP_BYTES = 32 << 10;

    private static final AtomicInteger OPEN = new AtomicInteger();
    private static final AtomicLong USED_BYTES = new AtomicLong();

    private final long maxBytes;
    private long toldBytes;
    private boolean closed;

    /** It never takes more than that. */
    CacheShare(long maxBytes) {
        this.maxBytes = maxBytes;
        OPEN.incrementAndGet();
    }

    /** Notes how much heap the reconciler has in use, and tells how much it may have now. */
    long limitBytes(long usedBytes) {
        use(usedBytes);
        // Half is for whoever comes first. Each can count on its part of the other half.
        return USED_BYTES.get() < HEAP_BYTES / 2 ? maxBytes : fairBytes();
    }

    void use(long usedBytes) {
        if (Math.abs(usedBytes - toldBytes) >= STEP_BYTES) {
            USED_BYTES.addAndGet(usedBytes - toldBytes);
            toldBytes = usedBytes;
        }
    }

    /** That much, as long as there are few reconcilers, and then ever less. */
    long partOf(long bytes) {
        return bytes * FEW / Math.max(FEW, OPEN.get());
    }

    private long fairBytes() {
        return Math.min(maxBytes, HEAP_BYTES / 2 / Math.max(1, OPEN.get()));
    }

    long aheadBytes() {
        return fairBytes() / AHEAD_SHARE;
    }

    /** For SQLite's pages, outside the heap. */
    long pageBytes() {
        return Math.max(MIN_PAGE_BYTES, Math.min(MAX_PAGE_BYTES, PAGE_BYTES / Math.max(1, OPEN.get())));
    }

    @Override
    public void close() {
        if (!closed) {
            closed = true;
            OPEN.decrementAndGet();
            USED_BYTES.addAndGet(-toldBytes);
        }
    }
}
