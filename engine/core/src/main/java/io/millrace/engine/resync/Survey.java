package io.millrace.engine.resync;

import io.millrace.engine.source.ForeignKey;
import io.millrace.engine.source.TableAccess;
import io.millrace.engine.sql.TableName;
import io.millrace.engine.write.TrackedRule;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What a source has now that concerns the tracked rules.
 *
 * @param tables those that the rules name, and all from which a cascade could reach them
 * @param foreignKeys by the child
 * @param problems by the child, why a cascade to it cannot be followed
 */
record Survey(Set<TableName> tables, Map<TableName, List<ForeignKey>> foreignKeys, Map<TableName, String> problems) {

    static Survey take(String source, List<TrackedRule> rules, TableAccess access) {
        Survey survey = new Survey(new LinkedHashSet<>(), new HashMap<>(), new HashMap<>());
        List<TableName> children = rules.isEmpty()
                ? List.of()
                : access.tables().stream()
                        .filter(table -> rules.stream().anyMatch(rule -> rule.watches(source, table)))
                        .toList();
        survey.tables.addAll(children);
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
}
