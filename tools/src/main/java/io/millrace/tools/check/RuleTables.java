package io.millrace.tools.check;

import io.millrace.engine.row.PackedSchema;
import io.millrace.engine.row.RowLayout;
import io.millrace.rules.ruleset.RuleSpec;
import io.millrace.rules.ruleset.TableFilter;
import io.millrace.tools.config.Config;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds each rule's tables among those that the sources have told of. One thread owns it. */
final class RuleTables {
    private final List<Table> all;
    private final List<String> unheardSources;
    private final Set<String> visible;
    private final Map<TableFilter, List<Table>> byFilter = new HashMap<>();

    /**
     * A table of one source.
     *
     * @param uniqueKeys null if they are not known
     */
    record Table(
            String source,
            String name,
            PackedSchema schema,
            @Nullable List<List<String>> uniqueKeys) {
        RowLayout layout() {
            return schema.layout();
        }

        /** Whether two of its rows are known to be able to agree in all those columns. */
        boolean mayRepeat(Set<String> columns) {
            return uniqueKeys != null
                    && uniqueKeys.stream().noneMatch(columns::containsAll)
                    && columns.stream().allMatch(column -> layout().indexOf(column) >= 0);
        }
    }

    RuleTables(Config config, List<WatchedTables> sources) {
        all = sources.stream()
                .flatMap(source -> source.schemas().stream().map(schema -> {
                    String name = schema.db() + "." + schema.table();
                    return new Table(
                            source.source(), name, schema, source.uniqueKeys().get(name));
                }))
                .toList();
        unheardSources = config.sourceNames().stream()
                .filter(name ->
                        sources.stream().noneMatch(source -> source.source().equals(name)))
                .toList();
        visible = sources.stream()
                .flatMap(source -> source.visible().stream())
                .map(Object::toString)
                .collect(Collectors.toSet());
    }

    List<Table> all() {
        return all;
    }

    List<Table> of(RuleSpec rule) {
        return find(new TableFilter(rule.source(), rule.tables(), rule.excludeTables()));
    }

    /** Those that one of its patterns names. */
    List<Table> of(RuleSpec rule, String pattern) {
        return find(new TableFilter(rule.source(), List.of(pattern), rule.excludeTables()));
    }

    private List<Table> find(TableFilter filter) {
        return byFilter.computeIfAbsent(
                filter,
                unused -> all.stream()
                        .filter(table -> filter.accepts(table.source(), table.name()))
                        .toList());
    }

    /** Whether the rule has tables here, and may have others that are yet to be created, or whose source has not answered. */
    boolean knowsOnlySomeOf(RuleSpec rule) {
        return !of(rule).isEmpty()
                && (unheardSources.stream().anyMatch(source -> rule.source() == null || source.equals(rule.source()))
                        || rule.tables().stream()
                                .anyMatch(pattern -> of(rule, pattern).isEmpty()));
    }

    /** One of the rule's tables in which two rows can agree in all those columns. */
    Optional<Table> repeating(RuleSpec rule, Set<String> columns) {
        return of(rule).stream().filter(table -> table.mayRepeat(columns)).findFirst();
    }

    /** Whether a source has that {@code db.table}, watched or not. A view is no table. */
    boolean isTable(String name) {
        return visible.contains(name);
    }
}
