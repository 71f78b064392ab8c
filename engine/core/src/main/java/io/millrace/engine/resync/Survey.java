package io.millrace.engine.resync;

import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.source.ForeignKey;
import io.millrace.engine.source.TableAccess;
import io.millrace.engine.sql.TableName;
import io.millrace.engine.write.TrackedRule;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a source has now that concerns the tracked rules.
 *
 * @param tables those that the rules name, and all from which a cascade could reach them
 * @param foreignKeys by the child
 * @param problems by the child, why a cascade to it cannot be followed
 * @param timeZone in which its rows are read; null if that is not known
 */
record Survey(
        Set<TableName> tables,
        Map<TableName, List<ForeignKey>> foreignKeys,
        Map<TableName, String> problems,
        @Nullable ZoneId timeZone) {

    static Survey take(String source, List<TrackedRule> rules, TableAccess access) {
        List<TableName> children = rules.isEmpty()
                ? List.of()
                : access.tables().stream()
                        .filter(table -> rules.stream().anyMatch(rule -> rule.watches(source, table)))
                        .toList();
        RowLayout any = children.isEmpty() ? null : layoutOf(children.get(0), access);
        Survey survey = new Survey(
                new LinkedHashSet<>(children),
                new HashMap<>(),
                new HashMap<>(),
                any == null ? null : any.schema().timeZone());
        while (!children.isEmpty()) {
            List<TableName> parents = new ArrayList<>();
            for (ForeignKey key : access.foreignKeys(children)) {
                if (survey.tables.contains(key.parent()) || access.canFollow(key.parent())) {
                    survey.foreignKeys
                            .computeIfAbsent(key.child(), child -> new ArrayList<>())
                            .add(key);
                    if (survey.tables.add(key.parent())) {
                        parents.add(key.parent());
                    }
                } else {
                    survey.problems.put(
                            key.child(),
                            "A foreign key cascades from %s, whose changes cannot be read. Grant SELECT on it, and have the server log it."
                                    .formatted(key.parent()));
                }
            }
            children = parents;
        }
        return survey;
    }

    private static @Nullable RowLayout layoutOf(TableName table, TableAccess access) {
        try {
            return access.layout(table);
        } catch (UnavailableException e) {
            throw e;
        } catch (MillraceException reportedWhenItIsRead) {
            return null;
        }
    }
}
