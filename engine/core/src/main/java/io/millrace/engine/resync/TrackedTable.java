package io.millrace.engine.resync;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.source.ForeignKey;
import io.millrace.engine.sql.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** A table that a tracked rule names, or from which a foreign key cascades to one. Whoever holds the index's lock owns it. */
final class TrackedTable {
    final int id;
    final String source;
    final TableName name;

    /** Rises whenever the table is emptied, so a row with a lower one is gone. */
    int epoch;

    /** Whether the index has every row. */
    boolean complete;

    /** Whether rows may have vanished that the index was still to find. */
    boolean missedRows;

    /** The {@link Layouts#idOf} its latest row; 0 if it has had none. */
    int layoutId;

    /** Those that it has as a child. */
    List<ForeignKey> foreignKeys = List.of();

    /** The ids of the editions whose rows have links. */
    final Set<Integer> linked = new TreeSet<>();

    @Nullable
    Pass pass;

    /** Whether it differs from what is stored. */
    boolean changed = true;

    /** Why it cannot be read, or is empty. It is not stored. */
    String problem = "";

    /** When it may be read again after a problem. */
    long retryAtNs;

    private long rows;

    TrackedTable(int id, String source, TableName name) {
        this.id = id;
        this.source = source;
        this.name = name;
    }

    /** Those that the index has. */
    long rows() {
        return rows;
    }

    void count(int more) {
        rows += more;
        changed |= more != 0;
    }

    boolean isBlocked(long nowNs) {
        return !problem.isEmpty() && nowNs - retryAtNs < 0;
    }

    ByteWriter toBytes() {
        ByteWriter out = Packing.putName(new ByteWriter(128).putInt(id).putString(source), name);
        out.putInt(epoch).putInt(layoutId).putLong(rows);
        Packing.putFlag(Packing.putFlag(out, complete), missedRows);
        Packing.putNumber(out, linked.size());
        linked.forEach(out::putInt);
        Packing.putNumber(out, foreignKeys.size());
        for (ForeignKey key : foreignKeys) {
            Packing.putName(Packing.putNames(out, key.childColumns()), key.parent());
            Packing.putFlag(
                    Packing.putFlag(Packing.putNames(out, key.parentColumns()), key.onDelete()), key.onUpdate());
        }
        if (pass != null) {
            pass.write(out);
        }
        return out;
    }

    static TrackedTable read(ByteReader in) {
        TrackedTable table = new TrackedTable(in.i32(), in.string(), Packing.name(in));
        table.epoch = in.i32();
        table.layoutId = in.i32();
        table.rows = in.i64();
        table.complete = Packing.flag(in);
        table.missedRows = Packing.flag(in);
        for (int left = Packing.count(in); left > 0; left--) {
            table.linked.add(in.i32());
        }
        List<ForeignKey> keys = new ArrayList<>();
        for (int left = Packing.count(in); left > 0; left--) {
            keys.add(new ForeignKey(
                    table.name,
                    Packing.names(in),
                    Packing.name(in),
                    Packing.names(in),
                    Packing.flag(in),
                    Packing.flag(in)));
        }
        table.foreignKeys = List.copyOf(keys);
        table.pass = in.remaining() == 0 ? null : Pass.read(in);
        table.changed = false;
        return table;
    }
}
