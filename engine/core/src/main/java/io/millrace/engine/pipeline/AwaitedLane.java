package io.millrace.engine.pipeline;

import io.millrace.engine.error.Uris;
import io.millrace.engine.lane.Lane;

/** A lane, as one {@link DeliveryBarrier} follows it. */
record AwaitedLane(String id, Lane lane) {
    boolean isStopped() {
        return !lane.gauge().stoppage().isEmpty();
    }

    /** What is awaited, and why. */
    String describe() {
        String why = Uris.withoutSecrets(lane.gauge().stoppage());
        return "sink " + id + (why.isEmpty() ? ", which has changes yet to take" : ": " + why);
    }
}
