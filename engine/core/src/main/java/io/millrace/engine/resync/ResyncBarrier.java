package io.millrace.engine.resync;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Tells when the sinks have the resyncs that follow from what was journalled when it was made. One thread owns it. */
final class ResyncBarrier {
    /** A task makes others, two deep for each level of a cascade. Under a steady load the queues need never be empty. */
    private static final int MAX_ROUNDS = 40;

    private record Due(String source, String sink, long version) {}

    private final Map<String, Long> entries = new HashMap<>();
    private final List<Due> versions = new ArrayList<>();
    private boolean done;
    private long lastTask = -1;
    private int rounds;

    ResyncBarrier(List<ResyncSource> sources) {
        sources.forEach(source -> entries.put(source.name(), source.journal().committedSequence()));
    }

    /** The lanes come last, since work counts as done although a sink that is down has yet to get its pages. */
    boolean isPassed(RowIndex index, ResyncLanes lanes) {
        if (!done && isDone(index)) {
            done = true;
            for (Indexer indexer : index.indexers()) {
                indexer.feedSome();
                indexer.lastAimedAt()
                        .forEach((sink, version) -> versions.add(new Due(indexer.source.name(), sink, version)));
            }
        }
        return done
                && versions.stream()
                        .allMatch(due -> lanes.deliveredVersion(due.source, due.sink::equals) >= due.version);
    }

    private boolean isDone(RowIndex index) {
        boolean due = !index.passes().isEmpty()
                || !index.editions.retired().isEmpty()
                || !index.editions.open().isEmpty()
                || index.editions.all().anyMatch(edition -> edition.isInForce() && !edition.needs.isEmpty())
                || entries.entrySet().stream()
                        .anyMatch(end -> index.indexer(end.getKey()).entry() < end.getValue()
                                || index.surveys.isDue(end.getKey())
                                || !index.tasks.isEmpty(end.getKey(), TaskQueues.BLOCKED));
        if (due) {
            return false;
        }
        long first = entries.keySet().stream()
                .mapToLong(source -> Math.min(
                        index.tasks.first(source, TaskQueues.READY), index.tasks.first(source, TaskQueues.RECLAIMS)))
                .min()
                .orElse(Long.MAX_VALUE);
        if (first > lastTask) {
            lastTask = index.tasks.last();
            rounds++;
        }
        return first == Long.MAX_VALUE || rounds > MAX_ROUNDS;
    }
}
