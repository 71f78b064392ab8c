package io.millrace.sinks.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.StoredChange;
import io.millrace.engine.error.StoredFormat;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.file.SmallFiles;
import io.millrace.engine.write.DeferringSink.Refusal;
import io.millrace.engine.write.Write;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The changes of the messages that wait, a file each, so that one which is then refused can become a dead letter. They have
 * columns that the messages hide, so they are kept apart from the {@link DeliveryState}, which is copied to Redis for a
 * standby. Its sink's caller owns it.
 */
final class WaitingChanges {
    private static final Logger LOG = LoggerFactory.getLogger(WaitingChanges.class);
    private static final int FORMAT = 1;
    private static final long MAX_BYTES = 64L << 20;
    private static final String REFUSED = ".refused";

    private final Path folder;
    private final Path refusedBodies;

    /** The sizes of the files of those that wait, by name. */
    private final Map<String, Long> waiting = new HashMap<>();

    private final Set<String> refused = new TreeSet<>();
    private long sizeBytes;

    /** Finds what an earlier run has left beside that file. */
    WaitingChanges(Path progressFile) {
        folder = progressFile.resolveSibling(progressFile.getFileName() + "-waiting");
        refusedBodies = progressFile.resolveSibling(progressFile.getFileName() + "-refused.jsonl");
        for (File file : Objects.requireNonNullElse(folder.toFile().listFiles(), new File[0])) {
            if (file.getName().endsWith(REFUSED)) {
                refused.add(file.getName());
            } else {
                waiting.put(file.getName(), file.length());
                sizeBytes += file.length();
            }
        }
    }

    private static String nameOf(WebhookMessage message) {
        return WebhookMessage.digest(
                message.id(), message.version(), Integer.toString(Arrays.hashCode(message.body())));
    }

    /** Keeps the change of a message that is about to wait, unless that would pass the bound. */
    void keep(WebhookMessage message, Write write) {
        String name = nameOf(message);
        byte[] bytes = encode(new Refusal(write.change(), write.rule(), ""));
        if (!waiting.containsKey(name) && sizeBytes + bytes.length <= MAX_BYTES) {
            onDisk(() -> Files.write(Files.createDirectories(folder).resolve(name), bytes));
            waiting.put(name, (long) bytes.length);
            sizeBytes += bytes.length;
        }
    }

    /** Deletes the changes of all messages but those. */
    void retain(Stream<WebhookMessage> messages) {
        if (waiting.isEmpty()) {
            return;
        }

        Set<String> needed = messages.map(WaitingChanges::nameOf).collect(Collectors.toSet());
        for (String name : List.copyOf(waiting.keySet())) {
            if (!needed.contains(name)) {
                onDisk(() -> Files.deleteIfExists(folder.resolve(name)));
                sizeBytes -= Objects.requireNonNull(waiting.remove(name));
            }
        }
    }

    /** Holds the refusal for {@link #handOver}. Without its change, as after a takeover, only the body can be kept. */
    void refuse(WebhookMessage message, String reason) {
        String name = nameOf(message);
        Refusal kept = waiting.containsKey(name) ? read(name) : null;
        if (kept != null) {
            byte[] bytes = encode(new Refusal(kept.change(), kept.rule(), reason));
            onDisk(() -> SmallFiles.replaceDurably(folder.resolve(name + REFUSED), bytes));
            refused.add(name + REFUSED);
            return;
        }

        onDisk(() -> Files.writeString(refusedBodies, new String(message.body(), UTF_8) + "\n", CREATE, APPEND));
        LOG.error(
                "a message that had waited for maxRate was refused. Its change is not on this machine, so it is kept in {},"
                        + " and not as a dead letter. {}",
                refusedBodies,
                reason);
    }

    /** Offers the refusals, oldest first, and deletes them if the keeper has stored them. */
    void handOver(Predicate<List<Refusal>> keeper) {
        if (refused.isEmpty()) {
            return;
        }

        List<Refusal> refusals = new ArrayList<>();
        refused.forEach(name -> Stream.ofNullable(read(name)).forEach(refusals::add));
        refusals.sort(Comparator.comparingLong(refusal -> refusal.change().version()));
        if (keeper.test(refusals)) {
            for (String name : List.copyOf(refused)) {
                onDisk(() -> Files.deleteIfExists(folder.resolve(name)));
                refused.remove(name);
            }
        }
    }

    private static byte[] encode(Refusal refusal) {
        byte[] rest = new ByteWriter(1024)
                .putString(refusal.rule())
                .putString(refusal.reason())
                .put(StoredChange.encode(refusal.change()))
                .toArray();
        return new ByteWriter(rest.length + 2 * Long.BYTES)
                .putLong(FORMAT)
                .putLong(checksum(rest, 0))
                .put(rest)
                .toArray();
    }

    /** Null if it is gone or damaged, as a power cut can leave it. */
    private @Nullable Refusal read(String name) {
        Path file = folder.resolve(name);
        byte[] bytes;
        try {
            bytes = Files.readAllBytes(file);
        } catch (IOException e) {
            LOG.warn("{} cannot be read: {}", file, e.toString());
            return null;
        }

        ByteReader in = new ByteReader().wrap(bytes);
        if (bytes.length > 2 * Long.BYTES) {
            long format = in.i64();
            if (in.i64() == checksum(bytes, in.position())) {
                StoredFormat.refuseNewer(file, format, FORMAT);
                String rule = in.string();
                String reason = in.string();
                return new Refusal(StoredChange.decode(in.bytes(in.remaining())), rule, reason);
            }
        }
        LOG.warn("{} is damaged. Check its disk.", file);
        return null;
    }

    private static long checksum(byte[] bytes, int from) {
        CRC32C crc = new CRC32C();
        crc.update(bytes, from, bytes.length - from);
        return crc.getValue();
    }

    private interface FileChange {
        void run() throws IOException;
    }

    private void onDisk(FileChange change) {
        try {
            change.run();
        } catch (IOException e) {
            throw new UnavailableException(folder + " cannot be changed: " + e + ". Check that its disk has room.", e);
        }
    }
}
