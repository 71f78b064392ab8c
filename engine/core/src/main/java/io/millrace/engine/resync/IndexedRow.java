package io.millrace.engine.resync;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the index has of one row.
 *
 * @param epoch its table's {@link TrackedTable#epoch} when the row was last known to exist
 * @param writtenSeconds its keys were written then or later, by the source's clock; 0 where no key expires
 * @param several whether a table with no primary key may have more rows with these values
 * @param links in order, each once: see {@link RowNames#link}
 */
@SuppressWarnings("ArrayRecordComponent") // Compared by isSameAs.
record IndexedRow(
        byte[] key, RowCopy row, int epoch, long writtenSeconds, boolean several, List<Hold> holds, long[] links) {

    /**
     * A mirror was given the row, and its condition held.
     *
     * @param certain false if it is only known that the sink could have the key, as after an upgrade
     */
    record Hold(int edition, boolean certain) {
        static void write(List<Hold> holds, ByteWriter out) {
            Packing.putNumber(out, holds.size());
            holds.forEach(hold -> Packing.putNumber(out, 2L * hold.edition + (hold.certain ? 1 : 0)));
        }

        static List<Hold> read(ByteReader in) {
            List<Hold> holds = new ArrayList<>();
            for (int left = Packing.count(in); left > 0; left--) {
                int both = Packing.count(in);
                holds.add(new Hold(both / 2, both % 2 == 1));
            }
            return holds;
        }
    }

    @Nullable
    Hold holdOf(Edition edition) {
        for (Hold hold : holds) {
            if (hold.edition == edition.id) {
                return hold;
            }
        }
        return null;
    }

    boolean isSameAs(IndexedRow other) {
        return row.hasBytesOf(other.row)
                && epoch == other.epoch
                && writtenSeconds == other.writtenSeconds
                && several == other.several
                && holds.equals(other.holds)
                && Arrays.equals(links, other.links);
    }

    byte[] toBytes(Layouts layouts) {
        ByteWriter out = new ByteWriter(32 + row.body().length);
        layouts.write(row, out);
        Packing.putNumber(out, 2L * epoch + (several ? 1 : 0));
        Packing.putNumber(out, writtenSeconds);
        Hold.write(holds, out);
        for (long link : links) {
            out.putLong(link);
        }
        return out.toArray();
    }

    static IndexedRow read(byte[] key, byte[] bytes, Layouts layouts) {
        ByteReader in = new ByteReader().wrap(bytes);
        RowCopy row = layouts.read(in);
        int both = Packing.count(in);
        long writtenSeconds = Packing.number(in);
        List<Hold> holds = Hold.read(in);
        long[] links = new long[in.remaining() / Long.BYTES];
        Arrays.setAll(links, i -> in.i64());
        return new IndexedRow(key, row, both / 2, writtenSeconds, both % 2 == 1, holds, links);
    }
}
