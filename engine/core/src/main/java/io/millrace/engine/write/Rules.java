package io.millrace.engine.write;

import io.millrace.engine.change.Aim;
import io.millrace.engine.change.ChangeView;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** The rules that feed one sink. Immutable, and shared by all threads. */
public interface Rules {
    /** No rule at all. */
    Rules NONE = new Rules() {
        @Override
        public boolean watches(String source, String db, String table) {
            return false;
        }

        @Override
        public Evaluator newEvaluator() {
            return (change, writes) -> {};
        }
    };

    /** Whether any rule names the table. Other tables are never decoded. */
    boolean watches(String source, String db, String table);

    /** Whether any of them may take rows with that aim, given whether one {@link #watches} their table. */
    default boolean takesAimed(Aim aim, boolean tableWatched) {
        return false;
    }

    /** Whether a rule that names the table takes its snapshot. */
    default boolean takesSnapshot(String source, String db, String table) {
        return watches(source, db, table);
    }

    /** The source of each rule that names one, by the rule's name. */
    default Map<String, String> sourcesByRule() {
        return Map.of();
    }

    /** An evaluator for one thread. */
    Evaluator newEvaluator();

    /** An evaluator that tells the watch of each call that may take long. */
    default Evaluator newEvaluator(RuleTimer watch) {
        return newEvaluator();
    }

    /** Whether a rule runs code that may never return. */
    default boolean mayHang() {
        return false;
    }

    /** The shortest time limit that any of them may have, given the one for those without their own. */
    default Duration shortestTimeout(Duration usual) {
        return usual;
    }

    /** One word, which differs between rules that may write other keys for the same change, in any process. */
    default String fingerprint() {
        return getClass().getName();
    }

    /** Those of them that append to a list or a stream. */
    default Rules appending() {
        return NONE;
    }

    /** Whether the rule with that name is one of {@link #appending}. */
    default boolean appends(String rule) {
        return false;
    }

    /** The others. */
    default Rules replacing() {
        return this;
    }

    /** Whether one that is neither a mirror nor an invalidation takes that source's changes, so that no table can stand in for them. */
    default boolean dependsOnHistory(String source) {
        return true;
    }

    /** Those of them that the row index keeps track of. */
    default List<TrackedRule> tracked() {
        return List.of();
    }

    /**
     * The one mirror of this sink that had that name and that {@link TrackedRule#definition}. It can only locate and remove.
     *
     * @throws io.millrace.engine.error.MillraceException if the definition is damaged, or a later release's
     */
    default Rules former(String name, String definition) {
        return NONE;
    }

    /** A locator for one thread at a time. */
    default Locator newLocator() {
        return (row, writes) -> {};
    }

    /** Finds what mirrored rows hold. It counts nothing as a rule's, and throws nothing. */
    interface Locator {
        /**
         * Adds, for each mirror whose condition holds for the row, the write that puts it in its place: with its rule, key
         * and lifetime, and with no value but a member and its score. A mirror that cannot evaluate the row adds a failure.
         *
         * @param row a snapshot's row, which may have only the {@link TrackedRule#columnsRead}
         */
        void locate(ChangeView row, Writes writes);

        /** Adds a write with the key and member that a mirror gives a row which it is known to hold, whatever its condition says now. */
        default void locateHeld(String mirror, ChangeView row, Writes writes) {
            locate(row, writes);
        }
    }

    /** Runs the rules, one after another. */
    interface Evaluator {
        /**
         * Adds the writes that a change of a watched table makes, in the rules' order. A rule that cannot evaluate the
         * change, or whose table is truncated with no resync to follow, is reported with {@link Writes#fail}, and the others
         * go on. A mirror that fails removes the row's key. A row with an {@link Aim} is only for its targets. An
         * exception stops the pipeline. An evaluator that uses a {@link ValueBuilder} ends with {@link Writes#finish}.
         */
        void evaluate(ChangeView change, Writes writes);
    }
}
