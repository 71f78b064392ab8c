package io.millrace.engine.resync;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.datadir.DataFiles;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.StoredFormat;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.file.SmallFiles;
import io.millrace.engine.file.SqliteDatabase;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.journal.RetentionHold;
import io.millrace.engine.position.Progress;
import io.millrace.engine.sql.TableName;
import io.millrace.engine.write.Rules;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.agrona.CloseHelper;
import org.agrona.IoUtil;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Lends the row index to one thread at a time, and opens it again after a failure. Any thread may call it. */
final class SharedIndex implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(SharedIndex.class);
    private static final String FILE = "rows.db";
    private static final long NEAR_BYTES = 8 << 20;

    /** Says that the pipeline has run with no tracked rule, so that a first one is known to be new. */
    private static final String UNUSED = "unused";

    private final Path folder;
    private final Map<ResyncSource, RetentionHold> holds = new LinkedHashMap<>();
    private final ResyncLanes lanes;
    private final Clock clock;
    private final ReentrantLock lock = new ReentrantLock(true);

    private Map<String, Rules> rules;

    /** Where the lanes stood when the rules came that the index has yet to store; null if there are none. */
    private @Nullable List<Progress> rulesCameAt;

    private @Nullable RowIndex index;
    private boolean closed;
    private int publishedRevision;
    private volatile String id = "";
    private volatile List<Indexer> indexers = List.of();
    private volatile Map<String, Set<TableName>> parents = Map.of();

    /** Keeps all of the journals until the index has been opened. */
    SharedIndex(
            Path folder,
            List<ResyncSource> sources,
            ResyncLanes lanes,
            Map<String, Rules> rules,
            List<Progress> lanesAt,
            Clock clock) {
        this.folder = folder;
        this.lanes = lanes;
        this.rules = rules;
        this.clock = clock;
        rulesCameAt = lanesAt;
        sources.forEach(source -> holds.put(source, source.journal().newHold()));
    }

    static boolean existsIn(Path folder) {
        return Files.exists(folder.resolve(FILE));
    }

    static void markUnused(Path folder) {
        if (!Files.exists(folder.resolve(UNUSED))) {
            SmallFiles.rewrite(folder.resolve(UNUSED), StoredFormat.line(IndexFile.FORMAT) + "\n");
        }
    }

    /**
     * Runs the work with the index. If it throws, all that was not committed is dropped.
     *
     * @throws UnavailableException while the disk does not take the index
     */
    <T> T get(Function<RowIndex, T> work) {
        lock.lock();
        return locked(work);
    }

    void run(Consumer<RowIndex> work) {
        boolean unused = get(open -> {
            work.accept(open);
            return true;
        });
    }

    /** Settles which rules must adopt keys, as far as the sinks have answered. A lane may need that before a resync asks. */
    void decideAdoptions() {
        run(open -> holds.keySet().forEach(source -> open.surveys.decide(source, lanes, rules.keySet())));
    }

    /** Keeps other threads from the index, which it does not open. */
    void hold(Runnable work) {
        lock.lock();
        try {
            work.run();
        } finally {
            lock.unlock();
        }
    }

    /** As {@link #get}, or null if another thread has the index for longer than that. */
    <T> @Nullable T tryGet(Duration wait, Function<RowIndex, T> work) {
        try {
            return lock.tryLock(wait.toNanos(), TimeUnit.NANOSECONDS) ? locked(work) : null;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return null;
        }
    }

    private <T> T locked(Function<RowIndex, T> work) {
        try {
            RowIndex open = opened();
            T result = work.apply(open);
            publishParents(open);
            return result;
        } catch (SqliteDatabase.DamagedException e) {
            drop();
            LOG.error(
                    "The row index in {} is damaged, and is made again from the tables. Check the disk.",
                    folder,
                    e.getCause());
            DataFiles.children(folder).forEach(file -> IoUtil.deleteIfExists(file.toFile()));
            rulesCameAt = lanes.delivered();
            throw new UnavailableException("The row index is being made again.", e);
        } catch (RuntimeException e) {
            drop();
            throw e;
        } finally {
            lock.unlock();
        }
    }

    private RowIndex opened() {
        if (closed) {
            throw new UnavailableException("The pipeline is stopping.");
        }
        RowIndex open = index;
        if (open == null) {
            IndexFile file = new IndexFile(folder.resolve(FILE));
            try {
                open = new RowIndex(file, holds, clock);
            } catch (RuntimeException e) {
                file.close();
                throw e;
            }
            index = open;
            indexers = List.copyOf(open.indexers());
            publishedRevision = -1;
            id = open.id;
            applyRules(open);
        }
        return open;
    }

    private void applyRules(RowIndex open) {
        Path unused = folder.resolve(UNUSED);
        boolean isNew = !open.editions.hasHadAny();
        boolean changed = open.ruleChanges.apply(rules, isNew && !Files.exists(unused));
        for (Indexer indexer : open.indexers()) {
            Journal journal = indexer.source.journal();
            if (changed && rulesCameAt != null && !journal.isEmpty()) {
                indexer.goBackTo(journal.earliestOf(rulesCameAt));
            }
            open.surveys.ask(indexer.source.name());
            RowWatch watch = indexer.watch();
            if (watch != null) {
                watch.breakOff();
            }
        }
        open.redoUndelivered();
        open.commit();
        rulesCameAt = null;
        IoUtil.deleteIfExists(unused.toFile());
    }

    /** Puts the rules in force that the lanes have been given since they stood there. */
    void replaceRules(Map<String, Rules> next, List<Progress> lanesAt) {
        lock.lock();
        rules = next;
        rulesCameAt = rulesCameAt == null ? lanesAt : rulesCameAt;
        boolean unused = locked(open -> {
            if (rulesCameAt != null) {
                applyRules(open);
            }
            return true;
        });
    }

    private void publishParents(RowIndex open) {
        if (publishedRevision != open.tables.revision()) {
            publishedRevision = open.tables.revision();
            parents = holds.keySet().stream()
                    .collect(Collectors.toMap(
                            ResyncSource::name, source -> Set.copyOf(open.tables.parents(source.name()))));
        }
    }

    /** Whether that note has nothing that the index could lack. It never waits, so a lane gets by a full disk. */
    boolean wrote(String note) {
        return note.isEmpty() || (!id.isEmpty() && note.contains(id));
    }

    /** Whether a foreign key cascades from that table to a tracked one. It never waits. */
    boolean isParent(String source, TableName table) {
        return parents.getOrDefault(source, Set.of()).contains(table);
    }

    /** Has the index read all that the journals hold now, letting other threads have it in between. */
    void catchUp() {
        for (ResyncSource source : holds.keySet()) {
            long end = source.journal().committedSequence();
            boolean behind = true;
            while (behind) {
                behind = get(open -> {
                    Indexer indexer = open.indexer(source.name());
                    return indexer.entry() < end && indexer.feedSome();
                });
            }
        }
    }

    /** The same if that is little, and tells whether it was. A lane that catches up must not be held to the index's pace. */
    boolean catchUpIfNear() {
        if (indexers.stream().anyMatch(indexer -> indexer.unreadBytes() > NEAR_BYTES)) {
            return false;
        }
        catchUp();
        return true;
    }

    /**
     * Makes room for an index that the disk does not take. Rather than hold up a full journal for ever, it gives up its
     * place, and later reads the tables.
     */
    void makeRoom(ResyncSource source) {
        Journal journal = source.journal();
        journal.freeDisk();
        if (journal.isFull()) {
            requireNonNull(holds.get(source)).moveTo(journal.earliestOf(lanes.delivered()));
        }
    }

    private void drop() {
        CloseHelper.close(index);
        index = null;
    }

    @Override
    public void close() {
        lock.lock();
        try {
            if (index != null) {
                index.commit();
            }
        } catch (MillraceException e) {
            LOG.warn("The row index goes on from its last commit at the next start: {}", e.getMessage());
        } finally {
            closed = true;
            drop();
            lock.unlock();
        }
    }
}
