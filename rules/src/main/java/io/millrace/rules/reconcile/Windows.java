package io.millrace.rules.reconcile;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * All windows, by key and in the order of their ends: the store's, behind those that have changed since the last flush.
 * So one that opens and ends between two flushes never reaches the disk. The reconciler's thread owns it.
 */
final class Windows {
    /** The store is read this far past the time asked for, so that not every change needs a query. */
    private static final long LOOK_AHEAD_MICROS = 1_000_000;

    /** While that finds nothing, it looks twice as far each time. */
    private static final long MAX_LOOK_AHEAD_MICROS = 64 * LOOK_AHEAD_MICROS;

    private final WindowStore store;
    private final LongSupplier aheadBytes;
    /** In the order of their first changes, which leaves a flush little to sort. */
    private Map<JoinKey, Window> changed = new LinkedHashMap<>();

    private final TreeMap<WindowDeadline, Window> changedOpen = new TreeMap<>();
    /** The store's open windows that come before {@link #unread}. Those that have changed since are out of date. */
    private final Deque<Window> ahead = new ArrayDeque<>();

    private WindowDeadline unread;
    private long lookAheadMicros = LOOK_AHEAD_MICROS;
    private long nowMicros;
    private long sizeBytes;

    Windows(WindowStore store, long nowMicros, LongSupplier aheadBytes) {
        this.store = store;
        this.nowMicros = nowMicros;
        this.aheadBytes = aheadBytes;
        unread = new WindowDeadline(nowMicros, JoinKey.LEAST);
    }

    /** Every window that was due before this time has ended. */
    long nowMicros() {
        return nowMicros;
    }

    /** About how much heap a flush would free. */
    long sizeBytes() {
        return sizeBytes;
    }

    /** The key's window; an empty one if it has none. Whoever changes it must {@link #save} it. */
    Window find(JoinKey key) {
        Window window = changed.get(key);
        if (window == null) {
            window = store.window(key);
        }
        if (window == null) {
            return new Window(key);
        }
        if (window.dueMicros < nowMicros) {
            window.end();
        }
        return window;
    }

    void save(Window window) {
        if (window.queuedAt != null) {
            changedOpen.remove(window.queuedAt);
        }
        window.queuedAt = window.open ? window.due() : null;
        if (window.queuedAt != null) {
            changedOpen.put(window.queuedAt, window);
        }
        if (window.cachedBytes == 0) {
            changed.put(window.key, window);
        }
        sizeBytes += window.sizeBytes() - window.cachedBytes;
        window.cachedBytes = window.sizeBytes();
    }

    /**
     * Moves the time on to the first open window that is due before that time, which the caller must close and save.
     * If there is none, it moves to that time.
     */
    @Nullable
    Window nextDueBefore(long micros) {
        Window next = firstStoredBefore(micros);
        Window cached = changedOpen.isEmpty() ? null : changedOpen.firstEntry().getValue();
        if (cached != null
                && cached.dueMicros < micros
                && (next == null || cached.due().compareTo(next.due()) < 0)) {
            next = cached;
        }
        nowMicros = Math.max(nowMicros, next == null ? micros : next.dueMicros);
        return next;
    }

    private @Nullable Window firstStoredBefore(long micros) {
        while (true) {
            Window first = ahead.peekFirst();
            if (first == null) {
                if (unread.micros() >= micros) {
                    return null;
                }
                unread = store.readOpen(
                        unread, WindowDeadline.after(micros, lookAheadMicros), aheadBytes.getAsLong(), ahead);
                lookAheadMicros =
                        ahead.isEmpty() ? Math.min(MAX_LOOK_AHEAD_MICROS, 2 * lookAheadMicros) : LOOK_AHEAD_MICROS;
            } else if (first.storedDueMicros >= micros) {
                return null;
            } else if (changed.containsKey(first.key)) {
                ahead.removeFirst();
            } else {
                return first;
            }
        }
    }

    /** Writes the changes into the store's transaction, and tells how many were matched keys. */
    int flush() {
        List<Window> kept = new ArrayList<>();
        List<JoinKey> gone = new ArrayList<>();
        for (Window window : changed.values()) {
            if (window.dueMicros >= nowMicros && (!window.isEmpty() || window.forgotten.any())) {
                kept.add(window);
            } else if (window.storedDueMicros >= nowMicros) {
                gone.add(window.key);
            }
        }
        store.dropWindows(nowMicros, gone);
        // In the order of the table, so that keys in no order do not load and write its pages again and again.
        kept.sort(Comparator.comparing(Window::due));
        store.putWindows(kept);
        // A new map, since one that a burst has grown would keep its size.
        changed = new LinkedHashMap<>();
        changedOpen.clear();
        lookAheadMicros = kept.isEmpty() ? lookAheadMicros : LOOK_AHEAD_MICROS;
        ahead.clear();
        unread = new WindowDeadline(nowMicros, JoinKey.LEAST);
        sizeBytes = 0;
        return (int) kept.stream().filter(Window::isQuiet).count();
    }
}
