package io.millrace.engine.source;

import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.engine.mysql.ServerError;
import io.millrace.engine.position.SourcePosition;
import java.io.IOException;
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
     * crash can leave a file ending inside an event, and only asking by GTID gets past that.
     */
    private boolean byGtid() {
        if (position.file().isEmpty()) {
            return true;
        }
        if (!server.hasGtids() || position.gtids().isEmpty()) {
            return false;
        }
        return !server.mariaDb()
                || refusedBefore
                || position.serverId() != server.id()
                || position.offset() > MAX_DUMP_OFFSET
                || !server.files().contains(position.file());
    }

    Dump open(MysqlConnection connection, long replicaId) throws IOException {
        if (byGtid()) {
            connection.timeout(server.searchLimit());
            return new Dump(connection.dump(replicaId, position.gtids(), Dump.HEARTBEAT));
        }
        if (!server.files().contains(position.file())) {
            throw new ServerError(
                    Puller.CANNOT_SEND_BINLOG,
                    "its oldest file is " + server.files().get(0));
        }
        boolean reachable = position.offset() <= MAX_DUMP_OFFSET;
        Dump dump = new Dump(connection.dump(
                replicaId, position.file(), reachable ? position.offset() : Dump.FIRST_OFFSET, Dump.HEARTBEAT));
        // The request has 32 bits for the offset, so a later one is reached by reading up to it.
        while (!reachable && dump.end() < position.offset()) {
            dump.next(Integer.MAX_VALUE);
        }
        return dump;
    }
}
