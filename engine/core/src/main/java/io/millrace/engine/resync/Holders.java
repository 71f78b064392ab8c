package io.millrace.engine.resync;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.position.Transaction;
import io.millrace.engine.position.UnknownPosition;
import io.millrace.engine.write.Holding;
import io.millrace.engine.write.Write;
import io.millrace.engine.write.Writes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Says what a row holds, and which rows hold a key or member. Whoever holds the index's lock owns it. */
final class Holders {
    /** What a mirror makes of a row. */
    record Place(Edition mirror, Write write) {
        Holding holding() {
            return Holding.of(mirror.sink, write);
        }
    }

    /** A row that holds something through that mirror. */
    record Holder(IndexedRow row, Edition mirror) {}

    private final RowStore rows;
    private final Editions editions;
    private final TrackedTables tables;
    private final Set<String> sources;
    private final Map<String, Transaction> origins = new HashMap<>();

    Holders(RowStore rows, Editions editions, TrackedTables tables, Set<String> sources) {
        this.sources = sources;
        this.rows = rows;
        this.editions = editions;
        this.tables = tables;
    }

    /** Those of the mirrors in force whose condition holds for the row, whether or not they were given it. */
    List<Place> places(TableUse use, RowCopy row) {
        return places(use, row, failing -> {});
    }

    /** The same, and tells of each mirror that cannot evaluate the row. */
    List<Place> places(TableUse use, RowCopy row, Consumer<Edition> onFailure) {
        List<Place> places = new ArrayList<>(2);
        for (Edition first : use.locating) {
            Writes writes = writesOf(use.table, row);
            first.locator().locate(writes.change(), writes);
            for (int i = 0; i < writes.size(); i++) {
                Edition mirror = editions.mirror(writes.get(i).rule());
                if (mirror != null) {
                    places.add(new Place(mirror, writes.get(i)));
                }
            }
            for (Writes.Failure failure : writes.failures()) {
                Optional.ofNullable(editions.mirror(failure.rule())).ifPresent(onFailure);
            }
        }
        return places;
    }

    /** What one mirror, which need not be in force, makes of the row. */
    @Nullable
    Holding holding(TrackedTable table, RowCopy row, Edition mirror) {
        Writes writes = writesOf(table, row);
        mirror.locator().locate(writes.change(), writes);
        return holdingOf(mirror, writes);
    }

    /** The same for a row that the mirror is known to hold. Its condition may have come to say otherwise, or to fail. */
    @Nullable
    Holding heldBy(TrackedTable table, RowCopy row, Edition mirror) {
        Writes writes = writesOf(table, row);
        mirror.locator().locateHeld(mirror.name, writes.change(), writes);
        return holdingOf(mirror, writes);
    }

    private static @Nullable Holding holdingOf(Edition mirror, Writes writes) {
        for (int i = 0; i < writes.size(); i++) {
            if (writes.get(i).rule().equals(mirror.name)) {
                return Holding.of(mirror.sink, writes.get(i));
            }
        }
        return null;
    }

    private Writes writesOf(TrackedTable table, RowCopy row) {
        ChangeView view = row.view();
        view.place(
                origins.computeIfAbsent(
                        table.source, source -> new Transaction(source, "", 0, 1, 0, 0, UnknownPosition.SPAN)),
                0,
                null);
        return new Writes(view, new ByteWriter(64));
    }

    /** Those of its places that it was given. A row of a source that has left the configuration holds nothing. */
    List<Place> held(IndexedRow row) {
        if (!sources.contains(tables.ofKey(row.key()).source)) {
            return List.of();
        }
        return places(tables.use(tables.ofKey(row.key())), row.row()).stream()
                .filter(place -> row.holdOf(place.mirror) != null)
                .toList();
    }

    /**
     * A row that holds it, which is the one with that key if that does. A row that is gone counts until it has departed,
     * and then asks this for itself.
     */
    @Nullable
    Holder of(Holding holding, byte @Nullable [] key) {
        List<Holder> found = new ArrayList<>();
        Predicate<IndexedRow> search = row -> {
            held(row).stream()
                    .filter(place -> place.holding().equals(holding))
                    .forEach(place -> found.add(new Holder(row, place.mirror)));
            return found.isEmpty();
        };
        IndexedRow same = key == null ? null : rows.get(key);
        if (same == null || search.test(same)) {
            long link = RowNames.link(holding);
            rows.visitLinked(link, link, search);
        }
        return found.isEmpty() ? null : found.get(0);
    }

    /** Whether some other row than the one with that key holds it. */
    boolean hasOther(Holding holding, byte @Nullable [] key) {
        boolean[] found = {false};
        long link = RowNames.link(holding);
        rows.visitLinked(link, link, row -> {
            found[0] = (row.several() || !Arrays.equals(row.key(), key))
                    && held(row).stream().anyMatch(place -> place.holding().equals(holding));
            return !found[0];
        });
        return found[0];
    }

    /** One row for each key or member that has the link, of the first few rows that have it. */
    Collection<Holder> linkedBy(long link) {
        Map<Holding, Holder> found = new HashMap<>();
        int[] left = {16};
        rows.visitLinked(link, link, row -> {
            held(row).stream()
                    .filter(place -> RowNames.link(place.holding()) == link)
                    .forEach(place -> found.putIfAbsent(place.holding(), new Holder(row, place.mirror)));
            return --left[0] > 0;
        });
        return found.values();
    }

    /** Gives the write of each member that a row holds in that member's key, unless the index has only some of those rows. */
    void forEachMember(Holding member, Consumer<Write> adds) {
        Map<Edition, Boolean> partial = new HashMap<>();
        long first = RowNames.link(member) & ~RowNames.MEMBER_BITS;
        rows.visitLinked(first, first | RowNames.MEMBER_BITS, row -> {
            if (row.epoch() == tables.ofKey(row.key()).epoch) {
                for (Place place : held(row)) {
                    Holding other = place.holding();
                    if (other.key().equals(member.key())
                            && other.form() == member.form()
                            && other.sink().equals(member.sink())
                            && !partial.computeIfAbsent(place.mirror, this::isBeingAdopted)) {
                        adds.accept(place.write);
                    }
                }
            }
            return true;
        });
    }

    /** Whether the index has yet to learn of rows that the mirror holds, and that no fill will add to its sets. */
    private boolean isBeingAdopted(Edition mirror) {
        return mirror.needs.containsValue(Edition.Need.ADOPTION)
                || tables.withPass().stream()
                        .map(table -> requireNonNull(table.pass))
                        .anyMatch(pass -> pass.adopted.contains(mirror.name) && !pass.filled.contains(mirror.name));
    }
}
