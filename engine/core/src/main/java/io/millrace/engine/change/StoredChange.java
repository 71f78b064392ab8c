package io.millrace.engine.change;

import io.millrace.engine.api.Op;
import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.message.ChangeOrigin;
import io.millrace.engine.position.Span;
import io.millrace.engine.position.StoredPosition;
import io.millrace.engine.position.Transaction;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.row.RowsKind;
import io.millrace.engine.schema.SchemaCodec;
import java.util.Objects;

/** A change with its transaction and its table's schema, as bytes that can be read without the journal. */
public final class StoredChange {
    private static final int TRUNCATE = 0;

    /** Comes before the kind of a change from a topic, followed by its origin. */
    private static final int HAS_ORIGIN = 255;

    /** Comes before the kind of a row that is only for some rules, followed by its aim. */
    private static final int HAS_AIM = 254;

    /** What an index needs of it. */
    public record Place(String source, long commitMicros, long version) {}

    private StoredChange() {}

    public static byte[] encode(ChangeView change) {
        Transaction transaction = change.transaction();
        ByteWriter out = new ByteWriter(1024).putString(transaction.source());
        out.putLong(transaction.commitMicros()).putLong(change.version()).putString(transaction.journalId());
        out.putLong(transaction.firstVersion()).putLong(transaction.changes());
        out.putLong(transaction.receivedMicros());
        writeSpan(transaction.span(), out);
        out.putString(Objects.toString(change.statement(), ""));
        ChangeOrigin changeOrigin = change.changeOrigin();
        if (changeOrigin != null) {
            StoredChangeOrigin.write(changeOrigin, transaction, out.putByte(HAS_ORIGIN));
        }
        Aim aim = change.aim();
        if (aim != null) {
            out.putByte(HAS_AIM).put(aim.toBytes());
        }
        if (change.hasRows()) {
            out.putByte(change.rows().kind().code());
            SchemaCodec.write(change.rows().layout().schema(), out);
            change.rows().copyBodyTo(out);
        } else {
            out.putByte(TRUNCATE).putString(change.db()).putString(change.table());
        }
        return out.toArray();
    }

    public static Place placeOf(byte[] bytes) {
        return readPlace(new ByteReader().wrap(bytes));
    }

    private static Place readPlace(ByteReader in) {
        return new Place(in.string(), in.i64(), in.i64());
    }

    public static ChangeView decode(byte[] bytes) {
        ByteReader in = new ByteReader().wrap(bytes);
        Place place = readPlace(in);
        Transaction logged = new Transaction(
                place.source(), in.string(), in.i64(), in.i64(), place.commitMicros(), in.i64(), readSpan(in));
        ChangeView change = new ChangeView();
        String statement = in.string();
        int code = in.u8();
        Transaction transaction = code == HAS_ORIGIN ? logged.in(StoredChangeOrigin.read(in)) : logged;
        code = code == HAS_ORIGIN ? in.u8() : code;
        change.place(transaction, place.version(), statement.isEmpty() ? null : statement);
        if (code == HAS_AIM) {
            change.aim(Aim.read(in));
            code = in.u8();
        }
        if (code == TRUNCATE) {
            change.wrapTable(Op.TRUNCATE, in.string(), in.string());
        } else {
            RowsKind kind = RowsKind.of(code);
            RowLayout layout = new RowLayout(SchemaCodec.read(in));
            change.wrapRow(layout, kind, bytes, in.position(), in.position() + layout.bitmapsLength(kind), in.limit());
        }
        return change;
    }

    private static void writeSpan(Span span, ByteWriter out) {
        StoredPosition start = span.start().stored();
        out.putLong(start.logId())
                .putString(start.log())
                .putLong(start.offset())
                .putLong(span.endOffset());
        out.putString(Objects.toString(span.id(), "")).putString(start.history());
    }

    private static Span readSpan(ByteReader in) {
        long logId = in.i64();
        String log = in.string();
        long startOffset = in.i64();
        long endOffset = in.i64();
        String id = in.string();
        return new StoredPosition(logId, log, startOffset, in.string())
                .decode()
                .span(startOffset, endOffset, id.isEmpty() ? null : id);
    }
}
