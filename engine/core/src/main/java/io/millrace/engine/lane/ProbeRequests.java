package io.millrace.engine.lane;

import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;

/** Requests that a lane probe its sink before the next probe is due. Any thread may ask; the sink stage's answers. */
final class ProbeRequests {
    private final AtomicLong asked = new AtomicLong();
    private long underWay;
    private volatile long answered;

    /** Tells when a probe that began after this call has found the expected progress. */
    BooleanSupplier ask() {
        long ticket = asked.incrementAndGet();
        return () -> answered >= ticket;
    }

    /** A request brings one probe forward. If that fails, a regular one answers it, so a sink gets no flood. */
    boolean isWanted() {
        return asked.get() > underWay;
    }

    void begin() {
        underWay = asked.get();
    }

    void succeeded() {
        answered = underWay;
    }
}
