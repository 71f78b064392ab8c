package io.millrace.engine.journal;

import io.millrace.engine.error.MillraceException;
import io.millrace.engine.position.SourceProgress;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The files of one journal, and which of them may be deleted. Any thread may call it. */
final class Segments {
    private final List<Segment> list;
    private final List<RetentionHold> holds = new ArrayList<>();

    Segments(List<Segment> found) {
        list = new ArrayList<>(found);
    }

    synchronized void add(Segment segment) {
        list.add(segment);
    }

    synchronized RetentionHold newHold(boolean soft) {
        RetentionHold hold = new RetentionHold(soft);
        holds.add(hold);
        return hold;
    }

    synchronized void release(RetentionHold hold) {
        holds.remove(hold);
    }

    synchronized List<Segment> all() {
        return List.copyOf(list);
    }

    synchronized int count() {
        return list.size();
    }

    /** When the oldest was finished; never if it is the only one. */
    synchronized long oldestFinishedMs() {
        return list.size() < 2 ? Long.MAX_VALUE : list.get(1).createdMs();
    }

    synchronized @Nullable Path newestFile() {
        return list.isEmpty() ? null : list.get(list.size() - 1).file();
    }

    /** The oldest segment from which the journal runs to its end with none missing. */
    private Segment oldestUnbroken() {
        int index = list.size() - 1;
        while (index > 0 && list.get(index).follows(list.get(index - 1))) {
            index--;
        }
        return list.get(index);
    }

    /**
     * Holds, and returns, the newest segment that starts by that progress; or failing that the oldest that can be read
     * on from.
     */
    synchronized Segment holdFrom(RetentionHold hold, @Nullable SourceProgress progress) {
        Segment oldest = oldestUnbroken();
        Segment chosen = oldest;
        for (Segment segment : list) {
            if (progress != null && segment.firstSequence() > oldest.firstSequence() && segment.startsBy(progress)) {
                chosen = segment;
            }
        }
        hold.moveTo(progress);
        hold.readingAt(chosen.firstSequence());
        return chosen;
    }

    synchronized Segment oldest() {
        return oldestUnbroken();
    }

    synchronized Segment holdNewest(RetentionHold hold) {
        Segment newest = list.get(list.size() - 1);
        hold.readingAt(newest.firstSequence());
        return newest;
    }

    /** A segment's last version is no earlier than the commits before it. */
    synchronized Segment holdBefore(RetentionHold hold, long sequence, long backMicros) {
        int oldest = list.indexOf(oldestUnbroken());
        int index = list.size() - 1;
        while (index > oldest && list.get(index).firstSequence() > sequence) {
            index--;
        }
        long fromMicros = list.get(index).checkpoint().lastVersion() - backMicros;
        while (index > oldest && list.get(index).checkpoint().lastVersion() > fromMicros) {
            index--;
        }
        hold.readingAt(list.get(index).firstSequence());
        return list.get(index);
    }

    synchronized @Nullable Segment startingAt(long sequence) {
        for (int i = list.size() - 1; i >= 0 && list.get(i).firstSequence() >= sequence; i--) {
            if (list.get(i).firstSequence() == sequence) {
                return list.get(i);
            }
        }
        return null;
    }

    synchronized long bytesBeforeOldest() {
        return list.isEmpty() ? 0 : list.get(0).bytesBefore();
    }

    /** The size of all before the oldest segment that cannot be deleted. */
    synchronized long bytesBeforeNeeded() {
        int index = list.size() - 1;
        while (index > 0 && isAnyNeededBefore(list.get(index))) {
            index--;
        }
        return index < 0 ? 0 : list.get(index).bytesBefore();
    }

    private boolean isAnyNeededBefore(Segment segment) {
        return holds.stream().anyMatch(hold -> !hold.isSoft() && hold.needsAnyBefore(segment));
    }

    /** Whether any hold, also a soft one, is on the oldest. */
    synchronized boolean isOldestHeld() {
        return list.size() >= 2 && holds.stream().anyMatch(hold -> hold.needsAnyBefore(list.get(1)));
    }

    void deleteFinishedBy(long timeMs) {
        boolean deleted = true;
        while (deleted) {
            deleted = !isOldestHeld() && deleteOldest(timeMs);
        }
    }

    /** Deletes the oldest segment, if it was finished by that time and no lane needs it. */
    synchronized boolean deleteOldest(long finishedByMs) {
        if (list.size() < 2 || list.get(1).createdMs() > finishedByMs || isAnyNeededBefore(list.get(1))) {
            return false;
        }
        Path file = list.get(0).file();
        try {
            Files.deleteIfExists(file);
        } catch (IOException e) {
            throw new MillraceException("The journal cannot delete " + file + ". Check the folder's permissions.", e);
        }
        list.remove(0);

        return true;
    }
}
