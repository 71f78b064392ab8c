package io.millrace.engine.resync;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.error.MillraceException;
import java.util.List;
import java.util.function.BooleanSupplier;

/** A pipeline's resyncs, as its commands and its status see them. Any thread may call it. */
public interface Resyncs {
    /** A worker's, which has no row index. */
    Resyncs NONE = new Resyncs() {};

    /** Whether a mirror should have a row's key now. */
    enum Expectation {
        /** It was given the row, or is to hold every row, and the key has not expired. */
        PRESENT,
        /** It may never have been given the row, or the key may have expired. */
        OPTIONAL
    }

    /** Empty while every mirror equals its tables as far as the lanes have come. It never waits. */
    default List<ResyncStatus> status() {
        return List.of();
    }

    /**
     * Tells, each time it is asked, whether the sinks have all the resyncs that are due now, or that follow from what is
     * journalled now. One thread asks it.
     */
    default BooleanSupplier barrier() {
        return () -> true;
    }

    /**
     * Begins to remove the keys of a mirror that has left the configuration. A {@link #barrier} tells when they are gone.
     *
     * @throws MillraceException if there is no such mirror
     */
    default void purge(String rule) {
        throw new MillraceException("A worker does not know which keys it has written. Remove them from the sink.");
    }

    /** For a row that has been read from a table, and that the mirror's condition holds for. */
    default Expectation expectation(String sink, String rule, ChangeView row) {
        return Expectation.OPTIONAL;
    }

    /** Has that row read again, and written through the mirror in the journal's order. A {@link #barrier} tells when. */
    default void repair(String sink, String rule, ChangeView row) {}

    /** Notes that a whole audit of that mirror begins, which says nothing of a cause that comes later. */
    default void auditBegins(String sink, String rule) {}

    /** Notes that a whole audit has left no difference in that mirror. */
    default void audited(String sink, String rule) {}
}
