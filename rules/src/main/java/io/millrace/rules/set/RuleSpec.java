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

    /** Whether the rule is on that {@code db.table} of that source. */
    public boolean watches(String sourceName, String qualifiedName) {
        return new TableFilter(source, tables, excludeTables).accepts(sourceName, qualifiedName);
    }

    /** Whether one of the patterns in {@code tables} names that {@code db.table}. */
    public static boolean matches(String pattern, String qualifiedName) {
        return TableFilter.matches(pattern, qualifiedName);
    }

    /** What a match writes. */
    public enum Shape {
        VALUE,
        LIST
    }
}
