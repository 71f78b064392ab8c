package io.millrace.engine.write;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.position.Progress;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The row index and the resyncs, as the lanes of one sink see them. Any thread may call it. A call may wait for the index
 * to catch up, and throws an {@link io.millrace.engine.error.UnavailableException} while the disk does not take it.
 */
public interface MirrorKeeper {
    /** Where no table can be read, as on a worker. */
    MirrorKeeper NONE = new MirrorKeeper() {};

    /** Whether it does anything. If not, mirrors have only the log to go by. */
    default boolean readsTables() {
        return false;
    }

    /**
     * Has every mirror of the sink written again from the tables, after all that is journalled now. The request is durable
     * when it returns.
     *
     * @param cause for the status, such as {@code a loss of data}
     */
    default void rewriteAll(String cause) {}

    /** Whether a {@link #rewriteAll} has yet to reach the sink in full. It never waits. */
    default boolean isRewriting() {
        return false;
    }

    /** Like {@link #rewriteAll}, for one mirror. */
    default void rewrite(String rule, String cause) {}

    /** Has those rows read again, and given to that mirror whether or not it holds them. The request is durable when it returns. */
    default void repair(String rule, List<ChangeView> rows, String cause) {
        rewrite(rule, cause);
    }

    /** Notes, durably, that a lane reads on from that progress, perhaps with newer rules than it had there before. */
    default void readsFrom(Progress from) {}

    /** Notes, durably, that the sink has gone back to that progress, and still has the keys that it had then. */
    default void wentBack(Progress found) {}

    /** Notes that a rule failed on a resync's row. The verdict shows it until that rule is next resynced. It never waits. */
    default void failed(String rule, String reason) {}

    /** Notes that the sink may have keys of rows that are gone, and that nothing can name. They are then searched for. */
    default void requireAudit(String cause) {}

    /** The same for one mirror. */
    default void requireAudit(String rule, String cause) {
        rewrite(rule, cause);
    }

    /** Has the verdict name the mirrors whose search index is gone. It never waits. */
    default void watch(IndexedSink sink) {}

    /** False for a pipeline that has never needed a row index. */
    default boolean hasIndex() {
        return false;
    }

    /**
     * What a sink is to hold for the index's successor; empty if there is no index. It never waits.
     *
     * @param idle whether the lane has nothing else to write
     */
    default String note(boolean idle) {
        return "";
    }

    /** Takes on, durably, what the sink's note says, if that is another index's. */
    default void followNote(String note) {}

    /** Takes in a rule's failure, and gives the reason for its dead letter; null if it is to have none. */
    default @Nullable String letterFor(ChangeView change, String rule, String reason) {
        if (!change.isOfResync()) {
            return reason;
        }
        // The table still has the row, and the next resync reads it again.
        failed(rule, reason);
        return null;
    }

    /** Whether a row holds the member that this write of a mirror removes, as of all that is journalled now. */
    default boolean isHeld(Write removal) {
        return false;
    }

    /**
     * Whether another row holds the key that this write of a mirror removes. It throws nothing, and says no while the index
     * is far behind. Either way, that row's value is written again afterwards.
     */
    default boolean isHeldByAnother(Write removal) {
        return false;
    }

    /** Gives a write for each member that rows hold in this write's key, as of all that is journalled now. It may repeat some. */
    default void forEachMember(Write member, Consumer<Write> adds) {}
}
