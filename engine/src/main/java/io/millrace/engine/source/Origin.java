package io.millrace.engine.source;

import io.millrace.engine.position.SourcePosition;
import io.millrace.engine.position.SourceProgress;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * Where an empty journal must begin because lanes have been this far before.
 *
 * @param position the earliest that a lane still needs
 * @param lastVersion the highest that a lane has delivered
 */
public record Origin(SourcePosition position, long lastVersion) {
    /** Empty if there is no progress, as on a first run. */
    public static Optional<Origin> of(List<SourceProgress> progresses) {
        long lastVersion =
                progresses.stream().mapToLong(SourceProgress::version).max().orElse(0);
        return progresses.stream()
                .sorted(Comparator.comparingLong(SourceProgress::version))
                .map(SourceProgress::position)
                .reduce((earliest, next) -> next.includes(earliest) ? earliest : next)
                .map(position -> new Origin(position, lastVersion));
    }
}
