package io.millrace.engine.resync;

import io.millrace.engine.position.Progress;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A pipeline's lanes, as its resyncs see them. Any thread may call it. */
public interface ResyncLanes {
    /** Up to where each lane has every write, or where it begins. */
    List<Progress> delivered();

    /** The source's version up to which every lane of those sinks has delivered. */
    long deliveredVersion(String source, Predicate<String> sinks);

    /** Whether none of the sink's lanes is paused or cut off. */
    boolean isDelivering(String sink);

    boolean isAnyDelivering();

    /** Whether any lane has progress in the source; null until each has tried to reach its sink. */
    @Nullable
    Boolean hasProgress(String source);

    /** What each of the sink's lanes found there; null until it has answered them all. */
    @Nullable
    List<Progress> firstFound(String sink);

    /** The lowest {@code maxRate}, in writes per second; infinite if no lane has one. */
    double maxRate();

    /** How many changes the fastest lane has passed. */
    long changes();
}
