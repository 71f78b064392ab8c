package io.millrace.rules.reconcile;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.row.Narrowing;
import io.millrace.engine.row.RowChange;
import io.millrace.engine.row.RowEncoder;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.row.RowsKind;
import io.millrace.engine.timeline.CommitTime;
import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;

/** A side's row as it was logged, with the number of the schema that reads it. Immutable. */
final class HeldRow {
    // Stored in the byte of its kind.
    private static final int EARLIER = 0x80;
    private static final int TOUCHED = 0x40;
    private static final int LAPSED = 0x20;

    final int schema;
    /** Tells it from the other rows of its side. */
    final long identity;
    /** The identity of the row in its table. It has another itself if it {@link #isEarlier}. */
    final long origin;

    final Standing standing;

    /** When it came to its key. An edit does not change that. */
    final CommitTime arrival;
    /** How many equal rows it stands for, in a table with no primary key. */
    final int copies;
    /** Why it is not known whether it belongs to its side; null if it does. */
    final @Nullable String failure;

    private final RowsKind kind;
    private final byte[] body;

    /** Why it is on its side. */
    enum Standing {
        SELECTED,
        /** Its arrival is only an update that left it in its state, which needs no partner and is no late one. */
        TOUCHED,
        /** It has passed from its side's state to the other side, and stays while it is its key's only row. */
        LAPSED
    }

    private HeldRow(
            int schema,
            long identity,
            long origin,
            Standing standing,
            CommitTime arrival,
            int copies,
            @Nullable String failure,
            RowsKind kind,
            byte[] body) {
        this.schema = schema;
        this.identity = identity;
        this.origin = origin;
        this.standing = standing;
        this.arrival = arrival;
        this.copies = copies;
        this.failure = failure;
        this.kind = kind;
        this.body = body;
    }

    /** Of an update it keeps the image before only where the one after cannot be read without it. */
    static HeldRow of(
            RowChange rows,
            int schema,
            long identity,
            Standing standing,
            CommitTime arrival,
            @Nullable String failure) {
        byte[] alone = rows.before() == null ? null : RowEncoder.bodyOf(rows.row());
        if (alone != null) {
            return new HeldRow(schema, identity, identity, standing, arrival, 1, failure, RowsKind.INSERT, alone);
        }
        ByteWriter body = new ByteWriter(rows.layout().bitmapsLength(rows.kind()) + rows.sizeBytes());
        rows.copyBodyTo(body);
        return new HeldRow(schema, identity, identity, standing, arrival, 1, failure, rows.kind(), body.toArray());
    }

    static HeldRow readFormat1(ByteReader in, CommitTime arrival) {
        return read(in, arrival, 1, null);
    }

    static HeldRow read(ByteReader in) {
        CommitTime arrival = new CommitTime(in.i64(), in.i64());
        int copies = in.i32();
        return read(in, arrival, Math.abs(copies), copies < 0 ? in.string() : null);
    }

    private static HeldRow read(ByteReader in, CommitTime arrival, int copies, @Nullable String failure) {
        int schema = in.i32();
        long identity = in.i64();
        int flags = in.u8();
        long origin = (flags & EARLIER) == 0 ? identity : in.i64();
        RowsKind kind = RowsKind.of(flags & ~(EARLIER | TOUCHED | LAPSED));
        Standing standing =
                (flags & TOUCHED) != 0 ? Standing.TOUCHED : (flags & LAPSED) != 0 ? Standing.LAPSED : Standing.SELECTED;
        return new HeldRow(schema, identity, origin, standing, arrival, copies, failure, kind, in.bytes(in.i32()));
    }

    void write(ByteWriter out) {
        out.putLong(arrival.earliestMicros()).putLong(arrival.latestMicros());
        out.putInt(failure == null ? copies : -copies);
        if (failure != null) {
            out.putString(failure);
        }
        out.putInt(schema)
                .putLong(identity)
                .putByte(kind.code()
                        | (isEarlier() ? EARLIER : 0)
                        | (isTouched() ? TOUCHED : standing == Standing.LAPSED ? LAPSED : 0));
        if (isEarlier()) {
            out.putLong(origin);
        }
        out.putInt(body.length).put(body);
    }

    /** Whether it stands for an earlier change of a row that has been selected again. Only its time counts. */
    boolean isEarlier() {
        return identity != origin;
    }

    boolean isTouched() {
        return standing == Standing.TOUCHED;
    }

    /** The same as such a change of that row, under an identity of its own. */
    HeldRow asEarlier(long row, long own) {
        return new HeldRow(schema, own, row, standing, arrival, 1, failure, kind, body);
    }

    HeldRow withCopies(int count) {
        return new HeldRow(schema, identity, origin, standing, arrival, count, failure, kind, body);
    }

    /** The same row where schemas have other numbers. */
    HeldRow renumbered(IntUnaryOperator numbers) {
        return new HeldRow(
                numbers.applyAsInt(schema), identity, origin, standing, arrival, copies, failure, kind, body);
    }

    /** The same row with no byte of the columns that are narrowed away, which count as not logged. */
    HeldRow only(Narrowing inPlace, RowLayout layout) {
        ByteWriter narrowed = new ByteWriter(body.length);
        inPlace.copyBody(showIn(new ChangeView(), layout).rows(), narrowed);
        return new HeldRow(schema, identity, origin, standing, arrival, copies, failure, kind, narrowed.toArray());
    }

    /** Whether it came more than that long after the other. */
    boolean cameAfter(HeldRow other, long spanMicros) {
        return arrival.earliestMicros() > WindowDeadline.after(other.arrival.latestMicros(), spanMicros);
    }

    int sizeBytes() {
        return body.length + (failure == null ? 0 : failure.length());
    }

    /** Points the view at it. */
    ChangeView showIn(ChangeView view, RowLayout layout) {
        view.wrapRow(layout, kind, body, 0, layout.bitmapsLength(kind), body.length);
        return view;
    }
}
