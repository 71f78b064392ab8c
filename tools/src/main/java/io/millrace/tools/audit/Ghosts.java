package io.millrace.tools.audit;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.position.SourcePosition;
import io.millrace.engine.position.Transaction;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.source.TableAccess;
import io.millrace.engine.source.TableRows;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.Write;
import io.millrace.engine.write.Writes;
import io.millrace.tools.audit.Tables.Table;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Finds the keys and members that Millrace wrote for rows that no longer give them, although no change has said so. The row
 * index names them, so none is an application's. One thread owns it.
 */
final class Ghosts {
    private final SinkMirrors mirrors;
    private final Table table;
    private final TableAccess access;
    private final SourcePosition visible;
    private final Rules.Locator locator;

    /** The rows are read as of that position or later. */
    Ghosts(SinkMirrors mirrors, Table table, SourcePosition visible) {
        this.mirrors = mirrors;
        this.table = table;
        this.visible = visible;
        access = mirrors.subject.tables.access(table.source());
        locator = mirrors.newLocator();
    }

    /** Those of the places that their rows do not give now. A change may just have seen to some. */
    List<Write> among(List<Write> places) {
        List<Write> ghosts = new ArrayList<>();
        places.stream()
                .collect(Collectors.groupingBy(
                        place -> keyColumns(place.change().rows().layout())))
                .forEach((columns, same) -> {
                    if (!columns.isEmpty()) {
                        find(columns, same, ghosts);
                    }
                });
        return ghosts;
    }

    private static List<String> keyColumns(RowLayout layout) {
        return Arrays.stream(layout.primaryKey())
                .mapToObj(column -> layout.schema().columns().get(column).name())
                .toList();
    }

    private void find(List<String> columns, List<Write> places, List<Write> ghosts) {
        List<TableAccess.Key> keys = places.stream()
                .map(Write::change)
                .distinct()
                .map(row -> new TableAccess.Key(
                        row.rows().row(), row.rows().layout().primaryKey()))
                .toList();
        TableRows found = access.read(table.name(), columns, keys, visible);
        if (found.conclusive() && found.doubtful().isEmpty()) {
            Set<Long> given = givenBy(found);
            places.stream().filter(place -> !given.contains(hashOf(place))).forEach(ghosts::add);
        } else if (keys.size() > 1) {
            find(columns, places.subList(0, places.size() / 2), ghosts);
            find(columns, places.subList(places.size() / 2, places.size()), ghosts);
        }
    }

    private Set<Long> givenBy(TableRows rows) {
        Set<Long> given = new HashSet<>();
        Transaction origin = TableRow.originAt(table.source(), rows.after());
        for (byte[] body : rows.bodies()) {
            Writes writes = new Writes(new TableRow(origin, requireNonNull(rows.layout()), body).view());
            locator.locate(writes.change(), writes);
            IntStream.range(0, writes.size()).forEach(i -> given.add(hashOf(writes.get(i))));
        }
        return given;
    }

    private long hashOf(Write place) {
        return Fingerprints.of(requireNonNull(mirrors.named(place.rule())).placeOf(place));
    }
}
