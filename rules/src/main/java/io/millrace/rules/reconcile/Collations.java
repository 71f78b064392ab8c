package io.millrace.rules.reconcile;

import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.schema.TableSchema;
import org.jspecify.annotations.Nullable;

/** Names the collations of text columns. */
@FunctionalInterface
public interface Collations {
    /**
     * Such as {@code utf8mb4_bin}. It is empty if the source has no such column, and null if there is no server to ask.
     *
     * @throws UnavailableException if the source cannot be asked now
     */
    @Nullable
    String of(String source, TableSchema table, String column);
}
