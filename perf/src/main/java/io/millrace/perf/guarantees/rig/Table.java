package io.millrace.perf.guarantees.rig;

import io.millrace.perf.guarantees.history.Change;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The kit's own account of the table {@code kit.items}. It makes seeded statements, and works out their changes
 * without looking at a binlog. One thread at a time owns it.
 */
final class Table {
    static final int IDS = 1024;

    /** The first ids are updated all the time, and never deleted. */
    static final int HOT_IDS = 8;

    /** The ids from here on go to no list, so that some batches hold values alone. */
    static final int LISTED_IDS = 960;

    static final int LISTS = 4;

    private final long[] stamps;

    /** As the stamps, but a row that has moved to another id leaves its old key behind. */
    private final long[] keys;

    /** The stamp with which each row got its id. */
    private final long[] births;

    private final List<Change> changes;
    private long lastStamp;

    Table() {
        this(new long[IDS], new long[IDS], new long[IDS], List.of(), 0);
    }

    private Table(long[] stamps, long[] keys, long[] births, List<Change> changes, long lastStamp) {
        this.stamps = stamps.clone();
        this.keys = keys.clone();
        this.births = births.clone();
        this.changes = new ArrayList<>(changes);
        this.lastStamp = lastStamp;
    }

    /** A copy to make changes in, which is dropped if they are rolled back. It has only stamps above that one. */
    Table draft(long usedStamp) {
        return new Table(stamps, keys, births, changes, usedStamp);
    }

    long lastStamp() {
        return lastStamp;
    }

    /** The changes since they were last taken. */
    List<Change> takeChanges() {
        List<Change> taken = List.copyOf(changes);
        changes.clear();
        return taken;
    }

    /** A statement on up to that many rows. */
    String statement(Random random, int maxRows) {
        int from = HOT_IDS + random.nextInt(IDS - HOT_IDS);
        int to = Math.min(IDS, from + 1 + random.nextInt(maxRows));
        return switch (random.nextInt(10)) {
            case 0, 1 -> insert(from, to);
            case 2 -> delete(from, from + 1 + (to - from - 1) / 2);
            case 3 -> move(from, HOT_IDS + random.nextInt(IDS - HOT_IDS));
            case 4, 5 -> update(random.nextInt(HOT_IDS), HOT_IDS);
            default -> update(from, to);
        };
    }

    String insert(int from, int to) {
        StringJoiner rows = new StringJoiner(",", "INSERT INTO kit.items VALUES ", "").setEmptyValue("");
        for (int id = from; id < to; id++) {
            if (stamps[id] == 0) {
                apply(new Change(0, 0, id, ++lastStamp));
                rows.add("(" + id + "," + lastStamp + ")");
            }
        }
        return rows.length() == 0 ? update(from, to) : rows.toString();
    }

    private String update(int from, int to) {
        long base = lastStamp + 1 - from;
        for (int id = from; id < to; id++) {
            if (stamps[id] != 0) {
                apply(new Change(id, stamps[id], id, base + id));
            }
        }
        lastStamp = base + to;
        return "UPDATE kit.items SET stamp = id + " + base + range(from, to);
    }

    private String delete(int from, int to) {
        for (int id = from; id < to; id++) {
            if (stamps[id] != 0) {
                apply(new Change(id, stamps[id], 0, 0));
            }
        }
        return "DELETE FROM kit.items" + range(from, to);
    }

    private String move(int id, int wantedId) {
        int newId = wantedId;
        while (newId < IDS && stamps[newId] != 0) {
            newId++;
        }
        if (stamps[id] == 0 || newId == IDS) {
            return insert(id, id + 1);
        }
        apply(new Change(id, stamps[id], newId, ++lastStamp));
        return "UPDATE kit.items SET id = " + newId + ", stamp = " + lastStamp + " WHERE id = " + id;
    }

    private static String range(int from, int to) {
        return " WHERE id >= " + from + " AND id < " + to + " ORDER BY id";
    }

    private void apply(Change change) {
        if (change.oldStamp() != 0) {
            stamps[change.oldId()] = 0;
        }
        stamps[change.rowId()] = change.newStamp();
        keys[change.rowId()] = change.newStamp();
        if (change.oldStamp() == 0 || change.oldId() != change.rowId()) {
            births[change.rowId()] = change.newStamp();
        }
        changes.add(change);
    }

    /** The ids whose rows have been there, under that id, ever since that stamp was the last. */
    List<Integer> lastingSince(long stamp) {
        return IntStream.range(0, IDS)
                .filter(id -> stamps[id] != 0 && births[id] <= stamp)
                .boxed()
                .toList();
    }

    Map<Integer, Long> rows() {
        return present(stamps);
    }

    Map<Integer, Long> keys() {
        return present(keys);
    }

    private static Map<Integer, Long> present(long[] stamps) {
        return IntStream.range(0, IDS)
                .filter(id -> stamps[id] != 0)
                .boxed()
                .collect(Collectors.toMap(id -> id, id -> stamps[id]));
    }
}
