package io.millrace.engine.pipeline;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.datadir.AwaitedStart;
import io.millrace.engine.datadir.DataDir;
import io.millrace.engine.datadir.LeaseTerm;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.lane.LaneGauge;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.source.RequiredStart;
import io.millrace.engine.source.SourceRun;
import io.millrace.engine.source.SourceSnapshots;
import io.millrace.engine.standby.FailoverStart;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Works out from where each source is pulled into an empty journal, and keeps the notes that tell a later run or a successor.
 * The supervising thread owns it.
 */
final class PullStarts {
    private static final Logger LOG = LoggerFactory.getLogger(PullStarts.class);

    private final DataDir dataDir;
    private final List<Journal> journals;
    private final LanePlaces places;
    private final Reconciliations reconciliations;
    /** Null if no lease is shared, and the next is null if one is. */
    private final @Nullable FailoverStart failoverStart;

    private final @Nullable AwaitedStart awaited;

    /** The journals are the sources'. */
    PullStarts(Path root, DataDir dataDir, List<Journal> journals, LanePlaces places, Reconciliations reconciliations) {
        this.dataDir = dataDir;
        this.journals = journals;
        this.places = places;
        this.reconciliations = reconciliations;
        LeaseTerm term = dataDir.term();
        failoverStart = term == null
                ? null
                : new FailoverStart(
                        term,
                        root,
                        journals,
                        places::delivered,
                        reconciliations::starts,
                        reconciliations::rebuildPlaces);
        awaited = term == null ? new AwaitedStart(root, journals) : null;
    }

    /** Whether a lease is shared. */
    boolean isShared() {
        return failoverStart != null;
    }

    /**
     * Completes the start once every lane has tried its sink. A first run's snapshot is noted before its journal begins, since
     * after that it is no first run.
     */
    void find(SourceRun run, CompletableFuture<Optional<RequiredStart>> start, Consumer<Throwable> onFailure) {
        SourceSnapshots source = run.snapshots();
        String name = source.source();
        CompletableFuture<?> unused = places.lanes().firstContacts().thenRun(() -> {
            List<Progress> found = places.lanes().all().stream()
                    .map(lane -> lane.firstContact().join())
                    .toList();
            try {
                if (failoverStart == null) {
                    source.begin(in(name, found.stream()));
                    start.complete(RequiredStart.of(in(
                            name,
                            Stream.concat(
                                    requireNonNull(awaited).standIn(name, places.of(found)),
                                    reconciliations.starts(name)))));
                } else {
                    failoverStart.begin(source, found);
                    start.complete(failoverStart.origin(name, found, !dataDir.hasSetAside()));
                }
            } catch (RuntimeException e) {
                onFailure.accept(e);
            }
        });
        if (failoverStart != null) {
            failoverStart.follow(name, run);
        }
    }

    private static List<SourceProgress> in(String source, Stream<Progress> readers) {
        return readers.flatMap(reader -> Stream.ofNullable(reader.of(source))).toList();
    }

    /** Completes once a successor would know where the journals have begun. */
    CompletableFuture<Void> secure() {
        return failoverStart == null ? CompletableFuture.completedFuture(null) : failoverStart.secure();
    }

    /** Brings the notes up to date, and tells each source from where its journal would be pulled again. */
    void note(List<SourceRun> sources) {
        if (failoverStart != null) {
            failoverStart.note();
            return;
        }
        List<Progress> resumePoints = places.resumePoints();
        requireNonNull(awaited).note(resumePoints, this::isHeldUp);
        for (int i = 0; i < sources.size(); i++) {
            Journal journal = journals.get(i);
            if (!journal.isEmpty()) {
                List<Progress> readers = Stream.concat(resumePoints.stream(), reconciliations.stored(journal.source()))
                        .toList();
                try {
                    sources.get(i).acknowledge(journal.earliestOf(readers).position());
                } catch (UnavailableException e) {
                    LOG.debug("source {} is told again later what is durable", journal.source(), e);
                }
            }
        }
    }

    private boolean isHeldUp(int lane) {
        LaneGauge.State state = places.lanes().all().get(lane).gauge().state();
        return state == LaneGauge.State.UNAVAILABLE || state == LaneGauge.State.PAUSED;
    }
}
