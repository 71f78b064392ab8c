package io.millrace.engine.lane;

import com.lmax.disruptor.RingBuffer;
import com.lmax.disruptor.Sequence;
import io.millrace.engine.frame.Blocks;
import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.journal.SourceClock;
import io.millrace.engine.position.Transaction;
import io.millrace.engine.row.PackedSchema;
import io.millrace.engine.row.RowChange;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import org.agrona.CloseHelper;
import org.agrona.concurrent.NanoClock;

/** Publishes the journals' changes into the ring, a block from each source in turn. Its own thread owns it. */
final class JournalFeeder implements RingFeeder {
    private static final int MAX_ENTRIES_PER_CYCLE = 1024;
    private static final int BACKLOG_JOURNAL_ENTRIES = 8;
    /** Each of a row's two images notes where each column lies. */
    private static final long OFFSET_BYTES_PER_COLUMN = 2L * Integer.BYTES;

    private final String name;
    private final NanoClock clock;
    private final RingBuffer<RingEvent> ring;
    private final Sequence released;
    private final List<LaneSource> followed;
    private final Function<LaneSource, JournalCursor> newCursor;
    /** One for each of the followed that it has seen. */
    private final List<JournalCursor> sources = new CopyOnWriteArrayList<>();

    private final KeySequencer sequencer;
    private final LaneMemory memory;
    private final BlockBuffer blockBuffer;
    private final LayoutMeter layouts;
    private final LargeRows.Reservation reservation;
    private int sourceIndex;
    private boolean inBlock;
    private long blockPosition;
    private long emptiedUpTo = -1;
    private long lastOfLargeBlock = -1;
    private long decodedBytes;
    /** What the entry after the cursor expands to, while it is filled and waits for the reservation; else 0. */
    private long withheldBytes;
    /** Whether the reservation is for the block that is being loaded or published. */
    private boolean blockReserved;

    private long lastReserved = -1;
    private volatile boolean starved;

    JournalFeeder(
            LaneContext lane,
            RingBuffer<RingEvent> ring,
            Sequence released,
            List<LaneSource> followed,
            Function<LaneSource, JournalCursor> newCursor,
            KeySequencer sequencer) {
        name = "reader-" + lane.id();
        clock = lane.clock();
        memory = lane.memory();
        blockBuffer = new BlockBuffer(memory.rowBytes());
        layouts = new LayoutMeter(memory.decodedBytes());
        reservation = memory.largeRows().newReservation(lane.feederSignal());
        this.ring = ring;
        this.released = released;
        this.followed = followed;
        this.newCursor = newCursor;
        this.sequencer = sequencer;
        openCursors();
    }

    private void openCursors() {
        while (sources.size() < followed.size()) {
            sources.add(newCursor.apply(followed.get(sources.size())));
        }
    }

    @Override
    public String roleName() {
        return name;
    }

    @Override
    public boolean isStarved() {
        return starved;
    }

    @Override
    public boolean holdsOthersUp(long forNs, long nowNs) {
        return reservation.holdsOthersUp(forNs, nowNs);
    }

    @Override
    public boolean hasBacklog() {
        long unreadEntries = 0;
        for (int i = 0; i < sources.size(); i++) {
            unreadEntries += sources.get(i).unreadEntries();
        }
        return unreadEntries >= BACKLOG_JOURNAL_ENTRIES;
    }

    @Override
    public boolean isNearEnd() {
        return sources.stream().allMatch(source -> source.unreadEntries() <= 1);
    }

    /** The binlog readers have stopped, so it reads on to the journals' ends. */
    @Override
    public boolean finish() {
        return sources.size() == followed.size() && sources.stream().allMatch(JournalCursor::isAtEnd);
    }

    @Override
    public SourceClock clock(int index) {
        return sources.get(index).clock();
    }

    @Override
    public int doWork() {
        emptyReleased();
        if (withheldBytes > 0) {
            return publishWithheld();
        } else if (inBlock) {
            return publish(sources.get(sourceIndex));
        } else if (!sources.isEmpty() && sources.get(sourceIndex).awaitedBytes() > 0) {
            return load(sources.get(sourceIndex));
        }
        openCursors();
        for (int i = 0; i < sources.size(); i++) {
            sourceIndex = (sourceIndex + 1) % sources.size();
            if (sources.get(sourceIndex).hasNext()) {
                return load(sources.get(sourceIndex));
            }
        }
        return 0;
    }

    private void emptyReleased() {
        for (long upTo = released.get(); emptiedUpTo < upTo; ) {
            RingEvent place = ring.get(++emptiedUpTo);
            if (emptiedUpTo <= lastOfLargeBlock) {
                // A rule thread's evaluator still points at the last row that it saw.
                place.entry().change.release();
            }
            place.entry = null;
        }
        if (!blockReserved && emptiedUpTo >= lastReserved && reservation.isHeld()) {
            reservation.release();
        }
    }

    private int load(JournalCursor source) {
        long oldest = emptiedUpTo + 1;
        boolean hasRoom = blockBuffer.makeRoom(
                oldest > ring.getCursor()
                        ? blockBuffer.head()
                        : ring.get(oldest).entry().bufferPosition);
        int frameBytes = source.awaitedBytes();
        if (starves(!hasRoom || (memory.isLarge(frameBytes) && !blockReserved && !reserve(frameBytes)))) {
            return 0;
        }
        blockPosition = blockBuffer.head();
        inBlock = source.load(blockBuffer);
        return 1;
    }

    private boolean starves(boolean now) {
        if (starved != now) {
            starved = now;
        }
        return now;
    }

    /** A ring has one large row at a time, and holds nothing while it waits, so lanes cannot deadlock. */
    private boolean reserve(long rowBytes) {
        if (emptiedUpTo < lastReserved) {
            return false;
        }
        if (reservation.isHeld()) {
            reservation.release();
        }
        blockReserved = reservation.tryAcquire(rowBytes, clock.nanoTime());
        return blockReserved;
    }

    private int publishWithheld() {
        if (starves(!reserve(withheldBytes))) {
            return 0;
        }
        withheldBytes = 0;
        lastReserved = ring.next();
        ring.publish(lastReserved);
        return 1;
    }

    /** Entries are filled before they are claimed, which a single producer may do, since only then is their count known. */
    private int publish(JournalCursor source) {
        long first = ring.getCursor() + 1;
        int room = (int) Math.min(MAX_ENTRIES_PER_CYCLE, emptiedUpTo + ring.getBufferSize() + 1 - first);
        long maxDecodedBytes = memory.decodedBytes()
                + (emptiedUpTo + 1 == first
                        ? decodedBytes
                        : ring.get(emptiedUpTo + 1).entry().decodedPosition);
        if (starves(decodedBytes >= maxDecodedBytes) || room == 0) {
            return 0;
        }
        long nowNs = clock.nanoTime();
        long sourceNowMicros = source.clock().nowMicros();
        ChangeCursor cursor = source.cursor();
        boolean pulled = source.isPulled();
        RingEntry previous = null;
        int count = 0;
        while (count < room && inBlock && decodedBytes < maxDecodedBytes) {
            RingEntry entry = new RingEntry();
            inBlock = source.next(entry.change);
            Transaction transaction = cursor.transaction();
            if (previous != null && !inBlock && isAt(previous, cursor)) {
                break;
            } else if (!inBlock && cursor.isBehindStart()) {
                break;
            } else if (!inBlock) {
                entry.change.place(transaction, cursor.version(), null);
            }
            if (previous != null && !isIn(previous, transaction)) {
                previous.passedVersion = previous.lastVersionOfTransaction;
            }
            entry.hasChange = inBlock;
            entry.rules = source.rules();
            entry.sourceIndex = sourceIndex;
            entry.passedVersion = cursor.version();
            entry.passedChanges = source.takePassed();
            entry.bufferPosition = blockPosition;
            entry.lastVersionOfTransaction = transaction.lastVersion();
            entry.pullNs = pulled ? transaction.pullNs() : 0;
            entry.journalNs = (sourceNowMicros - transaction.receivedMicros()) * 1000;
            entry.publishedNs = nowNs;
            ring.get(first + count).entry = entry;
            sequencer.link(entry, first + count, emptiedUpTo);
            if (countDecoded(entry)) {
                break;
            }
            count++;
            previous = entry;
        }
        if (count > 0) {
            ring.publish(first, ring.next(count));
            if (blockBuffer.head() - blockPosition > Blocks.MAX_BYTES) {
                lastOfLargeBlock = ring.getCursor();
            }
        }
        if (blockReserved) {
            lastReserved = ring.getCursor();
            blockReserved = inBlock;
        }
        if (!inBlock) {
            source.published();
        }
        return 1 + count;
    }

    /** Tells whether the entry is withheld, because it expands to a large row. */
    private boolean countDecoded(RingEntry entry) {
        entry.decodedPosition = decodedBytes;
        if (entry.hasChange && entry.change.hasRows()) {
            RowChange rows = entry.change.rows();
            long expandedBytes = rows.expandedBytes();
            decodedBytes +=
                    expandedBytes + OFFSET_BYTES_PER_COLUMN * rows.layout().columnCount();
            if (PackedSchema.dropsLayouts()) {
                decodedBytes += layouts.bytesOf(rows.layout(), decodedBytes);
            }
            withheldBytes = memory.isLarge(expandedBytes) ? expandedBytes : 0;
        }
        return withheldBytes > 0;
    }

    private static boolean isAt(RingEntry entry, ChangeCursor cursor) {
        return isIn(entry, cursor.transaction()) && entry.passedVersion == cursor.version();
    }

    @SuppressWarnings("ReferenceEquality") // The cursor makes one object for each transaction.
    private static boolean isIn(RingEntry entry, Transaction transaction) {
        return entry.change.transaction() == transaction;
    }

    @Override
    public void onClose() {
        reservation.release();
        CloseHelper.closeAll(sources);
    }
}
