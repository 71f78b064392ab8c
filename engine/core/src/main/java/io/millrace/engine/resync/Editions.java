package io.millrace.engine.resync;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.position.Progress;
import io.millrace.engine.write.TrackedRule;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The editions that the index knows. An id is never used twice. Whoever holds the index's lock owns it. */
final class Editions {
    private static final String STATE = "edition";
    private static final String LAST_ID = "last edition";

    /** These have versions in the place of their {@link Edition#lastEntries}. */
    private static final String ENDED = "ended edition";

    private static final int MAX_ENDED = 256;

    private final IndexFile file;
    private final Map<Integer, Edition> byId = new TreeMap<>();
    private final Map<String, Edition> mirrors = new HashMap<>();
    private Set<String> refreshed = Set.of();
    private int lastId;

    Editions(IndexFile file) {
        this.file = file;
        file.states(STATE).values().stream().map(Edition::read).forEach(edition -> byId.put(edition.id, edition));
        file.states(LAST_ID).values().forEach(stored -> lastId = stored.i32());
        nameMirrors();
    }

    /** Follows a change of names or states. */
    void nameMirrors() {
        refreshed = all().filter(edition -> edition.entry > 0)
                .map(edition -> edition.name)
                .collect(Collectors.toSet());
        mirrors.clear();
        all().filter(edition -> edition.isMirror() && edition.isInForce())
                .forEach(edition -> mirrors.put(edition.name, edition));
    }

    Stream<Edition> all() {
        return List.copyOf(byId.values()).stream();
    }

    @Nullable
    Edition get(int id) {
        return byId.get(id);
    }

    List<Edition> retired() {
        return byId.values().stream()
                .filter(edition -> edition.state == Edition.State.RETIRED)
                .toList();
    }

    List<Edition> open() {
        return byId.values().stream()
                .filter(edition -> !edition.isInForce() && edition.isOpen())
                .toList();
    }

    /** Whether it is a mirror with a {@code refreshOn}, which writes rows that have had no event. */
    boolean isRefreshed(Edition mirror) {
        return mirror.isMirror() && refreshed.contains(mirror.name);
    }

    /** False for an index that is new. */
    boolean hasHadAny() {
        return lastId > 0;
    }

    /** The one in force. */
    @Nullable
    Edition mirror(String name) {
        return mirrors.get(name);
    }

    Edition add(TrackedRule rule) {
        Edition edition = new Edition(++lastId, rule);
        byId.put(edition.id, edition);
        file.putState(LAST_ID, "", new ByteWriter(Integer.BYTES).putInt(lastId));
        return edition;
    }

    void save(Edition edition) {
        file.putState(STATE, String.valueOf(edition.id), edition.toBytes());
    }

    /** Removes one whose keys are gone as of those versions, but remembers it, since its sink may go back to before them. */
    void end(Edition edition, Map<String, Long> versions) {
        remove(edition);
        edition.lastEntries.clear();
        edition.lastEntries.putAll(versions);
        file.putState(ENDED, String.valueOf(edition.id), edition.toBytes());
        file.states(ENDED).keySet().stream()
                .sorted(Comparator.comparing(Integer::valueOf, Comparator.reverseOrder()))
                .skip(MAX_ENDED)
                .forEach(id -> file.removeState(ENDED, id));
    }

    /** The sink's retired editions, with those that had not ended at that progress, which it takes back. */
    List<Edition> since(String sink, Progress progress) {
        for (ByteReader stored : file.states(ENDED).values()) {
            Edition ended = Edition.read(stored);
            if (ended.sink.equals(sink)
                    && progress.sources().entrySet().stream()
                            .anyMatch(had ->
                                    had.getValue().version() < ended.lastEntries.getOrDefault(had.getKey(), 0L))) {
                file.removeState(ENDED, String.valueOf(ended.id));
                ended.lastEntries.clear();
                byId.put(ended.id, ended);
            }
        }
        return retired().stream().filter(edition -> edition.sink.equals(sink)).toList();
    }

    /** Rows may go on naming it, which means nothing. */
    void remove(Edition edition) {
        byId.remove(edition.id);
        file.removeState(STATE, String.valueOf(edition.id));
    }
}
