package io.millrace.engine.mysql.replication;

import io.millrace.engine.binlog.Event;
import io.millrace.engine.binlog.EventType;
import io.millrace.engine.binlog.GtidEvent;
import io.millrace.engine.binlog.OversizedEventException;
import io.millrace.engine.binlog.QueryEvent;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.engine.mysql.position.BinlogPosition;
import io.millrace.engine.mysql.position.GtidAccumulator;
import io.millrace.engine.mysql.position.GtidSet;
import io.millrace.engine.sql.LoggedStatement;
import io.millrace.engine.sql.SchemaChange;
import io.millrace.engine.sql.TableName;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads a binlog ahead of the binlog reader, to find the last DDL on each table. The binlog reader's thread owns it. */
final class DdlScan {
    private final boolean ignoresCase;
    /** A database has an empty table name. */
    private final Map<TableName, BinlogPosition> lastChanges = new HashMap<>();

    private final Map<String, BinlogPosition> droppedDatabases = new HashMap<>();
    private BinlogPosition end;

    DdlScan(BinlogPosition start, boolean ignoresCase) {
        end = start;
        this.ignoresCase = ignoresCase;
    }

    BinlogPosition end() {
        return end;
    }

    Set<TableName> changed() {
        return lastChanges.keySet();
    }

    /** Just after the last DDL on it that follows the position; null if there is none. */
    @Nullable
    BinlogPosition lastChange(TableName name, BinlogPosition after) {
        TableName key = folded(name);
        return Stream.of(lastChanges.get(key), droppedDatabases.get(key.db()))
                .filter(position -> position != null && !after.includes(position))
                .findFirst()
                .orElse(null);
    }

    /** Reads on to where the server's binlog ended when it was inspected. It may use the connection up. */
    void extend(ServerInfo server, MysqlConnection connection) throws IOException {
        BinlogPosition goal = new BinlogPosition(server.id(), server.newestFile(), server.endOffset(), GtidSet.EMPTY);
        if (end.includes(goal)) {
            return;
        }
        BinlogDump dump = new ResumePoint(server, end, false).open(connection, BinlogDump.probeReplicaId());
        GtidAccumulator gtids = GtidAccumulator.of(end.gtids());
        GtidEvent gtidEvent = new GtidEvent();
        while (!new BinlogPosition(server.id(), dump.file(), dump.end(), GtidSet.EMPTY).includes(goal)) {
            Event event = dump.next();
            int type = event.type();
            if (GtidEvent.isOne(type)) {
                gtidEvent.read(event);
                gtids = gtids.plus(gtidEvent.gtid());
            } else if (type == EventType.MARIADB_COMPRESSED_QUERY
                    || (type == EventType.QUERY && !QueryEvent.isBegin(event))) {
                note(event, server.mariaDb(), new BinlogPosition(server.id(), dump.file(), dump.end(), gtids.toSet()));
            }
        }
        end = new BinlogPosition(server.id(), dump.file(), dump.end(), gtids.toSet());
    }

    private void note(Event event, boolean mariaDb, BinlogPosition position) throws IOException {
        QueryEvent query;
        try {
            query = QueryEvent.read(event);
        } catch (UncheckedIOException e) {
            throw e.getCause();
        } catch (OversizedEventException e) {
            // The binlog reader stops at it, or has been told to skip it.
            return;
        }
        for (SchemaChange change : changesOf(query, mariaDb)) {
            redefinedBy(change).forEach(name -> note(name, position));
            if (change instanceof SchemaChange.CreateDatabase create && !create.ifNotExists()) {
                note(new TableName(create.db(), ""), position);
            } else if (change instanceof SchemaChange.AlterDatabase alter) {
                note(new TableName(alter.db(), ""), position);
            } else if (change instanceof SchemaChange.DropDatabase drop) {
                droppedDatabases.put(folded(new TableName(drop.db(), "")).db(), position);
            }
        }
    }

    /** The tables that may have other columns after that statement. A database that it drops has an empty table name. */
    static List<TableName> redefinedBy(QueryEvent query, boolean mariaDb) {
        return changesOf(query, mariaDb).stream()
                .flatMap(change -> redefinedBy(change).stream())
                .toList();
    }

    /** IF NOT EXISTS changes nothing that was there before it, and applications repeat it at every start. */
    private static List<TableName> redefinedBy(SchemaChange change) {
        if (change instanceof SchemaChange.CreateTable create && !create.ifNotExists()) {
            return List.of(create.table());
        } else if (change instanceof SchemaChange.CopyTable copy && !copy.ifNotExists()) {
            return List.of(copy.table());
        } else if (change instanceof SchemaChange.AlterTable alter && !alter.keepsRows()) {
            return List.of(alter.table());
        } else if (change instanceof SchemaChange.RenameTable rename) {
            return List.of(rename.from(), rename.to());
        } else if (change instanceof SchemaChange.DropTable drop) {
            return List.of(drop.table());
        }
        return change instanceof SchemaChange.DropDatabase drop ? List.of(new TableName(drop.db(), "")) : List.of();
    }

    private static List<SchemaChange> changesOf(QueryEvent query, boolean mariaDb) {
        LoggedStatement statement = LoggedStatement.of(query.sql(), query.db(), query.sqlMode());
        return statement instanceof LoggedStatement.Ddl || statement instanceof LoggedStatement.CreateAs
                ? SchemaChange.of(query.sql(), query.db(), query.sqlMode(), mariaDb)
                : List.of();
    }

    private void note(TableName name, BinlogPosition position) {
        lastChanges.put(folded(name), position);
    }

    private TableName folded(TableName name) {
        return ignoresCase ? name.lowerCased() : name;
    }
}
