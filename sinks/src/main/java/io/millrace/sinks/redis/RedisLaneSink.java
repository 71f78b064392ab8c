package io.millrace.sinks.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.engine.dictionary.DictionaryFile;
import io.millrace.engine.dictionary.SinkDictionary;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.position.Progress;
import io.millrace.engine.write.EvictingSink;
import io.millrace.engine.write.FencedSink;
import io.millrace.engine.write.LaneSink;
import io.millrace.engine.write.ListingSink;
import io.millrace.engine.write.MirrorKeeper;
import io.millrace.engine.write.Outcome;
import io.millrace.engine.write.PartitionedSink;
import io.millrace.engine.write.RecoverableSink;
import io.millrace.engine.write.ResyncNoteStore;
import io.millrace.engine.write.RouteStore;
import io.millrace.engine.write.ShardedSink;
import io.millrace.engine.write.TrackingSink;
import io.millrace.engine.write.WholeSetSink;
import io.millrace.engine.write.Write;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A lane's Redis. Commits and probes wait on the caller's thread, since the lane has nothing else to do meanwhile, and each
 * further thread on the way adds latency. The sink stage's thread owns it.
 */
final class RedisLaneSink
        implements LaneSink,
                PartitionedSink,
                ShardedSink,
                TrackingSink,
                FencedSink,
                ListingSink,
                RouteStore,
                ResyncNoteStore,
                WholeSetSink,
                EvictingSink,
                RecoverableSink {
    private final OwnKeys keys;
    private final Servers servers;
    private final String instance;
    private final EvictionWatch watch;
    private final @Nullable Path noteFile;
    private ProgressScheme scheme;
    private @Nullable DictionaryKeeper dictionaries;
    private @Nullable WholeSets wholeSets;
    private boolean listed;

    /** The file takes its {@link EvictionNote}. */
    RedisLaneSink(RedisSettings settings, OwnKeys keys, String instance, @Nullable Path noteFile) {
        this.noteFile = noteFile;
        this.keys = keys;
        this.instance = instance;
        servers = Servers.of(settings);
        watch = new EvictionWatch(servers);
        scheme = ProgressScheme.wholeLane(servers, keys, instance, watch, noteFile);
    }

    /** It must come before any other call. */
    RedisLaneSink keeping(SinkDictionary dictionary, DictionaryFile copy) {
        dictionaries = new DictionaryKeeper(servers, keys, dictionary, copy);
        return this;
    }

    @Override
    public void own(Set<String> partitions) {
        scheme = ProgressScheme.perPartition(servers, keys, instance, partitions, watch, noteFile);
        if (dictionaries != null) {
            dictionaries.shareWithOtherWorkers();
        }
    }

    @Override
    public void takeMembersFrom(MirrorKeeper keeper) {
        wholeSets = keeper.readsTables()
                ? new WholeSets(servers, keys, keeper, watch::evictsAnyKey, System::nanoTime)
                : null;
    }

    @Override
    public boolean evictsAnyKey() {
        return watch.evictsAnyKey();
    }

    @Override
    public void expectAtLeast(Progress known) {
        scheme.committer().expectAtLeast(known);
    }

    @Override
    public Remains remains() {
        return scheme.committer().remains();
    }

    @Override
    public Progress open() {
        listed = false;
        if (wholeSets != null) {
            wholeSets.open();
        }
        servers.connect();
        Progress progress = scheme.committer().open();
        if (dictionaries != null) {
            dictionaries.open();
        }
        return progress;
    }

    @Override
    public CompletableFuture<Outcome> commit(List<Write> writes, Progress progress) {
        return completed(() -> {
            List<Outcome.Rejection> unsendable = WriteValidator.unsendable(servers, keys, writes);
            if (!unsendable.isEmpty()) {
                return new Outcome.Rejected(unsendable);
            }
            if (!listed) {
                scheme.lanes().add();
                listed = true;
            }
            Outcome ready = dictionaries == null ? Outcome.DONE : dictionaries.prepare(writes, scheme.committer());
            return ready instanceof Outcome.Done
                    ? keepingSetsWhole(writes, safe -> scheme.committer().commit(safe, progress))
                    : ready;
        });
    }

    private Outcome keepingSetsWhole(List<Write> writes, Function<List<Write>, Outcome> store) {
        return wholeSets == null ? store.apply(writes) : wholeSets.store(writes, scheme.committer(), store);
    }

    @Override
    public List<Outcome.Rejection> apply(List<Write> writes) {
        servers.connect();
        List<Outcome.Rejection> rejections = new ArrayList<>(WriteValidator.unsendable(servers, keys, writes));
        SlotBatch rest = SlotBatch.whole(writes).without(rejections);
        rejections.addAll(rest.inBatch(SlotBatch.apply(servers, keys, rest.writes())));
        rejections.sort(Comparator.comparingInt(Outcome.Rejection::index));
        return rejections;
    }

    @Override
    public CompletableFuture<Outcome> probe() {
        return completed(() -> {
            Outcome outcome = scheme.committer().probe();
            if (dictionaries != null && outcome instanceof Outcome.Done) {
                dictionaries.tend();
            }
            return outcome;
        });
    }

    @Override
    public Progress resumePoint() {
        return scheme.committer().resumePoint();
    }

    @Override
    public Progress frontier() {
        return scheme.committer().frontier();
    }

    @Override
    public boolean hasTaken(Write write) {
        return scheme.committer().hasTaken(write);
    }

    @Override
    public Outcome redeliver(List<Write> writes, long mark) {
        List<Outcome.Rejection> unsendable = WriteValidator.unsendable(servers, keys, writes);
        if (!unsendable.isEmpty()) {
            return new Outcome.Rejected(unsendable);
        }
        List<Write> marked = new ArrayList<>(writes);
        marked.addAll(
                scheme.marks().setting(writes.stream().map(Write::copyOfKey).toList(), mark));
        Outcome outcome = keepingSetsWhole(marked, scheme.committer()::amend);
        if (outcome instanceof Outcome.Rejected rejected
                && rejected.rejections().stream().anyMatch(rejection -> rejection.index() >= writes.size())) {
            throw forbiddenMark();
        }
        return outcome;
    }

    @Override
    public Map<ByteBuffer, Long> marks(List<ByteBuffer> written) {
        Map<ByteBuffer, Long> marks = new HashMap<>(scheme.marks().read(written));
        if (watch.hasEvicted() && !remains().hasEmptyPart()) {
            // A missing mark does not show that a retry was lost.
            marks.values().removeIf(mark -> mark == 0);
        }
        return marks;
    }

    @Override
    public void fence(List<ByteBuffer> written) {
        requireFenced(scheme.committer().amend(scheme.marks().touching(written)));
    }

    private void requireFenced(Outcome outcome) {
        if (outcome instanceof Outcome.Rejected) {
            throw forbiddenMark();
        } else if (outcome instanceof Outcome.Diverged) {
            throw new UnavailableException(scheme.subject() + " changed unexpectedly.");
        }
    }

    @Override
    public void fenceAll() {
        if (scheme.committer().store() instanceof ClusterPartitionCommitter cluster) {
            requireFenced(cluster.fenceAll());
        } else {
            fence(scheme.marks().keyOfEachSlot());
        }
    }

    private UnavailableException forbiddenMark() {
        return new UnavailableException(
                "Redis forbids the key " + scheme.marks().name() + ". Allow the user ~millrace:*.");
    }

    @Override
    public String storedRoutes() {
        return readText(keys.routes());
    }

    @Override
    public void storeRoutes(String text) {
        storeText(keys.routes(), text);
    }

    @Override
    public String storedResyncNote() {
        return readText(keys.resyncNote());
    }

    @Override
    public void storeResyncNote(String text) {
        storeText(keys.resyncNote(), text);
    }

    private String readText(String key) {
        return servers.require(Request.of("GET", key)) instanceof byte[] text ? new String(text, UTF_8) : "";
    }

    private void storeText(String key, String text) {
        servers.require(text.isEmpty() ? Request.of("DEL", key) : Request.of("SET", key, text));
    }

    @Override
    public List<String> sinksWithProgress() {
        return scheme.lanes().sinksWithProgress();
    }

    @Override
    public List<String> lanesWithProgress() {
        return scheme.lanes().lanesWithProgress();
    }

    private static CompletableFuture<Outcome> completed(Supplier<Outcome> work) {
        return CompletableFuture.supplyAsync(work, Runnable::run);
    }

    @Override
    public void close() {
        servers.close();
    }
}
