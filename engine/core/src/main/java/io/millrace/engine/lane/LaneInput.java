package io.millrace.engine.lane;

import com.lmax.disruptor.RingBuffer;
import com.lmax.disruptor.Sequence;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourceProgress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where a lane's changes come from: journals, or partitions of topics. Any thread may call it. */
interface LaneInput {
    /** The sources that progress is kept in. A ring entry's source is an index into them. */
    List<String> names();

    /** What messages to the user call the place that keeps its changes. */
    default String medium() {
        return "journal";
    }

    /** Where the source's changes begin now, if some that follow that progress are known to be gone; else null. */
    default @Nullable SourceProgress beginningAfter(String source, @Nullable SourceProgress progress) {
        return null;
    }

    /** Notes that the lane will not go back beyond that progress, unless its sink loses data. */
    void hold(Progress progress);

    /** Adds a journal to those that it reads. */
    default void follow(Journal journal) {
        throw new UnsupportedOperationException("It reads no journals");
    }

    /** False while another process may have taken the lane's place without this one knowing. */
    default boolean isOwned(long nowNs) {
        return true;
    }

    /** Whether it is known, by no clock, that no other process had the lane's place at that time. If not, it finds out. */
    default boolean wasOwnedAt(long thenNs) {
        return true;
    }

    /** Makes the agent that fills a ring from there on. */
    RingFeeder open(
            LaneContext lane, LaneStart start, RingBuffer<RingEvent> ring, Sequence released, KeySequencer sequencer);

    /** What follows that progress, up to which the lane has delivered. That many lanes share the time for counting. */
    Lag lag(@Nullable Ring ring, Progress delivered, int lanes);

    /** Whether {@link #lag} goes by ends that brokers report. It is then cheap, and grows while they are silent. */
    default boolean hasReportedLag() {
        return false;
    }
}
