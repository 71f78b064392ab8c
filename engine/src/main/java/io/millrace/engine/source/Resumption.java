package io.millrace.engine.source;

import io.millrace.engine.binlog.Event;
import io.millrace.engine.binlog.GtidEvent;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.engine.mysql.ServerError;
import io.millrace.engine.position.SourcePosition;
import java.io.IOException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Decides how a server is asked for what follows a position, and refuses one that cannot give exactly that. */
final class Resumption {
    private static final long MAX_DUMP_OFFSET = 0xFFFF_FFFFL;

    private final Server server;
    private final SourcePosition position;
    private final boolean refusedBefore;

    /** If it was refused before, the server could not read its file on from the position. */
    Resumption(Server server, SourcePosition position, boolean refusedBefore) {
        this.refusedBefore = refusedBefore;
        this.server = server;
        this.position = position;
    }

    /** Why this server is not a continuation of what was read, or null if it is. */
    @Nullable
    String mismatch() {
        if (server.hasLost(position)) {
            return "%s lacks transactions that were already journalled: its binlog now ends before %s."
                    .formatted(server.endpoint(), position);
        }
        if (position.file().isEmpty() && !server.hasGtids()) {
            return "%s has GTIDs off, and only they tell where to go on, after '%s'. Set gtid_mode = ON."
                    .formatted(server.endpoint(), position.gtids());
        }
        if (byGtid() || (server.hasGtids() && !position.gtids().isEmpty())) {
            return server.has(position.gtids())
                    ? null
                    : "%s lacks transactions that were already journalled, up to '%s'."
                            .formatted(server.endpoint(), position.gtids());
        }
        return position.serverId() == server.id()
                ? null
                : "%s is another server than the one that was read up to %s, and without GTIDs its binlog cannot be matched. A failover needs gtid_mode = ON on every host."
                        .formatted(server.endpoint(), position);
    }

    /**
     * MariaDB must search its file for a GTID, and is silent meanwhile, so its own files are read by offset. But a
     * crash can leave a file ending inside an event, and only asking by GTID gets past that. MySQL is asked by GTID
     * first, which it refuses if the file also has transactions without one.
     */
    private boolean byGtid() {
        if (position.file().isEmpty()) {
            return true;
        }
        if (!server.hasGtids() || position.gtids().isEmpty()) {
            return false;
        }
        if (!hasFile()) {
            return true;
        }
        return server.mariaDb() ? refusedBefore || position.offset() > MAX_DUMP_OFFSET : !refusedBefore;
    }

    private boolean hasFile() {
        return position.serverId() == server.id() && server.files().contains(position.file());
    }

    Dump open(MysqlConnection connection, long replicaId) throws IOException {
        if (byGtid()) {
            if (!server.mariaDb() && hasFile() && !position.file().equals(server.newestFile())) {
                requireNoAnonymousNext(replicaId);
            }
            connection.timeout(server.searchLimit());
            return new Dump(connection.dump(replicaId, position.gtids(), Dump.HEARTBEAT));
        }
        return byFile(connection, replicaId, Dump.HEARTBEAT);
    }

    /**
     * Asked by GTID, MySQL starts at the file of the first GTID that is missing, and silently passes over transactions
     * without one in the files before. Asked by file, it refuses them.
     */
    private void requireNoAnonymousNext(long replicaId) throws IOException {
        try (MysqlConnection probe = MysqlConnection.open(server.endpoint(), Dump.SILENCE_LIMIT)) {
            Dump dump = byFile(probe, replicaId, Dump.QUICK_HEARTBEAT);
            int type;
            do {
                type = dump.next(Event.MAX_BYTES).type();
            } while (!GtidEvent.isOne(type) && !dump.isHeartbeat());
        } catch (ServerError e) {
            // A file that cannot be read from there was written anew, as after a restore, and then only GTIDs count.
            if (e.code() != Refusals.CANNOT_SEND_BINLOG || Refusals.isOfAnonymous(e)) {
                throw e;
            }
        }
    }

    private Dump byFile(MysqlConnection connection, long replicaId, Duration heartbeat) throws IOException {
        if (!server.files().contains(position.file())) {
            throw new ServerError(
                    Refusals.CANNOT_SEND_BINLOG,
                    "its oldest file is " + server.files().get(0));
        }
        boolean reachable = position.offset() <= MAX_DUMP_OFFSET;
        Dump dump = new Dump(connection.dump(
                replicaId, position.file(), reachable ? position.offset() : Dump.FIRST_OFFSET, heartbeat));
        // The request has 32 bits for the offset, so a later one is reached by reading up to it.
        while (!reachable && dump.end() < position.offset()) {
            dump.next(Integer.MAX_VALUE);
        }
        return dump;
    }
}
