package io.millrace.rules.reconcile;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.write.Hashing;
import io.millrace.rules.expr.Side;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongPredicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The rows that one side holds for a key, by their identities, the one that has changed last at the end. Adding or
 * removing one takes constant time. The reconciler's thread owns it.
 */
final class RowSet {
    static final int MAX_ROWS = 10_000;
    static final int MAX_BYTES = 8 << 20;

    /** A row's objects, and its entry in the map. */
    private static final int ROW_OVERHEAD_BYTES = 128;

    final Side side;

    /** Null until {@code expect} needs them. They follow every change from then on. */
    Expectation.@Nullable Sums sums;

    /** Most sides never have a second row, and are spared the map. */
    private @Nullable HeldRow only;

    private @Nullable Map<Long, HeldRow> several;
    private long count;
    private long bytes;
    private int unjudged;
    private int earlier;
    private String latestFailure = "";
    private boolean overflowed;

    RowSet(Side side) {
        this.side = side;
    }

    void read(ByteReader in) {
        int rows = in.i32();
        for (int i = 0; i < Math.abs(rows); i++) {
            add(HeldRow.read(in));
        }
        overflowed = rows < 0;
    }

    void write(ByteWriter out) {
        out.putInt(overflowed ? -size() : size());
        rows().forEach(row -> row.write(out));
    }

    /** A view, valid until it changes. */
    Collection<HeldRow> rows() {
        return several != null ? several.values() : only == null ? List.of() : List.of(only);
    }

    /** A copy, the oldest first. */
    List<HeldRow> byArrival() {
        List<HeldRow> sorted = new ArrayList<>(rows());
        sorted.sort(Comparator.comparingLong(row -> row.arrival.earliestMicros()));
        return sorted;
    }

    /** It must have one. */
    HeldRow first() {
        return several == null
                ? requireNonNull(only)
                : several.values().iterator().next();
    }

    @Nullable
    HeldRow get(long identity) {
        return several != null ? several.get(identity) : only != null && only.identity == identity ? only : null;
    }

    /** In a table with no primary key, the row is one more of those that equal it. Else it must be new. */
    void add(HeldRow row) {
        if (overflowed) {
            overflow(row);
            return;
        }
        HeldRow twin = get(row.identity);
        if (twin != null) {
            unlink(twin);
        }
        link(twin == null ? row : row.withCopies(twin.copies + row.copies));
    }

    /** Takes one copy of a row that it holds. */
    void remove(HeldRow row) {
        if (!overflowed) {
            unlink(row);
            if (row.copies > 1) {
                link(row.withCopies(row.copies - 1));
            }
        }
    }

    private void link(HeldRow row) {
        if (several == null && only != null) {
            several = new LinkedHashMap<>(4);
            several.put(only.identity, only);
            only = null;
        }
        if (several == null) {
            only = row;
        } else {
            several.put(row.identity, row);
        }
        latestFailure = row.failure == null ? latestFailure : row.failure;
        tally(row, 1);
    }

    /** Takes every copy of a row that it holds. */
    void unlink(HeldRow row) {
        only = null;
        if (several != null) {
            several.remove(row.identity);
        }
        tally(row, -1);
    }

    private void tally(HeldRow row, int sign) {
        count += row.isEarlier() ? 0 : (long) sign * row.copies;
        earlier += row.isEarlier() ? sign : 0;
        bytes += (long) sign * row.sizeBytes();
        unjudged += row.failure == null ? 0 : sign;
        if (sums != null && !sums.add(row, sign)) {
            sums = null;
        }
    }

    /** Keeps a change of the row with that identity, which has been selected again, as an earlier one. */
    void addEarlier(HeldRow change, long origin) {
        long own = Hashing.mix(Hashing.mix(origin, change.arrival.earliestMicros()), size());
        while (own == origin || get(own) != null) {
            own++;
        }
        link(change.asEarlier(origin, own));
    }

    /** Takes out the earlier changes of the rows whose identities pass, and returns them. */
    List<HeldRow> removeEarlier(LongPredicate origins) {
        if (earlier == 0) {
            return List.of();
        }
        List<HeldRow> found = rows().stream()
                .filter(row -> row.isEarlier() && origins.test(row.origin))
                .toList();
        found.forEach(this::unlink);
        return found;
    }

    boolean isPastLimit() {
        return size() > MAX_ROWS || (size() > 1 && bytes > MAX_BYTES);
    }

    /** Gives up on telling its rows apart. From now on it shows the latest, and is never empty. */
    void overflow(HeldRow latest) {
        clear();
        link(latest);
        overflowed = true;
    }

    boolean hasOverflowed() {
        return overflowed;
    }

    void clear() {
        only = null;
        several = null;
        sums = null;
        count = 0;
        bytes = 0;
        unjudged = 0;
        earlier = 0;
        overflowed = false;
    }

    /** Takes on the other's rows too, each as the function gives it. */
    void addAll(RowSet other, UnaryOperator<HeldRow> mapping) {
        other.rows().forEach(row -> add(mapping.apply(row)));
        if (other.overflowed) {
            overflow(mapping.apply(other.first()));
        }
    }

    boolean isEmpty() {
        return size() == 0;
    }

    /** With each copy, and without the earlier changes of a row. */
    long count() {
        return count;
    }

    /** With equal rows as one. */
    int size() {
        return several != null ? several.size() : only == null ? 0 : 1;
    }

    /** Whether it is not known of some row whether it belongs here. */
    boolean hasUnjudged() {
        return unjudged > 0;
    }

    /** Why, for the row that was added last of those that were not judged. */
    String latestFailure() {
        return latestFailure;
    }

    long sizeBytes() {
        return bytes + (long) ROW_OVERHEAD_BYTES * size();
    }
}
