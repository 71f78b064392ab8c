package io.millrace.engine.lane;

import com.lmax.disruptor.RingBuffer;
import io.millrace.engine.row.RowChange;
import io.millrace.engine.row.RowImage;
import io.millrace.engine.row.RowLayout;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Links each change to the previous one with its ordering key's hash. The reader's thread owns it. */
final class Slots {
    private static final int BITS = 16;
    private static final long GOLDEN_RATIO = 0x9E37_79B9_7F4A_7C15L;

    private final RingBuffer<RingEntry> ring;
    private final Deferral deferral;
    private final long[] lastInSlot = new long[1 << BITS];

    Slots(RingBuffer<RingEntry> ring, Deferral deferral) {
        this.deferral = deferral;
        this.ring = ring;
        Arrays.fill(lastInSlot, -1);
    }

    /** Links an entry that is not published yet. Those up to {@code released} have left the ring. */
    void link(RingEntry entry, long sequence, long released) {
        if (!entry.hasChange || !entry.change.hasRows()) {
            entry.enterSlots(RingEntry.NO_SLOT, RingEntry.NO_SLOT);
            return;
        }
        RowChange rows = entry.change.rows();
        RowImage row = rows.row();
        RowImage before = rows.before();
        int slot = slotOf(rows.layout(), row, before);
        int oldSlot = before == null || rows.after() == null ? slot : slotOf(rows.layout(), before, row);
        entry.enterSlots(slot, oldSlot == slot ? RingEntry.NO_SLOT : oldSlot);
        enter(entry, slot, sequence, released);
        if (oldSlot != slot) {
            enter(entry, oldSlot, sequence, released);
        }
    }

    private void enter(RingEntry entry, int slot, long sequence, long released) {
        long previous = lastInSlot[slot];
        lastInSlot[slot] = sequence;
        if (previous > released) {
            RingEntry predecessor = ring.get(previous);
            predecessor.expectsOverwrite =
                    deferral.expectsOverwrite(predecessor.change, previous, entry.change, sequence);
            entry.follow(predecessor, slot, sequence);
        }
    }

    /** The table does not count, so that tables can share a key. A minimal image leaves an unchanged key out. */
    private int slotOf(RowLayout table, RowImage image, @Nullable RowImage other) {
        int[] keyColumns = table.primaryKey();
        long hash = keyColumns.length == 0 ? table.schema().table().hashCode() : 0;
        for (int column : keyColumns) {
            RowImage holder = image.isLogged(column) ? image : other;
            hash = hash * GOLDEN_RATIO + (holder != null && holder.isLogged(column) ? holder.hash(column) : 0);
        }
        return (int) ((hash * GOLDEN_RATIO) >>> (Long.SIZE - BITS));
    }
}
