package io.millrace.engine.snapshot;

import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.frame.FrameWriter;
import io.millrace.engine.mysql.position.BinlogPosition;
import io.millrace.engine.position.SourcePosition;
import io.millrace.engine.source.JournalTurns;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.agrona.concurrent.AgentTerminationException;

/** The turns that wait for a binlog reader, which serves them between two reads of its connection. Any thread may ask. */
final class TurnQueue implements JournalTurns {
    /** Nothing can wake a thread that reads a socket, so a binlog reader that expects turns looks for them this often. */
    private static final int READY_WAIT_MS = 8;

    private static final int BUSY_WAIT_MS = 1;

    /** One turn is often followed by another, so the wait stays short for that many rounds. */
    private static final int BUSY_ROUNDS = 32;

    private record Request(BinlogPosition after, Turn turn, CompletableFuture<Void> done) {}

    private final String source;
    private final Queue<Request> requests = new ConcurrentLinkedQueue<>();
    private volatile boolean connected;
    private volatile boolean expected;

    /** The binlog reader's own. */
    private int busyRounds;

    TurnQueue(String source) {
        this.source = source;
    }

    @Override
    public CompletableFuture<Void> after(SourcePosition position, Turn turn) {
        expect();
        Request request = new Request(BinlogPosition.of(position), turn, new CompletableFuture<>());
        requests.add(request);
        if (!connected && requests.remove(request)) {
            fail(request, "is not connected");
        }
        return request.done();
    }

    /** Says that turns may come from now on. Until then they cost nothing. */
    void expect() {
        expected = true;
    }

    /** How long the binlog reader may wait for its server, given how long it would otherwise. */
    int patienceMs(int otherwiseMs) {
        return expected ? Math.min(otherwiseMs, busyRounds > 0 ? BUSY_WAIT_MS : READY_WAIT_MS) : otherwiseMs;
    }

    void connected() {
        connected = true;
    }

    void disconnected() {
        connected = false;
        for (Request request = requests.poll(); request != null; request = requests.poll()) {
            fail(request, "is no longer connected");
        }
    }

    /** Gives each turn whose position has been passed, oldest first. See {@link PageHandoff#serve}. */
    void serve(FollowedServer server, String file, long offset, FrameWriter writer, Runnable catchUp) {
        if (requests.isEmpty()) {
            busyRounds = Math.max(0, busyRounds - 1);
            return;
        }
        busyRounds = BUSY_ROUNDS;
        // A copy, so that a caller who asks again at once cannot hold up the stream.
        for (Request request : requests.toArray(Request[]::new)) {
            BinlogPosition after = request.after();
            if (writer.position().includes(after)) {
                give(request, writer);
            } else if (server.at(file, offset).includes(after)) {
                catchUp.run();
                give(request, writer);
            } else if (after.serverId() != server.serverId() && after.gtids().isEmpty()) {
                fail(request, "has moved to another server");
            }
            if (request.done().isDone()) {
                requests.remove(request);
            }
        }
    }

    private static void give(Request request, FrameWriter writer) {
        writer.flush();
        boolean taken;
        try {
            taken = !request.done().isDone() && request.turn().take(writer);
        } catch (AgentTerminationException e) {
            throw e;
        } catch (RuntimeException e) {
            request.done().completeExceptionally(e);
            if (writer.isBroken()) {
                throw e;
            }
            return;
        }
        writer.flush();
        if (taken) {
            request.done().complete(null);
        }
    }

    private void fail(Request request, String why) {
        request.done().completeExceptionally(new UnavailableException("source " + source + " " + why + "."));
    }
}
