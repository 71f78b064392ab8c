package io.millrace.engine.lane;

import io.millrace.engine.error.MillraceException;
import io.millrace.engine.write.Effect;
import io.millrace.engine.write.Write;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.BiConsumer;

/**
 * Keeps only the last write to a key within a batch, where nobody can tell: a write that replaces its key makes an earlier
 * such write needless, unless it depends on whether that has left the key there. Survivors keep their order, so a final delete stays final. The sink stage's thread owns it.
 */
final class Compactor {
    /** Open addressing. Each place holds an index into the writes, plus one: that of the key's next write. */
    private int[] places = new int[0];

    private int[] hashes = new int[0];
    private int mask;

    private final boolean hasOtherLanes;

    Compactor(boolean hasOtherLanes) {
        this.hasOtherLanes = hasOtherLanes;
    }

    /**
     * Adds the surviving writes to the list, each with its value.
     *
     * @param failed told of each write whose value cannot be made; it overwrites nothing
     * @return how many values it had to make
     */
    int compact(List<Write> writes, List<Write> survivors, BiConsumer<Write, String> failed) {
        reset(writes.size());
        int made = 0;
        for (int index = writes.size() - 1; index >= 0; index--) {
            Write write = writes.get(index);
            int place = find(write, writes);
            if (places[place] != 0 && overwrites(writes.get(places[place] - 1), write)) {
                continue;
            }
            try {
                made += write.makeValue() ? 1 : 0;
            } catch (MillraceException e) {
                failed.accept(write, String.valueOf(e.getMessage()));
                continue;
            }
            places[place] = index + 1;
            hashes[place] = write.keyHash();
            survivors.add(write);
        }
        Collections.reverse(survivors);
        return made;
    }

    private boolean overwrites(Write later, Write earlier) {
        // The order across lanes may yet find that a row's removal must not be made, from what came before it in its
        // transaction.
        return earlier.effect() == Effect.REPLACE
                && later.effect() == Effect.REPLACE
                && (!later.isIfPresent() || earlier.isIfPresent())
                && !(hasOtherLanes
                        && later.vacates()
                        && earlier.change().version()
                                >= later.change().transaction().firstVersion());
    }

    private void reset(int count) {
        int size = Integer.highestOneBit(count | 1) * 4;
        if (places.length < size) {
            places = new int[size];
            hashes = new int[size];
        }
        Arrays.fill(places, 0, size, 0);
        mask = size - 1;
    }

    /** The place of the write's key, or the empty one where it belongs. */
    private int find(Write write, List<Write> writes) {
        int hash = write.keyHash();
        int place = hash & mask;
        while (places[place] != 0 && !(hashes[place] == hash && write.hasKeyOf(writes.get(places[place] - 1)))) {
            place = (place + 1) & mask;
        }
        return place;
    }
}
