package io.millrace.perf.guarantees.rig;

import io.millrace.perf.guarantees.history.Change;
import io.millrace.perf.launch.Host;
import io.millrace.perf.launch.Instance;
import io.millrace.perf.launch.Launch;
import io.millrace.tools.servers.KafkaServer;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.agrona.CloseHelper;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.admin.MemberDescription;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** One round's topic, and the group of workers that read it. One thread controls it. */
public final class WorkerGroup implements AutoCloseable {
    public static final int SIZE = 3;

    private static final int PARTITIONS = 8;

    /** If it loses its progress, it begins again at the round's first change. */
    private static final String RELAY = """
            name: kit
            workers: 2
            sources:
              db: { type: mysql, hosts: %s, user: millrace, password: millrace, start: '%s' }
            sinks:
              relay: { type: kafka, servers: '%s', topic: %s }
            rules:
              - { name: relay, table: kit.items, sink: relay }
            """;

    private record Sent(int partition, Change change) {}

    private final Path jar;
    private final Path folder;
    private final KafkaServer broker;

    /** Of both the topic and the group. */
    private final String name;

    private final List<Instance> everStarted = new ArrayList<>();
    private final List<Instance> onDuty = new ArrayList<>();
    private final Set<Sent> sent = new HashSet<>();
    private final long[] nextOffsets = new long[PARTITIONS];
    private long repeats;

    WorkerGroup(Path jar, Path folder, KafkaServer broker) {
        this.jar = jar;
        this.folder = folder;
        this.broker = broker;
        name = folder.getFileName().toString();
        broker.createTopic(name, PARTITIONS);
    }

    String relaySettings(String hosts, String start) {
        return RELAY.formatted(hosts, start, broker.servers(), name);
    }

    /** A worker's source, as a YAML mapping. */
    String source() {
        return "{ type: kafka, servers: '%s', topics: [%s], group: %2$s }".formatted(broker.servers(), name);
    }

    /** Starts a worker with a dataDir of its own, and does not wait for it. */
    void addWorker(String settings) throws IOException {
        Instance worker = new Instance(Launch.light(jar), folder.resolve("worker-" + everStarted.size()), settings);
        everStarted.add(worker);
        start(worker);
    }

    /** Starts a worker that has ended, and does not wait for it. */
    public void start(Instance worker) throws IOException {
        worker.start();
        onDuty.add(worker);
    }

    /** Takes any worker off duty, so that it may end. */
    public Instance release(Random random) {
        return onDuty.remove(random.nextInt(onDuty.size()));
    }

    /** The workers that must stay alive. */
    public List<Instance> onDuty() {
        return List.copyOf(onDuty);
    }

    /** The ids of the group's members, if each has partitions and each partition has a member. Otherwise none. */
    Set<String> settledMembers() {
        ConsumerGroupDescription group = Objects.requireNonNull(
                broker.call(admin -> admin.describeConsumerGroups(List.of(name)).all())
                        .get(name));
        List<Integer> shares = group.members().stream()
                .map(member -> member.assignment().topicPartitions().size())
                .toList();
        boolean settled = group.groupState() == GroupState.STABLE
                && !shares.contains(0)
                && shares.stream().mapToInt(Integer::intValue).sum() == PARTITIONS;
        return group.members().stream()
                .filter(member -> settled)
                .map(MemberDescription::consumerId)
                .collect(Collectors.toSet());
    }

    /** Deletes the groups in which relays keep a copy of their progress, which are all that have had no member. */
    public void dropRelayProgress() {
        List<String> groups = broker.call(admin -> admin.listGroups().all()).stream()
                .filter(GroupListing::isSimpleConsumerGroup)
                .map(GroupListing::groupId)
                .toList();
        broker.call(admin -> admin.deleteConsumerGroups(groups).all());
    }

    /** How many of the topic's records repeat an earlier one of their partition. It reads them as any consumer would. */
    public long repeats() {
        Map<TopicPartition, Long> ends = broker.endOffsets(name);
        try (KafkaConsumer<byte[], byte[]> consumer = new KafkaConsumer<>(
                Map.of("bootstrap.servers", broker.servers(), "fetch.max.wait.ms", 20, "max.poll.records", 100_000),
                new ByteArrayDeserializer(),
                new ByteArrayDeserializer())) {
            consumer.assign(ends.keySet());
            IntStream.range(0, PARTITIONS).forEach(i -> consumer.seek(new TopicPartition(name, i), nextOffsets[i]));
            Host.await("the topic to be read", () -> {
                consumer.poll(Duration.ofMillis(50)).forEach(this::count);
                return ends.entrySet().stream().allMatch(end -> consumer.position(end.getKey()) >= end.getValue());
            });
        }
        return repeats;
    }

    private void count(ConsumerRecord<byte[], byte[]> record) {
        nextOffsets[record.partition()] = record.offset() + 1;
        if (!sent.add(
                new Sent(record.partition(), RedisReader.parse(record.value()).change()))) {
            repeats++;
        }
    }

    @Override
    public void close() {
        CloseHelper.closeAll(everStarted);
    }
}
