package io.millrace.rules.ruleset;

import io.millrace.engine.message.ChangeOrigin;
import io.millrace.engine.position.SourceKind;
import io.millrace.engine.sql.TableName;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The tables that a rule names. In a pattern, {@code *} stands for any characters. Alerts must be asked for by their
 * source, and a database of the server's own by its name.
 */
public record TableFilter(@Nullable String source, List<String> tables, List<String> excludeTables) {
    /** Whether it names that {@code db.table} of that source, which may be a {@link ChangeOrigin#origin}. */
    public boolean accepts(String sourceName, String qualifiedName) {
        return (source == null
                        ? SourceKind.of(ChangeOrigin.sourceIn(sourceName)) != SourceKind.DERIVED
                        : ChangeOrigin.isNamed(sourceName, source))
                && anyNames(qualifiedName)
                && !anyMatches(excludeTables, qualifiedName);
    }

    /** Whether it may name a table of that database. */
    boolean reaches(String sourceName, String db) {
        return (source == null || ChangeOrigin.isNamed(sourceName, source))
                && tables.stream()
                        .anyMatch(pattern -> !pattern.contains(".") || matches(pattern.split("\\.", 2)[0], db));
    }

    private boolean anyNames(String name) {
        for (String db : TableName.SYSTEM_DATABASES) {
            if (name.startsWith(db) && name.startsWith(".", db.length())) {
                return tables.stream().anyMatch(pattern -> pattern.startsWith(db + ".") && matches(pattern, name));
            }
        }
        return anyMatches(tables, name);
    }

    private static boolean anyMatches(List<String> patterns, String name) {
        for (String pattern : patterns) {
            if (matches(pattern, name)) {
                return true;
            }
        }
        return false;
    }

    /** Whether a pattern covers a {@code db.table}. */
    public static boolean matches(String pattern, String name) {
        int star = pattern.indexOf('*');
        if (star < 0) {
            return pattern.equals(name);
        }
        if (!name.regionMatches(0, pattern, 0, star)) {
            return false;
        }
        // Taking each middle part at its first place leaves the most room for the rest, so nothing is tried twice.
        int at = star;
        for (int next = pattern.indexOf('*', star + 1); next >= 0; next = pattern.indexOf('*', star + 1)) {
            String part = pattern.substring(star + 1, next);
            at = name.indexOf(part, at);
            if (at < 0) {
                return false;
            }
            at += part.length();
            star = next;
        }
        String tail = pattern.substring(star + 1);
        return name.length() - at >= tail.length() && name.endsWith(tail);
    }
}
