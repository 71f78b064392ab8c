package io.millrace.engine.pipeline;

import io.millrace.engine.datadir.DataFiles;
import io.millrace.engine.datadir.SpareFiles;
import io.millrace.engine.journal.DiskBudget;
import io.millrace.engine.journal.Journal;
import java.time.Clock;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;

/** The journals of a running pipeline, which share a disk. The supervising thread tidies and closes them; any thread may ask. */
final class PipelineJournals implements AutoCloseable {
    /** Journals of alerts are small and many, and each tidying asks the disk for its room. */
    private static final int ALERT_JOURNALS_PER_TIDY = 4;

    private final PipelineSettings settings;
    private final DiskBudget budget;
    private final List<Journal> all = new CopyOnWriteArrayList<>();
    private int nextTidied;

    PipelineJournals(PipelineSettings settings) {
        this.settings = settings;
        budget = new DiskBudget(freeBytes -> SpareFiles.deleteOne(settings.dataDir(), freeBytes));
    }

    /** Opens one more. The sources' come first, in their order. */
    Journal open(String source) {
        Journal journal = Journal.open(
                source, DataFiles.journal(settings.dataDir(), source), settings.journal(), Clock.systemUTC(), budget);
        all.add(journal);
        return journal;
    }

    /** The sources', and then those of alerts. The list grows when a reload adds a reconciliation. */
    List<Journal> all() {
        return Collections.unmodifiableList(all);
    }

    List<Journal> ofSources() {
        return all.stream().limit(settings.sources().size()).toList();
    }

    Optional<Journal> find(String source) {
        return all.stream().filter(journal -> journal.source().equals(source)).findFirst();
    }

    void tidy() {
        ofSources().forEach(Journal::tidy);
        int first = settings.sources().size();
        int count = all.size() - first;
        for (int i = 0; i < Math.min(count, ALERT_JOURNALS_PER_TIDY); i++) {
            nextTidied = (nextTidied + 1) % count;
            all.get(first + nextTidied).tidy();
        }
    }

    @Override
    public void close() {
        all.forEach(Journal::close);
    }
}
