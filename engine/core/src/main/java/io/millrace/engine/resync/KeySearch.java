package io.millrace.engine.resync;

/**
 * A search of a sink for a rule's keys that the row index cannot name: it is new, and their rows were gone before it had
 * read them. It outlasts an edit of the rule.
 *
 * @param definition the rule's, as {@link io.millrace.engine.write.TrackedRule#definition} gives it
 * @param suspected whether rows are known to have gone, so that a key of unknown origin may well be stale
 * @param ticket differs whenever a further cause has come
 * @param doubtfulKeys how many keys the search has found that only a user can decide on; 0 until it has run
 */
public record KeySearch(
        String sink,
        String rule,
        String definition,
        Target target,
        String cause,
        boolean suspected,
        String ticket,
        long doubtfulKeys) {
    /** As {@link #doubtfulKeys}, where the sink could not be searched. */
    public static final long NOT_SEARCHED = -1;

    /** Whose keys are looked for. */
    public enum Target {
        MIRROR,
        /** A mirror as it was before an edit or a purge. */
        FORMER_MIRROR,
        INVALIDATION
    }

    /** Whether it has yet to run. */
    public boolean isDue() {
        return doubtfulKeys == 0;
    }
}
