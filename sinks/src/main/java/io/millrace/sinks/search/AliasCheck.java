package io.millrace.sinks.search;

import io.millrace.engine.error.UnavailableException;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.Collection;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps mirrors off an alias that rolls over. A write through it reaches only the newest index, so a row's earlier document
 * would stay in an older one. Its sink's caller owns it.
 */
final class AliasCheck {
    private static final int MAX_KNOWN = 10_000;

    private final SearchClient client;
    private final BiConsumer<String, IndexState> observer;

    /** The names that are no alias, the longest known first. An alias is asked about each time. */
    private final Set<String> indexes = new LinkedHashSet<>();

    /** The observer gets each answer about a name that a mirror may write to. */
    AliasCheck(SearchClient client, BiConsumer<String, IndexState> observer) {
        this.observer = observer;
        this.client = client;
    }

    /** Why a mirror must not write to that name, if so. */
    static @Nullable String objection(SearchClient client, String name, IndexState state) {
        if (state.indexes() <= 1 && !(state.alias() && hasWriteIndex(client, name))) {
            return null;
        }
        return ("The alias %s %s, so a mirror's updates and deletes would leave old documents in an earlier index. Give"
                        + " the alias one index and no is_write_index, or name an index in the rule.")
                .formatted(
                        name,
                        state.indexes() > 1 ? "stands for several indexes" : "has is_write_index, as for a rollover");
    }

    private static boolean hasWriteIndex(SearchClient client, String name) {
        String encoded = URLEncoder.encode(name, StandardCharsets.UTF_8);
        return client.get("/" + encoded + "/_alias/" + encoded).fields().entrySet().stream()
                .anyMatch(field -> field.getKey().endsWith("/is_write_index")
                        && field.getValue().equals("true"));
    }

    /** Throws an {@link UnavailableException} if a mirror must not write to one of them. */
    void require(Collection<String> names) {
        for (String name : names) {
            if (indexes.contains(name)) {
                continue;
            }
            IndexState state = IndexState.of(client, name);
            String objection = objection(client, name, state);
            if (objection != null) {
                throw new UnavailableException(objection);
            }
            observer.accept(name, state);
            if (!state.alias() && !state.missing()) {
                if (indexes.size() == MAX_KNOWN) {
                    forgetOne();
                }
                indexes.add(name);
            }
        }
    }

    /** Has one name asked about again, since an alias can take an index's place. */
    void forgetOne() {
        Iterator<String> oldest = indexes.iterator();
        if (oldest.hasNext()) {
            oldest.next();
            oldest.remove();
        }
    }

    void forgetAll() {
        indexes.clear();
    }
}
