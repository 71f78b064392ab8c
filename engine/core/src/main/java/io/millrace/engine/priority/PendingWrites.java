package io.millrace.engine.priority;

import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.journal.HistoryScan;
import io.millrace.engine.journal.SourceHistory;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.route.LaneRouter;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.Write;
import java.util.List;
import java.util.function.Supplier;

/**
 * Finds the keys that slower lanes have yet to write, before one lane sends a resync's conditional writes. Such a write
 * makes the older one needless, so it must not depend on a key that only the older one would have brought. Whoever has the
 * lane's turn owns it.
 */
final class PendingWrites {
    private final CrossLaneOrder order;
    private final String lane;
    private final LaneRouter router;
    private final Supplier<List<Rules>> ruleSets;
    /** The other lanes' changes up to here have been looked at. */
    private Progress scanned = Progress.NONE;

    /** The rule sets are all that another lane may yet evaluate a change by. */
    PendingWrites(CrossLaneOrder order, String lane, LaneRouter router, Supplier<List<Rules>> ruleSets) {
        this.order = order;
        this.lane = lane;
        this.router = router;
        this.ruleSets = ruleSets;
    }

    /** Tells the order of those that precede the conditional ones among the writes. It reads each change once. */
    void findBefore(List<Write> writes) {
        if (writes.stream().noneMatch(Write::isIfPresent)) {
            return;
        }
        Progress reach = OrderedLaneSink.reachOf(
                writes.stream().filter(Write::isIfPresent).toList());
        for (SourceHistory journal : order.plan.journals()) {
            SourceProgress upTo = reach.of(journal.source());
            if (upTo != null) {
                scan(journal, upTo);
            }
        }
    }

    private void scan(SourceHistory journal, SourceProgress upTo) {
        Progress from = scanned.union(order.earliestBeside(lane, journal.source()));
        Progress to = Progress.NONE.with(journal.source(), upTo);
        if (from.includes(to)) {
            return;
        }
        try (LastWriteIndexRebuilder scan =
                new LastWriteIndexRebuilder(from, List.of(journal), ruleSets.get(), router, order::notePending)) {
            HistoryScan.End end = scan.advance(to, () -> {
                order.requireOpen();
                return false;
            });
            if (end != HistoryScan.End.REACHED) {
                throw new UnavailableException(
                        "It waits until the journal has what its other lanes have yet to write.");
            }
        }
        scanned = scanned.union(to);
    }
}
