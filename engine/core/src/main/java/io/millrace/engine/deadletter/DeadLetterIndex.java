package io.millrace.engine.deadletter;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.StoredChange;
import io.millrace.engine.error.MillraceException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * One lane's letters and what has become of each. The letters stay on disk, and an index of them is in memory. Anyone may
 * open one to read, which shows that moment; only the holder of the {@code dataDir} writes. One thread at a time owns it.
 */
public final class DeadLetterIndex implements AutoCloseable {
    /** A letter counts as at least this much, which bounds the index. */
    public static final int MIN_LETTER_BYTES = 1024;

    private static final int LETTER = 'L';
    private static final int STANDING = 'S';
    private static final int COPY_BYTES = 8 << 20;

    /** Many rules may fail on one large row, and each letter holds it. */
    private static final int APPEND_BYTES = 8 << 20;

    /** A letter in the index. */
    public record Entry(
            long id,
            String rule,
            String source,
            long version,
            long commitMicros,
            long offset,
            int length,
            DeadLetterState standing) {

        public int sizeBytes() {
            return Math.max(MIN_LETTER_BYTES, length);
        }
    }

    /** The open letters of one rule. */
    record Use(long letters, long bytes) {}

    private final Path path;
    private final Map<String, Use> byRule = new HashMap<>();
    private final Map<String, String> names = new HashMap<>();
    private Long2ObjectHashMap<Entry> entries = new Long2ObjectHashMap<>();
    private DeadLetterFile file;
    private long openBytes;
    private long closedBytes;
    private final AtomicLong openCount = new AtomicLong();

    private DeadLetterIndex(Path path) {
        this.path = path;
        file = new DeadLetterFile(path);
    }

    /** A file that is not there holds no letters. */
    public static DeadLetterIndex open(Path path) {
        DeadLetterIndex opened = new DeadLetterIndex(path);
        try {
            opened.file.load(opened::index);
            return opened;
        } catch (IOException e) {
            opened.close();
            throw opened.unreadable(e);
        } catch (RuntimeException e) {
            opened.close();
            throw e;
        }
    }

    private void index(long offset, byte[] record) {
        ByteReader in = new ByteReader().wrap(record);
        if (in.u8() == LETTER) {
            DeadLetter letter = DeadLetter.read(in);
            StoredChange.Place place = letter.place();
            put(new Entry(
                    letter.id(),
                    names.computeIfAbsent(letter.rule(), name -> name),
                    names.computeIfAbsent(place.source(), name -> name),
                    place.version(),
                    place.commitMicros(),
                    offset,
                    record.length,
                    DeadLetterState.WAITING));
            return;
        }
        Entry old = entries.get(in.i64());
        if (old != null) {
            put(new Entry(
                    old.id,
                    old.rule,
                    old.source,
                    old.version,
                    old.commitMicros,
                    old.offset,
                    old.length,
                    DeadLetterState.read(in)));
        }
    }

    private void put(Entry entry) {
        count(entries.remove(entry.id), -1);
        if (entry.standing.state() != DeadLetterState.State.FORGOTTEN) {
            entries.put(entry.id, entry);
            count(entry, 1);
        }
    }

    private void count(@Nullable Entry entry, int sign) {
        if (entry != null && entry.standing.isOpen()) {
            openBytes += (long) sign * entry.sizeBytes();
            openCount.addAndGet(sign);
            Use use = useOf(entry.rule);
            byRule.put(entry.rule, new Use(use.letters + sign, use.bytes + (long) sign * entry.sizeBytes()));
        } else if (entry != null) {
            closedBytes += (long) sign * entry.sizeBytes();
        }
    }

    public @Nullable Entry find(long id) {
        return entries.get(id);
    }

    /** Whether its owner has written to the file since this one was opened to read. */
    public boolean isOutdated() {
        return path.toFile().length() != file.sizeBytes();
    }

    /** Another that shows this moment. */
    public DeadLetterIndex reopen() {
        return open(path);
    }

    /** All entries, in no order. */
    public Stream<Entry> entries() {
        return entries.values().stream();
    }

    /** The open letters of those rules, or of any if none is named, in version order. */
    public List<Entry> openLetters(Set<String> rules) {
        return entries()
                .filter(entry -> entry.standing.isOpen() && (rules.isEmpty() || rules.contains(entry.rule)))
                .sorted(Comparator.comparingLong(Entry::version).thenComparingLong(Entry::offset))
                .toList();
    }

    public DeadLetter read(Entry entry) {
        try {
            return DeadLetter.read(new ByteReader().wrap(file.read(entry.offset, entry.length), 1, entry.length));
        } catch (IOException e) {
            throw unreadable(e);
        }
    }

    private MillraceException unreadable(IOException cause) {
        return new MillraceException(path + " cannot be read: " + cause + ". Check its permissions.", cause);
    }

    /** Any thread may ask. */
    long openCount() {
        return openCount.get();
    }

    Use useOf(String rule) {
        return byRule.getOrDefault(rule, new Use(0, 0));
    }

    long openBytes() {
        return openBytes;
    }

    /** Makes those letters wait, in place of any with their ids, and changes the standing of others. It is durable. */
    void write(Collection<DeadLetter> letters, Map<Long, DeadLetterState> states) throws IOException {
        ByteWriter out = new ByteWriter(0);
        for (DeadLetter letter : letters) {
            if (states.isEmpty() && out.size() >= APPEND_BYTES) {
                file.append(out, this::index);
                out.clear();
            }
            frame(letter, out);
        }
        states.forEach((id, standing) -> frame(id, standing, out));
        if (out.size() > 0) {
            file.append(out, this::index);
        }
    }

    private static void frame(DeadLetter letter, ByteWriter out) {
        DeadLetterFile.frame(out, record -> letter.write(record.putByte(LETTER)));
    }

    private static void frame(long id, DeadLetterState standing, ByteWriter out) {
        DeadLetterFile.frame(
                out, record -> standing.write(record.putByte(STANDING).putLong(id)));
    }

    /** Writes the file anew if that frees enough, with the open letters and that many bytes of the newest closed ones. */
    void compact(long keptClosedBytes) throws IOException {
        if (closedBytes <= 2 * keptClosedBytes && file.sizeBytes() <= 2 * (openBytes + keptClosedBytes)) {
            return;
        }
        Path draftPath = path.resolveSibling(path.getFileName() + ".new");
        Files.deleteIfExists(draftPath);
        DeadLetterIndex draft = new DeadLetterIndex(draftPath);
        try {
            copyTo(draft, closedBytes - keptClosedBytes);
            draft.file.replace(path);
        } catch (IOException e) {
            draft.close();
            Files.deleteIfExists(draftPath);
            throw e;
        }
        file.close();
        file = draft.file;
        entries = draft.entries;
        closedBytes = draft.closedBytes;
    }

    private void copyTo(DeadLetterIndex draft, long surplusBytes) throws IOException {
        ByteWriter out = new ByteWriter(0);
        long leftOutBytes = 0;
        for (Entry entry :
                entries().sorted(Comparator.comparingLong(Entry::offset)).toList()) {
            if (!entry.standing.isOpen() && leftOutBytes < surplusBytes) {
                leftOutBytes += entry.sizeBytes();
                continue;
            }
            byte[] record = file.read(entry.offset, entry.length);
            DeadLetterFile.frame(out, bytes -> bytes.put(record));
            if (entry.standing.state() != DeadLetterState.State.WAITING) {
                frame(entry.id, entry.standing, out);
            }
            if (out.size() >= COPY_BYTES) {
                draft.file.append(out, draft::index);
                out.clear();
            }
        }
        draft.file.append(out, draft::index);
    }

    @Override
    public void close() {
        file.close();
    }
}
