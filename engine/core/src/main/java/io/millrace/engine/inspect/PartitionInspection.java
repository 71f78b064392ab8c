package io.millrace.engine.inspect;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.journal.HistoryScan;
import io.millrace.engine.partitioned.Partition;
import io.millrace.engine.position.Partitions;
import io.millrace.engine.position.SourceProgress;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/** A worker, for as long as it has the same partitions. It knows nothing of the others. Any thread may call it. */
public final class PartitionInspection extends Inspection {
    private final List<Partition> partitions;

    public PartitionInspection(List<Partition> partitions, List<LaneAccess> lanes) {
        super(lanes);
        this.partitions = partitions;
    }

    /** The names on the relays of the sources whose changes that source's partitions have brought. */
    public Set<String> relayedSources(String source) {
        return partitions.stream()
                .filter(partition -> Partitions.sourceOf(partition.source()).equals(source))
                .flatMap(partition -> partition.relayedSources().stream())
                .collect(Collectors.toSet());
    }

    @Override
    public ChangeTail follow(String sink, ChangeCursor.Filter filter) {
        return all(partitions.stream()
                .map(partition -> new Tail(sink, partition, slowest(sink, partition.source()), filter))
                .toList());
    }

    @Override
    public ChangeTail history(String sink, ChangeCursor.Filter filter) {
        return all(partitions.stream()
                .map(partition -> new Tail(sink, partition, null, filter))
                .toList());
    }

    private final class Tail implements ChangeTail {
        private final String sink;
        private final Partition partition;
        private final @Nullable SourceProgress after;
        private final ChangeCursor.Filter filter;
        private @Nullable HistoryScan scan;

        Tail(String sink, Partition partition, @Nullable SourceProgress after, ChangeCursor.Filter filter) {
            this.sink = sink;
            this.partition = partition;
            this.after = after;
            this.filter = filter;
        }

        @Override
        public void catchUp(Consumer<ChangeView> consumer) {
            for (SourceProgress upTo : delivered(sink, partition.source())) {
                if (upTo != null && (after == null || !after.includes(upTo))) {
                    scan = scan == null ? partition.scan(after, filter) : scan;
                    if (scan.advance(upTo, () -> false, consumer) != HistoryScan.End.REACHED) {
                        throw new UnavailableException(
                                "The brokers do not send %s. Try again when they do.".formatted(partition));
                    }
                }
            }
        }

        @Override
        public void close() {
            CloseHelper.close(scan);
        }
    }
}
