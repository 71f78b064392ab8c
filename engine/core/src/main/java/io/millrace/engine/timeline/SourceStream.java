package io.millrace.engine.timeline;

import io.millrace.engine.change.Aim;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.frame.Gap;
import io.millrace.engine.frame.SourceTime;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.position.Transaction;
import io.millrace.engine.schema.TableSchema;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One source in a timeline: its time, and its next change once that is known. The timeline's thread owns it. */
final class SourceStream implements Comparable<SourceStream>, AutoCloseable {
    private final String source;
    private final int rank;
    private final Feed feed;
    private final boolean snapshots;
    private final @Nullable SourceProgress start;
    private final long startMicros;
    private final SourceTime time;
    private final ChangeCursor cursor;
    private final ChangeView change = new ChangeView();
    private boolean hasChange;
    private boolean inBlock;
    private CommitTime moment = new CommitTime(0, 0);

    /**
     * How it is read.
     *
     * @param feed given the time that the cursor keeps
     * @param resumes whether that begins at the place, if there is one, and not before
     */
    record Reading(Function<SourceTime, Feed> feed, boolean resumes) {}

    /** The rank is the source's place in the order of names. */
    SourceStream(
            String source,
            int rank,
            Reading reading,
            ChangeCursor.Filter filter,
            boolean snapshots,
            TimelinePosition from) {
        this.source = source;
        this.rank = rank;
        this.snapshots = snapshots;
        start = from.progress().of(source);
        startMicros = from.clocks().getOrDefault(source, 0L);
        SourceProgress taken = reading.resumes() ? start : null;
        time = taken == null
                ? new SourceTime(0, Gap.UNKNOWN)
                : new SourceTime(startMicros, from.gaps().getOrDefault(source, List.of()));
        cursor = new ChangeCursor(new TablesOnly(filter, time), taken, time);
        feed = reading.feed().apply(time);
    }

    private record TablesOnly(ChangeCursor.Filter filter, SourceTime time) implements ChangeCursor.Filter {
        @Override
        public boolean wants(String source, String db, String table) {
            return !table.isEmpty() && filter.wants(source, db, table);
        }

        /** An aim names only rules. */
        @Override
        public boolean wantsAimed(Aim aim, boolean tableWanted) {
            return false;
        }

        @Override
        public boolean passesUnknownColumns(TableSchema schema) {
            time.leaveOut();
            return filter.passesUnknownColumns(schema);
        }
    }

    String source() {
        return source;
    }

    /** The earliest that its next change can be. */
    long micros() {
        return time.micros();
    }

    @Override
    public int compareTo(SourceStream other) {
        int byTime = Long.compare(micros(), other.micros());
        return byTime != 0 ? byTime : Integer.compare(rank, other.rank);
    }

    boolean hasChange() {
        return hasChange;
    }

    boolean isInBlock() {
        return inBlock;
    }

    /** False if there is no further block for now. */
    boolean load() {
        inBlock = feed.load(cursor);
        return inBlock;
    }

    /** Reads on to the next change, or to the end of the block. */
    void seek() {
        while (cursor.next(change)) {
            if (feed.admits(change) && (snapshots || !change.transaction().isSnapshot())) {
                hasChange = true;
                return;
            }
        }
        inBlock = false;
        change.release();
        cursor.release();
    }

    void take() {
        hasChange = false;
    }

    ChangeView change() {
        return change;
    }

    List<Gap> gaps() {
        return time.gaps();
    }

    CommitTime moment() {
        if (moment.earliestMicros() != time.micros()
                || moment.latestMicros() != time.latestMicros()
                || moment.beforeStart() != feed.isBeforeStart()) {
            moment = new CommitTime(time.micros(), time.latestMicros(), feed.isBeforeStart());
        }
        return moment;
    }

    /** Adds where it stands, just before the change that it has not given yet, if it stands anywhere. */
    void addPlace(Map<String, SourceProgress> progress, Map<String, Long> clocks) {
        boolean begun = feed.hasBegun() && !(inBlock && feed.isBeforeStart());
        if (cursor.hasStarted() && !cursor.isBehindStart() && begun) {
            Transaction transaction = cursor.transaction();
            long version = hasChange ? cursor.version() - 1 : cursor.version();
            progress.put(source, transaction.progressAt(version));
            clocks.put(source, version < transaction.lastVersion() ? time.beforeMicros() : time.micros());
        } else if (start != null) {
            progress.put(source, start);
            clocks.put(source, startMicros);
        }
    }

    void release(TimelinePosition place) {
        SourceProgress progress = place.progress().of(source);
        if (progress != null) {
            feed.release(progress);
        }
    }

    @Override
    public void close() {
        feed.close();
    }
}
