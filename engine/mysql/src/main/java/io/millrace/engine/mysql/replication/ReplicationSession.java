package io.millrace.engine.mysql.replication;

import io.millrace.engine.binlog.Event;
import io.millrace.engine.binlog.EventType;
import io.millrace.engine.binlog.GtidEvent;
import io.millrace.engine.binlog.OversizedEventException;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.frame.Blocks;
import io.millrace.engine.frame.FrameWriter;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.mysql.position.BinlogPosition;
import io.millrace.engine.snapshot.PageHandoff;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.jspecify.annotations.Nullable;

/** Moves the events of one connection into the journal. The binlog reader's thread owns it. */
final class ReplicationSession implements AutoCloseable {
    private final String source;
    private final ServerInfo server;
    private final long serverId;
    private final BinlogDump dump;
    private final FrameWriter writer;
    private final TransactionAssembler assembler;
    private final FingerprintKeeper fingerprint;
    private final RowSampler sampler;
    private boolean pulled;
    private boolean found;
    private boolean idle;
    private boolean atEnd;
    private final PageHandoff snapshots;
    private final @Nullable WatermarkEmitter watermarks;

    ReplicationSession(
            String source,
            ServerInfo server,
            BinlogDump dump,
            FrameWriter writer,
            ReadPolicy policy,
            Journal journal,
            SchemaFetcher schemaFetcher,
            PageHandoff snapshots,
            @Nullable WatermarkEmitter watermarks) {
        this.watermarks = watermarks;
        this.snapshots = snapshots;
        this.source = source;
        this.server = server;
        serverId = server.id();
        this.dump = dump;
        this.writer = writer;
        assembler = new TransactionAssembler(
                writer, policy, journal.sourceClock(), journal.directory(), schemaFetcher, watermarks);
        assembler.enter(serverId, dump.file());
        sampler = new RowSampler(writer.notes(), System.nanoTime());
        fingerprint = new FingerprintKeeper(
                writer.notes(),
                BinlogPosition.of(writer.position()),
                server,
                () -> journal.sourceClock().nowMicros() / 1_000_000);
    }

    /** Whether it keeps no time, and can be replaced by one that does without reading a transaction twice. */
    boolean canBeginKeepingTime() {
        return watermarks == null && assembler.isBetweenTransactions();
    }

    /** Waits a moment for events, lets the lanes see them and any page of a snapshot, and tells whether any came. */
    boolean pull() throws IOException {
        // The file's header has come already, and an idle server sends nothing more until its heartbeat.
        boolean first = !pulled;
        pulled = true;
        boolean heard = first ? dump.hasPending() : dump.await(snapshots.patienceMs());
        if (heard) {
            sampler.tick(System.nanoTime());
            acceptPending();
        }
        keepTime();
        snapshots.serve(dump.file(), dump.end(), this::idle);
        writer.flush();
        return heard || first;
    }

    /** Takes up to a block's worth of the events that have arrived. */
    private void acceptPending() throws IOException {
        try {
            long bytes = 0;
            do {
                bytes += accept(dump.next());
            } while (bytes < Blocks.MAX_BYTES && dump.hasPending());
        } catch (UncheckedIOException e) {
            throw e.getCause();
        } catch (UnreadableException | OversizedEventException e) {
            throw unreadable(e);
        }
    }

    ServerInfo server() {
        return server;
    }

    /** Whether the server has found the position, and sent a transaction or a heartbeat from there. */
    boolean hasFoundPosition() {
        return found;
    }

    boolean isInTransaction() {
        return !assembler.isBetweenTransactions();
    }

    /** Whether the last event was a heartbeat between two transactions. */
    boolean isIdle() {
        return idle;
    }

    /** Whether the server has said that it has no more to send. */
    boolean isAtEnd() {
        return atEnd;
    }

    private int accept(Event event) {
        idle = dump.isHeartbeat() && assembler.isBetweenTransactions();
        atEnd = idle && dump.isAtEnd();
        found = found || idle || !assembler.isBetweenTransactions();
        if (dump.enteredFile()) {
            assembler.enter(serverId, dump.file());
        } else if (dump.isHeartbeat()) {
            if (atEnd) {
                idle();
            }
        } else {
            sampler.accept(event);
            assembler.accept(event, dump.start(), dump.end());
            int type = event.type();
            if (GtidEvent.isOne(type)) {
                fingerprint.transaction(
                        dump.file(), dump.fileSeconds(), event.seconds(), type == EventType.ANONYMOUS_GTID);
            }
        }
        keepTime();
        return event.length();
    }

    private void keepTime() {
        if (watermarks != null && assembler.isBetweenTransactions()) {
            watermarks.serve(writer, dump.file(), dump.end());
        }
    }

    /** An idle source still moves to new files, and the old ones may be purged. */
    private void idle() {
        if (assembler.isBetweenTransactions()) {
            BinlogPosition position = BinlogPosition.of(writer.position());
            if (position.serverId() != serverId
                    || !position.file().equals(dump.file())
                    || position.offset() < dump.end()) {
                writer.moveTo(new BinlogPosition(serverId, dump.file(), dump.end(), position.gtids()));
            }
            if (fingerprint.idle(dump.file(), dump.fileSeconds())) {
                writer.saveNotes();
            }
            writer.tick();
        }
    }

    private MillraceException unreadable(RuntimeException cause) {
        return new MillraceException(
                "source %s stopped at the transaction %s. %s To go on without that transaction, add skip: [\"%s\"] to the source."
                        .formatted(source, assembler.transactionName(), cause.getMessage(), assembler.transactionId()),
                cause);
    }

    /** Drops the open transaction, and keeps those that were whole. */
    @Override
    public void close() {
        assembler.close();
        writer.flush();
    }
}
