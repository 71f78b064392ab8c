package io.millrace.tools.cli;

import io.millrace.engine.api.Op;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.lane.LaneSettings;
import io.millrace.engine.write.LaneSink;
import io.millrace.engine.write.Outcome;
import io.millrace.engine.write.Write;
import io.millrace.engine.write.Writes;
import java.util.ArrayList;
import java.util.List;

/** Sends a replay's writes to one sink, in batches. The command's thread owns it. */
final class Applier implements AutoCloseable {
    private final LaneSink sink;
    private final LaneSettings limits;
    private final List<Write> batch = new ArrayList<>();
    private long batchBytes;
    private boolean allTaken = true;

    Applier(LaneSink sink, LaneSettings limits) {
        this.sink = sink;
        this.limits = limits;
    }

    /** Copies the writes, because their change is valid only during this call. */
    void add(Writes writes) {
        ChangeView change = writes.change();
        ChangeView kept = new ChangeView();
        kept.wrapTable(Op.DDL, change.db(), change.table());
        kept.place(change.transaction(), change.version(), null);
        for (int i = 0; i < writes.size(); i++) {
            Write write = writes.get(i);
            Writes copy = new Writes(kept);
            copy.bytes()
                    .put(write.bytes(), write.keyOffset(), write.keyLength())
                    .put(write.bytes(), write.valueOffset(), write.valueLength());
            batch.add(copy.add(write.kind(), write.rule(), 0, write.keyLength())
                    .value(write.keyLength(), write.valueLength())
                    .ttlMs(write.ttlMs()));
            batchBytes += copy.bytes().size();
            if (batch.size() >= limits.maxWrites() || batchBytes >= limits.maxBytes()) {
                send();
            }
        }
    }

    /** Sends the rest, and tells whether the sink took every write. */
    boolean finish() {
        if (!batch.isEmpty()) {
            send();
        }
        return allTaken;
    }

    @Override
    public void close() {
        sink.close();
    }

    private void send() {
        for (Outcome.Rejection rejection : sink.apply(batch)) {
            Write write = batch.get(rejection.index());
            Failures.print("The write of rule " + write.rule() + " for version "
                    + write.change().version() + " was refused: " + rejection.reason());
            allTaken = false;
        }
        batch.clear();
        batchBytes = 0;
    }
}
