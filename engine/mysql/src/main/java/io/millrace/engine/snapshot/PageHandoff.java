package io.millrace.engine.snapshot;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.frame.FrameWriter;
import io.millrace.engine.frame.SnapshotMark;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.mysql.position.BinlogPosition;
import io.millrace.engine.source.JournalTurns;
import io.millrace.engine.sql.TableName;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicReference;
import org.agrona.concurrent.AgentTerminationException;
import org.jspecify.annotations.Nullable;

/**
 * Where a snapshot's reader meets the binlog reader, whose thread alone writes the journal. The reader makes one request at a
 * time, and waits; the binlog reader serves it between two reads of its connection.
 */
public final class PageHandoff {
    private static final int BUSY_WAIT_MS = 1;
    private static final int IDLE_WAIT_MS = 200;

    /**
     * The journal at the moment when a watch began.
     *
     * @param epoch stays the same while no DDL can have passed since the last view
     * @param ended the watch that this one follows, which is the reader's from now on
     */
    record View(
            FollowedServer upstream,
            long epoch,
            BinlogPosition position,
            long lastVersion,
            SnapshotPlaces places,
            @Nullable ConcurrentChanges ended) {}

    /** A page that may be written once the stream has passed that position. */
    record Offer(
            View view,
            SnapshotPage page,
            SnapshotPosition from,
            boolean last,
            BinlogPosition after,
            long leastVersion) {}

    private record Request(
            TableName table,
            Set<String> virtualColumns,
            @Nullable Offer offer,
            CompletableFuture<View> reply) {}

    private final Journal journal;
    private final SnapshotQueue jobs;
    private final TurnQueue turns;
    private final AtomicReference<@Nullable Request> request = new AtomicReference<>();
    private volatile boolean active;
    private volatile boolean stopped;
    private volatile boolean endDue;
    private volatile @Nullable FollowedServer upstream;

    // The binlog reader's own.
    private @Nullable FrameWriter writer;
    private @Nullable PageWriter pages;
    private @Nullable ConcurrentChanges watch;
    private long epoch;

    PageHandoff(Journal journal, SnapshotQueue jobs) {
        this.journal = journal;
        this.jobs = jobs;
        turns = new TurnQueue(journal.source());
    }

    /** For those who write other pages than a snapshot's. */
    public JournalTurns turns() {
        return turns;
    }

    TurnQueue turnQueue() {
        return turns;
    }

    /** What a new journal begins with, so that even the progress before the first page tells of a snapshot that is due. */
    public SnapshotMark firstMark() {
        return new SnapshotMark(jobs.hasSnapshots(), new byte[0]);
    }

    /** The binlog reader has a new connection. */
    public void connected(FollowedServer server, FrameWriter journalWriter) {
        writer = journalWriter;
        pages = new PageWriter(journalWriter, journal, jobs);
        setWatch(null);
        upstream = server;
        turns.connected();
    }

    /** The binlog reader has no connection any more. */
    public void disconnected() {
        turns.disconnected();
    }

    /** How long the binlog reader may wait for its server before it calls {@link #serve} again. */
    public int patienceMs() {
        return turns.patienceMs(active ? BUSY_WAIT_MS : IDLE_WAIT_MS);
    }

    /**
     * Gives the turns that are due, and does what the reader asks if the stream has come far enough. The binlog reader calls it.
     *
     * @param file with the offset, how far the binlog reader has read
     * @param beforePage brings the journal's position up to there
     */
    public void serve(String file, long offset, Runnable beforePage) {
        servePage(file, offset, beforePage);
        turns.serve(requireNonNull(upstream), file, offset, requireNonNull(writer), beforePage);
    }

    private void servePage(String file, long offset, Runnable beforePage) {
        Request asked = request.get();
        if (asked == null) {
            if (!active && watch != null) {
                setWatch(null);
            }
            if (endDue && requireNonNull(writer).snapshotMark().isUnderWay()) {
                requireNonNull(pages).end();
            }
            return;
        }
        Offer offer = asked.offer();
        FollowedServer server = requireNonNull(upstream);
        if (watch == null || watch.isBroken() || !watch.table().equals(asked.table())) {
            epoch++;
        } else if (offer != null && offer.view().epoch() == epoch) {
            if (!server.at(file, offset).includes(offer.after())) {
                return;
            }
            if (watch.agreesWith(offer.page().encoder.layout())) {
                beforePage.run();
                requireNonNull(pages).write(offer.page(), watch, offer.from(), offer.last(), offer.leastVersion());
            }
        }
        ConcurrentChanges ended = watch;
        setWatch(new ConcurrentChanges(asked.table(), asked.virtualColumns()));
        FrameWriter out = requireNonNull(writer);
        request.set(null);
        asked.reply()
                .complete(new View(
                        server,
                        epoch,
                        BinlogPosition.of(out.position()),
                        out.lastVersion(),
                        SnapshotPlaces.read(out.snapshotMark().place()),
                        ended));
    }

    private void setWatch(@Nullable ConcurrentChanges next) {
        watch = next;
        requireNonNull(writer).watch(next);
    }

    /** The server that the binlog reader last connected to. Any thread may ask. */
    @Nullable
    FollowedServer upstream() {
        return upstream;
    }

    /** Has the page written as far as it can be, if there is one, and a new watch begun. The view tells how far. */
    View exchange(TableName table, Set<String> virtualColumns, @Nullable Offer offer) {
        CompletableFuture<View> reply = new CompletableFuture<>();
        endDue = false;
        active = true;
        request.set(new Request(table, virtualColumns, offer, reply));
        if (stopped) {
            stop();
        }
        try {
            return reply.join();
        } catch (CompletionException e) {
            throw new AgentTerminationException(e);
        }
    }

    /** Ends the watch, which frees the binlog reader. */
    void rest(boolean allRead) {
        active = false;
        endDue = allRead;
    }

    /** Ends the reader's wait. Any thread may call it. */
    void stop() {
        stopped = true;
        Request asked = request.get();
        if (asked != null) {
            asked.reply().completeExceptionally(new AgentTerminationException());
        }
    }
}
