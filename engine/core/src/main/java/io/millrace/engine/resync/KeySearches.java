package io.millrace.engine.resync;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.write.TrackedRule;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Keeps each {@link KeySearch} until it has found nothing more. Whoever holds the index's lock owns it. */
final class KeySearches {
    private static final String STATE = "key search";

    private final IndexFile file;
    private final Editions editions;
    private final Map<String, KeySearch> byId = new TreeMap<>();

    KeySearches(IndexFile file, Editions editions) {
        this.file = file;
        this.editions = editions;
        file.states(STATE).forEach((id, stored) -> byId.put(id, read(stored)));
    }

    private static String idOf(String sink, String definition) {
        return sink + " " + definition;
    }

    /** Follows the adoption of a rule's keys. Rows may have gone unseen, but nothing says so. */
    void afterAdoption(Edition edition, String cause) {
        KeySearch known = byId.get(idOf(edition.sink, edition.definition));
        if (known != null && known.suspected()) {
            afterLoss(edition, known.cause());
        } else {
            request(edition, cause, false);
        }
    }

    /** Whether the index may have yet to read what happened before the rule's keys were adopted. */
    boolean isAdopting(Edition edition) {
        KeySearch known = byId.get(idOf(edition.sink, edition.definition));
        return known != null && !known.suspected();
    }

    /** Follows a loss of rows that nothing can name. */
    void afterLoss(Edition edition, String cause) {
        request(edition, cause, true);
    }

    /** Only mirrors and invalidations have keys to look for. */
    private void request(Edition edition, String cause, boolean suspected) {
        if (!edition.isMirror() && edition.kind != TrackedRule.Kind.INVALIDATION) {
            return;
        }
        put(new KeySearch(
                edition.sink,
                edition.name,
                edition.definition,
                edition.isMirror() ? KeySearch.Target.FORMER_MIRROR : KeySearch.Target.INVALIDATION,
                cause,
                suspected,
                UUID.randomUUID().toString(),
                0));
    }

    /** Without those of mirrors whose known keys are still to go, or are to stay. */
    List<KeySearch> current() {
        return byId.values().stream().flatMap(this::asOfNow).toList();
    }

    private Stream<KeySearch> asOfNow(KeySearch search) {
        List<Edition> known = editions.all()
                .filter(edition -> edition.sink.equals(search.sink()) && edition.definition.equals(search.definition()))
                .toList();
        if (known.isEmpty()) {
            return Stream.of(search);
        }
        return known.stream()
                .filter(Edition::isInForce)
                .limit(1)
                .map(edition -> new KeySearch(
                        search.sink(),
                        edition.name,
                        search.definition(),
                        edition.isMirror() ? KeySearch.Target.MIRROR : KeySearch.Target.INVALIDATION,
                        search.cause(),
                        search.suspected(),
                        search.ticket(),
                        search.doubtfulKeys()));
    }

    boolean anySuspected() {
        return byId.values().stream().anyMatch(KeySearch::suspected);
    }

    /** Takes the result, unless a further cause has come. */
    void end(KeySearch search, long doubtfulKeys) {
        String id = idOf(search.sink(), search.definition());
        KeySearch known = byId.get(id);
        if (known == null || !known.ticket().equals(search.ticket())) {
            return;
        }
        if (doubtfulKeys == 0) {
            remove(id);
        } else {
            put(new KeySearch(
                    known.sink(),
                    search.rule(),
                    known.definition(),
                    known.target(),
                    known.cause(),
                    known.suspected(),
                    known.ticket(),
                    doubtfulKeys));
        }
    }

    /** The cause of the loss that the rule is owed a search for; null if there is none. */
    @Nullable
    String causeOf(Edition edition) {
        KeySearch known = byId.get(idOf(edition.sink, edition.definition));
        return known == null || !known.suspected() ? null : known.cause();
    }

    /** For a rule whose keys no longer concern the pipeline. */
    void forget(Edition edition) {
        remove(idOf(edition.sink, edition.definition));
    }

    private void remove(String id) {
        byId.remove(id);
        file.removeState(STATE, id);
    }

    private void put(KeySearch search) {
        String id = idOf(search.sink(), search.definition());
        byId.put(id, search);
        ByteWriter out = new ByteWriter(256).putString(search.sink()).putString(search.rule());
        out.putString(search.definition()).putString(search.target().name()).putString(search.cause());
        Packing.putFlag(out, search.suspected());
        file.putState(STATE, id, out.putString(search.ticket()).putLong(search.doubtfulKeys()));
    }

    private static KeySearch read(ByteReader in) {
        return new KeySearch(
                in.string(),
                in.string(),
                in.string(),
                KeySearch.Target.valueOf(in.string()),
                in.string(),
                Packing.flag(in),
                in.string(),
                in.i64());
    }
}
