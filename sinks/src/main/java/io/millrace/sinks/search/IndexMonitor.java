package io.millrace.sinks.search;

import io.millrace.engine.api.Op;
import io.millrace.engine.change.Aim;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.error.StoredFormat;
import io.millrace.engine.file.SmallFiles;
import io.millrace.engine.write.Write;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Notices that an index is no longer the one that a lane wrote to. One that is missing counts only once it is there again:
 * a starting server hides its indexes, and whoever deleted it may be about to create it. An alias that moves to an index
 * which the sink has filled loses nothing. Its sink's caller owns it.
 */
final class IndexMonitor {
    private static final int INDEXES_AT_ONCE = 8;
    private static final Logger LOG = LoggerFactory.getLogger(IndexMonitor.class);
    private static final int FORMAT = 1;

    /** Is told of each index that has been replaced. */
    interface Loss {
        /** The new index may have documents that the sink did not write. */
        void occurred(boolean hasUnknownDocuments);
    }

    private final SearchClient client;
    private final String sink;
    private final List<String> names;
    private final Path file;
    private final IndexLedger ledger;
    private final Loss onLoss;

    /** By name. An index that has been seen, but tells none, has an empty one. */
    private final Map<String, String> identities = new TreeMap<>();

    /** By name, the ledger's count of writes when the name last stood for the known index, or for none. */
    private final Map<String, Long> sentBefore = new HashMap<>();

    /** The names that stand for an index of another name. */
    private final Set<String> aliases = new HashSet<>();

    private final Set<String> gone = ConcurrentHashMap.newKeySet();
    private boolean loaded;
    private boolean unsaved;
    private int turn;

    IndexMonitor(SearchClient client, String sink, Set<String> names, Path file, IndexLedger ledger, Loss onLoss) {
        this.ledger = ledger;
        this.onLoss = onLoss;
        this.client = client;
        this.sink = sink;
        this.names = new ArrayList<>(names);
        this.file = file;
        names.forEach(name -> ledger.inUse(name, 0));
    }

    /** Whether a rule names that index outright. */
    boolean watches(String name) {
        return names.contains(name);
    }

    /** Watches that index too, which a reload may have added. */
    void add(String name) {
        load();
        if (!names.contains(name)) {
            look(name);
            names.add(name);
        }
    }

    /** Any thread may ask. */
    Set<String> gone() {
        return Set.copyOf(gone);
    }

    void lookAtAll() {
        names.forEach(this::look);
    }

    /** Looks at some of the indexes, and the next time at the others. */
    void lookAtNext() {
        for (int left = Math.min(INDEXES_AT_ONCE, names.size()); left > 0; left--) {
            turn = (turn + 1) % names.size();
            look(names.get(turn));
        }
    }

    /** Notes writes that are about to be sent. */
    void sending(List<Write> writes) {
        tally(writes).forEach((name, tally) -> {
            ledger.sending(this, name, tally.writes);
            ledger.inUse(name, tally.version);
        });
    }

    /** Notes writes that are stored, and learns the indexes that they have created. */
    void stored(List<Write> writes) {
        tally(writes).forEach((name, tally) -> {
            if (!identities.containsKey(name)) {
                look(name);
            }
            ledger.landed(this, name);
            String identity = identities.getOrDefault(name, "");
            if (!identity.isEmpty()) {
                ledger.wrote(identity, tally.version, tally.fills && !aliases.contains(name));
            }
        });
    }

    /** The other watched names that stand for the same index now. */
    List<String> otherNamesOf(String name) {
        List.copyOf(aliases).forEach(this::look);
        String identity = identities.getOrDefault(name, "");
        return names.stream()
                .filter(other -> !other.equals(name) && !identity.isEmpty() && identity.equals(identities.get(other)))
                .toList();
    }

    /** What a batch has for one index, from the rules in force. */
    private static final class Tally {
        long writes;
        long version;
        boolean fills;
    }

    private Map<String, Tally> tally(List<Write> writes) {
        Map<String, Tally> byName = new HashMap<>();
        BulkAction last = null;
        for (Write write : writes) {
            if (SharedIndexGuard.isOfFormerMirror(write)) {
                continue;
            }
            last = BulkAction.of(0, write, last);
            Tally tally = byName.computeIfAbsent(last.index(), name -> new Tally());
            tally.writes++;
            tally.version = Math.max(tally.version, write.change().shownVersion());
            tally.fills |= isOfWholeTable(write);
        }
        byName.keySet().retainAll(names);
        return byName;
    }

    private static boolean isOfWholeTable(Write write) {
        ChangeView change = write.change();
        Aim aim = change.aim();
        return change.op() == Op.SNAPSHOT
                && change.transaction().isSnapshot()
                && !write.isIfPresent()
                && (aim == null || aim.purpose() != Aim.Purpose.CORRECTION);
    }

    private void look(String name) {
        judge(name, IndexState.of(client, name));
    }

    /** Takes in what somebody else has just been told of that name. */
    void see(String name, IndexState state) {
        if (watches(name)) {
            judge(name, state);
        }
    }

    private void judge(String name, IndexState state) {
        load();
        String known = identities.getOrDefault(name, "");
        if (state.missing()) {
            if (!known.isEmpty() && gone.add(name)) {
                LOG.warn("sink {} misses the index {}. Once that exists again, onReset applies.", sink, name);
            }
        } else {
            gone.remove(name);
            if (state.alias()) {
                aliases.add(name);
            } else {
                aliases.remove(name);
            }
            if (state.identity().isEmpty()) {
                identities.putIfAbsent(name, "");
            } else if (!state.identity().equals(known)) {
                if (!known.isEmpty()) {
                    replaced(name, state, known);
                }
                identities.put(name, state.identity());
                unsaved = true;
            }
        }
        sentBefore.put(name, ledger.settled(name));
    }

    private void replaced(String name, IndexState state, String known) {
        if (state.alias() && ledger.canReplace(state.identity(), known)) {
            LOG.info("sink {} follows the alias {} to an index that it has filled", sink, name);
            return;
        }
        // The sink's own writes may have created the index, or reached it before this was noticed.
        boolean hasUnknown =
                IndexState.countDocuments(client, name) > ledger.sent(name) - sentBefore.getOrDefault(name, 0L);
        ledger.distrust(state.identity());
        LOG.warn("sink {} finds that the index {} was created anew, restored or replaced.", sink, name);
        onLoss.occurred(hasUnknown);
    }

    private void load() {
        if (loaded) {
            return;
        }
        List<String> lines = SmallFiles.read(file).lines().toList();
        if (!lines.isEmpty()) {
            StoredFormat.requireLine(file, lines.get(0), FORMAT);
        }
        lines.stream()
                .skip(1)
                .map(line -> line.split(" ", 2))
                .filter(words -> words.length == 2 && names.contains(words[0]))
                .forEach(words -> identities.put(words[0], words[1]));
        loaded = true;
    }

    /** Stores what it has seen. The stored progress must hold for those indexes. */
    void save() {
        if (unsaved) {
            StringBuilder text = new StringBuilder(StoredFormat.line(FORMAT));
            identities.forEach((name, identity) -> text.append(identity.isEmpty() ? "" : "\n" + name + " " + identity));
            SmallFiles.rewrite(file, text.toString());
            unsaved = false;
        }
    }
}
