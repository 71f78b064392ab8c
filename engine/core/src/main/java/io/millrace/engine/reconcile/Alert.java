package io.millrace.engine.reconcile;

import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * What a reconciliation reports.
 *
 * @param number {@code max(previous + 1, its time by the sources' clocks in µs)}, so it rises strictly, and is the same
 *     when the same changes are read again
 * @param id the same whenever these changes make this alert, whichever journal they came from
 * @param owner empty if nobody is named
 * @param severity empty if none is given
 * @param resolves the ids of the alerts that a {@link Kind#RESOLVED} ends, oldest first; none if an older release made it
 * @param reason why a key is unjudged, with no row value; otherwise empty
 */
public record Alert(
        long number,
        String id,
        String name,
        Kind kind,
        String key,
        Rows leftRows,
        Rows rightRows,
        long deadlineMicros,
        String owner,
        String severity,
        List<String> resolves,
        String reason) {

    /**
     * What one side holds for the key. A brief row has the primary key and the columns that the reconciliation reads,
     * for receivers outside. It is null if that is the whole row, or the side has chosen the columns itself.
     *
     * @param latest the latest row as a JSON object, if there is one
     * @param all a JSON array of the rows, oldest first; of many, the latest
     * @param count how many rows there are, shown or not
     */
    public record Rows(
            @Nullable String latest,
            @Nullable String briefLatest,
            String all,
            @Nullable String briefAll,
            long count) {
        public static final Rows NONE = new Rows(null, null, "[]", null, 0);

        /** A side with one row, or none. */
        public static Rows of(@Nullable String row, @Nullable String brief) {
            return row == null
                    ? NONE
                    : new Rows(row, brief, "[" + row + "]", brief == null ? null : "[" + brief + "]", 1);
        }
    }

    /** One with a row a side at most, which shows every receiver the same. */
    public Alert(
            long number,
            String id,
            String name,
            Kind kind,
            String key,
            @Nullable String left,
            @Nullable String right,
            long deadlineMicros) {
        this(number, id, name, kind, key, left, right, deadlineMicros, null, null);
    }

    /** One with a row a side at most, and their brief forms. */
    public Alert(
            long number,
            String id,
            String name,
            Kind kind,
            String key,
            @Nullable String left,
            @Nullable String right,
            long deadlineMicros,
            @Nullable String briefLeft,
            @Nullable String briefRight) {
        this(
                number,
                id,
                name,
                kind,
                key,
                Rows.of(left, briefLeft),
                Rows.of(right, briefRight),
                deadlineMicros,
                "",
                "",
                List.of(),
                "");
    }

    /** The left side's latest row as a JSON object, if it has one. */
    public @Nullable String left() {
        return leftRows.latest();
    }

    /** The same of the right side. */
    public @Nullable String right() {
        return rightRows.latest();
    }

    /** What happened. */
    public enum Kind {
        MISSING,
        MISMATCH,
        RESOLVED,
        STALLED,
        DUPLICATE,
        UNJUDGED;

        /** As an alert's JSON has it. */
        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }
}
