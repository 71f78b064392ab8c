package io.millrace.engine.pipeline;

import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.Uris;
import io.millrace.engine.partitioned.GroupMember;
import io.millrace.engine.partitioned.Partition;
import io.millrace.engine.partitioned.TopicEnds;
import io.millrace.engine.position.Partitions;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A barrier across a worker's topics. In its own partitions it goes by its lanes, and in other workers' by the offsets that
 * they commit, so it holds for the whole group and through a rebalance.
 */
final class PartitionBarrier implements DeliveryBarrier {
    private final Map<GroupMember, TopicEnds> ends = new LinkedHashMap<>();
    private final Predicate<String> sinks;
    private final Supplier<Assignment> current;
    private @Nullable Assignment assignment;
    private List<AwaitedLane> lanes = List.of();

    /** The supplier gives the latest assignment whose lanes have started. */
    PartitionBarrier(List<GroupMember> members, Predicate<String> sinks, Supplier<Assignment> current) {
        this.sinks = sinks;
        this.current = current;
        members.forEach(member -> ends.put(member, new TopicEnds(member.source())));
    }

    @Override
    public List<String> pending() {
        Assignment now = current.get();
        if (!now.equals(assignment)) {
            assignment = now;
            lanes = now.awaitLanes().stream()
                    .filter(lane -> sinks.test(lane.sink()))
                    .toList();
        }
        List<String> pending = new ArrayList<>();
        ends.forEach((member, topics) -> pending.addAll(pending(member, topics, now.partitions())));
        return pending.stream().distinct().toList();
    }

    private List<String> pending(GroupMember member, TopicEnds topics, List<Partition> partitions) {
        String source = member.source().name();
        String problem = Uris.withoutSecrets(topics.problem().isEmpty() ? member.problem() : topics.problem());
        if (member.state() == GroupMember.State.STOPPED) {
            throw new MillraceException("Source %s has stopped until Millrace is restarted: %s"
                    .formatted(source, Uris.withoutSecrets(member.problem())));
        }
        Map<String, TopicEnds.Offsets> offsets = topics.offsets();
        if (offsets == null
                || !member.hasJoined()
                || !partitions.containsAll(member.ownership().owned())) {
            return List.of("source " + source + (problem.isEmpty() ? ", which is joining its group" : ": " + problem));
        }
        List<String> pending = new ArrayList<>();
        new TreeMap<>(offsets).forEach((name, at) -> {
            Partition own = partitions.stream()
                    .filter(partition -> partition.source().equals(name))
                    .findAny()
                    .orElse(null);
            if (own != null) {
                lanes.stream()
                        .filter(lane -> !lane.isVerified()
                                || own.offsetOf(lane.id(), lane.lane().delivered()) < at.end())
                        .forEach(lane -> pending.add(lane.describe()));
            } else if (at.committed() < at.end()) {
                pending.add("the worker that has partition %d of topic %s, with %d records to go"
                        .formatted(Partitions.numberOf(name), Partitions.topicOf(name), at.end() - at.committed()));
            }
        });
        if (!pending.isEmpty() && !problem.isEmpty()) {
            pending.add(0, "source " + source + ": " + problem);
        }
        return pending;
    }

    @Override
    public void close() {
        ends.values().forEach(TopicEnds::close);
    }
}
