package io.millrace.engine.mysql.replication;

import io.millrace.engine.binlog.Event;
import io.millrace.engine.binlog.EventType;
import io.millrace.engine.binlog.GtidEvent;
import io.millrace.engine.binlog.RowsEvent;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.engine.mysql.position.BinlogPosition;
import io.millrace.engine.mysql.position.GtidAccumulator;
import io.millrace.engine.mysql.position.GtidSet;
import java.io.IOException;

/** Turns a source's {@code start} into a position, with the GTIDs before it. */
final class StartFinder {

    private final ServerInfo server;
    private final MysqlConnection connection;
    private final long replicaId;
    private long passedMicros;

    /** It may use the connection up. */
    StartFinder(ServerInfo server, MysqlConnection connection, long replicaId) {
        this.server = server;
        this.connection = connection;
        this.replicaId = replicaId;
    }

    BinlogPosition find(Start start) throws IOException {
        if (start instanceof Start.AfterGtids after) {
            if (!server.hasGtids()) {
                throw new MillraceException(server.endpoint()
                        + " has GTIDs off, so start cannot be a GTID set. Give FILE:POS, or set gtid_mode = ON.");
            }
            return new BinlogPosition(server.id(), "", 0, after.gtids());
        }
        if (start instanceof Start.AtFile at) {
            if (!server.files().contains(at.file())) {
                throw new MillraceException(
                        "%s has no binlog file %s: it has %s to %s. It may have been purged. Change start."
                                .formatted(
                                        server.endpoint(),
                                        at.file(),
                                        server.files().get(0),
                                        server.newestFile()));
            }
            return scanTo(at.file(), at.offset());
        }
        return start instanceof Start.Earliest ? scanTo(server.files().get(0), BinlogDump.FIRST_OFFSET) : latest();
    }

    /** The time of the last event before a start in a file that was found: at its head, when the file was begun. */
    long passedMicros() {
        return passedMicros;
    }

    private BinlogPosition latest() throws IOException {
        String file = server.newestFile();
        if ("OFF".equals(server.variables().get("gtid_mode"))) {
            // Its old GTIDs count again once they are switched on.
            return new BinlogPosition(server.id(), file, server.endOffset(), ServerInfo.executed(connection));
        }
        if (!server.mariaDb() && !server.executed().isEmpty()) {
            // MySQL's set and position are not read at one instant, so the set alone counts.
            return new BinlogPosition(server.id(), "", server.endOffset(), server.executed());
        }
        return scanTo(file, server.endOffset());
    }

    /** The transactions that a server counts as executed, although no file may list them. */
    static GtidSet purged(ServerInfo server, MysqlConnection connection) throws IOException {
        return server.mariaDb() || !server.variables().containsKey("gtid_mode")
                ? GtidSet.EMPTY
                : GtidSet.parse(connection.value("SELECT @@global.gtid_purged"));
    }

    /** Reads the file from its start, to learn the GTIDs and to see that a transaction starts at the offset. */
    private BinlogPosition scanTo(String file, long offset) throws IOException {
        GtidSet purged = purged(server, connection);
        BinlogDump dump =
                new BinlogDump(connection.dump(replicaId, file, BinlogDump.FIRST_OFFSET, BinlogDump.QUICK_HEARTBEAT));
        GtidAccumulator gtids = GtidAccumulator.of(GtidSet.EMPTY);
        GtidEvent gtidEvent = new GtidEvent();
        boolean pastHead = false;
        long transactionStart = 0;
        while (true) {
            Event event = dump.next();
            int type = event.type();
            boolean starts = GtidEvent.isOne(type);
            if (type == EventType.PREVIOUS_GTIDS || type == EventType.MARIADB_GTID_LIST) {
                gtids = GtidAccumulator.of(GtidEvent.before(event));
            }
            boolean ends = dump.isHeartbeat() || !dump.file().equals(file);
            long boundary = dump.isHeartbeat() ? dump.end() : dump.start();
            if (ends || (starts && boundary >= offset)) {
                if (boundary < offset && dump.isHeartbeat()) {
                    throw new MillraceException("%s of %s ends at %d, before %d. Change start."
                            .formatted(file, server.endpoint(), boundary, offset));
                }
                if (pastHead && boundary > offset && starts) {
                    throw new MillraceException(
                            "No transaction starts at %s:%d on %s. The next starts at %d: change start to that."
                                    .formatted(file, offset, server.endpoint(), boundary));
                }
                return new BinlogPosition(
                        server.id(), file, boundary, gtids.toSet().with(purged));
            }
            // Other tools store positions inside transactions. Going on from the next would lose these rows.
            if (dump.end() > offset && (RowsEvent.kindOf(type) != null || type == EventType.TRANSACTION_PAYLOAD)) {
                throw new MillraceException(
                        "No transaction starts at %s:%d on %s. It is inside the one that starts at %d: change start to that."
                                .formatted(file, offset, server.endpoint(), transactionStart));
            }
            if (event.seconds() != 0) {
                passedMicros = event.seconds() * 1_000_000;
            }
            if (starts) {
                transactionStart = boundary;
                gtidEvent.read(event);
                gtids = gtids.plus(gtidEvent.gtid());
            }
            // Events that belong to no transaction may stand between the offset and the next transaction.
            pastHead = (pastHead || starts) && dump.end() != offset;
        }
    }
}
