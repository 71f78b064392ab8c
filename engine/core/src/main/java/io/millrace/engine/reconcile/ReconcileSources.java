package io.millrace.engine.reconcile;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.datadir.ReconcileFolder;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.journal.RetentionHold;
import io.millrace.engine.journal.SourceClock;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.timeline.Timeline;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The journals that one reconciliation reads, and its holds on them. Its stage owns it. */
final class ReconcileSources {
    private final ReconcileFolder folder;
    private final Map<Journal, RetentionHold> holds = new HashMap<>();
    private List<Journal> journals = List.of();

    ReconcileSources(ReconcileFolder folder) {
        this.folder = folder;
    }

    /** Reads those from now on, and lets go of any other. */
    void follow(List<Journal> next) {
        journals = next;
        for (Journal journal : List.copyOf(holds.keySet())) {
            if (!next.contains(journal)) {
                journal.release(requireNonNull(holds.remove(journal)));
            }
        }
    }

    /** Holds them, and gives them as a timeline reads them. */
    List<Timeline.Source> hold(Duration within) {
        journals.forEach(journal -> holds.computeIfAbsent(journal, Journal::newHold));
        Map<String, Long> passed = ReconcileStart.passedSequences(folder.start(), journals);
        return journals.stream()
                .map(journal -> new Timeline.Source(
                        journal,
                        requireNonNull(holds.get(journal)),
                        requireNonNull(passed.get(journal.source())),
                        within))
                .toList();
    }

    void release() {
        holds.forEach(Journal::release);
        holds.clear();
    }

    /** It changes whenever any of them grows. */
    long sequence() {
        long sum = 0;
        for (int i = 0; i < journals.size(); i++) {
            sum += journals.get(i).committedSequence();
        }
        return sum;
    }

    /** The source whose journal is full of changes that all those lanes have passed, and that progress has not; else null. */
    @Nullable
    String heldUp(Progress stored, List<Progress> lanes) {
        for (Journal journal : holds.keySet()) {
            Progress own = stored.only(Set.of(journal.source()));
            if (journal.isFull()
                    && lanes.stream()
                            .map(lane -> lane.only(Set.of(journal.source())))
                            .allMatch(lane -> lane.includes(own) && !own.includes(lane))) {
                return journal.source();
            }
        }
        return null;
    }

    /** Whether they have all that follows the progress. */
    boolean reach(Progress progress) {
        return journals.stream().allMatch(journal -> {
            SourceProgress own = progress.of(journal.source());
            return own == null || journal.reaches(own);
        });
    }

    void freeDisk() {
        journals.forEach(Journal::freeDisk);
    }

    /** That of one of them. */
    SourceClock clockOf(String source) {
        for (Journal journal : journals) {
            if (journal.source().equals(source)) {
                return journal.sourceClock();
            }
        }
        throw new IllegalArgumentException(source);
    }
}
