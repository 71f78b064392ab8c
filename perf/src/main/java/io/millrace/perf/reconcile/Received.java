package io.millrace.perf.reconcile;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;
import java.time.Instant;

/** An alert, and when it arrived. */
record Received(JsonNode json, Instant arrival) {
    String id() {
        return json.path("id").asText();
    }

    String kind() {
        return json.path("kind").asText();
    }

    String key() {
        return json.path("key").asText();
    }

    /** Whether it tells that a source's stall has begun or ended. */
    boolean isOfSource() {
        return kind().equals("stalled") || (kind().equals("resolved") && orderId() == 0);
    }

    /** Zero if its key is no order's id. */
    int orderId() {
        return Math.max(0, json.path("key").asInt(0));
    }

    /** The servers share this machine's clock. */
    double secondsAfterDeadline() {
        return Duration.between(Instant.parse(json.path("deadline").asText()), arrival)
                        .toNanos()
                / 1e9;
    }
}
