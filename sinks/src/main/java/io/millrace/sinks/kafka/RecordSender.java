package io.millrace.sinks.kafka;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.format.millrace.RelayWriter;
import io.millrace.engine.message.Message;
import io.millrace.engine.message.PartitionMove;
import io.millrace.engine.position.SourceKind;
import io.millrace.engine.write.RelayMetadata;
import io.millrace.engine.write.Write;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/**
 * One producer, which ends with its first failure. Workers drop whatever is not past the last change that they have seen
 * in a partition, so a record must never land while an earlier one is missing. A producer would go on after a failure;
 * this one is closed from the failure's callback, before its thread can send anything else. What it had under way follows
 * on what has landed, and so leaves no gap however late it arrives.
 *
 * <p>The lane's sink stage sends; any thread may close it.
 */
final class RecordSender implements AutoCloseable {
    private final KafkaSettings settings;
    private final String name;
    private final KafkaProducer<byte[], byte[]> producer;
    private final RelayWriter headers = new RelayWriter();
    private final Set<Thread> closers = ConcurrentHashMap.newKeySet();
    private int partitions;

    /** The name of the stream for each way of making keys. */
    private final Map<String, String> streams = new HashMap<>();

    /** The name is that of the pipeline and the sink. */
    RecordSender(KafkaSettings settings, String name, String clientId, int partitions) {
        this.settings = settings;
        this.name = name;
        spreadOver(partitions);
        try {
            producer = new KafkaProducer<>(
                    settings.forProducer(clientId), new ByteArraySerializer(), new ByteArraySerializer());
        } catch (KafkaException e) {
            throw KafkaErrors.unavailable(settings, e);
        }
    }

    int partitions() {
        return partitions;
    }

    /**
     * With another count, a change that is sent again may go to a partition that has seen later ones. So the count is a part
     * of the stream's name, as is the way of making keys, and workers compare only within one.
     */
    void spreadOver(int count) {
        partitions = count;
        streams.clear();
    }

    /** Hands the writes to the producer, which copies them. It stops at a failure, which the batch then has. */
    void send(List<Write> writes, boolean inOrder, ProducerBatch batch) {
        try {
            for (int index = 0; index < writes.size() && !batch.hasFailed(); index++) {
                Write write = writes.get(index);
                byte[] key = write.copyOfKey().array();
                byte[] oldKey = isTyped(write) ? envelope(write).oldKey() : null;
                if (oldKey == null || partitionOf(oldKey) == partitionOf(key)) {
                    send(write, key, PartitionMove.WHOLE, inOrder, batch.add(write, PartitionMove.WHOLE, index));
                } else {
                    send(write, oldKey, PartitionMove.LEAVING, inOrder, batch.add(write, PartitionMove.LEAVING, index));
                    send(write, key, PartitionMove.ARRIVING, inOrder, batch.add(write, PartitionMove.ARRIVING, index));
                }
            }
        } catch (KafkaException | IllegalStateException e) {
            batch.fail(e);
        }
    }

    private void send(Write write, byte[] key, PartitionMove half, boolean inOrder, @Nullable Callback callback) {
        if (callback == null) {
            return;
        }
        byte[] header = isTyped(write)
                ? headers.write(write.change(), envelope(write).columns(), half, streamOf(write), inOrder)
                : RelayWriter.mark(write.change(), inOrder);
        List<Header> typed = header == null ? List.of() : List.of(new RecordHeader(Message.TYPED_HEADER, header));
        Future<?> unused = producer.send(
                new ProducerRecord<>(settings.topic(), partitionOf(key), key, write.copyOfValue(), typed), callback);
    }

    private String streamOf(Write write) {
        return streams.computeIfAbsent(envelope(write).keying(), keying -> name + "/" + partitions + "/" + keying);
    }

    private boolean isTyped(Write write) {
        return settings.typed() && write.change().transaction().sourceKind() != SourceKind.DERIVED;
    }

    private static RelayMetadata envelope(Write write) {
        return requireNonNull(write.envelope());
    }

    /** As Kafka's Java producer does it, so that other topics with these keys line up with this one. */
    private int partitionOf(byte[] key) {
        return Utils.toPositive(Utils.murmur2(key)) % partitions;
    }

    boolean isClosed() {
        return !closers.isEmpty();
    }

    /** Gives up what is not stored yet. */
    @Override
    public void close() {
        // The producer's thread must not go on because another has begun to close it, and has not yet told it.
        if (closers.add(Thread.currentThread())) {
            producer.close(Duration.ZERO);
        }
    }
}
