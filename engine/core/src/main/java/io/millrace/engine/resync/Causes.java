package io.millrace.engine.resync;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.api.Op;
import io.millrace.engine.change.TableEvent;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.source.ForeignKey;
import io.millrace.engine.sql.TableName;
import io.millrace.engine.write.TrackedRule;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decides what must follow from each cause of stale keys, and adds it to the tables' passes. Whoever holds the index's lock owns it. */
final class Causes {
    private static final String VANISHED = "rows that vanished before the row index had read them";
    private static final String LOST_TRACK = "a gap in what the row index has read";

    private final RowIndex index;
    private final TrackedTables tables;

    Causes(RowIndex index) {
        this.index = index;
        tables = index.tables;
    }

    void follow(String source, TableEvent event, @Nullable RowWatch watch) {
        TableName named = new TableName(event.db(), event.table());
        List<TrackedTable> concerned;
        if (event.table().isEmpty()) {
            concerned = tables.of(source).stream()
                    .filter(table -> event.isAbout(table.name))
                    .toList();
            searchForAdopting(
                    source,
                    index.editions
                            .all()
                            .filter(edition ->
                                    event.db().isEmpty() || edition.rule().watchesDatabase(source, event.db())));
            if (event.kind() != TableEvent.Kind.EMPTIED) {
                // Tables may have come that the index has never heard of.
                index.editions
                        .all()
                        .filter(Edition::isInForce)
                        .forEach(edition -> need(edition, source, Edition.Need.FILL, event.cause()));
            }
        } else {
            concerned = tables.concerns(source, named) ? List.of(tables.track(source, named)) : List.of();
        }
        for (TrackedTable table : concerned) {
            if (watch != null) {
                watch.missed(table);
            }
            follow(table, event);
            index.surveys.ask(source);
        }
    }

    private void follow(TrackedTable table, TableEvent event) {
        TableUse use = tables.use(table);
        String cause = event.cause();
        List<Edition> refreshes = use.others.stream()
                .filter(each -> each.kind == TrackedRule.Kind.REFRESH)
                .toList();
        switch (event.kind()) {
            case EMPTIED -> {
                table.epoch++;
                table.changed = true;
                // A table that is owed no reading has been read, or did not exist when the tables were listed.
                boolean owed =
                        table.pass != null || editionsOf(use).anyMatch(each -> each.needs.containsKey(table.source));
                if (!cause.equals(TableEvent.CREATION)) {
                    searchIfNeverListed(table);
                    if (owed) {
                        rowsMayBeGone(table);
                    }
                } else if (!owed) {
                    table.missedRows = false;
                    table.complete = use.needsEveryRow;
                }
                if (table.rows() > 0) {
                    sweep(table, cause);
                    tables.pass(table, cause).empties = true;
                }
                rewrite(table, refreshes, cause);
            }
            case REDUCED -> {
                rowsMayBeGone(table);
                verify(table, cause);
                rewrite(table, refreshes, cause);
            }
            case REPLACED -> {
                searchIfNeverListed(table);
                anyMayHaveChanged(table, cause);
                if (!use.isIndexed()) {
                    missedCascades(use, cause);
                }
            }
            case ALTERED -> {
                Set<String> columns = event.columns();
                List<Edition> showing = use.inForce()
                        .filter(edition -> columns.isEmpty() || edition.rule().shows(columns))
                        .toList();
                rewrite(table, showing, cause);
                showing.stream()
                        .filter(edition -> mustFindRows(edition, table.source) && testsAnyOf(use, edition, columns))
                        .forEach(mirror -> find(table, mirror, cause));
                if (keepsAnyOf(use, columns)) {
                    verify(table, cause);
                }
            }
            case RELINKED -> relink(table, cause);
        }
    }

    /** Whether rows may have come to match, or to have a key. */
    private boolean testsAnyOf(TableUse use, Edition mirror, Set<String> columns) {
        if (use.table.layoutId == 0) {
            return false;
        }
        RowLayout layout = index.layouts.of(use.table.layoutId);
        return columns.isEmpty()
                || columns.stream()
                        .mapToInt(layout::indexOf)
                        .anyMatch(column ->
                                column < 0 || mirror.rule().columnsRead(layout).get(column));
    }

    private boolean keepsAnyOf(TableUse use, Set<String> columns) {
        if (use.table.layoutId == 0) {
            return false;
        }
        RowLayout layout = index.layouts.of(use.table.layoutId);
        return columns.isEmpty()
                || use.projection(layout).columns().stream()
                        .anyMatch(column -> columns.contains(RowCopy.nameOf(layout, column)));
    }

    /** Any of the table's rows may be gone, changed or new. */
    void anyMayHaveChanged(TrackedTable table, String cause) {
        TableUse use = tables.use(table);
        rowsMayBeGone(table);
        verify(table, cause);
        rewrite(table, use.inForce().toList(), cause);
        use.mirrors.stream()
                .filter(mirror -> mustFindRows(mirror, table.source))
                .forEach(mirror -> find(table, mirror, cause));
        if (use.needsEveryRow) {
            complete(table, cause);
        }
    }

    /** The table's foreign keys have changed, so its rows lack links, and cascades may have been missed. */
    void relink(TrackedTable table, String cause) {
        if (table.layoutId != 0) {
            verify(table, cause);
            rewrite(table, tables.use(table).inForce().toList(), cause);
        }
    }

    /** The parent has had changes whose rows are not known. */
    private void missedCascades(TableUse parent, String cause) {
        for (ForeignKey key : parent.dependents) {
            TrackedTable child = tables.track(parent.table.source, key.child());
            rowsMayBeGone(child);
            relink(child, cause);
        }
    }

    /** If the index is still to find the table's rows, it never will find those. */
    void rowsMayBeGone(TrackedTable table) {
        TableUse use = tables.use(table);
        boolean finding = (use.needsEveryRow && !table.complete)
                || (table.pass != null && !table.pass.adopted.isEmpty())
                || use.mirrors.stream()
                        .anyMatch(mirror ->
                                mirror.needs.getOrDefault(table.source, Edition.Need.FILL) != Edition.Need.FILL);
        if (finding && !table.missedRows) {
            table.missedRows = true;
            table.changed = true;
        }
    }

    /** Whether the index has yet to find rows of that source whose keys the mirror may have written. */
    boolean isFinding(Edition mirror, String source) {
        return mirror.needs.containsKey(source)
                || isInPass(mirror, source, pass -> pass.adopted)
                || isInPass(mirror, source, pass -> pass.found);
    }

    boolean isInPass(Edition edition, String source, Function<Pass, Set<String>> names) {
        return index.passes().stream()
                .anyMatch(table -> table.source.equals(source)
                        && names.apply(requireNonNull(table.pass)).contains(edition.name));
    }

    /** The journal no longer has all that follows the index's place. */
    void lostTrack(String source) {
        adopt(source, edition -> true, LOST_TRACK);
        tables.of(source).forEach(table -> verify(table, LOST_TRACK));
    }

    /** Those rules may have been given rows that the index has not seen. */
    void adopt(String source, Predicate<Edition> which, String cause) {
        index.editions
                .all()
                .filter(edition -> edition.isInForce() || edition.needs.containsKey(source))
                .filter(which)
                .forEach(edition -> need(edition, source, Edition.Need.ADOPTION, cause));
    }

    void need(Edition edition, String source, Edition.Need need, String cause) {
        if (need != Edition.Need.FILL || !edition.needs.containsKey(source)) {
            edition.needs.put(source, need);
            edition.cause = cause;
            index.editions.save(edition);
        }
        if (need == Edition.Need.ADOPTION) {
            index.searches.afterAdoption(edition, cause);
        }
        index.surveys.ask(source);
    }

    /** Has the tables read for the rows that a refresh may write, unless the mirror is given them all anyway. */
    void findRefreshedRows(Edition mirror, String source, String cause) {
        if (index.editions.isRefreshed(mirror) && !takesEveryRow(mirror, source)) {
            need(mirror, source, Edition.Need.FILL, cause);
        }
    }

    /**
     * Whether the mirror, which no fill can simply write, must meet rows that it does not hold: because a refresh may write
     * them, a tombstone may stand for them, or it is to have every row but those whose keys have expired.
     */
    boolean mustFindRows(Edition mirror, String source) {
        return mirror.isMirror()
                && (takesEveryRow(mirror, source)
                        ? mirror.expires()
                        : index.editions.isRefreshed(mirror) || mirror.rule().leavesTombstones());
    }

    /** Has the index's rows gone through, without reading one. */
    void sweep(TrackedTable table, String cause) {
        if (table.rows() > 0) {
            tables.pass(table, cause).sweepAgain();
        }
    }

    void verify(TrackedTable table, String cause) {
        if (table.rows() > 0) {
            sweep(table, cause);
            tables.pass(table, cause).verifies = true;
        }
    }

    /** Has the table read for the index. */
    void complete(TrackedTable table, String cause) {
        table.complete = false;
        tables.pass(table, cause).fillAgain();
    }

    /** Has that rule write all its rows again, of every table. */
    void rewrite(Edition edition, String cause) {
        if (!edition.failure.isEmpty()) {
            edition.failure = "";
            index.editions.save(edition);
        }
        tables.of(edition)
                .filter(table -> index.hasSource(table.source))
                .forEach(table -> rewrite(table, List.of(edition), cause));
    }

    private void rewrite(TrackedTable table, List<Edition> editions, String cause) {
        for (Edition edition : editions) {
            if (!edition.failure.isEmpty()) {
                // It may have failed on any of its tables, and is only known to be mended once all are written.
                rewrite(edition, cause);
            } else if (edition.kind == TrackedRule.Kind.REFRESH) {
                rewriteDocuments(edition, cause);
            } else if (edition.kind == TrackedRule.Kind.INVALIDATION
                    || (takesEveryRow(edition, table.source) && !edition.expires())) {
                fill(table, edition, cause);
            } else if (table.rows() > 0) {
                sweep(table, cause);
                tables.pass(table, cause).rewritten.add(edition.name);
            }
        }
    }

    private void rewriteDocuments(Edition refresh, String cause) {
        Edition mirror = index.editions.mirror(refresh.name);
        if (mirror != null) {
            rewrite(mirror, cause);
        }
    }

    /** Whether it is a mirror or a relay that is to have every row of that source. */
    boolean takesEveryRow(Edition edition, String source) {
        return (edition.isMirror() || edition.kind == TrackedRule.Kind.RELAY)
                && edition.rule().takes(Op.SNAPSHOT)
                && index.indexer(source).source.fillsMirrors();
    }

    void fill(TrackedTable table, Edition edition, String cause) {
        Pass pass = tables.pass(table, cause);
        pass.filled.add(edition.name);
        pass.fillAgain();
    }

    /** Has the table read for a mirror that {@link #mustFindRows}. */
    void find(TrackedTable table, Edition mirror, String cause) {
        Pass pass = tables.pass(table, cause);
        pass.fillAgain();
        pass.found.add(mirror.name);
    }

    /** Has the table read for the rows that the rule may have been given. */
    void adopt(TrackedTable table, Edition edition, String cause) {
        Pass pass = tables.pass(table, cause);
        pass.fillAgain();
        if (edition.entry == 0) {
            pass.adopted.add(edition.name);
        }
        if (edition.isMirror() && edition.isInForce() && takesEveryRow(edition, table.source) && !edition.expires()) {
            pass.filled.add(edition.name);
        }
    }

    /** Follows a table that was dropped or renamed before the index could read it. */
    void followUnreadTable(TrackedTable table) {
        table.missedRows = false;
        table.changed = true;
        searchForAdopting(table.source, editionsOf(tables.use(table)));
    }

    /** The tables are listed as they are now, and the log may only then show that there was another. */
    private void searchIfNeverListed(TrackedTable table) {
        if (!table.complete && !index.surveys.hasListed(table)) {
            searchForAdopting(table.source, editionsOf(tables.use(table)));
        }
    }

    private void searchForAdopting(String source, Stream<Edition> editions) {
        editions.filter(edition ->
                        edition.needs.get(source) == Edition.Need.ADOPTION || index.searches.isAdopting(edition))
                .forEach(edition -> index.searches.afterLoss(edition, VANISHED));
    }

    private static Stream<Edition> editionsOf(TableUse use) {
        return Stream.concat(use.inForce(), use.former.stream());
    }

    /** Follows the end of a table's fill, in which rows vanished before it came to them. */
    void followMissedRows(TrackedTable table, Set<String> adopted) {
        TableUse use = tables.use(table);
        missedCascades(use, Cascades.CAUSE);
        rewrite(
                table,
                use.others.stream()
                        .filter(each -> each.kind == TrackedRule.Kind.REFRESH)
                        .toList(),
                Cascades.CAUSE);
        rewrite(
                table,
                use.others.stream()
                        .filter(each -> each.kind == TrackedRule.Kind.INVALIDATION && adopted.contains(each.name))
                        .toList(),
                Cascades.CAUSE);
        editionsOf(use)
                .filter(edition -> adopted.contains(edition.name) || !edition.isMirror())
                .forEach(edition -> index.searches.afterLoss(edition, VANISHED));
    }
}
