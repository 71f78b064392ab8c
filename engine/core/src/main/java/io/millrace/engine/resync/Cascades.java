package io.millrace.engine.resync;

import io.millrace.engine.row.RowLayout;
import io.millrace.engine.source.ForeignKey;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.agrona.collections.LongHashSet;
import org.jspecify.annotations.Nullable;

/** Makes the children of a changed row suspect, since the server need not log what it does to them. Whoever holds the index's lock owns it. */
final class Cascades {
    static final String CAUSE = "a cascading foreign key";

    /** As deep as InnoDB cascades. */
    private static final int MAX_DEPTH = 15;

    private static final int RECENT_LINKS = 1 << 16;

    private final RowIndex index;

    /** For each source where an update is cascading, the last task that follows it. */
    private final Map<String, Long> updating = new HashMap<>();

    private LongHashSet recent = new LongHashSet();
    private LongHashSet lessRecent = new LongHashSet();

    Cascades(RowIndex index) {
        this.index = index;
    }

    /** Follows a parent row's change, or with no row after it its deletion. */
    void follow(TableUse parent, RowCopy before, @Nullable RowCopy after) {
        for (ForeignKey key : parent.dependents) {
            if (after == null ? key.onDelete() : key.onUpdate() && !before.hasBytesOf(after)) {
                follow(parent.table.source, key, before, after, 1);
            }
        }
    }

    /** Follows a parent row that is no longer there, and may have been deleted or given another primary key. */
    void followLoss(TableUse parent, RowCopy row) {
        parent.dependents.forEach(key -> follow(parent.table.source, key, row, null, 1));
    }

    /** A cascade that changes primary keys may have put another row in the place of a suspect at that depth. */
    void followIfReplaced(TableUse parent, RowCopy row, int depth) {
        if (depth > 0
                && depth < MAX_DEPTH
                && !parent.dependents.isEmpty()
                && parent.table.foreignKeys.stream()
                        .anyMatch(key -> key.onUpdate() && changesIdentity(key, row.layout()))) {
            parent.dependents.forEach(key -> follow(parent.table.source, key, row, null, depth + 1));
        }
    }

    private static boolean changesIdentity(ForeignKey key, RowLayout child) {
        List<String> identity = RowCopy.namesOf(child, child.primaryKey());
        return identity.isEmpty() || !Collections.disjoint(identity, key.childColumns());
    }

    private void follow(String source, ForeignKey key, RowCopy before, @Nullable RowCopy after, int depth) {
        TrackedTable child = index.tables.track(source, key.child());
        int[] columns = RowCopy.columnsOf(before.layout(), key.parentColumns());
        if (columns == null || !Arrays.stream(columns).allMatch(before.image()::isLogged)) {
            if (after == null || columns == null || Arrays.stream(columns).anyMatch(after.image()::isLogged)) {
                index.causes.anyMayHaveChanged(child, CAUSE);
            }
            return;
        }
        if (after != null
                && !before.differsFrom(after, column -> Arrays.stream(columns).anyMatch(own -> own == column))) {
            return;
        }
        long link = RowNames.link(key, before.layout(), before.image(), columns);
        if (link == 0) {
            return;
        }
        remember(source, link);
        index.causes.rowsMayBeGone(child);
        index.rows.flush();
        boolean linked = index.tasks.addForLinked(source, link, new Task.Suspect(null, Demand.cascaded(depth)));
        // Rows that an earlier update has moved here may have no link yet.
        if (after != null && (linked || updating.containsKey(source))) {
            move(source, key, after, 0);
            noteUpdate(source);
        }
    }

    /** Follows a row that a foreign key has given another primary key, by changing those columns. */
    void moved(TableUse use, RowCopy row, Task.Move move) {
        for (ForeignKey key : use.dependents) {
            if (key.onUpdate()
                    && move.depth() < MAX_DEPTH
                    && !Collections.disjoint(key.parentColumns(), move.columns())) {
                move(use.table.source, key, row, move.depth() + 1);
                noteUpdate(use.table.source);
            }
        }
    }

    /** Notes that the tasks so far may give indexed rows other values, which further rows can refer to already. */
    void noteUpdate(String source) {
        updating.put(source, index.tasks.last());
    }

    /** Forgets the updates whose tasks are done. */
    void tidy(String source) {
        updating.computeIfPresent(
                source, (name, last) -> index.tasks.first(source, TaskQueues.READY) > last ? null : last);
    }

    /** Whether the table's rows may refer to values that the index does not have yet, so that it would miss their parent's end. */
    boolean mayLackParents(TrackedTable child) {
        return updating.containsKey(child.source)
                && child.foreignKeys.stream()
                        .flatMap(key -> index.tables.track(child.source, key.parent()).foreignKeys.stream())
                        .anyMatch(ForeignKey::onUpdate);
    }

    /** Children whose primary key has changed with their parent cannot be read by the keys that the index has. */
    private void move(String source, ForeignKey key, RowCopy parent, int depth) {
        TrackedTable child = index.tables.track(source, key.child());
        if (child.layoutId != 0 && changesIdentity(key, index.layouts.of(child.layoutId))) {
            index.tasks.add(
                    source,
                    TaskQueues.READY,
                    RowNames.prefix(child.id),
                    new Task.Move(parent, key.parentColumns(), key.childColumns(), new byte[0], depth));
        }
    }

    private void remember(String source, long link) {
        RowWatch watch = index.indexer(source).watch();
        if (watch != null) {
            watch.cascaded(link);
        }
        if (recent.add(link) && recent.size() == RECENT_LINKS) {
            lessRecent = recent;
            recent = new LongHashSet();
        }
    }

    /** Whether a cascade has lately gone along one of those links. A snapshot may have read its row just before that. */
    boolean isRecent(long[] links) {
        return Arrays.stream(links).anyMatch(link -> recent.contains(link) || lessRecent.contains(link));
    }
}
