package io.millrace.tools.audit;

import io.millrace.sinks.destination.MirrorReader.Depth;
import io.millrace.sinks.destination.MirrorReader.Place;
import io.millrace.sinks.destination.MirrorReader.Read;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A place that looked wrong at first sight.
 *
 * @param row the row that gives it; null if none was seen to
 * @param otherNames the same key under a search index's aliases
 * @param sizeBytes about how long its value is
 * @param sighting a hash of what the row gave and what the sink had
 */
record Suspect(
        Mirror mirror, Place place, @Nullable TableRow row, List<byte[]> otherNames, int sizeBytes, long sighting) {
    Read read() {
        return new Read(place, row == null ? Depth.PRESENCE : mirror.depth());
    }
}
