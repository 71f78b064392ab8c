package io.millrace.engine.frame;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.position.Transaction;
import java.util.List;

/**
 * A source's time as its frames tell it: none of the changes still to come is earlier. It depends on nothing but the
 * blocks, so every reading of a journal finds the same. The thread of its {@link ChangeCursor} owns it.
 */
public final class SourceTime {
    private static final long SECOND = 1_000_000;

    /** Whole seconds and the starts of short statements make honest commit times stray by this much. */
    private static final long STRAY_MICROS = 2 * SECOND;

    private static final int MAX_WITNESSES = 32;
    private static final int COMMIT_TIME_OFFSET = Frames.HEADER_BYTES + 2 * Long.BYTES;

    private final ByteReader ahead = new ByteReader();
    private final Gaps gaps;
    private long micros;
    private long beforeMicros;
    private long latestMicros;
    private long doubtedMicros;
    private boolean bridged;

    /** Goes on from that time and those gaps. */
    public SourceTime(long micros, List<Gap> gaps) {
        this.gaps = new Gaps(gaps);
        this.micros = micros;
        beforeMicros = micros;
    }

    /** The last instant that a commit time may stand for. Some servers log whole seconds. */
    public static long roundedUp(long commitMicros) {
        return commitMicros % SECOND == 0 ? commitMicros + SECOND - 1 : commitMicros;
    }

    /** Also the earliest that the transaction at hand can have been committed. */
    public long micros() {
        return micros;
    }

    /** The time before the transaction at hand, from which reading it again gives the same bounds. */
    public long beforeMicros() {
        return beforeMicros;
    }

    /** The latest that the transaction at hand can have been committed. */
    public long latestMicros() {
        return Math.max(micros, latestMicros);
    }

    /** The time that was received, if it lies within the bounds of a commit, is a closer upper bound. */
    public static long noLaterThan(Transaction transaction, long earliestMicros, long latestMicros) {
        return Math.max(earliestMicros, Math.min(latestMicros, transaction.receivedMicros()));
    }

    /** The times so far in which changes may have gone unseen, oldest first. */
    public List<Gap> gaps() {
        return gaps.list();
    }

    /** Notes that the reader has left out a change of the transaction at hand, and all before it. */
    public void leaveOut() {
        gaps.add(0, micros);
    }

    /** Notes that a journal follows which begins just where this reading has ended, so that it opens with no gap. */
    public void bridge() {
        bridged = true;
    }

    /** Notes that reading begins after that version, which is about the commit time of the last change left out. */
    void begin(long lastVersion) {
        if (lastVersion > 0) {
            gaps.assumeStart(lastVersion);
        }
    }

    void gap(long untilMicros) {
        if (!bridged) {
            gaps.add(micros, untilMicros);
        }
        bridged = false;
    }

    void clock(long clockMicros) {
        bridged = false;
        gaps.assumeStart(clockMicros);
        advance(clockMicros);
    }

    private void advance(long toMicros) {
        micros = Math.max(micros, toMicros);
    }

    void doubt(long boundMicros) {
        doubtedMicros = boundMicros;
    }

    /** Passes a frame that begins something which does not move the time. A page of a snapshot has its own bound. */
    void pass(Transaction transaction) {
        beforeMicros = micros;
        latestMicros = transaction.commitMicros();
        doubtedMicros = 0;
    }

    /** Takes in a transaction, with the frames that follow it in its block. */
    void commit(Transaction transaction, ByteReader rest) {
        long commit = transaction.commitMicros();
        beforeMicros = micros;
        bridged = false;
        long bound = doubtedMicros;
        doubtedMicros = 0;
        boolean delayed = bound != 0 && bound == transaction.receivedMicros();
        if (bound != 0 && !delayed) {
            latestMicros = bound;
            return;
        }
        if (commit % SECOND != 0) {
            latestMicros = commit;
            advance(commit);
        } else if (commit < micros - STRAY_MICROS) {
            // Whole seconds are those of a statement's start, or what its client has set, so its neighbours correct it.
            long next = leastAhead(rest);
            latestMicros = next == Long.MAX_VALUE ? transaction.receivedMicros() : roundedUp(next);
        } else {
            advance(commit > micros + STRAY_MICROS ? Math.min(commit, leastAhead(rest)) : commit);
            latestMicros = roundedUp(Math.max(commit, micros - micros % SECOND));
        }
        if (delayed) {
            // It has waited for a lock, and only what follows shows for how long at most.
            long next = leastAhead(rest);
            latestMicros = Math.max(latestMicros, next == Long.MAX_VALUE ? bound : Math.min(bound, roundedUp(next)));
        }
        gaps.seen(noLaterThan(transaction, micros, latestMicros));
    }

    /** The least believable commit time of the next transactions. Looking past the block would mean waiting. */
    private long leastAhead(ByteReader rest) {
        byte[] bytes = rest.array();
        long least = Long.MAX_VALUE;
        int witnesses = 0;
        boolean doubted = false;
        for (int at = rest.position();
                at < rest.limit() && witnesses < MAX_WITNESSES;
                at += Frames.lengthAt(bytes, at)) {
            if (bytes[at] == Frames.TRANSACTION) {
                witnesses++;
                long commit =
                        ahead.wrap(bytes, at + COMMIT_TIME_OFFSET, rest.limit()).i64();
                if (!doubted && commit > micros - SECOND) {
                    least = Math.min(least, commit);
                }
            }
            doubted = bytes[at] == Frames.DOUBT;
        }
        return least;
    }
}
