package io.millrace.engine.resync;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.api.Op;
import io.millrace.engine.change.Aim;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.row.RowChange;
import io.millrace.engine.row.RowImage;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.row.RowsKind;
import io.millrace.engine.schema.Column;
import io.millrace.engine.source.ForeignKey;
import io.millrace.engine.write.Holding;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Takes the row changes of one journal into the index. Whoever holds the index's lock owns it. */
final class LoggedRows {
    private static final long MICROS_PER_SECOND = 1_000_000;

    private final RowIndex index;
    private @Nullable Aim lastAim;
    private Map<String, RowUpdates.Delivery> aimed = Map.of();

    LoggedRows(RowIndex index) {
        this.index = index;
    }

    /** Takes a change that is in that entry of the journal. */
    void take(TableUse use, ChangeView change, long entry, @Nullable RowWatch watch) {
        RowChange rows = change.rows();
        RowLayout layout = rows.layout();
        Aim aim = change.aim();
        if (aim != null && change.op() == Op.DELETE) {
            return;
        }
        if (layout.schema().columns().get(0).is(Column.Flag.UNKNOWN)) {
            takeUnreadable(use, change.op());
            return;
        }
        RowImage imageBefore = rows.before();
        RowImage imageAfter = rows.after();
        RowCopy before = imageBefore == null ? null : use.copy(layout, imageBefore);
        RowCopy after = imageAfter == null
                ? null
                : imageBefore == null ? use.copy(layout, imageAfter) : use.copy(layout, imageAfter, imageBefore);
        byte[] keyBefore = before == null || !use.isIndexed() ? null : use.keyOf(before);
        IndexedRow old = keyBefore == null ? null : index.rows.get(keyBefore);
        if (before != null) {
            RowCopy known = completed(use, before, old);
            after = after == null ? null : completed(use, after, old);
            if (old != null) {
                // A cascade may have changed it, and its task would now find nothing amiss.
                index.cascades.follow(use, old.row(), known);
            }
            index.cascades.follow(use, known, after);
        }
        byte[] key = after == null || !use.isIndexed() ? null : use.keyOf(after);
        boolean stays = key != null && Arrays.equals(key, keyBefore);
        if (watch != null && change.op() != Op.SNAPSHOT) {
            if (keyBefore != null && !stays) {
                watch.changed(use.table, keyBefore, layout, null);
            }
            if (key != null) {
                watch.changed(use.table, key, layout, imageAfter);
            }
        }
        if (old != null && before != null && !stays) {
            index.updates.delete(use, old, before);
        }
        if (key != null && after != null) {
            arrive(use, change, entry, key, after, stays ? before : null, stays ? old : index.rows.get(key));
        }
        if (before != null && keyBefore != null && (after == null || !before.hasBytesOf(after))) {
            leave(use, change.version(), entry, keyBefore, before, after);
        }
    }

    /** The table was not watched when these were pulled, so no lane takes them. Its children may have changed. */
    private void takeUnreadable(TableUse use, Op op) {
        for (ForeignKey key : use.dependents) {
            if (op == Op.DELETE ? key.onDelete() : op == Op.UPDATE && key.onUpdate()) {
                index.causes.anyMayHaveChanged(index.tables.track(use.table.source, key.child()), Cascades.CAUSE);
            }
        }
    }

    /** With the columns that the server did not log, as far as the index has them. */
    private static RowCopy completed(TableUse use, RowCopy row, @Nullable IndexedRow old) {
        if (old == null
                || old.row().hasBytesOf(row)
                || use.isWhole(row)
                || !old.row().layout().equals(row.layout())) {
            return row;
        }
        return use.copy(row.layout(), row.image(), old.row().image());
    }

    private void arrive(
            TableUse use,
            ChangeView change,
            long entry,
            byte[] key,
            RowCopy row,
            @Nullable RowCopy told,
            @Nullable IndexedRow old) {
        Aim aim = change.aim();
        Op op = change.op();
        boolean corrected = aim != null && aim.purpose() == Aim.Purpose.CORRECTION;
        if (old != null && op == Op.SNAPSHOT) {
            index.cascades.follow(use, old.row(), row);
        } else if (old != null && told == null) {
            index.cascades.followLoss(use, old.row());
        }
        boolean several =
                old != null && row.layout().primaryKey().length == 0 && (old.several() || (told == null && !corrected));
        Map<String, RowUpdates.Delivery> targets = aim == null ? null : targets(aim);
        Function<Edition, RowUpdates.Delivery> delivery = targets != null
                ? mirror -> targets.getOrDefault(mirror.name, RowUpdates.Delivery.NONE)
                : mirror -> mirror.rule().takes(op) ? RowUpdates.Delivery.WRITE : RowUpdates.Delivery.NONE;
        boolean writesAll = use.ttlSeconds != 0
                && use.mirrors.stream()
                        .filter(Edition::expires)
                        .allMatch(mirror -> delivery.apply(mirror) == RowUpdates.Delivery.WRITE);
        long writtenSeconds = writesAll ? change.transaction().receivedMicros() / MICROS_PER_SECOND : 0;
        IndexedRow stored = index.updates.put(
                use, old, told, new RowUpdates.Arrival(key, row, several, delivery, writtenSeconds, entry));
        if (stored != null && aim != null && aim.purpose() == Aim.Purpose.FILL && use.ttlSeconds != 0) {
            giveIfNew(use, old, stored);
        }
        boolean doubtful = op == Op.SNAPSHOT
                ? !corrected && stored != null && index.cascades.isRecent(stored.links())
                : !use.isWhole(row) || hasEdits(use, change.rows());
        if (op == Op.UPDATE
                && !doubtful
                && stored != null
                && !stored.holds().isEmpty()
                && isUnplaced(use, change.rows())) {
            index.updates.suspect(
                    use.table,
                    key,
                    Demand.of(use.mirrors.stream().map(mirror -> mirror.name).toList()));
        }
        if (doubtful) {
            index.tasks.add(use.table.source, TaskQueues.READY, key, new Task.Suspect(row, Demand.CASCADED));
        } else if (stored != null
                && index.cascades.mayLackParents(use.table)
                && (old == null || !Arrays.equals(old.links(), stored.links()))) {
            index.updates.suspect(use.table, key, Demand.of(List.of()));
        }
    }

    /** A fill only replaces keys that may expire. One that was never written cannot have expired, and may be due. */
    private void giveIfNew(TableUse use, @Nullable IndexedRow old, IndexedRow row) {
        Pass pass = use.table.pass;
        Set<String> due = use.mirrors.stream()
                .filter(mirror ->
                        pass != null && pass.found.contains(mirror.name) && !pass.adopted.contains(mirror.name))
                .filter(mirror ->
                        row.holdOf(mirror) != null && (old == null || index.updates.inheritedHold(old, mirror) == null))
                .filter(mirror -> index.causes.takesEveryRow(mirror, use.table.source))
                .map(mirror -> mirror.name)
                .collect(Collectors.toSet());
        if (!due.isEmpty()) {
            index.updates.suspect(use.table, row.key(), new Demand(due, true, 0));
        }
    }

    /** Whether the server has left out a column by which a lane would find the row's keys. */
    private static boolean isUnplaced(TableUse use, RowChange rows) {
        return !use.isWhole(rows.layout(), requireNonNull(rows.before()));
    }

    /** Whether a column that the index keeps is logged as edits of a document. */
    private static boolean hasEdits(TableUse use, RowChange rows) {
        return rows.kind() == RowsKind.PARTIAL_UPDATE
                && use.projection(rows.layout()).columns().stream().anyMatch(rows.row()::isEdited);
    }

    @SuppressWarnings("ReferenceEquality") // The cursor makes one for all its rows.
    private Map<String, RowUpdates.Delivery> targets(Aim aim) {
        if (aim != lastAim) {
            lastAim = aim;
            aimed = new HashMap<>();
            for (Aim.Target target : aim.targets()) {
                if (target.entry() == 0) {
                    aimed.put(
                            target.rule(),
                            target.ifPresent() ? RowUpdates.Delivery.IF_PRESENT : RowUpdates.Delivery.WRITE);
                }
            }
        }
        return aimed;
    }

    /** Follows what the lanes remove for the row before, which another row may hold too. */
    private void leave(TableUse use, long version, long entry, byte[] key, RowCopy before, @Nullable RowCopy after) {
        Set<Edition> linked = use.projection(before.layout()).linked();
        if (linked.isEmpty() && use.former.isEmpty()) {
            return;
        }
        TrackedTable table = use.table;
        List<Holders.Place> now = after == null ? List.of() : index.holders.places(use, after);
        for (Holders.Place place : index.holders.places(use, before)) {
            // A lane asks before it removes a member, so only a value can be lost.
            if (linked.contains(place.mirror()) && place.mirror().rule().hasValues()) {
                Holding left = place.holding();
                long link = RowNames.link(left);
                if (now.stream().noneMatch(other -> other.holding().equals(left))
                        && (index.hasSeveralSources() || index.rows.isLinked(link))) {
                    index.tasks.add(table.source, TaskQueues.RECLAIMS, key, new Task.Reclaim(link, version));
                }
            }
        }
        for (Edition former : use.former) {
            if (RowUpdates.mayBeGiven(former, table, entry)) {
                index.updates.leaveFormer(table, former, key, before, after, now);
            }
        }
    }
}
