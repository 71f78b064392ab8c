package io.millrace.engine.pipeline;

import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.error.Uris;
import io.millrace.engine.position.SourcePosition;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.source.SourceGauge;
import io.millrace.engine.source.SourceRun;
import io.millrace.engine.source.TableAccess;
import io.millrace.engine.thread.Daemons;
import io.millrace.engine.thread.Futures;
import io.millrace.engine.thread.Signal;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Finds a place in one source's journal that follows all that its server has committed by now. It asks on a thread of its
 * own, for as long as the source is away. Any thread may call it.
 */
final class JournalMark implements AutoCloseable {
    private static final long POLL_NS = TimeUnit.MILLISECONDS.toNanos(10);
    private static final long RETRY_NS = TimeUnit.MILLISECONDS.toNanos(250);

    private final SourceRun source;
    private final TableAccess tables;
    private final Signal closing = new Signal();
    private final CompletableFuture<SourceProgress> found = new CompletableFuture<>();
    private volatile String failure = "";

    JournalMark(SourceRun source) {
        this.source = source;
        tables = source.newTableAccess();
        Daemons.start("wait-" + source(), this::find);
    }

    String source() {
        return source.snapshots().source();
    }

    private void find() {
        try (tables) {
            while (!found.isDone()) {
                // The source has a back-off of its own, which logins from here must not undercut.
                if (source.gauge().state() != SourceGauge.State.STREAMING) {
                    closing.await(POLL_NS);
                    continue;
                }
                try {
                    // After a reconnection the server may be another one, so its end is asked for again.
                    awaitTurn(tables.end());
                } catch (UnavailableException e) {
                    failure = String.valueOf(e.getMessage());
                    closing.await(RETRY_NS);
                }
            }
        } catch (RuntimeException e) {
            found.completeExceptionally(e);
        }
    }

    private void awaitTurn(SourcePosition end) {
        failure = "";
        CompletableFuture<Void> turn = source.turns().after(end, writer -> {
            found.complete(new SourceProgress(writer.journalId(), writer.lastVersion(), writer.position(), null, 0));
            return true;
        });
        CompletableFuture<?> unused = found.exceptionally(closed -> {
            turn.cancel(false);
            return null;
        });
        Futures.join(turn);
    }

    /**
     * Null until the journal has come that far.
     *
     * @throws MillraceException if it never will
     */
    @Nullable
    SourceProgress progress() {
        if (found.isDone()) {
            return Futures.join(found);
        }
        if (source.gauge().state() == SourceGauge.State.STOPPED) {
            throw new MillraceException("Source %s has stopped until Millrace is restarted: %s"
                    .formatted(source(), Uris.withoutSecrets(source.gauge().problem())));
        }
        return null;
    }

    /** What is awaited, and why. */
    String describe() {
        String problem = source.gauge().problem();
        String why = Uris.withoutSecrets(problem.isEmpty() ? failure : problem);
        if (why.isEmpty() && source.gauge().state() == SourceGauge.State.CONNECTING) {
            return "source " + source() + ", which is still connecting";
        }
        return "source " + source()
                + (why.isEmpty() ? ", whose journal has yet to reach the server's end" : ": " + why);
    }

    @Override
    public void close() {
        found.cancel(false);
        closing.raise();
        tables.close();
    }
}
