package io.millrace.engine.journal;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.frame.FrameWriter;
import io.millrace.engine.frame.SnapshotMark;
import io.millrace.engine.frame.StreamCheckpoint;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourceKind;
import io.millrace.engine.position.SourcePosition;
import io.millrace.engine.position.SourceProgress;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Clock;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/**
 * One source's journal. The binlog reader's thread writes, each lane's reader follows, and any thread may call the
 * rest. The caller holds the lock of the folder.
 */
public final class Journal implements SourceHistory, AutoCloseable {

    /** By then the kernel has written a finished segment back by itself, and forcing it costs nothing. */
    private static final long FORCE_AFTER_MS = 40_000;

    private final String source;
    private final Path directory;
    private final JournalSettings settings;
    private final Clock clock;
    private final SourceClock sourceClock;
    private final JournalSpace space;
    private final Segments segments;
    private final Lookbacks lookbacks;
    private final List<Runnable> listeners = new CopyOnWriteArrayList<>();
    private final AtomicLong written = new AtomicLong();
    private JournalRecovery.@Nullable Result recovered;
    private volatile long committedSequence;
    private volatile @Nullable JournalAppender appender;
    private volatile boolean inherited;
    private long forcedSequence;

    private Journal(
            String source,
            Path directory,
            JournalSettings settings,
            Clock clock,
            DiskBudget budget,
            LongSupplier freeDiskBytes)
            throws IOException {
        this.source = source;
        this.directory = Files.createDirectories(directory);
        this.settings = settings;
        this.clock = clock;
        sourceClock = new SourceClock(clock);
        JournalRecovery.Result found = JournalRecovery.run(directory);
        recovered = found;
        List<Segment> list = found == null ? List.of() : found.segments();
        committedSequence = found == null ? 0 : found.lastSequence();
        written.set(found == null ? 0 : found.totalBytes());
        segments = new Segments(list);
        lookbacks = new Lookbacks(source, directory, settings.maxSizeBytes());
        space = new JournalSpace(this, budget, freeDiskBytes);
        budget.add(space);
    }

    /** Opens the folder, and drops whatever follows its last whole transaction. */
    public static Journal open(String source, Path directory, JournalSettings settings, Clock clock) {
        return open(source, directory, settings, clock, new DiskBudget(freeBytes -> false));
    }

    /** The same for one that shares its disk with the budget's other journals. */
    public static Journal open(
            String source, Path directory, JournalSettings settings, Clock clock, DiskBudget budget) {
        return open(source, directory, settings, clock, budget, directory.toFile()::getUsableSpace);
    }

    static Journal open(
            String source,
            Path directory,
            JournalSettings settings,
            Clock clock,
            DiskBudget budget,
            LongSupplier freeDiskBytes) {
        try {
            return new Journal(source, directory, settings, clock, budget, freeDiskBytes);
        } catch (IOException e) {
            throw new MillraceException(
                    "The journal in %s cannot be opened: %s. Check the folder's permissions, and that its disk has room."
                            .formatted(directory, e),
                    e);
        }
    }

    /** Says that it begins where an earlier one did if a reader has no progress, so that such a one misses nothing. */
    public void inherit() {
        inherited = true;
    }

    boolean isInherited() {
        return inherited;
    }

    /** Whether nothing has been written yet, not even where the source begins. */
    @Override
    public boolean isEmpty() {
        return committedSequence == 0;
    }

    /**
     * The writer of a journal that is not empty. It has begun a new segment.
     *
     * @param pause waits a moment while the journal is full, or throws to give up
     */
    public FrameWriter resume(Runnable pause) {
        JournalRecovery.Result found = requireNonNull(recovered);
        recovered = null;
        FrameWriter writer = found.writer().newWriter(newAppender(found.lastSequence(), found.totalBytes(), pause));
        writer.tick();
        return writer;
    }

    /** The writer of an empty journal, whose first change will come after that version and position. */
    public FrameWriter begin(
            long lastVersion, SourcePosition position, boolean continued, SnapshotMark snapshot, Runnable pause) {
        String id = UUID.randomUUID().toString();
        // Each lane's progress has the id of every journal of alerts, of which there may be hundreds.
        id = SourceKind.of(source) == SourceKind.DERIVED ? id.substring(id.length() - 12) : id;
        StreamCheckpoint first = new StreamCheckpoint(source, id, 0, lastVersion, position, continued);
        FrameWriter writer = new FrameWriter(first, newAppender(0, 0, pause));
        writer.adopt(snapshot);
        writer.tick();
        return writer;
    }

    private JournalAppender newAppender(long lastSequence, long totalBytes, Runnable pause) {
        JournalAppender made = new JournalAppender(this, lastSequence, totalBytes, this::publish, pause);
        appender = made;
        return made;
    }

    private void publish(long sequence) {
        committedSequence = sequence;
        listeners.forEach(Runnable::run);
    }

    /** Has the binlog reader's thread call the listener whenever there is more to read. */
    public void onCommit(Runnable listener) {
        listeners.add(listener);
    }

    public RetentionHold newHold() {
        return segments.newHold(false);
    }

    /** One that keeps segments past {@code retain}, but not past the journal's room, so that it never pauses the source. */
    public RetentionHold newSoftHold() {
        return segments.newHold(true);
    }

    /** Ends a hold for good. */
    public void release(RetentionHold hold) {
        segments.release(hold);
    }

    /**
     * A reader of a journal that is not empty. It starts at or before the progress if the journal reaches back that
     * far, and otherwise as early as it can: see {@link JournalReader#start}.
     */
    public JournalReader read(RetentionHold hold, @Nullable SourceProgress progress) {
        return new JournalReader(this, hold, segments.holdFrom(hold, progress));
    }

    /** The progress at which a journal that is not empty begins now. */
    public SourceProgress beginning() {
        StreamCheckpoint oldest = segments.oldest().checkpoint();
        return new SourceProgress(oldest.journalId(), oldest.lastVersion(), oldest.position(), null, 0);
    }

    /** The earliest of those readers' progress in it, or its {@link #beginning} if one has none. It must not be empty. */
    public SourceProgress earliestOf(List<Progress> readers) {
        if (readers.stream().anyMatch(reader -> reader.of(source) == null)) {
            return beginning();
        }
        return readers.stream()
                .flatMap(reader -> Stream.ofNullable(reader.of(source)))
                .reduce((earliest, next) -> next.includes(earliest) ? earliest : next)
                .orElseGet(this::beginning);
    }

    /** Whether it has, or is yet to get, all that follows the progress. That is not known of an empty one, which says no. */
    public boolean reaches(SourceProgress progress) {
        return !isEmpty() && segments.oldest().startsBy(progress);
    }

    /** The progress of a lane that has taken all that a journal, which is not empty, holds now. It reads the newest segment. */
    public SourceProgress end() {
        ChangeCursor cursor = new ChangeCursor((name, db, table) -> false, null);
        ChangeView view = new ChangeView();
        byte[] entry = new byte[JournalReader.MAX_ENTRY_BYTES];
        RetentionHold hold = newHold();
        try (JournalReader reader = readNewest(hold)) {
            for (long sequence = 0, last = committedSequence; sequence < last; ) {
                sequence = reader.read(entry, 0);
                if (reader.show(cursor) > 0) {
                    cursor.next(view);
                }
            }
        } finally {
            release(hold);
        }
        return cursor.transaction().progressAt(cursor.version());
    }

    JournalReader readNewest(RetentionHold hold) {
        return new JournalReader(this, hold, segments.holdNewest(hold));
    }

    /** A reader that starts at least that long before the entry with that sequence, or else as early as it can. */
    JournalReader readBefore(RetentionHold hold, long sequence, long backMicros) {
        return new JournalReader(this, hold, segments.holdBefore(hold, sequence, backMicros));
    }

    /** What the source logged before it begins. */
    public Lookbacks lookbacks() {
        return lookbacks;
    }

    /** Deletes what has outlived {@code retain} or its room, and makes finished segments durable. One thread calls it now and then. */
    public void tidy() {
        long nowMs = clock.millis();
        segments.deleteFinishedBy(nowMs - settings.retain().toMillis());
        lookbacks.deleteWrittenBy(nowMs - settings.retain().toMillis());
        space.trim();
        List<Segment> all = segments.all();
        for (int i = 0; i + 1 < all.size(); i++) {
            Segment segment = all.get(i);
            if (segment.firstSequence() > forcedSequence && all.get(i + 1).createdMs() < nowMs - FORCE_AFTER_MS) {
                force(segment.file());
                forcedSequence = segment.firstSequence();
            }
        }
    }

    /** Deletes one thing that no reader needs, of any journal on its budget, because something else lacks room. */
    public void freeDisk() {
        space.reclaim();
    }

    /** Whether its writer waits until a reader lets go of some of it. */
    public boolean isFull() {
        return space.isShort();
    }

    private static void force(Path file) {
        try (FileChannel channel = FileChannel.open(file)) {
            channel.force(false);
        } catch (NoSuchFileException e) {
            // The binlog reader needed its room.
        } catch (IOException e) {
            throw new MillraceException(
                    "The disk did not take " + file + ": " + e.getMessage() + ". Check the disk.", e);
        }
    }

    @Override
    public boolean hasEntries() {
        return committedSequence() > 0;
    }

    @Override
    public HistoryScan scan(@Nullable SourceProgress after, ChangeCursor.Filter filter) {
        return new JournalScan(this, after, filter);
    }

    @Override
    public String source() {
        return source;
    }

    public Path directory() {
        return directory;
    }

    public SourceClock sourceClock() {
        return sourceClock;
    }

    /** The last entry that a reader may see. */
    public long committedSequence() {
        return committedSequence;
    }

    /** All that it has ever taken. */
    public long writtenBytes() {
        return written.get();
    }

    public JournalUse use() {
        return space.use();
    }

    AtomicLong written() {
        return written;
    }

    JournalSpace space() {
        return space;
    }

    Segments segments() {
        return segments;
    }

    JournalSettings settings() {
        return settings;
    }

    Clock clock() {
        return clock;
    }

    @Override
    public void close() {
        CloseHelper.close(appender);
    }
}
