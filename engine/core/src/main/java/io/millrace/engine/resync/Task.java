package io.millrace.engine.resync;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Work that a resync has yet to do. Doing one twice is harmless. */
sealed interface Task {
    // What a stored task begins with.
    int SUSPECT = 0;
    int DEPARTURE = 1;
    int RECLAIM = 2;
    int MOVE = 3;

    /**
     * The row is to be read.
     *
     * @param row has its identity, where the index may not have the row
     */
    record Suspect(@Nullable RowCopy row, Demand demand) implements Task {}

    /**
     * A row no longer has these values, and no lane was told.
     *
     * @param forAll whether the rules that are not mirrors are to hear of it too
     */
    record Departure(RowCopy row, List<IndexedRow.Hold> holds, boolean forAll) implements Task {}

    /** The change with that version makes a lane remove what other rows with that link may hold. */
    record Reclaim(long link, long version) implements Task {}

    /**
     * A foreign key has changed the primary keys of the rows that now refer to this parent.
     *
     * @param from where the reading goes on
     * @param depth how many moves led to it
     */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Move(RowCopy parent, List<String> parentColumns, List<String> columns, byte[] from, int depth)
            implements Task {}

    default void write(Layouts layouts, ByteWriter out) {
        if (this instanceof Suspect suspect) {
            suspect.demand.write(out.putByte(SUSPECT));
            if (suspect.row != null) {
                layouts.write(suspect.row, out);
            }
        } else if (this instanceof Departure departure) {
            layouts.write(departure.row, out.putByte(DEPARTURE));
            IndexedRow.Hold.write(departure.holds, out);
            Packing.putFlag(out, departure.forAll);
        } else if (this instanceof Reclaim reclaim) {
            out.putByte(RECLAIM).putLong(reclaim.link).putLong(reclaim.version);
        } else if (this instanceof Move move) {
            layouts.write(move.parent, out.putByte(MOVE));
            Packing.putNames(Packing.putNames(out, move.parentColumns), move.columns);
            Packing.putBytes(out, move.from).putByte(move.depth);
        }
    }

    static Task read(Layouts layouts, ByteReader in) {
        return switch (in.u8()) {
            case SUSPECT -> {
                Demand demand = Demand.read(in);
                yield new Suspect(in.remaining() == 0 ? null : layouts.read(in), demand);
            }
            case DEPARTURE -> new Departure(layouts.read(in), IndexedRow.Hold.read(in), Packing.flag(in));
            case RECLAIM -> new Reclaim(in.i64(), in.i64());
            case MOVE -> new Move(layouts.read(in), Packing.names(in), Packing.names(in), Packing.bytes(in), in.u8());
            default -> throw new IllegalStateException("The row index has a task of an unknown kind");
        };
    }
}
