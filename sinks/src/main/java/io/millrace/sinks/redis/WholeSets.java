package io.millrace.sinks.redis;

import io.millrace.engine.write.MirrorKeeper;
import io.millrace.engine.write.Outcome;
import io.millrace.engine.write.Write;
import io.millrace.engine.write.WriteKind;
import io.millrace.engine.write.Writes;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.agrona.concurrent.NanoClock;

/**
 * Keeps a mirrored set or sorted set whole or absent, where it can expire, be evicted or have been lost. Before a batch, the
 * absent sets that it adds to are stored whole. The batch then adds only to sets that are there. One thread at a time owns it.
 *
 * <p>The members are as of the journal's end, so a restored set may be ahead of the lane. The writes in between end on the same
 * members.
 */
final class WholeSets {
    /** A large set that keeps vanishing gets at most a tenth of the lane's time. */
    private static final int PAUSE_PER_BUILD = 9;

    private final Servers servers;
    private final OwnKeys keys;
    private final MirrorKeeper keeper;
    private final BooleanSupplier evicts;
    private final NanoClock clock;
    /** When each large set that was built lately may be built again. */
    private final Map<ByteBuffer, Long> nextBuildNs = new HashMap<>();

    WholeSets(Servers servers, OwnKeys keys, MirrorKeeper keeper, BooleanSupplier evicts, NanoClock clock) {
        this.servers = servers;
        this.keys = keys;
        this.keeper = keeper;
        this.evicts = evicts;
        this.clock = clock;
    }

    /** Follows each reading of the progress, since Redis may have lost anything. */
    void open() {
        nextBuildNs.clear();
    }

    /** Restores the sets that the writes need, and then stores writes that stand for them, one for one. */
    Outcome store(List<Write> writes, Committer committer, Function<List<Write>, Outcome> store) {
        if (!anyAddsMember(writes)) {
            return store.apply(writes);
        }
        boolean anyMayBeGone = evicts.getAsBoolean() || keeper.isRewriting();
        List<Write> guarded = new ArrayList<>(writes.size());
        Map<ByteBuffer, Write> firstAdds = new LinkedHashMap<>();
        for (Write write : writes) {
            if (addsMember(write) && (anyMayBeGone || write.ttlMs() > 0 || isKeptByResync(write))) {
                guarded.add(write.copyTo(new Writes(write.change())).ifKeyPresent(true));
                if (!write.isKeptMember()) {
                    firstAdds.putIfAbsent(write.copyOfKey(), write);
                }
            } else {
                guarded.add(write);
            }
        }
        return restore(absent(List.copyOf(firstAdds.values())), committer) ? store.apply(guarded) : Outcome.DIVERGED;
    }

    private static boolean anyAddsMember(List<Write> writes) {
        for (Write write : writes) {
            if (addsMember(write)) {
                return true;
            }
        }
        return false;
    }

    /** Whether it is a mirror's, and could create its set. */
    private static boolean addsMember(Write write) {
        return (write.kind() == WriteKind.SET_ADD || write.kind() == WriteKind.ZSET_ADD)
                && !write.isIfPresent()
                && (write.holder() != 0 || write.isKeptMember());
    }

    /** A resync's removal must not create a set that the mirror never wrote. */
    private static boolean isKeptByResync(Write write) {
        return write.isKeptMember() && write.change().isOfResync();
    }

    private List<Write> absent(List<Write> adds) {
        List<Write> absent = new ArrayList<>();
        if (!adds.isEmpty()) {
            List<Boolean> missing = CommitScript.missing(servers, adds);
            for (int i = 0; i < adds.size(); i++) {
                if (missing.get(i)) {
                    absent.add(adds.get(i));
                }
            }
        }
        return absent;
    }

    /** False if the progress was not the expected one. */
    private boolean restore(List<Write> adds, Committer committer) {
        long nowNs = clock.nanoTime();
        nextBuildNs.values().removeIf(dueNs -> nowNs - dueNs >= 0);
        SetLoader loader = new SetLoader(keys, committer);
        for (Write add : adds) {
            if (!nextBuildNs.containsKey(add.copyOfKey())) {
                long startNs = clock.nanoTime();
                if (loader.load(add, members -> keeper.forEachMember(add, members))) {
                    long endNs = clock.nanoTime();
                    nextBuildNs.put(add.copyOfKey(), endNs + PAUSE_PER_BUILD * (endNs - startNs));
                }
            }
        }
        return loader.finish();
    }
}
