package io.millrace.rules.reconcile;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;

/** Copies of windows for a successor, of which the newest stay if they do not all fit. The reconciler's thread owns it. */
final class CarriedWindows {
    private final LongSupplier maxBytes;
    /** The one that has changed last is at the end. */
    private final Map<JoinKey, CarriedWindow> copies = new LinkedHashMap<>();

    private long sizeBytes;

    CarriedWindows(LongSupplier maxBytes) {
        this.maxBytes = maxBytes;
    }

    boolean has(JoinKey key) {
        return copies.containsKey(key);
    }

    /** It must not have the key. One that would take all the room is left out. */
    void add(CarriedWindow copy) {
        long room = maxBytes.getAsLong();
        if (copy.sizeBytes() <= room) {
            copies.put(copy.key(), copy);
            sizeBytes += copy.sizeBytes();
        }
        while (sizeBytes > room) {
            drop(copies.keySet().iterator().next());
        }
    }

    /** Tells whether it had the key. */
    boolean drop(JoinKey key) {
        CarriedWindow dropped = copies.remove(key);
        sizeBytes -= dropped == null ? 0 : dropped.sizeBytes();
        return dropped != null;
    }

    List<JoinKey> keys() {
        return List.copyOf(copies.keySet());
    }

    /** Those that still exist at that time. */
    List<CarriedWindow> aliveAt(long micros) {
        copies.values().stream()
                .filter(window -> window.dueMicros() < micros)
                .toList()
                .forEach(window -> drop(window.key()));
        return List.copyOf(copies.values());
    }
}
