package io.millrace.sinks.redis;

import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourceProgress;
import java.util.HashMap;
import java.util.Map;

/** Combines the progress of several hash slots, source by source. It goes by position, so it holds for any journal. */
final class ProgressOrder {
    private ProgressOrder() {}

    /** What both have taken. */
    static Progress earlier(Progress one, Progress other) {
        Map<String, SourceProgress> sources = new HashMap<>();
        one.sources().forEach((source, own) -> {
            SourceProgress theirs = other.of(source);
            if (theirs != null) {
                boolean ownFirst = theirs.includes(own) == own.includes(theirs)
                        ? own.version() <= theirs.version()
                        : theirs.includes(own);
                sources.put(source, ownFirst ? own : theirs);
            }
        });
        return new Progress(sources);
    }

    /** Where a slot stands after a commit: it never goes back, since it would then take writes again. */
    static Progress advanced(Progress stored, Progress committed) {
        Progress result = committed;
        for (Map.Entry<String, SourceProgress> own : stored.sources().entrySet()) {
            SourceProgress next = committed.of(own.getKey());
            if (next == null
                    || (!next.includes(own.getValue()) && own.getValue().includes(next))) {
                result = result.with(own.getKey(), own.getValue());
            }
        }
        return result;
    }
}
