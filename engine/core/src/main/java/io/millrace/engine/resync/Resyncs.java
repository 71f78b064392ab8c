package io.millrace.engine.resync;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.sql.TableName;
import io.millrace.engine.write.Write;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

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

    /**
     * Keys and members that mirrors were given.
     *
     * @param places each as a {@link io.millrace.engine.write.Rules.Locator} makes it, of a row that {@link #repair} takes
     * @param next null at the table's end
     */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Held(List<Write> places, byte @Nullable [] next) {}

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

    /** For such a row, whether another row holds the same key or member. */
    default boolean isShared(String sink, String rule, ChangeView row) {
        return false;
    }

    /**
     * What some of a table's rows are known to hold in that sink. The table may have lost them without a word.
     *
     * @param from empty, or the {@link Held#next} of the rows before
     */
    default Held held(String sink, String source, TableName table, byte[] from, int rows) {
        return new Held(List.of(), null);
    }

    /** Has that row read again, and written through the mirror in the journal's order. A {@link #barrier} tells when. */
    default void repair(String sink, String rule, ChangeView row) {}

    /** Those that are due once a {@link #barrier} has been passed, and those that wait for a user. */
    default List<KeySearch> searches() {
        return List.of();
    }

    /** The definitions of the sink's mirrors that have left the configuration, and whose keys are to stay. */
    default List<String> removedMirrors(String sink) {
        return List.of();
    }

    /** Notes, durably, how many keys the search has left in doubt. It says nothing of a cause that has come since. */
    default void searched(KeySearch search, long doubtfulKeys) {}

    /** Notes that a whole audit of that mirror begins, which says nothing of a cause that comes later. */
    default void auditBegins(String sink, String rule) {}

    /** Notes that a whole audit has left no difference in that mirror. */
    default void audited(String sink, String rule) {}
}
