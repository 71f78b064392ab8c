package io.millrace.engine.resync;

import io.millrace.engine.row.RowLayout;
import io.millrace.engine.write.Holding;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.agrona.collections.LongArrayList;
import org.jspecify.annotations.Nullable;

/**
 * Changes the index's rows, and makes tasks of whatever that shows the lanes were not told. Whoever holds the index's lock
 * owns it.
 */
final class RowUpdates {
    /** A row's time of writing may be this part of its keys' lifetime old, so that most updates need not store it. */
    private static final int TTL_PARTS = 8;

    /** How a row reaches one mirror. */
    enum Delivery {
        NONE,
        IF_PRESENT,
        WRITE
    }

    /**
     * A row on its way to the lanes.
     *
     * @param writtenSeconds when every mirror that holds it writes it; 0 if only some do
     * @param entry the journal's entry that it is in; {@link Long#MAX_VALUE} if it is yet to be journalled
     */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Arrival(
            byte[] key,
            RowCopy row,
            boolean several,
            Function<Edition, Delivery> delivery,
            long writtenSeconds,
            long entry) {}

    private final RowIndex index;

    RowUpdates(RowIndex index) {
        this.index = index;
    }

    /**
     * Puts a row in the place of what the index has under its key.
     *
     * @param told the row before, if the lanes are given one that has the same key
     * @return null if the index need not keep it
     */
    @Nullable
    IndexedRow put(TableUse use, @Nullable IndexedRow old, @Nullable RowCopy told, Arrival arrival) {
        TrackedTable table = use.table;
        TableUse.Projection projection = use.projection(arrival.row.layout());
        noteLayout(table, arrival.row.layout(), projection);
        List<IndexedRow.Hold> holds = new ArrayList<>(2);
        List<Holders.Place> held = new ArrayList<>(2);
        List<String> unwritten = new ArrayList<>(0);
        List<Edition> failing = new ArrayList<>(0);
        for (Holders.Place place : index.holders.places(use, arrival.row, failing::add)) {
            Edition mirror = place.mirror();
            Delivery delivery = arrival.delivery.apply(mirror);
            IndexedRow.Hold before = old == null ? null : inheritedHold(old, mirror);
            if (delivery != Delivery.NONE || before != null) {
                holds.add(new IndexedRow.Hold(
                        mirror.id, delivery == Delivery.WRITE || (before != null && before.certain())));
                held.add(place);
            }
            if (delivery == Delivery.NONE && before != null) {
                unwritten.add(mirror.name);
            }
        }
        // The row comes back to such a mirror once the rule or the table is mended.
        for (Edition mirror : failing) {
            IndexedRow.Hold before = old == null ? null : inheritedHold(old, mirror);
            if (before != null) {
                holds.add(new IndexedRow.Hold(mirror.id, before.certain()));
            }
        }
        for (Edition former : use.former) {
            if (mayBeGiven(former, table, arrival.entry) && index.holders.holding(table, arrival.row, former) != null) {
                holds.add(new IndexedRow.Hold(former.id, true));
            }
        }
        IndexedRow row = new IndexedRow(
                arrival.key,
                arrival.row,
                table.epoch,
                writtenSeconds(use, old, arrival),
                arrival.several,
                holds,
                links(projection, arrival.row, held));
        if (old != null) {
            leaveFormer(use, old, row, held);
            boolean keepsHolds = failing.isEmpty()
                    && holds.containsAll(old.holds())
                    && old.row().layout().equals(arrival.row.layout());
            displace(
                    use,
                    old,
                    told == null ? arrival.row : told,
                    told != null && !told.hasBytesOf(arrival.row),
                    keepsHolds);
            if (!unwritten.isEmpty() && (old.epoch() != table.epoch || old.row().differsFrom(arrival.row))) {
                suspect(table, arrival.key, Demand.of(unwritten));
            }
        }
        return keep(use, old, row);
    }

    private @Nullable IndexedRow keep(TableUse use, @Nullable IndexedRow old, IndexedRow row) {
        if (use.keepsUnheld || !row.holds().isEmpty()) {
            index.rows.replace(use.table, old, row);
            return row;
        }
        if (old != null) {
            index.rows.remove(use.table, old);
        }
        return null;
    }

    private void noteLayout(TrackedTable table, RowLayout layout, TableUse.Projection projection) {
        int id = index.layouts.idOf(layout);
        if (table.layoutId != id) {
            if (table.layoutId == 0) {
                projection.linked().forEach(mirror -> table.linked.add(mirror.id));
            }
            table.layoutId = id;
            table.changed = true;
        }
    }

    /** That of the mirror, or else of an earlier edition of it. */
    IndexedRow.@Nullable Hold inheritedHold(IndexedRow row, Edition mirror) {
        IndexedRow.Hold own = row.holdOf(mirror);
        for (int i = 0; own == null && i < row.holds().size(); i++) {
            Edition earlier = index.editions.get(row.holds().get(i).edition());
            own = earlier != null && earlier.name.equals(mirror.name)
                    ? row.holds().get(i)
                    : null;
        }
        return own;
    }

    /** Whether a lane may have evaluated that entry with a mirror that is no longer in force. */
    static boolean mayBeGiven(Edition former, TrackedTable table, long entry) {
        return entry <= former.lastEntries.getOrDefault(table.source, 0L);
    }

    private static long writtenSeconds(TableUse use, @Nullable IndexedRow old, Arrival arrival) {
        if (use.ttlSeconds == 0) {
            return 0;
        }
        long known = old == null ? 0 : old.writtenSeconds();
        return arrival.writtenSeconds - known > use.ttlSeconds / TTL_PARTS ? arrival.writtenSeconds : known;
    }

    private static long[] links(TableUse.Projection projection, RowCopy row, List<Holders.Place> held) {
        if (projection.linked().isEmpty() && projection.childColumns().isEmpty()) {
            return new long[0];
        }
        LongArrayList links = new LongArrayList();
        for (Holders.Place place : held) {
            if (projection.linked().contains(place.mirror())) {
                links.addLong(RowNames.link(place.holding()));
            }
        }
        projection.childColumns().forEach((key, columns) -> {
            long link = Arrays.stream(columns).allMatch(row.image()::isLogged)
                    ? RowNames.link(key, row.layout(), row.image(), columns)
                    : 0;
            if (link != 0) {
                links.addLong(link);
            }
        });
        long[] all = links.toLongArray();
        return all.length < 2 ? all : Arrays.stream(all).sorted().distinct().toArray();
    }

    /** What the row held through mirrors that are no longer in force waits in their queues, unless it still holds that. */
    private void leaveFormer(TableUse use, IndexedRow old, @Nullable IndexedRow row, List<Holders.Place> held) {
        for (Edition former : use.former) {
            if (old.holdOf(former) != null) {
                leaveFormer(
                        use.table,
                        former,
                        old.key(),
                        old.row(),
                        row != null && row.holdOf(former) != null ? row.row() : null,
                        held);
            }
        }
    }

    void leaveFormer(
            TrackedTable table,
            Edition former,
            byte[] key,
            RowCopy from,
            @Nullable RowCopy to,
            List<Holders.Place> held) {
        Holding left = index.holders.holding(table, from, former);
        if (left != null
                && (to == null || !left.equals(index.holders.holding(table, to, former)))
                && held.stream().noneMatch(place -> place.holding().equals(left))) {
            index.tasks.add(
                    table.source,
                    former.id,
                    key,
                    new Task.Departure(from, List.of(new IndexedRow.Hold(former.id, true)), false));
        }
    }

    /**
     * The lanes take the row to have been as {@code believed}. If the index has other values, their keys may be left.
     *
     * @param leaves whether the row leaves those values
     * @param keepsHolds whether its mirrors go on holding it, and read it as before
     */
    private void displace(TableUse use, IndexedRow old, RowCopy believed, boolean leaves, boolean keepsHolds) {
        boolean differs = old.row().differsFrom(believed);
        if (differs || (leaves && !use.isWhole(believed)) || (!keepsHolds && holdsMoreThan(use, old, believed))) {
            depart(use, old, differs);
        }
    }

    /** A rule can come to see a row otherwise, as after a column's renaming or an edit of its Java check. */
    private boolean holdsMoreThan(TableUse use, IndexedRow old, RowCopy believed) {
        List<Holders.Place> places = index.holders.places(use, believed);
        for (IndexedRow.Hold hold : old.holds()) {
            Edition mirror = index.editions.get(hold.edition());
            if (mirror != null && mirror.isInForce()) {
                Holding held = index.holders.heldBy(use.table, old.row(), mirror);
                if (held != null
                        && places.stream().noneMatch(place -> place.holding().equals(held))) {
                    return true;
                }
            }
        }
        return false;
    }

    /** A refresh writes rows without the index hearing of it, so until a mirror's rows are found, it may hold any. */
    private List<IndexedRow.Hold> possibleHolds(TableUse use, IndexedRow row) {
        Stream<Edition> finding = Stream.concat(
                use.former.stream().filter(Edition::isOpen),
                use.mirrors.stream()
                        .filter(index.editions::isRefreshed)
                        .filter(mirror -> !mirror.needs.isEmpty() || (use.table.pass != null && use.table.pass.fills)));
        return Stream.concat(
                        row.holds().stream(),
                        finding.filter(mirror -> row.holdOf(mirror) == null)
                                .map(mirror -> new IndexedRow.Hold(mirror.id, false)))
                .toList();
    }

    private void depart(TableUse use, IndexedRow old, boolean forAll) {
        List<IndexedRow.Hold> holds = possibleHolds(use, old).stream()
                .filter(hold -> {
                    Edition mirror = index.editions.get(hold.edition());
                    return mirror != null && mirror.state != Edition.State.REMOVED;
                })
                .toList();
        boolean tellsOthers = forAll && !use.others.isEmpty();
        if (tellsOthers || !holds.isEmpty()) {
            index.tasks.add(
                    use.table.source, TaskQueues.READY, old.key(), new Task.Departure(old.row(), holds, tellsOthers));
        }
    }

    /** Takes out a row whose deletion the lanes are given, with that row before. */
    void delete(TableUse use, IndexedRow old, RowCopy told) {
        if (old.several()) {
            suspect(
                    use.table,
                    old.key(),
                    Demand.of(use.mirrors.stream().map(mirror -> mirror.name).toList()));
            return;
        }
        leaveFormer(use, old, null, List.of());
        displace(use, old, told, true, false);
        index.rows.remove(use.table, old);
    }

    /**
     * Takes out a row that has gone without an event.
     *
     * @param forAll false if it lives on under another key
     */
    void vanish(TableUse use, IndexedRow old, boolean forAll) {
        for (Edition former : use.former) {
            if (former.state == Edition.State.REMOVED && (old.holdOf(former) != null || former.isOpen())) {
                leaveFormer(use.table, former, old.key(), old.row(), null, List.of());
            }
        }
        depart(use, old, forAll);
        index.rows.remove(use.table, old);
    }

    /** Brings a row's holds and links up to date with the rules, without reading it. */
    void revise(TableUse use, IndexedRow old) {
        put(
                use,
                old,
                null,
                new Arrival(old.key(), old.row(), old.several(), mirror -> Delivery.NONE, 0, Long.MAX_VALUE));
    }

    void suspect(TrackedTable table, byte[] key, Demand demand) {
        index.tasks.add(table.source, TaskQueues.READY, key, new Task.Suspect(null, demand));
    }
}
