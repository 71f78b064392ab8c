package io.millrace.rules.reconcile;

import static java.util.Objects.requireNonNullElse;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.reconcile.Alert;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An alert as the outbox stores it. Each format has added to the end, so an older record ends sooner. */
final class AlertRecord {
    /** A kind is stored as its place here. */
    static final List<Alert.Kind> KINDS = List.of(
            Alert.Kind.MISSING, Alert.Kind.MISMATCH, Alert.Kind.RESOLVED, Alert.Kind.DUPLICATE, Alert.Kind.UNJUDGED);

    private AlertRecord() {}

    static void write(Alert alert, ByteWriter out) {
        out.putString(alert.id()).putByte(KINDS.indexOf(alert.kind())).putString(alert.key());
        put(alert.left(), out);
        put(alert.right(), out);
        out.putLong(alert.deadlineMicros());
        put(alert.leftRows().briefLatest(), out);
        put(alert.rightRows().briefLatest(), out);
        putAll(alert.leftRows(), out);
        putAll(alert.rightRows(), out);
        out.putString(alert.owner()).putString(alert.severity()).putString(alert.reason());
        out.putInt(alert.resolves().size());
        alert.resolves().forEach(out::putString);
    }

    /** Nothing, where the latest row says it all. */
    private static void putAll(Alert.Rows rows, ByteWriter out) {
        if (rows.equals(Alert.Rows.of(rows.latest(), rows.briefLatest()))) {
            put(null, out);
        } else {
            put(rows.briefAll(), out.putString(rows.all()).putLong(rows.count()));
        }
    }

    private static void put(@Nullable String text, ByteWriter out) {
        out.putString(requireNonNullElse(text, ""));
    }

    static Alert read(String name, long number, ByteReader in) {
        String id = in.string();
        Alert.Kind kind = KINDS.get(in.u8());
        String key = in.string();
        String left = json(in);
        String right = json(in);
        long deadlineMicros = in.i64();
        String briefLeft = json(in);
        String briefRight = json(in);
        Alert.Rows leftRows = rows(left, briefLeft, in);
        Alert.Rows rightRows = rows(right, briefRight, in);
        String owner = text(in);
        String severity = text(in);
        String reason = text(in);
        List<String> resolves = new ArrayList<>();
        for (int count = in.remaining() == 0 ? 0 : in.i32(); count > 0; count--) {
            resolves.add(in.string());
        }
        return new Alert(
                number, id, name, kind, key, leftRows, rightRows, deadlineMicros, owner, severity, resolves, reason);
    }

    private static Alert.Rows rows(@Nullable String latest, @Nullable String brief, ByteReader in) {
        String all = json(in);
        if (all == null) {
            return Alert.Rows.of(latest, brief);
        }
        long count = in.i64();
        return new Alert.Rows(latest, brief, all, json(in), count);
    }

    private static @Nullable String json(ByteReader in) {
        String json = text(in);
        return json.isEmpty() ? null : json;
    }

    private static String text(ByteReader in) {
        return in.remaining() == 0 ? "" : in.string();
    }
}
