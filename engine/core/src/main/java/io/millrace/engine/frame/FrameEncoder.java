package io.millrace.engine.frame;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.TableEvent;
import io.millrace.engine.position.SourcePosition;
import io.millrace.engine.schema.SchemaCodec;
import java.time.ZoneId;
import java.util.List;
import org.agrona.collections.IntHashSet;
import org.jspecify.annotations.Nullable;

/** Lays out the bodies of the frames that {@link FrameWriter} decides on. The binlog reader's thread owns it. */
final class FrameEncoder {
    private final BlockCutter cutter;
    private final ByteWriter frame = new ByteWriter(256);
    private final IntHashSet tablesInSegment = new IntHashSet();

    private @Nullable ZoneId timeZone;

    FrameEncoder(BlockCutter cutter) {
        this.cutter = cutter;
    }

    void timeZone(@Nullable ZoneId zone) {
        timeZone = zone;
    }

    void putCheckpoint(StreamCheckpoint checkpoint) {
        tablesInSegment.clear();
        int body = Frames.begin(frame.clear(), Frames.CHECKPOINT);
        checkpoint.write(frame);
        send(body);
    }

    void putPosition(SourcePosition position) {
        int body = Frames.begin(frame.clear(), Frames.POSITION);
        position.stored().write(frame);
        send(body);
    }

    void putTransaction(Commit commit, long firstVersion, long count) {

        int body = Frames.begin(frame.clear(), Frames.TRANSACTION);
        frame.putLong(firstVersion).putLong(count);
        frame.putLong(commit.commitMicros()).putLong(commit.receivedMicros());
        commit.span().write(frame);
        send(body);
    }

    void putSnapshot(long firstVersion, long count, long micros, SnapshotMark mark) {
        int body = Frames.begin(frame.clear(), Frames.SNAPSHOT);
        mark.write(frame.putLong(firstVersion).putLong(count).putLong(micros));
        send(body);
    }

    void putPrepared(String xid, TransactionBuffer changes) {
        putTables(changes);
        putNamed(Frames.PREPARED, xid);
        changes.copyTo(cutter);
    }

    void putTime(int type, long micros) {
        int body = Frames.begin(frame.clear(), type);
        frame.putLong(micros);
        send(body);
    }

    void putTableEvent(TableEvent event) {
        int body = Frames.begin(frame.clear(), Frames.TABLE_EVENT);
        frame.put(event.toBytes());
        send(body);
    }

    void putNamed(int type, String name) {
        int body = Frames.begin(frame.clear(), type);
        frame.putString(name);
        send(body);
    }

    /** Those of the changes' tables that the segment does not have yet. */
    void putTables(TransactionBuffer changes) {
        List<TableRef> tables = changes.tables();
        for (int i = 0; i < tables.size(); i++) {
            TableRef table = tables.get(i);
            if (tablesInSegment.add(table.id())) {
                int body = Frames.begin(frame.clear(), Frames.TABLE);
                SchemaCodec.write(table.layout().schema().withTimeZone(timeZone), frame.putInt(table.id()));
                send(body);
            }
        }
    }

    private void send(int bodyStart) {
        Frames.end(frame, bodyStart);
        cutter.add(frame.array(), frame.size());
    }
}
