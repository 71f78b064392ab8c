package io.millrace.sinks.search;

import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.ProgressFile;
import io.millrace.engine.write.IndexedSink;
import io.millrace.engine.write.LaneSink;
import io.millrace.engine.write.Outcome;
import io.millrace.engine.write.PipelinedSink;
import io.millrace.engine.write.RecoverableSink;
import io.millrace.engine.write.Write;
import java.nio.file.Path;
import java.time.Duration;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * One lane's documents in a search server. Each has its change's version, so a repeat does no harm, and the progress can
 * follow in a file. The sink stage's thread owns it, and waits in each call.
 */
public final class SearchSink implements LaneSink, IndexedSink, PipelinedSink, RecoverableSink {
    /** After that the lane shows the outage, and goes on trying. */
    private static final Duration LANE_PATIENCE = Duration.ofSeconds(1);

    private static final Duration COMMAND_PATIENCE = Duration.ofSeconds(10);

    private final SearchClient client;
    private final BulkLoader loader;
    private final IndexMonitor watch;
    private final AliasCheck aliases;
    private final PresenceCheck presence;
    private final SharedIndexGuard shared;
    private final ProgressFile progressFile;

    /** What is stored of a batch that did not go through. The lane brings it again. */
    private final Set<Write> taken = new HashSet<>();

    /**
     * Whether the last batch did not go through. Its repeat begins no other: a server in trouble needs no more work, and the keys that
     * are taken would not be held back.
     */
    private boolean repeating;

    /** Whether an index has been replaced since the last commit, so that the file's progress is void. */
    private boolean lost;

    /** Whether such an index came with documents. */
    private boolean hasUnknownDocuments;

    /** Whether the lane has yet to hear of that. */
    private boolean diverged;

    /**
     * Touches neither the network nor the disk.
     *
     * @param indexes those that the configuration names outright
     * @param ledger the same for all the sink's lanes
     */
    public SearchSink(
            String name, SearchSettings settings, Set<String> indexes, Path progressFile, IndexLedger ledger) {
        client = new SearchClient(settings);
        watch = new IndexMonitor(
                client,
                name,
                indexes,
                progressFile.resolveSibling(progressFile.getFileName() + ".indexes"),
                ledger,
                this::noteLoss);
        loader = new BulkLoader(client, watch::watches);
        aliases = new AliasCheck(client, watch::see);
        presence = new PresenceCheck(client, name);
        shared = new SharedIndexGuard(name, watch, ledger);
        this.progressFile = new ProgressFile(progressFile);
    }

    @Override
    public Progress open() {
        loader.giveUpAhead();
        aliases.forgetAll();
        watch.lookAtAll();
        diverged = false;
        return resumePoint();
    }

    @Override
    public Remains remains() {
        // An index that was not replaced has lost nothing.
        return lost ? new Remains(true, Progress.NONE, hasUnknownDocuments) : Remains.of(progressFile.get());
    }

    @Override
    public Set<String> missingIndexes() {
        return watch.gone();
    }

    private void noteLoss(boolean withUnknownDocuments) {
        hasUnknownDocuments |= withUnknownDocuments;
        lost = true;
        diverged = true;
        taken.clear();
        loader.giveUpAhead();
    }

    @Override
    public boolean sendsAhead() {
        return true;
    }

    @Override
    public CompletableFuture<Outcome> commit(List<Write> writes, Progress progress) {
        return commit(writes, progress, List.of());
    }

    @Override
    public CompletableFuture<Outcome> commit(List<Write> writes, Progress progress, List<Write> next) {
        BitSet stored = new BitSet(writes.size());
        for (int i = 0; i < writes.size() && !taken.isEmpty(); i++) {
            stored.set(i, taken.contains(writes.get(i)));
        }
        taken.clear();
        boolean done = false;
        try {
            List<Write> ahead = repeating && !loader.hasBegun(next) ? List.of() : next;
            List<Outcome.Rejection> rejections = load(writes, stored, ahead, LANE_PATIENCE);
            if (diverged) {
                return CompletableFuture.completedFuture(Outcome.DIVERGED);
            } else if (!rejections.isEmpty()) {
                return CompletableFuture.completedFuture(new Outcome.Rejected(rejections));
            }
            watch.stored(writes);
            // In this order, a crash between the two finds a replaced index once more.
            progressFile.save(progress);
            watch.save();
            lost = false;
            hasUnknownDocuments = false;
            done = true;
            return CompletableFuture.completedFuture(Outcome.DONE);
        } finally {
            repeating = !done;
            if (!done && !diverged) {
                stored.stream().forEach(position -> taken.add(writes.get(position)));
            }
        }
    }

    private List<Outcome.Rejection> load(List<Write> writes, BitSet stored, List<Write> next, Duration patience) {
        Set<String> mirrored = admit(writes, stored);
        admit(next, stored);
        presence.skipAbsent(writes, stored);
        watch.sending(writes);
        watch.sending(next);
        shared.skipShared(writes, stored);
        boolean nextWaits = PresenceCheck.isNeeded(next) || SharedIndexGuard.isNeeded(next);
        List<Outcome.Rejection> rejections = loader.load(writes, stored, nextWaits ? List.of() : next, patience);
        // An alias may have rolled over meanwhile.
        requireMirrorable(mirrored, stored);
        return rejections;
    }

    /** Watches the indexes that the writes' rules name, and checks and returns those of mirrors. */
    private Set<String> admit(List<Write> writes, BitSet stored) {
        BulkAction.indexesOf(writes, Write::hasFixedIndex).forEach(watch::add);
        Set<String> mirrored = BulkAction.indexesOf(writes, write -> write.holder() != 0);
        requireMirrorable(mirrored, stored);
        return mirrored;
    }

    private void requireMirrorable(Set<String> indexes, BitSet stored) {
        try {
            aliases.require(indexes);
        } catch (UnavailableException e) {
            stored.clear(); // They may have gone to the wrong index.
            throw e;
        }
    }

    @Override
    public List<Outcome.Rejection> apply(List<Write> writes) {
        // These may be older than a delete that is stored beyond the progress, which must then be made again.
        taken.clear();
        loader.giveUpAhead();
        return load(writes, new BitSet(), List.of(), COMMAND_PATIENCE);
    }

    @Override
    public CompletableFuture<Outcome> probe() {
        aliases.forgetOne();
        watch.lookAtNext();
        if (!lost) {
            watch.save();
        }
        return CompletableFuture.completedFuture(diverged ? Outcome.DIVERGED : Outcome.DONE);
    }

    @Override
    public Progress resumePoint() {
        return lost ? Progress.NONE : progressFile.get();
    }

    @Override
    public void close() {
        client.close();
    }
}
