package io.millrace.engine.pipeline;

import io.millrace.engine.error.Uris;
import io.millrace.engine.lane.Lane;
import java.util.function.BooleanSupplier;

/** A lane, as one {@link DeliveryBarrier} follows it. */
record AwaitedLane(String id, String sink, Lane lane, BooleanSupplier verified) {
    AwaitedLane(String id, String sink, Lane lane) {
        this(id, sink, lane, lane.verify());
    }

    /** Its progress means nothing before this, since a sink that has just lost its data has yet to be found out. */
    boolean isVerified() {
        return verified.getAsBoolean();
    }

    boolean isStopped() {
        return !lane.gauge().stoppage().isEmpty();
    }

    /** What is awaited, and why. */
    String describe() {
        String why = Uris.withoutSecrets(lane.gauge().stoppage());
        return "sink " + id
                + (why.isEmpty()
                        ? (isVerified() ? ", which has changes yet to take" : ", which has yet to answer")
                        : ": " + why);
    }
}
