package io.millrace.tools.audit;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.inspect.ChangeTail;
import io.millrace.engine.row.RowChange;
import io.millrace.engine.sql.TableName;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.Write;
import io.millrace.engine.write.Writes;
import io.millrace.rules.lookup.RefreshTrigger;
import io.millrace.tools.audit.Evidence.Fact;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Runs the changes since an audit began through its rules, and adds what they write to the evidence. One thread owns it. */
final class Trail implements AutoCloseable {
    private static final int MAX_REFRESHES = 1000;

    private final SinkMirrors mirrors;
    private final Evidence evidence;
    private final Rules.Evaluator evaluator;
    private final ChangeTail tail;

    /** By what they ask. They are run together, since look-ups take a while. */
    private final Map<ByteBuffer, Write> refreshes = new LinkedHashMap<>();

    private final Set<String> keylessChanged = new HashSet<>();

    /** It begins where the sink's slowest lane stands. */
    Trail(SinkMirrors mirrors, Evidence evidence) {
        this.mirrors = mirrors;
        this.evidence = evidence;
        evaluator = mirrors.rules.newEvaluator();
        tail = mirrors.subject.inspection.follow(mirrors.name(), new SinkChanges(mirrors.name(), mirrors.rules));
    }

    /** Afterwards the evidence has all that the lanes had written before the call. */
    void catchUp() {
        tail.catchUp(this::evaluate);
        refresh();
    }

    /** Whether a row of that table, which has no primary key, has changed since this was last asked. */
    boolean takeChanged(TableName keyless) {
        return keylessChanged.remove(keyless.toString());
    }

    private void evaluate(ChangeView change) {
        if (!change.hasRows()) {
            return;
        }
        if (change.rows().layout().primaryKey().length == 0) {
            keylessChanged.add(change.db() + "." + change.table());
        }
        Writes writes = new Writes(change);
        evaluator.evaluate(change, writes);
        for (int i = 0; i < writes.size(); i++) {
            Write write = writes.get(i);
            if (write.draft() instanceof RefreshTrigger) {
                ByteBuffer asked = write.copyOfKey();
                refreshes.remove(asked);
                refreshes.put(asked, write.copyTo(new Writes(detached(change))));
            } else {
                note(write, write.draft() != null);
            }
        }
        if (refreshes.size() >= MAX_REFRESHES) {
            refresh();
        }
    }

    private static ChangeView detached(ChangeView change) {
        RowChange rows = change.rows();
        ByteWriter body = new ByteWriter(rows.sizeBytes() + 64);
        rows.copyBodyTo(body);
        ChangeView copy = new ChangeView();
        copy.wrapRow(
                rows.layout(), rows.kind(), body.array(), 0, rows.layout().bitmapsLength(rows.kind()), body.size());
        copy.place(change.transaction(), change.version(), null);
        return copy;
    }

    private void refresh() {
        if (!refreshes.isEmpty()) {
            List<Write> triggers = List.copyOf(refreshes.values());
            refreshes.clear();
            mirrors.waitingLookups.finish(triggers, documents -> {
                documents.forEach(document -> note(document, true));
                return List.of();
            });
        }
    }

    private void note(Write write, boolean lookedUp) {
        Mirror mirror = mirrors.named(write.rule());
        if (mirror == null) {
            return;
        }
        long place = Fingerprints.of(mirror.placeOf(write));
        evidence.note(place, Fact.CHANGED);
        if (!mirror.isStoredBy(write)) {
            evidence.note(place, Fact.REMOVED);
        } else {
            evidence.note(place, Fact.HELD);
            if (lookedUp) {
                evidence.note(place, Fact.REBUILT);
            } else {
                evidence.allow(place, mirror.form().fingerprint(write));
            }
        }
    }

    @Override
    public void close() {
        tail.close();
    }
}
