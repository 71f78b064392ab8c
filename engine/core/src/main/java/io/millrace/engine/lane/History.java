package io.millrace.engine.lane;

import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.StoredFormat;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.position.Transaction;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;

/**
 * The changes that a lane had passed before its sink lost data, and what mirrors make of them when they are read again.
 *
 * @param end the last of them
 * @param withoutMirrors up to here mirrors write nothing, since the sink has nothing of theirs to correct
 * @param onlyRemovals whether after that they only remove, since their values come from the tables
 */
record History(Progress end, Progress withoutMirrors, boolean onlyRemovals) {
    static final History NONE = new History(Progress.NONE, Progress.NONE, false);

    private static final int FORMAT = 1;

    boolean has(Transaction transaction, long version) {
        SourceProgress last = end.of(transaction.source());
        return last != null && last.hasTaken(transaction, version);
    }

    /** Whether a lane with that progress has left it behind, in those sources. */
    boolean isPassedBy(Progress progress, List<String> sources) {
        return progress.includes(end.only(Set.copyOf(sources)));
    }

    /** Whether it leaves mirrors' values to a resync. */
    boolean reliesOnTables() {
        return onlyRemovals || !withoutMirrors.equals(Progress.NONE);
    }

    String toText() {
        return String.join(
                "\n", StoredFormat.line(FORMAT), end.toJson(), withoutMirrors.toJson(), String.valueOf(onlyRemovals));
    }

    /** Reads what {@link #toText} wrote to that file. */
    static History parse(String text, Path file) {
        List<String> lines = text.lines().toList();
        if (lines.isEmpty()) {
            return NONE;
        }
        StoredFormat.requireLine(file, lines.get(0), FORMAT);
        if (lines.size() != 4) {
            throw new MillraceException(file + " is damaged: it lacks a line. Delete it.");
        }
        return new History(
                Progress.fromJson(lines.get(1), file.toString()),
                Progress.fromJson(lines.get(2), file.toString()),
                Boolean.parseBoolean(lines.get(3)));
    }
}
