package io.millrace.engine.partitioned;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.error.MillraceException;
import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.journal.HistoryScan;
import io.millrace.engine.journal.SourceHistory;
import io.millrace.engine.position.PartitionPosition;
import io.millrace.engine.position.PartitionState;
import io.millrace.engine.position.Partitions;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourceProgress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One partition, from when a worker is given it until it is taken away. Any thread may call it. */
public final class Partition implements SourceHistory {
    private static final Logger LOG = LoggerFactory.getLogger(Partition.class);
    private static final int MAX_END_SAMPLES = 512;

    /** More offsets than a lane can have read past what the group knows of it. */
    private static final long UNNOTED_OFFSETS = 1 << 22;

    /** The partition ended there at that time. */
    private record EndSample(long end, long atMs) {}

    final TopicSettings settings;
    final PartitionId id;
    final OffsetVersions versions;
    final SeenRelays senders;
    private final List<EndSample> endSamples = new ArrayList<>();

    private OffsetMetadata metadata;

    /** The newest leader epoch that a lane is known to have read in, and how far. */
    private int readEpoch = PartitionState.NO_EPOCH;

    private long readOffset;
    private volatile @Nullable Truncation truncation;
    private volatile @Nullable MillraceException failure;
    private long slowest;
    private volatile long provedNs = System.nanoTime();
    private volatile long heldUntilNs = provedNs;
    private volatile boolean proofWanted;

    Partition(TopicSettings settings, PartitionId id, OffsetMetadata metadata, long committed, long end) {
        this.settings = settings;
        this.id = id;
        this.metadata = metadata;
        slowest = committed;
        versions = new OffsetVersions(
                Partitions.name(settings.name(), id.topic(), id.number()), metadata.topicId(), metadata.truncations());
        senders = new SeenRelays(toString());
        endsAt(end);
        metadata.lanes().sources().values().stream()
                .filter(progress -> progress.journalId().equals(metadata.topicId()))
                .map(versions::surviving)
                .forEach(at -> readUpTo(
                        PartitionPosition.offsetOf(at), at.partitionState().leaderEpoch()));
    }

    @Override
    public String source() {
        return versions.partition();
    }

    public synchronized OffsetMetadata metadata() {
        return metadata;
    }

    /** A progress that no lane had passed when its end was last seen. It carries nothing, so none can go on from it. */
    public synchronized SourceProgress end() {
        return versions.before(endSamples.get(endSamples.size() - 1).end());
    }

    /** Replaces its sinks' route epochs. The group must have them before a lane starts. */
    public synchronized void route(Map<String, String> routes) {
        metadata = metadata.withRoutes(routes);
    }

    /** Has the lanes of a sink that is new begin where a new rule would: after all that the other lanes have taken. */
    public synchronized void admit(List<String> lanes) {
        metadata.lanes().sources().values().stream()
                .max(Comparator.comparingLong(SourceProgress::version))
                .ifPresent(furthest -> lanes.forEach(
                        lane -> metadata = metadata.withStarts(metadata.starts().with(lane, furthest))));
    }

    /** Where that lane begins if it has no progress; null for the origin. */
    synchronized @Nullable SourceProgress startOf(String lane) {
        return metadata.starts().of(lane);
    }

    synchronized void readUpTo(long offset, int leaderEpoch) {
        if (leaderEpoch > readEpoch || (leaderEpoch == readEpoch && offset > readOffset)) {
            readEpoch = leaderEpoch;
            readOffset = offset;
        }
    }

    /**
     * Notes that a leader epoch begins at that offset, and tells whether reading may go on. It may not if another lane has
     * read further in an earlier epoch, since those messages are then lost.
     */
    synchronized boolean beginsEpoch(long offset, int epochBefore, int leaderEpoch) {
        if (readEpoch != PartitionState.NO_EPOCH && readEpoch < leaderEpoch && readOffset > offset) {
            truncatedAt(offset, epochBefore, leaderEpoch - 1, readOffset);
        }
        return truncation == null;
    }

    /** Reports lost messages, which a lane had read up to {@code readTo}. The member then takes the partition up anew. */
    synchronized void truncatedAt(long offset, int epochBefore, int lostEpoch, long readTo) {
        Truncation known = truncation;
        if (known == null || offset < known.offset()) {
            long shift = versions.lastShift() + Math.max(readTo, readOffset) - offset + UNNOTED_OFFSETS;
            truncation = new Truncation(offset, epochBefore, lostEpoch, shift);
            LOG.error(
                    "The brokers have lost the messages of {} from offset {} to {} or later, and new ones take those offsets."
                            + " The lanes go on from there. A sink that was behind misses the lost ones: have those rows sent"
                            + " anew, and {}.",
                    this,
                    offset,
                    readTo - 1,
                    settings.log().remedies().durabilityAdvice());
        }
    }

    /** Reports a sink whose progress has a shift that the group has forgotten, as by a reset. No message is read again. */
    synchronized void shiftedBy(long shift) {
        truncation = new Truncation(0, PartitionState.NO_EPOCH, Integer.MIN_VALUE, shift);
    }

    /** Reports why a lane cannot read on. The member then stops the source. */
    void fail(MillraceException cause) {
        failure = cause;
    }

    void requireReadable() {
        MillraceException cause = failure;
        if (cause != null) {
            throw cause;
        }
    }

    /** Whether its versions are out of date, so that no lane may read on. */
    boolean isTruncated() {
        return truncation != null;
    }

    /** Puts the truncation into the metadata, from which the partition is taken up anew. */
    synchronized void noteTruncation() {
        metadata = metadata.withTruncation(requireNonNull(truncation));
    }

    /** Notes what the sinks of the running lanes hold, by the lane's id, for the group's next commit. */
    public synchronized void reached(Map<String, Progress> byLane) {
        // Lanes that are not configured here stay, since another worker may have them.
        Map<String, SourceProgress> lanes = new HashMap<>(metadata.lanes().sources());
        byLane.forEach((lane, progress) ->
                lanes.compute(lane, (name, earlier) -> metadata.withNotedEpoch(lane, progress.of(source()))));
        metadata = metadata.withLanes(new Progress(lanes));
        slowest = byLane.keySet().stream()
                .mapToLong(lane -> metadata.offsetOf(lanes.getOrDefault(lane, startOf(lane))))
                .min()
                .orElse(slowest);
    }

    /** Whether the group has heard from this worker so lately that it cannot have given the partition to another. */
    public boolean isHeld(long nowNs) {
        return nowNs - heldUntilNs < 0;
    }

    /** Whether the group has taken a commit that was sent after that time. If not, the member sends one soon. */
    public boolean wasHeldAt(long thenNs) {
        boolean proved = provedNs - thenNs >= 0;
        if (!proved) {
            proofWanted = true;
        }
        return proved;
    }

    boolean isProofWanted() {
        return proofWanted;
    }

    /** Notes that the group has taken a commit that was sent at that time, and waits that long for the next sign of life. */
    void proved(long sentNs, long sessionNs) {
        proofWanted = false;
        provedNs = sentNs;
        heldUntilNs = sentNs + sessionNs;
    }

    /** The names on the relays of the sources whose changes have been read from it. */
    public Set<String> relayedSources() {
        return senders.sources();
    }

    /** The offset that its slowest lane reads next. */
    synchronized long slowest() {
        return slowest;
    }

    synchronized void endsAt(long end) {
        if (endSamples.isEmpty() || endSamples.get(endSamples.size() - 1).end() != end) {
            endSamples.removeIf(sample -> sample.end() <= slowest);
            if (endSamples.size() == MAX_END_SAMPLES) {
                // Leaves out every other one, so that a lane that is far behind seems at most a little nearer.
                for (int i = MAX_END_SAMPLES - 1; i > 0; i -= 2) {
                    endSamples.remove(i);
                }
            }
            endSamples.add(new EndSample(end, System.currentTimeMillis()));
        }
    }

    /** The offset that a lane with that id and that progress reads next. */
    public synchronized long offsetOf(String lane, Progress progress) {
        SourceProgress own = progress.of(source());
        return metadata.offsetOf(own == null ? startOf(lane) : own);
    }

    /** How many offsets follow that progress. */
    public synchronized long recordsAfter(@Nullable SourceProgress progress) {
        return Math.max(0, PartitionPosition.offsetOf(end()) - metadata.offsetOf(progress));
    }

    /** For how long it has been known to have something after that progress. */
    public synchronized long waitedMs(@Nullable SourceProgress progress) {
        long offset = metadata.offsetOf(progress);
        return endSamples.stream()
                .filter(sample -> sample.end() > offset)
                .mapToLong(sample -> Math.max(0, System.currentTimeMillis() - sample.atMs()))
                .findFirst()
                .orElse(0);
    }

    @Override
    public boolean isEmpty() {
        return false;
    }

    @Override
    public boolean hasEntries() {
        return true;
    }

    @Override
    public HistoryScan scan(@Nullable SourceProgress after, ChangeCursor.Filter filter) {
        return new PartitionScan(this, after, filter);
    }

    /** The error for messages that will never be read, with the way to go on. */
    static MillraceException lost(TopicSettings source, String topic, String cause) {
        return new MillraceException(("%s To go on without what is lost, stop every worker, run %s"
                        + ", start them again, and have the rows sent anew, as with millrace snapshot on a relay.")
                .formatted(
                        cause, source.log().remedies().resetToEarliestCommand().apply(topic)));
    }

    static MillraceException madeAnew(TopicSettings source, String topic) {
        return lost(
                source,
                topic,
                "The topic %s is not the one that source %s has progress in: it was deleted and created again, or is in another cluster."
                        .formatted(topic, source.name()));
    }

    @Override
    public String toString() {
        return "partition " + id.number() + " of topic " + id.topic();
    }
}
