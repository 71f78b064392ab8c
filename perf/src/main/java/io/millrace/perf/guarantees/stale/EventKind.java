package io.millrace.perf.guarantees.stale;

import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/**
 * One kind of event.
 *
 * @param weight how often it is drawn; those that start a process have little
 * @param subjects what no other event may touch until its last step
 * @param steps makes the next such event
 */
record EventKind(String name, int weight, Set<Subject> subjects, Supplier<List<Step>> steps) {
    enum Subject {
        /** The tables that foreign keys join. */
        MENUS,
        ORDERS,
        RANKS,
        VISITS,
        TARIFFS,
        RULES,
        SINKS,
        PROCESS
    }

    EventKind(String name, int weight, Subject subject, Supplier<List<Step>> steps) {
        this(name, weight, Set.of(subject), steps);
    }
}
