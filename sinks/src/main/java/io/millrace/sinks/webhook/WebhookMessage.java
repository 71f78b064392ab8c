package io.millrace.sinks.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.message.ChangeOrigin;
import io.millrace.engine.position.SourceKind;
import io.millrace.engine.write.Write;
import java.util.Map;
import java.util.UUID;

/** One request's content. Its headers are the same whenever it is sent again. */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record WebhookMessage(Map<String, String> headers, byte[] body) {
    private static final String ID = "Idempotency-Key";
    private static final String VERSION = "Millrace-Version";

    static WebhookMessage of(String pipeline, Write write) {
        ChangeView change = write.change();
        String version = Long.toString(change.shownVersion());
        String id =
                isAlert(change) ? alertField(change, "id") : digest(pipeline, numbering(change), version, write.rule());
        return of(id, version, write.copyOfValue());
    }

    static WebhookMessage of(String id, String version, byte[] body) {
        return new WebhookMessage(Map.of(ID, id, VERSION, version), body);
    }

    String id() {
        return requireNonNull(headers.get(ID));
    }

    /** A summary has none. */
    String version() {
        return requireNonNull(headers.get(VERSION));
    }

    /** What its version is unique in. Only a relay numbers changes across partitions. */
    private static String numbering(ChangeView change) {
        ChangeOrigin changeOrigin = change.changeOrigin();
        return changeOrigin == null || changeOrigin.provenance().relayed() == null
                ? change.source()
                : changeOrigin.source();
    }

    /** A summary of that many messages, the first of which was folded at that time. */
    static WebhookMessage summary(String pipeline, long sinceMs, long count, byte[] body) {
        String id = digest(pipeline, Long.toString(sinceMs), Long.toString(count));
        return new WebhookMessage(Map.of(ID, id, "Millrace-Folded", Long.toString(count)), body);
    }

    static boolean isAlert(ChangeView change) {
        return SourceKind.of(change.shownSource()) == SourceKind.DERIVED;
    }

    static String alertField(ChangeView alert, String name) {
        return String.valueOf(alert.rows().row().get(alert.rows().layout().indexOf(name)));
    }

    static String digest(String... parts) {
        return UUID.nameUUIDFromBytes(String.join("\n", parts).getBytes(UTF_8)).toString();
    }
}
