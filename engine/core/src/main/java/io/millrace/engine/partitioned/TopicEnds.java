package io.millrace.engine.partitioned;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.position.Partitions;
import io.millrace.engine.thread.Daemons;
import io.millrace.engine.thread.Signal;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Where a source's partitions end now, and how far its group has come in them. It asks the brokers on a thread of its own
 * until it is closed, and does not join the group. Any thread may call it.
 */
public final class TopicEnds implements AutoCloseable {
    private static final long INTERVAL_NS = TimeUnit.MILLISECONDS.toNanos(100);

    /**
     * One partition.
     *
     * @param end as it was when it was first asked for
     * @param committed the offset that the group's slowest lane reads next
     */
    public record Offsets(long end, long committed) {}

    private final TopicSettings source;
    private final Signal closing = new Signal();
    private @Nullable Map<PartitionId, Long> ends;
    private volatile @Nullable Map<String, Offsets> offsets;
    private volatile String problem = "";
    private volatile boolean closed;

    public TopicEnds(TopicSettings source) {
        this.source = source;
        Daemons.start("wait-" + source.name(), this::follow);
    }

    private void follow() {
        while (!closed) {
            try (ConsumerGroup group = source.log().openGroup()) {
                while (!closed) {
                    offsets = ask(group);
                    problem = "";
                    closing.await(INTERVAL_NS);
                }
            } catch (RuntimeException e) {
                problem = e instanceof UnavailableException ? String.valueOf(e.getMessage()) : e.toString();
                closing.await(INTERVAL_NS);
            }
        }
    }

    private Map<String, Offsets> ask(ConsumerGroup group) {
        if (ends == null) {
            Set<PartitionId> ids = group.describe(source.topics()).values().stream()
                    .flatMap(topic -> topic.partitions().stream())
                    .collect(Collectors.toSet());
            ends = group.endOffsets(ids);
        }
        Map<PartitionId, CheckpointStore.Checkpoint> checkpoints =
                group.checkpoints().read(ends.keySet());
        Map<String, Offsets> found = new HashMap<>();
        ends.forEach((id, end) -> found.put(
                Partitions.name(source.name(), id.topic(), id.number()),
                new Offsets(
                        end,
                        checkpoints.containsKey(id)
                                ? requireNonNull(checkpoints.get(id)).next().offset()
                                : 0)));
        return found;
    }

    /** By the partition's name as a source; null until the brokers have answered. */
    public @Nullable Map<String, Offsets> offsets() {
        return offsets;
    }

    /** Why the brokers do not answer; empty if they do. */
    public String problem() {
        return problem;
    }

    @Override
    public void close() {
        closed = true;
        closing.raise();
    }
}
