package io.millrace.engine.resync;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.change.Aim;
import io.millrace.engine.row.RowsKind;
import io.millrace.engine.write.Holding;
import io.millrace.engine.write.TrackedRule;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Compares rows as they are now with the index, and puts what the rules must be told on a page. The index must be at the
 * journal's end, where the page will be written. Whoever holds the index's lock owns it.
 */
final class Corrections {
    final CorrectionPage page = new CorrectionPage();

    private final RowIndex index;
    private final RowWatch watch;
    private final long nowMicros;

    Corrections(RowIndex index, RowWatch watch, long nowMicros) {
        this.index = index;
        this.watch = watch;
        this.nowMicros = nowMicros;
    }

    /** Settles a suspect of which the table had those rows. False if it must be read again. */
    @SuppressWarnings("ArrayAsKeyOfSetOrMap") // The map compares their contents.
    boolean verify(TrackedTable table, byte[] key, Demand demand, List<RowCopy> read) {
        RowWatch.Latest latest = watch.of(key);
        if (latest instanceof RowWatch.Unknown) {
            return false;
        }
        List<RowCopy> present =
                latest instanceof RowWatch.Logged logged ? List.of(logged.row()) : latest == null ? read : List.of();
        TableUse use = index.tables.use(table);
        Map<byte[], List<RowCopy>> byKey = new TreeMap<>(Arrays::compare);
        for (RowCopy row : present) {
            byte[] its = requireNonNull(use.keyOf(use.copy(row.layout(), row.image())));
            if (!Arrays.equals(its, key) && watch.of(its) != null) {
                return false;
            }
            byKey.computeIfAbsent(its, unknown -> new ArrayList<>(1)).add(row);
        }
        IndexedRow old = index.rows.get(key);
        byKey.forEach((its, rows) -> correct(use, its, rows.get(0), rows.size() > 1, old, demand));
        if (old != null && !byKey.containsKey(key)) {
            index.updates.vanish(use, old, present.isEmpty());
            if (present.isEmpty()) {
                index.cascades.followLoss(use, old.row());
            }
        }
        return true;
    }

    /** Takes a row that a foreign key has given another primary key. */
    void arrive(TrackedTable table, RowCopy row, boolean doubtful, Task.Move move) {
        TableUse use = index.tables.use(table);
        RowCopy kept = use.copy(row.layout(), row.image());
        byte[] key = requireNonNull(use.keyOf(kept));
        Demand demand =
                new Demand(use.mirrors.stream().map(mirror -> mirror.name).collect(Collectors.toSet()), true, 1);
        if (doubtful || watch.of(key) != null || row.layout().primaryKey().length == 0) {
            index.tasks.add(table.source, TaskQueues.READY, key, new Task.Suspect(kept, demand));
        } else {
            correct(use, key, row, false, null, demand);
        }
        index.cascades.moved(use, kept, move);
    }

    /** The suspect has another key than the row if the table's primary key has changed. */
    private void correct(
            TableUse use, byte[] key, RowCopy row, boolean several, @Nullable IndexedRow suspect, Demand demand) {
        RowCopy kept = use.copy(row.layout(), row.image());
        IndexedRow old = suspect != null && Arrays.equals(suspect.key(), key) ? suspect : index.rows.get(key);
        IndexedRow known = old != null ? old : suspect;
        boolean changed = demand.isCascaded()
                || (known != null
                        && (known.epoch() != use.table.epoch || known.row().differsFrom(kept)));
        boolean rekeyed = old == null && suspect != null;
        List<Aim.Target> targets = new ArrayList<>();
        Map<Edition, RowUpdates.Delivery> deliveries = new HashMap<>();
        List<Edition> mirrors = new ArrayList<>();
        // One that fails is given the row too, so that its lane reports why.
        index.holders.places(use, kept, mirrors::add).forEach(place -> mirrors.add(place.mirror()));
        for (Edition mirror : mirrors) {
            if (changed || rekeyed || demand.rules().contains(mirror.name)) {
                RowUpdates.Delivery delivery = delivery(use, mirror, known, demand);
                if (delivery != RowUpdates.Delivery.NONE) {
                    deliveries.put(mirror, delivery);
                    targets.add(mirror.target(delivery == RowUpdates.Delivery.IF_PRESENT));
                }
            }
        }
        use.others.stream()
                .filter(edition ->
                        changed || (edition.entry == 0 && demand.rules().contains(edition.name)))
                .forEach(edition -> targets.add(edition.target(false)));
        page.add(RowsKind.SNAPSHOT, row, targets);
        IndexedRow stored = index.updates.put(
                use,
                old,
                null,
                new RowUpdates.Arrival(
                        key,
                        kept,
                        several,
                        mirror -> deliveries.getOrDefault(mirror, RowUpdates.Delivery.NONE),
                        0,
                        Long.MAX_VALUE));
        if (old != null) {
            index.cascades.follow(use, old.row(), kept);
            index.cascades.followIfReplaced(use, old.row(), demand.depth());
        }
        // The row had no links yet when its parent changed.
        if (stored != null
                && (old == null || !Arrays.equals(old.links(), stored.links()))
                && watch.sawCascade(stored.links())) {
            index.updates.suspect(use.table, key, Demand.CASCADED);
        }
    }

    /** A resync adds no row that the mirror never held, and revives no key that may have expired. */
    private RowUpdates.Delivery delivery(TableUse use, Edition mirror, @Nullable IndexedRow known, Demand demand) {
        if (demand.gives() && demand.rules().contains(mirror.name)) {
            return RowUpdates.Delivery.WRITE;
        }
        IndexedRow.Hold hold = known == null ? null : index.updates.inheritedHold(known, mirror);
        if (known != null && hold != null && mirror.surelyHas(known, hold, nowMicros)) {
            return RowUpdates.Delivery.WRITE;
        } else if ((hold == null || !mirror.expires()) && index.causes.takesEveryRow(mirror, use.table.source)) {
            return RowUpdates.Delivery.WRITE;
        } else if (hold != null) {
            return RowUpdates.Delivery.IF_PRESENT;
        }
        // A cascade that makes a row match is an update like any other.
        boolean comesToMatch =
                demand.isCascaded() && (known == null || index.holders.holding(use.table, known.row(), mirror) == null);
        return comesToMatch ? RowUpdates.Delivery.WRITE : RowUpdates.Delivery.NONE;
    }

    /** Removes what the row held with those values, unless a row holds that now. */
    void depart(TrackedTable table, byte[] key, Task.Departure departure) {
        RowCopy row = departure.row();
        List<Aim.Target> targets = new ArrayList<>();
        for (IndexedRow.Hold hold : departure.holds()) {
            Edition mirror = index.editions.get(hold.edition());
            Holding left = mirror == null ? null : index.holders.heldBy(table, row, mirror);
            if (mirror == null || left == null) {
                continue;
            }
            Holders.Holder holder = index.holders.of(left, key);
            if (holder == null) {
                targets.add(mirror.removal());
            } else if (mirror.rule().hasValues() && !Arrays.equals(holder.row().key(), key)) {
                rewrite(index, holder);
            }
        }
        if (departure.forAll()) {
            tellOthers(table, key, row, targets);
        }
        page.add(RowsKind.DELETE, row, targets);
    }

    private void tellOthers(TrackedTable table, byte[] key, RowCopy row, List<Aim.Target> targets) {
        for (Edition edition : index.tables.use(table).others) {
            IndexedRow now = edition.kind == TrackedRule.Kind.RELAY ? index.rows.get(key) : null;
            if (now == null) {
                targets.add(edition.target(false));
            } else if (row.differsFrom(now.row(), edition.rule().columnsTested(row.layout())::get)) {
                // Not for a new key alone: in its old partition, the delete could be read after the row itself.
                // A worker would take the delete for that of the row as it is now.
                targets.add(edition.target(false));
                index.updates.suspect(table, key, Demand.of(List.of(edition.name)));
            }
        }
    }

    /** Has a holder's value written, since the key may have another row's, or none. */
    static void rewrite(RowIndex index, Holders.Holder holder) {
        byte[] key = holder.row().key();
        index.updates.suspect(index.tables.ofKey(key), key, Demand.of(List.of(holder.mirror().name)));
    }
}
