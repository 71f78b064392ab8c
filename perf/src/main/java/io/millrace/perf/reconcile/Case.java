package io.millrace.perf.reconcile;

import java.util.List;
import java.util.Locale;

/** What a pipeline goes through while the orders are committed. */
enum Case {
    LIVE,
    /** Ended with SIGTERM, and started again ten windows later. */
    STOPPED,
    /** Gets no byte from the payments' database for ten windows. */
    FROZEN,
    /** Reads the payments from a replica that is three windows behind. */
    DELAYED,
    /** Killed and started again at random moments, until the last alert is there. */
    KILLED;

    /** The kind and key of each alert that it must raise about its sources, in order. */
    List<String> stalls() {
        return switch (this) {
            // The replica catches up once the payments have ended.
            case FROZEN, DELAYED -> List.of("stalled pay", "resolved pay");
            case LIVE, STOPPED, KILLED -> List.of();
        };
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
