package io.millrace.engine.deadletter;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.bytes.ByteWriter;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.agrona.CloseHelper;
import org.agrona.collections.LongHashSet;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One lane's dead letters, open for adding. The lane's sink stage owns it. */
public final class DeadLetters implements AutoCloseable {
    public static final long DEFAULT_MAX_BYTES = 256L << 20;

    private static final Logger LOG = LoggerFactory.getLogger(DeadLetters.class);

    private final String lane;
    private final Path file;
    private final long maxBytes;
    private final LongHashSet ids = new LongHashSet();
    private final Set<String> loggedRules = new HashSet<>();
    private @Nullable FileChannel channel;
    private long size;
    private boolean paused;

    /** The caller holds the lock of the file's folder. */
    public DeadLetters(String lane, Path file, long maxBytes) {
        this.lane = lane;
        this.file = file;
        this.maxBytes = maxBytes;
        size = LetterFile.read(file, letter -> ids.add(letter.id()));
    }

    /**
     * Makes letters durable, and takes them off the list. One that is here already, because its change was judged
     * again, is not added twice.
     *
     * @return false if some did not fit, so that the lane must wait
     */
    public boolean store(List<DeadLetter> letters) {
        ByteWriter out = size == 0 ? LetterFile.header() : new ByteWriter(0);
        LongHashSet added = new LongHashSet();
        int taken = 0;
        for (DeadLetter letter : letters) {
            if (!ids.contains(letter.id()) && !added.contains(letter.id())) {
                if (size + out.size() >= maxBytes) {
                    break;
                }
                LetterFile.append(letter, out);
                added.add(letter.id());
            }
            taken++;
        }
        try {
            if (!added.isEmpty()) {
                write(out);
            }
        } catch (IOException e) {
            return pause("they cannot be written to %s: %s. Make room on that disk.".formatted(file, e.getMessage()));
        }
        ids.addAll(added);
        letters.subList(0, taken).forEach(this::logFirstOfRule);
        letters.subList(0, taken).clear();
        if (!letters.isEmpty()) {
            return pause("they have reached deadLetters.maxSize. Mend the cause and run millrace dead-letters --retry,"
                    + " or raise the limit.");
        }
        if (paused) {
            LOG.info("{} has room for dead letters again, and goes on", lane);
            paused = false;
        }
        return true;
    }

    private void write(ByteWriter records) throws IOException {
        if (channel == null) {
            channel = FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
            try (FileChannel folder = FileChannel.open(requireNonNull(file.getParent()))) {
                folder.force(true);
            }
        }
        channel.truncate(size);
        ByteBuffer buffer = ByteBuffer.wrap(records.array(), 0, records.size());
        while (buffer.hasRemaining()) {
            channel.write(buffer, size + buffer.position());
        }
        channel.force(false);
        size += records.size();
    }

    private boolean pause(String why) {
        if (!paused) {
            LOG.error("{} is paused, because its dead letters are full: {}", lane, why);
            paused = true;
        }
        return false;
    }

    private void logFirstOfRule(DeadLetter letter) {
        if (loggedRules.add(letter.rule())) {
            LOG.warn(
                    "rule {} made a dead letter, and further ones are only counted: {} (millrace dead-letters lists them)",
                    letter.rule(),
                    letter.reason());
        }
    }

    @Override
    public void close() {
        CloseHelper.quietClose(channel);
    }
}
