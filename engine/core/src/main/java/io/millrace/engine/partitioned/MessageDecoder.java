package io.millrace.engine.partitioned;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.api.Op;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.message.ChangeOrigin;
import io.millrace.engine.message.Message;
import io.millrace.engine.message.MessageChange;
import io.millrace.engine.message.MessageOrigins;
import io.millrace.engine.message.MessageReader;
import io.millrace.engine.message.PartitionMove;
import io.millrace.engine.message.Provenance;
import io.millrace.engine.message.UnreadableMessageException;
import io.millrace.engine.position.PartitionPosition;
import io.millrace.engine.position.PartitionState;
import io.millrace.engine.position.Partitions;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.position.Transaction;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads one partition's messages in order: it drops a relay's repeats, and gives other changes a version. One thread owns it. */
final class MessageDecoder {
    /** Far enough below 2^53 for every later change to get a higher version that JSON readers keep exact. */
    private static final long MAX_TIME_MS = 8_000_000_000_000L;

    private static final int CHANGE_BYTES = 256;

    private record Contents(PartitionStateChain first, PartitionStateChain last, List<ChangeOrigin> origins)
            implements MessageOrigins {
        @Override
        public PartitionState before() {
            return first.toState();
        }

        @Override
        public PartitionState after() {
            return last.toState();
        }

        @Override
        public ChangeOrigin changeOrigin(int index) {
            return origins.get(index);
        }
    }

    /** One source of one relay's stream. */
    private static final class Sender {
        final String key;
        final String origin;

        @Nullable
        SourceProgress mark;

        Sender(String key, String origin, @Nullable SourceProgress mark) {
            this.key = key;
            this.origin = origin;
            this.mark = mark;
        }
    }

    private final String source;
    private final int partitionIndex;
    private final OffsetVersions versions;
    private final MessageReader reader;
    private final @Nullable SourceProgress start;
    private final SeenRelays seen;
    private final PartitionState startState;
    private final Map<String, Map<String, Sender>> senders = new HashMap<>();
    private PartitionStateChain state;

    MessageDecoder(
            OffsetVersions versions,
            int partitionIndex,
            MessageReader reader,
            @Nullable SourceProgress start,
            SeenRelays seen) {
        this.seen = seen;
        this.versions = versions;
        this.partitionIndex = partitionIndex;
        this.reader = reader;
        this.start = start;
        source = Partitions.sourceOf(versions.partition());
        startState = start == null ? PartitionState.NONE : start.partitionState();
        state = new PartitionStateChain(startState);
    }

    /** After an {@link UnavailableException} it is as before, and takes the same message again. */
    DecodedMessage unpack(long offset, Message message) {
        PartitionStateChain before = state;
        long timeMicros = Math.max(0, Math.min(MAX_TIME_MS, message.timestampMs())) * 1000;
        List<MessageChange> changes = new ArrayList<>(1);
        List<ChangeOrigin> origins = new ArrayList<>(1);
        long bytes = message.sizeBytes();
        try {
            for (MessageChange change : read(message)) {
                ChangeOrigin origin = originOf(change, timeMicros);
                if (origin != null) {
                    changes.add(change);
                    origins.add(origin);
                    bytes += CHANGE_BYTES + (change instanceof MessageChange.Row row ? row.limit() - row.offset() : 0);
                }
            }
        } catch (UnreadableMessageException e) {
            String reason = "The message at offset %d of partition %d of topic %s cannot be read. %s"
                    .formatted(offset, Partitions.numberOf(versions.partition()), message.topic(), e.getMessage());
            // It takes no version, so that those of the others are the same as in a topic without it.
            origins.add(new ChangeOrigin(
                    source,
                    Math.max(state.lastVersion(), timeMicros),
                    new Provenance(timeMicros, 1, "", null, null),
                    PartitionMove.WHOLE,
                    new ChangeOrigin.Unreadable(message, reason, e.table())));
        }
        long commitMicros =
                origins.isEmpty() ? timeMicros : origins.get(0).provenance().commitMicros();
        Transaction transaction = versions.message(
                offset, origins.size(), commitMicros, timeMicros, new Contents(before, state, origins));
        boolean partlyTaken = start != null && PartitionPosition.offsetOf(start) == offset;
        return new DecodedMessage(
                partitionIndex,
                transaction,
                changes,
                partlyTaken
                        ? (int) Math.min(origins.size(), requireNonNull(start).rowsTaken())
                        : 0,
                bytes);
    }

    /** The messages that follow were written under that leader epoch. */
    void enterEpoch(int leaderEpoch) {
        state = state.withLeaderEpoch(leaderEpoch);
    }

    /** Stands for the offsets up to that one, which hold no message. */
    DecodedMessage gapUpTo(long offset) {
        return new DecodedMessage(
                partitionIndex,
                versions.message(offset, 0, 0, 0, new Contents(state, state, List.of())),
                List.of(),
                0,
                0);
    }

    private List<MessageChange> read(Message message) {
        List<MessageChange> changes;
        try {
            changes = reader.read(message);
        } catch (UnreadableMessageException | UnavailableException e) {
            throw e;
        } catch (RuntimeException | StackOverflowError e) {
            // Anyone may write to a topic, and no message may stop every worker in turn.
            throw new UnreadableMessageException(
                    "Reading it fails with " + e.getClass().getSimpleName() + ". Check the source's format.");
        }
        if (changes.size() > OffsetVersions.MAX_CHANGES) {
            throw new UnreadableMessageException(
                    "It holds more than " + OffsetVersions.MAX_CHANGES + " changes. Send them in several messages.");
        }
        return changes;
    }

    /** Null for a repeat. */
    private @Nullable ChangeOrigin originOf(MessageChange change, long timeMicros) {
        PartitionMove half = change instanceof MessageChange.Row row ? row.half() : PartitionMove.WHOLE;
        Provenance.Relayed relayed = change.provenance().relayed();
        if (relayed == null) {
            state = state.withLastVersion(Math.max(state.lastVersion() + 1, timeMicros));
            return new ChangeOrigin(source, state.lastVersion(), change.provenance(), half, null);
        }
        Sender sender = senderOf(relayed);
        if (relayed.inOrder()) {
            if (sender.mark != null && isRepeat(change, relayed.through(), sender.mark)) {
                seen.repeated(relayed, sender.mark);
                return null;
            }
            sender.mark = relayed.through();
            state = state.withMark(sender.key, relayed.through());
        }
        return new ChangeOrigin(sender.origin, relayed.through().version(), change.provenance(), half, null);
    }

    private static boolean isRepeat(MessageChange change, SourceProgress through, SourceProgress mark) {
        if (mark.journalId().equals(through.journalId())) {
            return through.version() <= mark.version();
        }
        if (isAfterReset(change.provenance().commitMicros(), through, mark)) {
            return false;
        }
        // Many pages of snapshots may share a position, and there those of another journal are new.
        boolean isPage = change instanceof MessageChange.Row row
                && (row.kind().op() == Op.SNAPSHOT || row.provenance().resync());
        return mark.includes(through)
                && !(isPage && mark.rowsTaken() == 0 && through.position().includes(mark.position()));
    }

    /**
     * A version is at least the commit time of every change before it. So one that the same server committed later is new
     * wherever it stands, as after {@code RESET MASTER}. A time beyond its own version was set by a client, and proves nothing.
     */
    private static boolean isAfterReset(long commitMicros, SourceProgress through, SourceProgress mark) {
        return through.position().hasServerOf(mark.position())
                && commitMicros > mark.version()
                && commitMicros <= through.version();
    }

    private Sender senderOf(Provenance.Relayed relayed) {
        Map<String, Sender> ofStream = senders.computeIfAbsent(relayed.stream(), stream -> new HashMap<>());
        Sender sender = ofStream.get(relayed.source());
        if (sender == null) {
            String key = relayed.stream() + " " + relayed.source();
            sender = new Sender(
                    key, source + "/" + relayed.source(), startState.marks().get(key));
            ofStream.put(relayed.source(), sender);
            seen.sent(relayed.source());
        }
        return sender;
    }
}
