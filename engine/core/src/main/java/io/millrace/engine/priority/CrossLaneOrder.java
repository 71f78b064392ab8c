package io.millrace.engine.priority;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.journal.SourceHistory;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.position.Transaction;
import io.millrace.engine.route.LaneRouter;
import io.millrace.engine.route.LaneShare;
import io.millrace.engine.route.Route;
import io.millrace.engine.write.Condition;
import io.millrace.engine.write.Write;
import io.millrace.engine.write.Writes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.agrona.IoUtil;
import org.jspecify.annotations.Nullable;

/**
 * What the lanes of one sink share: where each stands, and the keys that were written ahead of one of them. A write is
 * remembered before it is sent, and only if another lane has yet to commit a change that its own lane has passed over,
 * so lanes that keep up remember next to nothing. Any thread may call it.
 */
public final class CrossLaneOrder implements AutoCloseable {
    private static final String SOURCES = "sources";

    /**
     * One sink's lanes.
     *
     * @param lanes all that run: the default one, those of the routes, and those that only earlier route epochs name
     * @param routes as they are configured now
     * @param folder for the last-write index
     * @param journals the sources'
     * @param rewrites whether a lane goes back when its sink has lost data
     * @param fingerprint gives that of the sink's rules, which a reload may change
     */
    public record Plan(
            String sink,
            List<String> lanes,
            List<Route> routes,
            Function<String, Condition> compiler,
            Path epochsFile,
            Path folder,
            List<? extends SourceHistory> journals,
            boolean rewrites,
            Supplier<String> fingerprint,
            EpochKeeper epochKeeper) {}

    private static final class Standing {
        /** What the sink last said that it holds. It counts only if no lane has had a doubt since. */
        Progress stored = Progress.NONE;

        long storedAtDoubt = -1;

        /** The furthest that it has been taken to stand. */
        Progress relied = Progress.NONE;

        /** No later change has been sent. */
        Progress sent = Progress.NONE;

        /** The sources whose index may lack something that the others have written ahead of it. */
        final Set<String> uncovered = new HashSet<>();
    }

    final Plan plan;
    final BatchScheduler scheduler = new BatchScheduler();
    final LaneStartBarrier startBarrier;

    private final Map<String, Standing> standings = new HashMap<>();
    private final Map<String, LastWriteIndex> memories = new HashMap<>();
    private final StaleWriteFilter staleWrites = new StaleWriteFilter();
    private final LastWriteCoverage coverage;
    private long doubts;

    private volatile boolean closed;

    public CrossLaneOrder(Plan plan) {
        this.plan = plan;
        startBarrier = new LaneStartBarrier(plan);
        coverage = new LastWriteCoverage(
                plan.folder().resolve("coverage"), plan.fingerprint().get());
        if (!coverage.vouches()) {
            // Or it would hold again once the earlier rules are back.
            coverage.withdraw();
        }
        boolean vouched = coverage.vouches();
        Set<String> uncovered = new HashSet<>();
        for (SourceHistory journal : plan.journals()) {
            LastWriteIndex lastWrites =
                    new LastWriteIndex(plan.folder().resolve(SOURCES).resolve(journal.source()));
            memories.put(journal.source(), lastWrites);
            if (!vouched || journal.isEmpty() || !lastWrites.isWhole()) {
                uncovered.add(journal.source());
                coverage.withdraw();
            }
            // A new journal numbers its changes anew.
            if (journal.isEmpty()) {
                lastWrites.forget(Long.MAX_VALUE);
            }
        }
        for (String lane : plan.lanes()) {
            standings.put(lane, new Standing());
            standing(lane).uncovered.addAll(uncovered);
        }
    }

    /** Deletes what a closed order holds of any other source than those. */
    public static void keepOnly(Path folder, Set<String> sources) {
        if (sources.isEmpty()) {
            IoUtil.delete(folder.toFile(), false);
        } else if (Files.isDirectory(folder.resolve(SOURCES))) {
            try (Stream<Path> files = Files.walk(folder.resolve(SOURCES))) {
                for (Path file : files.filter(Files::isRegularFile).toList()) {
                    if (sources.stream()
                            .noneMatch(source -> isOf(folder.resolve(SOURCES).resolve(source), file))) {
                        Files.delete(file);
                    }
                }
            } catch (IOException e) {
                throw new MillraceException(folder + " cannot be cleared: " + e + ". Check its permissions.", e);
            }
        }
    }

    private static boolean isOf(Path index, Path file) {
        return file.startsWith(index) || file.toString().startsWith(index + ".");
    }

    private Standing standing(String lane) {
        return requireNonNull(standings.get(lane));
    }

    /**
     * Notes what a lane has found in the sink on connecting. Whatever made it connect may have cost the others data
     * too, so nothing is known of any lane until the sink has answered it again.
     *
     * @param checkpoint where the lane had come before this process began
     * @return where it goes on from
     */
    synchronized Progress opened(String lane, Progress found, Progress frontier, Progress checkpoint) {
        doubts++;
        Standing own = standing(lane);
        Progress relied = own.relied.union(checkpoint);
        Progress from = plan.rewrites() ? found : found.union(relied);
        for (String source : memories.keySet()) {
            if (!from.includes(relied) || coverage.hasForgottenAfter(source, from)) {
                coverage.withdraw();
                own.uncovered.add(source);
            }
        }
        own.relied = from;
        // What it had written before a loss may not be written again, and must still hold off the slower lanes.
        own.sent = from.union(frontier).union(relied);
        return from;
    }

    /** To be asked before a call to the sink, for {@link #confirm}. */
    synchronized long doubts() {
        return doubts;
    }

    synchronized void confirm(String lane, Progress stored, long doubtsBefore) {
        Standing own = standing(lane);
        own.stored = stored;
        own.storedAtDoubt = doubtsBefore;
        own.relied = own.relied.union(stored);
    }

    synchronized void sending(String lane, Progress progress) {
        coverage.follow(plan.fingerprint().get());
        standing(lane).sent = standing(lane).sent.union(progress);
    }

    /** No other lane has sent a later change. */
    synchronized Progress furthestBeside(String lane) {
        return plan.lanes().stream()
                .filter(other -> !other.equals(lane))
                .map(other -> standing(other).sent)
                .reduce(Progress.NONE, Progress::union);
    }

    /** Those that the lane must read again for what the index lacks. */
    synchronized List<? extends SourceHistory> uncovered(String lane) {
        return plan.journals().stream()
                .filter(journal -> standing(lane).uncovered.contains(journal.source()))
                .toList();
    }

    /** Notes that the index may lack keys that the lane is about to write, and returns where that stands. */
    synchronized Progress uncover(String lane) {
        standing(lane).uncovered.addAll(memories.keySet());
        return standing(lane).relied;
    }

    synchronized void rebuild(Writes writes) {
        requireOpen();
        LastWriteIndex lastWrites = requireNonNull(memories.get(writes.change().source()));
        for (int i = 0; i < writes.size(); i++) {
            staleWrites.evaluate(writes.get(i), lastWrites, true, undo -> {});
        }
    }

    /** In that source, where the slowest of the other lanes stands. */
    synchronized Progress earliestBeside(String lane, String source) {
        return plan.lanes().stream()
                .filter(other -> !other.equals(lane))
                .map(other -> standing(other).relied.only(Set.of(source)))
                .reduce((one, other) -> one.includes(other) ? other : one)
                .orElse(Progress.NONE);
    }

    /** Notes the keys and members that another lane's change is to bring. */
    synchronized void notePending(Writes writes) {
        requireOpen();
        LastWriteIndex lastWrites = requireNonNull(memories.get(writes.change().source()));
        for (int i = 0; i < writes.size(); i++) {
            Write write = writes.get(i);
            if (write.holder() != 0 && !write.vacates() && !write.isIfPresent()) {
                staleWrites.notePending(write, lastWrites);
            }
        }
    }

    synchronized void rebuilt(String lane) {
        standing(lane).uncovered.clear();
    }

    /** Drops the writes that have been overtaken, and remembers those that overtake. See also {@link PendingWrites}. */
    synchronized AdmittedWrites admit(String lane, LaneShare share, LaneRouter router, List<Write> writes) {
        requireOpen();
        AdmittedWrites admitted = new AdmittedWrites(writes.size());
        Transaction transaction = null;
        LastWriteIndex lastWrites = null;
        boolean inReach = false;
        boolean split = false;
        long slowest = 0;
        for (int i = 0; i < writes.size(); i++) {
            Write write = writes.get(i);
            if (!isIn(write, transaction)) {
                String source = write.change().source();
                if (transaction == null || !transaction.source().equals(source)) {
                    lastWrites = memories.get(source);
                    slowest = slowestBeside(lane, source);
                    slowest = slowest >= share.lastForeignVersion(source) ? Long.MAX_VALUE : slowest;
                }
                transaction = write.change().transaction();
                inReach = lastWrites != null && lastWrites.reaches(transaction.firstVersion());
                split = router.maySplit(transaction);
            }
            long version = write.change().version();
            boolean overtakes = slowest < version - 1 || (split && write.holder() != 0);
            if (overtakes
                    && lastWrites != null
                    && write.isIfPresent()
                    && !write.vacates()
                    && staleWrites.hasPendingAfter(slowest, write, lastWrites)) {
                write = write.copyTo(new Writes(write.change())).ifPresent(false);
            }
            if (lastWrites != null && (inReach || overtakes)) {
                version = staleWrites.evaluate(write, lastWrites, split, overtakes ? admitted.undosOf(i) : null);
            }
            if (version != StaleWriteFilter.DROP) {
                admitted.add(write, i, version);
            }
        }
        return admitted;
    }

    @SuppressWarnings("ReferenceEquality") // The cursor makes one object for each transaction.
    private static boolean isIn(Write write, @Nullable Transaction transaction) {
        return write.change().transaction() == transaction;
    }

    /** Whether its target has been written under a version beyond that progress, as by a page of an unfinished refresh. */
    synchronized boolean isWrittenBeyond(Write write, Progress progress) {
        LastWriteIndex lastWrites = memories.get(write.change().source());
        SourceProgress place = progress.of(write.change().source());
        return lastWrites != null && place != null && staleWrites.lastWritten(write, lastWrites) > place.version();
    }

    /** Lets every write pass, and remembers them. A retry has looked for newer ones itself. */
    synchronized AdmittedWrites admitAll(List<Write> writes) {
        requireOpen();
        AdmittedWrites admitted = new AdmittedWrites(writes.size());
        for (int i = 0; i < writes.size(); i++) {
            Write write = writes.get(i);
            LastWriteIndex lastWrites = memories.get(write.change().source());
            Consumer<LastWriteIndex.Undo> undos = admitted.undosOf(i);
            if (lastWrites != null) {
                staleWrites.remember(write, lastWrites, undos);
            }
            admitted.add(write, i, write.change().version());
        }
        return admitted;
    }

    /** Forgets writes that the sink has refused, so that older ones count again. */
    synchronized void takeBack(List<LastWriteIndex.Undo> undos) {
        undos.forEach(LastWriteIndex.Undo::run);
    }

    /** The version that every lane but that one, if any, is known to have committed. */
    private long slowestBeside(@Nullable String lane, String source) {
        long slowest = Long.MAX_VALUE;
        for (Map.Entry<String, Standing> each : standings.entrySet()) {
            if (!each.getKey().equals(lane)) {
                Standing other = each.getValue();
                SourceProgress place = other.storedAtDoubt == doubts ? other.stored.of(source) : null;
                slowest = Math.min(slowest, place == null ? 0 : place.version());
            }
        }
        return slowest;
    }

    /** Forgets what every lane has passed. It is called about once a second by each. */
    synchronized void tidy() {
        if (closed) {
            return;
        }
        boolean settled =
                standings.values().stream().allMatch(lane -> lane.uncovered.isEmpty() && lane.storedAtDoubt == doubts);
        if (settled && !coverage.vouches()) {
            memories.values().forEach(LastWriteIndex::saveList);
            coverage.vouch();
        }
        memories.forEach((source, lastWrites) -> {
            long version = lastWrites.forgettable(slowestBeside(null, source));
            if (version > 0) {
                coverage.forgetting(source, version);
                lastWrites.forget(version);
            }
        });
    }

    void requireOpen() {
        if (closed) {
            throw new UnavailableException("The pipeline is stopping.");
        }
    }

    /** Ends every wait, and turns all later writes away. */
    @Override
    public void close() {
        closed = true;
        scheduler.close();
        startBarrier.close();
        synchronized (this) {
            memories.values().forEach(LastWriteIndex::close);
        }
    }
}
