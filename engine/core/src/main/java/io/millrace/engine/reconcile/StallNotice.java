package io.millrace.engine.reconcile;

import io.millrace.engine.position.AlertPosition;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The message that a source's stall has begun or ended, for some sinks. It holds all that a successor needs to journal
 * it at the same position, where lanes that have it pass over it.
 *
 * @param ends the id of the {@code stalled} that it resolves; empty if it is one
 * @param carrier the reconciliation in whose journal it goes
 * @param patience the stall ends when the source is less than half of this behind
 * @param sinceMicros when the stall was reported; 0 if an older release did that, under an id that is not known
 * @param after it follows the carrier's alerts up to this number
 */
record StallNotice(
        String source,
        String id,
        String ends,
        String carrier,
        List<String> sinks,
        Duration patience,
        long sinceMicros,
        long after,
        AlertPosition position) {

    boolean isEnd() {
        return !ends.isEmpty();
    }

    StallNotice withSinks(List<String> others) {
        return new StallNotice(source, id, ends, carrier, others, patience, sinceMicros, after, position);
    }

    /** As that reconciliation sends it. */
    Alert alertOf(ReconcilePlan plan) {
        return new Alert(
                position.offset(),
                id,
                plan.name(),
                isEnd() ? Alert.Kind.RESOLVED : Alert.Kind.STALLED,
                source,
                Alert.Rows.NONE,
                Alert.Rows.NONE,
                sinceMicros == 0 ? position.offset() : sinceMicros,
                plan.owner(),
                plan.severity(),
                isEnd() && sinceMicros != 0 ? List.of(ends) : List.of(),
                "");
    }

    /** No name has a space or a comma. */
    String line() {
        return Stream.of(
                        source,
                        id,
                        ends,
                        carrier,
                        String.join(",", sinks),
                        patience.toMillis(),
                        sinceMicros,
                        after,
                        position.number(),
                        position.offset())
                .map(String::valueOf)
                .collect(Collectors.joining(" "));
    }

    static StallNotice parse(String line) {
        String[] words = line.split(" ", -1);
        return new StallNotice(
                words[0],
                words[1],
                words[2],
                words[3],
                List.of(words[4].split(",", -1)),
                Duration.ofMillis(Long.parseLong(words[5])),
                Long.parseLong(words[6]),
                Long.parseLong(words[7]),
                new AlertPosition(Long.parseLong(words[8]), Long.parseLong(words[9])));
    }
}
