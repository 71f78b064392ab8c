package io.millrace.rules.set;

import io.millrace.engine.api.Op;
import io.millrace.engine.compress.Compression;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A rule as the configuration gives it, with defaults filled in.
 *
 * @param source the source that it is limited to, if any
 * @param tables {@code db.table} patterns, in which {@code *} stands for any characters
 * @param key a template: {@code ${…}} is an expression on the change, and <code>$${</code> is a literal
 * @param ttl zero for none
 */
public record RuleSpec(
        String name,
        @Nullable String source,
        List<String> tables,
        List<String> excludeTables,
        Set<Op> ops,
        @Nullable String when,
        String sink,
        String key,
        Shape as,
        Duration ttl,
        Compression compression) {

    /** What a match writes. */
    public enum Shape {
        VALUE,
        LIST
    }
}
