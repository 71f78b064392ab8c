package io.millrace.engine.resync;

import io.millrace.engine.row.RowEncoder;
import io.millrace.engine.row.RowImage;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.schema.Column;
import io.millrace.engine.source.ForeignKey;
import io.millrace.engine.write.TrackedRule;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the rules and the foreign keys need of one table, until either changes. Whoever holds the index's lock owns it. */
final class TableUse {
    /**
     * What the index keeps of the rows of one layout.
     *
     * @param linked the mirrors whose rows are found from what they hold
     * @param childColumns for each of the table's foreign keys, unless the layout lacks one
     */
    record Projection(BitSet columns, Set<Edition> linked, Map<ForeignKey, int[]> childColumns) {}

    final TrackedTable table;

    /** Those in force. */
    final List<Edition> mirrors;

    /** The rules in force that are not mirrors. */
    final List<Edition> others;

    /** The mirrors that are no longer in force. */
    final List<Edition> former;

    /** The foreign keys that it has as a parent. */
    final List<ForeignKey> dependents;

    /** One of the mirrors of each sink, for its locator. */
    final List<Edition> locating;

    /** The shortest lifetime of a mirror's keys; 0 if none expires. */
    final long ttlSeconds;

    /** Whether the index must have the rows that no rule was given, too. */
    final boolean needsEveryRow;

    /** Whether it keeps a row that no mirror holds. */
    final boolean keepsUnheld;

    private final Map<RowLayout, Projection> projections = new WeakHashMap<>();

    TableUse(TrackedTable table, List<Edition> editions, List<ForeignKey> dependents) {
        this.table = table;
        this.dependents = dependents;
        mirrors = editions.stream()
                .filter(each -> each.isInForce() && each.isMirror())
                .toList();
        others = editions.stream().filter(each -> !each.isMirror()).toList();
        former = editions.stream().filter(each -> !each.isInForce()).toList();
        Set<String> sinks = new HashSet<>();
        locating = mirrors.stream().filter(mirror -> sinks.add(mirror.sink)).toList();
        ttlSeconds = mirrors.stream()
                .filter(Edition::expires)
                .mapToLong(mirror -> Math.max(1, mirror.rule().ttl().toSeconds()))
                .min()
                .orElse(0);
        boolean isChild = !table.foreignKeys.isEmpty();
        needsEveryRow = has(TrackedRule.Kind.INVALIDATION)
                || (isChild && (has(TrackedRule.Kind.REFRESH) || !dependents.isEmpty()));
        keepsUnheld = needsEveryRow || has(TrackedRule.Kind.RELAY) || (isChild && !mirrors.isEmpty());
    }

    boolean has(TrackedRule.Kind kind) {
        return others.stream().anyMatch(edition -> edition.kind == kind);
    }

    /** Whether the index takes its rows. */
    boolean isIndexed() {
        return keepsUnheld || !mirrors.isEmpty() || !former.isEmpty();
    }

    Stream<Edition> inForce() {
        return Stream.concat(mirrors.stream(), others.stream());
    }

    Projection projection(RowLayout layout) {
        return projections.computeIfAbsent(layout, this::project);
    }

    private Projection project(RowLayout layout) {
        BitSet columns = new BitSet();
        Arrays.stream(layout.primaryKey()).forEach(columns::set);
        Stream.concat(inForce(), former.stream())
                .forEach(edition -> columns.or(edition.rule().columnsRead(layout)));
        Map<ForeignKey, int[]> childColumns = new HashMap<>();
        for (ForeignKey key : table.foreignKeys) {
            int[] own = RowCopy.columnsOf(layout, key.childColumns());
            if (own != null) {
                childColumns.put(key, own);
                Arrays.stream(own).forEach(columns::set);
            }
        }
        dependents.stream()
                .flatMap(key -> key.parentColumns().stream())
                .mapToInt(layout::indexOf)
                .filter(column -> column >= 0)
                .forEach(columns::set);
        if (columns.isEmpty()) {
            columns.set(layout.namedColumns()[0]);
        }
        // What a former mirror wrote for one row may now be another's.
        Set<String> sinksWithFormer =
                former.stream().map(edition -> edition.sink).collect(Collectors.toSet());
        Set<Edition> linked = mirrors.stream()
                .filter(mirror -> mirror.rule().hasMembers()
                        || mirror.rule().mayShare(layout)
                        || sinksWithFormer.contains(mirror.sink))
                .collect(Collectors.toSet());
        return new Projection(columns, linked, childColumns);
    }

    /** What the index keeps of a row, each column from the first of these images that has it. */
    RowCopy copy(RowLayout layout, RowImage... images) {
        return new RowCopy(layout, RowEncoder.bodyOf(projection(layout).columns, images));
    }

    /** Whether the copy has all that the index keeps. */
    boolean isWhole(RowCopy row) {
        return isWhole(row.layout(), row.image());
    }

    boolean isWhole(RowLayout layout, RowImage image) {
        BitSet columns = projection(layout).columns;
        for (int column = columns.nextSetBit(0); column >= 0; column = columns.nextSetBit(column + 1)) {
            if (!image.isLogged(column)
                    && !layout.schema().columns().get(column).is(Column.Flag.HIDDEN)) {
                return false;
            }
        }
        return true;
    }

    /** Of a {@link #copy}; null if it lacks a part of its primary key. */
    byte @Nullable [] keyOf(RowCopy row) {
        return RowNames.key(table.id, row, row.identityColumns());
    }
}
