package io.millrace.engine.resync;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.journal.RetentionHold;
import io.millrace.engine.sql.TableName;
import java.time.Clock;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** The open row index, and its parts. All of it is dropped after a failure. Whoever holds its lock owns it. */
final class RowIndex implements AutoCloseable {
    private static final String ID = "id";

    final String id;
    final Clock clock;
    final IndexFile file;
    final Layouts layouts;
    final RowStore rows;
    final TaskQueues tasks;
    final Editions editions;
    final KeySearches searches;
    final TrackedTables tables;
    final Holders holders;
    final RowUpdates updates;
    final Cascades cascades;
    final Causes causes;
    final Surveys surveys;
    final RuleChanges ruleChanges;

    private final Map<String, Indexer> indexers = new LinkedHashMap<>();
    private int attempt;

    /** It closes the file. No edition has its rule before {@link RuleChanges#apply}. */
    RowIndex(IndexFile file, Map<ResyncSource, RetentionHold> sources, Clock clock) {
        this.file = file;
        this.clock = clock;
        id = file.states(ID).keySet().stream()
                .findFirst()
                .orElseGet(() -> UUID.randomUUID().toString());
        file.putState(ID, id, new ByteWriter(0).putByte(0));
        layouts = new Layouts(file);
        rows = new RowStore(file, layouts);
        tasks = new TaskQueues(file, layouts, clock);
        editions = new Editions(file);
        searches = new KeySearches(file, editions);
        tables = new TrackedTables(file, editions);
        holders = new Holders(rows, editions, tables, indexers.keySet());
        updates = new RowUpdates(this);
        cascades = new Cascades(this);
        causes = new Causes(this);
        surveys = new Surveys(this);
        ruleChanges = new RuleChanges(this);
        sources.forEach((source, hold) -> indexers.put(source.name(), new Indexer(this, source, hold)));
        indexers.keySet().forEach(cascades::noteUpdate);
        indexers.keySet().forEach(cascades::tidy);
    }

    Indexer indexer(String source) {
        return requireNonNull(indexers.get(source));
    }

    Collection<Indexer> indexers() {
        return indexers.values();
    }

    /** False for one that has left the configuration, whose rows are left as they are. */
    boolean hasSource(String source) {
        return indexers.containsKey(source);
    }

    boolean hasSeveralSources() {
        return indexers.size() > 1;
    }

    TableUse useOf(ChangeView row) {
        return tables.use(tables.track(row.source(), new TableName(row.db(), row.table())));
    }

    /** The tables of the present sources that have a pass. */
    List<TrackedTable> passes() {
        return tables.withPass().stream()
                .filter(table -> hasSource(table.source))
                .toList();
    }

    /** Whether it knows of keys that may have to go, and that reading the tables would not lead to. */
    boolean knowsOfStaleKeys() {
        return passes().stream()
                        .map(table -> requireNonNull(table.pass))
                        .anyMatch(pass -> pass.verifies || pass.empties)
                || !editions.retired().isEmpty()
                || searches.anySuspected()
                || passes().stream().anyMatch(table -> table.missedRows)
                || indexers.keySet().stream()
                        .anyMatch(source -> !tasks.isEmpty(source, TaskQueues.READY)
                                || !tasks.isEmpty(source, TaskQueues.BLOCKED)
                                || !tasks.isEmpty(source, TaskQueues.OWED));
    }

    /** Has the steps made again that the lanes have yet to deliver, since they may meet them with other rules. */
    void redoUndelivered() {
        attempt++;
        passes().forEach(table -> requireNonNull(table.pass).goBackToDelivered());
    }

    /** Rises with each {@link #redoUndelivered}. */
    int attempt() {
        return attempt;
    }

    /** Makes all of it durable, each journal's place with the rest. */
    void commit() {
        rows.flush();
        tasks.flush();
        tables.saveChanged();
        indexers.values().forEach(Indexer::savePlace);
        file.commit();
        indexers.values().forEach(Indexer::committed);
    }

    /** Drops what was not committed. */
    @Override
    public void close() {
        indexers.values().forEach(Indexer::close);
        file.close();
    }
}
