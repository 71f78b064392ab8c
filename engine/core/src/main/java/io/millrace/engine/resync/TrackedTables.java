package io.millrace.engine.resync;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.source.ForeignKey;
import io.millrace.engine.sql.TableName;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** The tables that the index knows. Whoever holds the index's lock owns it. */
final class TrackedTables {
    private static final String STATE = "table";

    private final IndexFile file;
    private final Editions editions;
    private final Int2ObjectHashMap<TrackedTable> byId = new Int2ObjectHashMap<>();
    private final Map<String, Map<TableName, TrackedTable>> bySource = new HashMap<>();
    private final Set<TrackedTable> withPass = new LinkedHashSet<>();
    private final Map<TrackedTable, TableUse> uses = new HashMap<>();
    private final Map<String, Map<TableName, List<ForeignKey>>> dependents = new HashMap<>();
    private int lastId;
    private int revision;

    TrackedTables(IndexFile file, Editions editions) {
        this.file = file;
        this.editions = editions;
        file.states(STATE).values().stream().map(TrackedTable::read).forEach(this::add);
        revise();
    }

    private TrackedTable add(TrackedTable table) {
        lastId = Math.max(lastId, table.id);
        byId.put(table.id, table);
        bySource.computeIfAbsent(table.source, source -> new HashMap<>()).put(table.name, table);
        if (table.pass != null) {
            withPass.add(table);
        }
        return table;
    }

    /** Follows a change of the editions or of foreign keys. */
    void revise() {
        uses.clear();
        dependents.clear();
        bySource.forEach((source, tables) -> dependents.put(
                source,
                tables.values().stream()
                        .flatMap(table -> table.foreignKeys.stream())
                        .collect(Collectors.groupingBy(ForeignKey::parent))));
        revision++;
    }

    /** Rises with each {@link #revise}. */
    int revision() {
        return revision;
    }

    /** The tables from which a foreign key cascades to a tracked one. */
    Set<TableName> parents(String source) {
        return dependents.getOrDefault(source, Map.of()).keySet();
    }

    /** Whether the index takes its changes. */
    boolean concerns(String source, TableName name) {
        TrackedTable known = find(source, name);
        return parents(source).contains(name)
                || (known != null && use(known).isIndexed())
                || editions.all().anyMatch(edition -> edition.rule().watches(source, name));
    }

    @Nullable
    TrackedTable find(String source, TableName name) {
        return bySource.getOrDefault(source, Map.of()).get(name);
    }

    TrackedTable track(String source, TableName name) {
        TrackedTable known = find(source, name);
        return known != null ? known : add(new TrackedTable(lastId + 1, source, name));
    }

    TrackedTable ofKey(byte[] key) {
        return requireNonNull(byId.get(RowNames.tableOf(key)));
    }

    List<TrackedTable> all() {
        return List.copyOf(byId.values());
    }

    List<TrackedTable> of(String source) {
        return List.copyOf(bySource.getOrDefault(source, Map.of()).values());
    }

    Stream<TrackedTable> of(Edition edition) {
        return all().stream().filter(table -> edition.rule().watches(table.source, table.name));
    }

    TableUse use(TrackedTable table) {
        return uses.computeIfAbsent(
                table,
                unknown -> new TableUse(
                        table,
                        editions.all()
                                .filter(edition -> edition.rule().watches(table.source, table.name))
                                .toList(),
                        dependents.getOrDefault(table.source, Map.of()).getOrDefault(table.name, List.of())));
    }

    /** The table's pass, which the caller then changes. It is made if there is none. */
    Pass pass(TrackedTable table, String cause) {
        Pass pass = table.pass == null ? new Pass() : table.pass;
        pass.cause = cause;
        table.pass = pass;
        table.changed = true;
        withPass.add(table);
        return pass;
    }

    void endPass(TrackedTable table) {
        table.pass = null;
        table.problem = "";
        table.changed = true;
        withPass.remove(table);
    }

    List<TrackedTable> withPass() {
        return List.copyOf(withPass);
    }

    void saveChanged() {
        for (TrackedTable table : byId.values()) {
            if (table.changed) {
                file.putState(STATE, String.valueOf(table.id), table.toBytes());
                table.changed = false;
            }
        }
    }
}
