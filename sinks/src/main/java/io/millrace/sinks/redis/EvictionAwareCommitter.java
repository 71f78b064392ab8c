package io.millrace.sinks.redis;

import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.position.Progress;
import io.millrace.engine.write.Effect;
import io.millrace.engine.write.Outcome;
import io.millrace.engine.write.RecoverableSink.Remains;
import io.millrace.engine.write.Write;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Remembers what a committer has stored and sent, which stands in for a progress that Redis evicts. If a batch's reply is lost
 * as well, nothing can tell whether it landed: it is then sent again without its appends. One thread at a time owns it.
 */
final class EvictionAwareCommitter implements Committer {
    private static final Logger LOG = LoggerFactory.getLogger(EvictionAwareCommitter.class);

    private final ProgressStore store;
    private final EvictionWatch watch;
    private final boolean cluster;
    private final @Nullable Path noteFile;

    /** By slot, up to where its appends may have landed although its progress does not say so. */
    private final Map<Integer, Progress> doubts = new HashMap<>();

    /** The furthest of those. */
    private Progress doubted = Progress.NONE;

    private Progress known = Progress.NONE;
    private Progress stored = Progress.NONE;

    /** The end of a batch that Redis has not answered. */
    private Progress unanswered = Progress.NONE;

    /** How far some part of Redis may have come, apart from the batches since it was opened. */
    private Progress frontier = Progress.NONE;

    /** Null until it has been opened. */
    private @Nullable EvictionNote note;

    private Remains remains = Remains.of(Progress.NONE);

    /** Without a file, the next process has only the lane's own record. */
    EvictionAwareCommitter(ProgressStore store, EvictionWatch watch, boolean cluster, @Nullable Path noteFile) {
        this.store = store;
        this.watch = watch;
        this.cluster = cluster;
        this.noteFile = noteFile;
    }

    ProgressStore store() {
        return store;
    }

    void expectAtLeast(Progress progress) {
        known = progress;
    }

    Remains remains() {
        return remains;
    }

    Progress open() {
        boolean first = note == null;
        EvictionNote last = note != null ? note : noteFile == null ? EvictionNote.NONE : EvictionNote.read(noteFile);
        if (first) {
            stored = last.stored().union(known);
            unanswered = last.sent();
            watch.baseline(last.baseline());
        }
        watch.reconnected();
        Map<String, Long> baseline = watch.read();
        boolean hasRecord = !first || !last.equals(EvictionNote.NONE) || !stored.equals(Progress.NONE);
        EvictedProgress evicted = new EvictedProgress(watch, stored, known, first, hasRecord);
        stored = store.open(evicted);
        note = last;
        watch.baseline(baseline);
        remains = new Remains(stored.equals(Progress.NONE), store.earliestKept(), false);
        noteDoubts(evicted);
        return stored;
    }

    private void noteDoubts(EvictedProgress evicted) {
        if (remains.hasEmptyPart()) {
            forgetDoubts();
        }
        evicted.doubts(unanswered, store.frontier()).forEach((slot, upTo) -> doubts.merge(slot, upTo, Progress::union));
        doubted = doubts.values().stream().distinct().reduce(Progress.NONE, Progress::union);
        unanswered = Progress.NONE;
        frontier = store.frontier().union(doubted);
    }

    private void forgetDoubts() {
        doubts.clear();
        doubted = Progress.NONE;
    }

    @Override
    public Outcome commit(List<Write> writes, Progress progress) {
        if (watch.evictsAnyKey()) {
            save(new EvictionNote(stored, frontier.union(progress), savedBaseline()));
        }
        unanswered = progress;
        Outcome outcome = doubts.isEmpty() ? store.commit(writes, progress) : commitUndoubted(writes, progress);
        unanswered = Progress.NONE;
        if (outcome instanceof Outcome.Done) {
            stored = progress;
            if (!doubts.isEmpty()
                    && progress.includes(doubted.only(progress.sources().keySet()))) {
                forgetDoubts();
            }
            saveBaseline();
        } else if (watch.evictsAnyKey()) {
            save(new EvictionNote(stored, frontier.union(store.frontier()), savedBaseline()));
        }
        return outcome;
    }

    private Outcome commitUndoubted(List<Write> writes, Progress progress) {
        SlotBatch rest = new SlotBatch(0);
        int leftOut = 0;
        for (int i = 0; i < writes.size(); i++) {
            if (!isDoubted(writes.get(i))) {
                rest.add(writes.get(i), i);
            } else if (!store.hasTaken(writes.get(i))) {
                leftOut++;
            }
        }
        Outcome outcome = store.commit(rest.writes(), progress);
        if (leftOut > 0 && outcome instanceof Outcome.Done) {
            LOG.warn(
                    "Redis has evicted the progress that would show whether {} entries of lists or streams were stored. They are not sent again.",
                    leftOut);
        }
        return outcome instanceof Outcome.Rejected rejected
                ? new Outcome.Rejected(rest.inBatch(rejected.rejections()))
                : outcome;
    }

    private boolean isDoubted(Write write) {
        return !doubts.isEmpty()
                && write.effect() == Effect.APPEND
                && write.change().isTakenBy(doubts.getOrDefault(cluster ? Request.slotOf(write) : 0, Progress.NONE));
    }

    @Override
    public Outcome probe() {
        Map<String, Long> baseline = watch.read();
        // A cluster has one database, and the slot that is checked may have been written again since.
        Outcome outcome = cluster && watch.isAnyFlushed() ? Outcome.DIVERGED : store.probe();
        if (outcome instanceof Outcome.Done) {
            watch.baseline(baseline);
            saveBaseline();
        }
        return outcome;
    }

    private Map<String, Long> savedBaseline() {
        return note == null ? Map.of() : note.baseline();
    }

    /** Not while Redis has no progress: after a crash, that loss must be found again. */
    private void saveBaseline() {
        if (!stored.equals(Progress.NONE) && !watch.baseline().equals(savedBaseline())) {
            save(new EvictionNote(stored, frontier.union(stored), watch.baseline()));
        }
    }

    private void save(EvictionNote next) {
        if (noteFile != null && !next.equals(note)) {
            try {
                next.save(noteFile);
            } catch (UnavailableException e) {
                // On a full disk the lane must go on, since that is what frees the journal.
                LOG.debug("a lane's note on eviction is not saved", e);
            }
        }
        note = next;
    }

    @Override
    public Outcome amend(List<Write> writes) {
        return store.amend(writes);
    }

    @Override
    public Progress resumePoint() {
        return store.resumePoint();
    }

    @Override
    public Progress frontier() {
        return store.frontier().union(doubted);
    }

    @Override
    public boolean hasTaken(Write write) {
        return store.hasTaken(write) || isDoubted(write);
    }
}
