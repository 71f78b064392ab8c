package io.millrace.engine.pipeline;

import java.util.List;
import java.util.function.Predicate;

/** Tells when the sinks have all that was committed before it was made. One thread owns it. */
public interface DeliveryBarrier extends AutoCloseable {
    /** One run of a pipeline. Its barriers never pass once it has ended. Any thread may call it. */
    interface Source {
        /** One that waits for the lanes of the sinks with those names. */
        DeliveryBarrier newBarrier(Predicate<String> sinks);

        /** One that waits for every sink, and then for the reconciliations' alerts that are due. */
        default DeliveryBarrier newBarrierWithAlerts() {
            return newBarrier(sink -> true);
        }
    }

    /**
     * What is still awaited, as phrases such as {@code sink cache}; none once it has passed. It does not block.
     *
     * @throws io.millrace.engine.error.MillraceException if it can never pass
     */
    List<String> pending();

    @Override
    void close();
}
