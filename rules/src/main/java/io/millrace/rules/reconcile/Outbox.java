package io.millrace.rules.reconcile;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.engine.reconcile.Alert;
import io.millrace.rules.expr.Side;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/** Makes the alerts, and keeps them until they have been journalled. The reconciler's thread owns it. */
final class Outbox {
    private static final int OVERHEAD_BYTES = 480;

    private final ReconcileSpec spec;
    private final ShownRows left;
    private final ShownRows right;
    private final WindowStore store;
    private final List<Alert> unwritten = new ArrayList<>();
    private long sizeBytes;
    private long last;
    private long committed;
    private long forgotten;
    private long dropped;

    Outbox(Reconciliation compiled, WindowStore store, HeldSchemas schemas, long last) {
        spec = compiled.spec();
        left = new ShownRows(spec.left(), compiled.columnsCompared(Side.LEFT), schemas);
        right = new ShownRows(spec.right(), compiled.columnsCompared(Side.RIGHT), schemas);
        this.store = store;
        this.last = last;
        committed = last;
    }

    /** Reports the window at its deadline, and returns the alert's id. */
    UUID add(Verdict verdict, Window window) {
        last = Math.max(last + 1, window.deadlineMicros);
        return UUID.fromString(
                add(alert(last, verdict.kind(), window, window.deadlineMicros, List.of(), verdict.reason())));
    }

    void addResolved(Window window, Window.Report report, long micros) {
        last = Math.max(last + 1, micros);
        List<String> ends = report.ids().contains(Window.Report.UNKNOWN_ID)
                ? List.of()
                : report.ids().stream().map(UUID::toString).toList();
        add(alert(last, Alert.Kind.RESOLVED, window, report.deadlineMicros(), ends, ""));
    }

    /** The alert that a window of format 1 has open, as far as its rows still tell. */
    Alert recalled(Window window, Window.Report report) {
        return alert(report.deadlineMicros(), report.kind(), window, report.deadlineMicros(), List.of(), "");
    }

    private Alert alert(
            long number, Alert.Kind kind, Window window, long deadlineMicros, List<String> resolves, String reason) {
        String key = window.spelling.text();
        String name = spec.name() + "\n" + kind.label() + "\n" + window.origin + "\n" + window.spelling.uniqueText();
        return new Alert(
                number,
                UUID.nameUUIDFromBytes(name.getBytes(UTF_8)).toString(),
                spec.name(),
                kind,
                key,
                left.of(window.left),
                right.of(window.right),
                deadlineMicros,
                spec.owner(),
                spec.severity(),
                resolves,
                reason);
    }

    private String add(Alert alert) {
        unwritten.add(alert);
        sizeBytes += OVERHEAD_BYTES
                + 2L * alert.key().length()
                + sizeBytes(alert.leftRows())
                + sizeBytes(alert.rightRows())
                + 80L * alert.resolves().size();
        return alert.id();
    }

    /** A brief form is no longer than the whole. */
    private static long sizeBytes(Alert.Rows rows) {
        String latest = rows.latest();
        return latest == null ? 0 : 4L * (latest.length() + rows.all().length());
    }

    /** The number of the newest alert, committed or not. */
    long last() {
        return last;
    }

    /** About how much heap a flush would free. */
    long sizeBytes() {
        return sizeBytes;
    }

    /** Writes the changes into the store's transaction. */
    void flush() {
        store.putAlerts(unwritten);
        unwritten.clear();
        sizeBytes = 0;
    }

    /** Whether a commit would store or drop an alert. */
    boolean hasUncommitted() {
        return last != committed || forgotten != dropped;
    }

    /** Drops what was forgotten. The commit must follow. */
    void prepareCommit() {
        store.dropAlerts(forgotten);
        dropped = forgotten;
        committed = last;
    }

    List<Alert> committedAfter(long number, int limit) {
        return number >= committed ? List.of() : store.alerts(spec.name(), number, committed, limit);
    }

    void forget(long number) {
        forgotten = Math.max(forgotten, number);
    }
}
