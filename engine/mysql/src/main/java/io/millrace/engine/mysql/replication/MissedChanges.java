package io.millrace.engine.mysql.replication;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.TableEvent;
import io.millrace.engine.frame.FrameWriter;
import java.util.LinkedHashSet;
import java.util.Set;

/** The table events that stand for what the open transaction has done and the journal will lack. One thread owns it. */
final class MissedChanges {
    private static final String PREPARED_NOTE = "x";

    private final FrameWriter writer;
    private final Set<TableEvent> events = new LinkedHashSet<>();

    MissedChanges(FrameWriter writer) {
        this.writer = writer;
    }

    void add(TableEvent event) {
        // A reader may get it again after rows that came later.
        events.add(event.kind() == TableEvent.Kind.EMPTIED ? event.as(TableEvent.Kind.REPLACED) : event);
    }

    /** Has them journalled with the transaction that the writer gets next. */
    void commit() {
        if (!events.isEmpty()) {
            events.forEach(writer::precedeWith);
        }
    }

    /** Keeps them in the journal's notes, since the tables show nothing of an XA transaction before its commit. */
    void prepare(String xid) {
        if (!events.isEmpty()) {
            ByteWriter out = new ByteWriter(128);
            for (TableEvent event : events) {
                byte[] bytes = event.toBytes();
                out.putInt(bytes.length).put(bytes);
            }
            writer.notes().put(PREPARED_NOTE + xid, out.toArray());
        }
    }

    /** Takes back those of a prepared transaction. */
    void resolve(String xid) {
        byte[] note = writer.notes().get(PREPARED_NOTE + xid);
        if (note != null) {
            writer.notes().remove(PREPARED_NOTE + xid);
            for (ByteReader in = new ByteReader().wrap(note); in.remaining() > 0; ) {
                events.add(TableEvent.read(new ByteReader().wrap(in.bytes(in.i32()))));
            }
        }
    }

    void clear() {
        if (!events.isEmpty()) {
            events.clear();
        }
    }
}
