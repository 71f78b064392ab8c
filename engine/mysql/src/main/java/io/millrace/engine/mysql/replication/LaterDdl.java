package io.millrace.engine.mysql.replication;

import io.millrace.engine.binlog.CorruptEventException;
import io.millrace.engine.binlog.Event;
import io.millrace.engine.binlog.EventInput;
import io.millrace.engine.binlog.EventType;
import io.millrace.engine.binlog.GtidEvent;
import io.millrace.engine.binlog.OversizedEventException;
import io.millrace.engine.binlog.QueryEvent;
import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.engine.mysql.position.Gtid;
import io.millrace.engine.mysql.position.GtidSet;
import io.millrace.engine.sql.TableName;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What has happened to tables in some binlog files and, after them, in a server's binlog, and which stretches of that history
 * neither has. Names are compared in lower case, which can only find too much. One thread at a time owns it.
 */
final class LaterDdl {
    private static final int BUFFER_BYTES = 256 << 10;
    private static final int SERVERS_FILES = Integer.MAX_VALUE;

    /** A server begins the next file right after it has named it. */
    private static final long ROTATION_SECONDS = 2;

    private static final Pattern MAY_REBUILD =
            Pattern.compile("(?i)\\b(ALTER|OPTIMIZE|REPAIR|TRUNCATE|(CREATE|DROP)\\b.{0,20}\\bINDEX)\\b");

    /** Where an event is: in which of the given files, by its index, and at which byte. */
    record Place(int file, long offset, long seconds) {
        boolean isAfter(Place other) {
            return file != other.file ? file > other.file : offset > other.offset;
        }
    }

    /** The history is not known from that place on, for a while. */
    record Hole(Place start, String afterFile) {}

    private record Change(Place place, String shown) {}

    /** A statement that changes no column, but may have given its table a new time of creation. */
    private record Rebuild(String sql, long firstSeconds, long lastSeconds) {}

    /** A database that is dropped has an empty table name. */
    private final Map<TableName, Change> lastChanges = new HashMap<>();

    private final List<Rebuild> rebuilds = new ArrayList<>();
    private final List<Hole> holes = new ArrayList<>();
    private final GtidEvent gtidEvent = new GtidEvent();

    /** Of the last file that was read. */
    private String name = "";

    private long serverId;
    private long begunSeconds;
    private Place end = new Place(0, 0, 0);
    private @Nullable String nextName;
    private @Nullable Gtid lastGtid;

    /** Reads the files. */
    LaterDdl(List<Path> files) throws IOException {
        for (int i = 0; i < files.size(); i++) {
            try (InputStream in = new BufferedInputStream(Files.newInputStream(files.get(i)), BUFFER_BYTES)) {
                read(i, String.valueOf(files.get(i).getFileName()), in);
            } catch (EOFException | UncheckedIOException | CorruptEventException | IndexOutOfBoundsException e) {
                // The reading of its rows reports that. Here the file ends early, which makes a hole.
                nextName = null;
            }
        }
    }

    private void read(int index, String file, InputStream in) throws IOException {
        in.skipNBytes(BinlogDump.FIRST_OFFSET);
        EventInput input = new EventInput(in);
        Event event = new Event(false);
        for (long offset = BinlogDump.FIRST_OFFSET; input.next(event); offset += event.length()) {
            if (offset == BinlogDump.FIRST_OFFSET) {
                if (index > 0 && !(nextName != null && file.contains(nextName) && follows(event))) {
                    holes.add(new Hole(end, name));
                }
                name = file;
                serverId = event.serverId();
                begunSeconds = event.seconds();
            }
            end = new Place(index, offset + event.length(), event.seconds());
            nextName = null;
            if (event.type() == EventType.ROTATE) {
                ByteReader body = event.body();
                body.skip(Long.BYTES);
                nextName = body.utf8(body.remaining());
            } else if (GtidEvent.isOne(event.type())) {
                gtidEvent.read(event);
                lastGtid = gtidEvent.gtid();
            } else {
                note(event, end, name + ":" + offset);
            }
        }
    }

    /** Whether that first event is of the file that the last one has named. */
    private boolean follows(Event format) {
        return format.serverId() == serverId && Math.abs(format.seconds() - end.seconds()) <= ROTATION_SECONDS;
    }

    /**
     * Reads on in the server's binlog, to where it ended when the server was inspected.
     *
     * @return false if nothing shows that the server has the files' transactions
     */
    boolean extend(ServerInfo server, Duration timeout) throws IOException {
        String first = nextName != null ? nextName : name;
        if (server.files().contains(first)) {
            try (MysqlConnection connection = server.upstream().connect(timeout)) {
                BinlogDump dump = open(connection, first);
                Event format = header(dump);
                boolean same = format.serverId() == serverId
                        && format.seconds() == begunSeconds
                        && server.lengths().get(server.files().indexOf(first)) >= end.offset();
                if (nextName != null ? follows(format) : same) {
                    read(dump, server, nextName != null ? "" : first, 0);
                    return true;
                }
            }
        }
        holes.add(new Hole(end, name));
        try (MysqlConnection connection = server.upstream().connect(timeout)) {
            BinlogDump dump = open(connection, server.files().get(0));
            Event format = header(dump);
            if (!hasWritten(server, format) && !hasApplied(server)) {
                return false;
            }
            read(dump, server, "", end.seconds());
            return true;
        }
    }

    private boolean hasWritten(ServerInfo server, Event oldestFormat) {
        boolean ownGtid =
                lastGtid == null || !server.ownOf(GtidSet.EMPTY.with(lastGtid)).isEmpty();
        return ownGtid && oldestFormat.serverId() == serverId && oldestFormat.seconds() >= end.seconds();
    }

    private boolean hasApplied(ServerInfo server) {
        return lastGtid != null && server.has(GtidSet.EMPTY.with(lastGtid));
    }

    private static BinlogDump open(MysqlConnection connection, String file) throws IOException {
        return new BinlogDump(connection.dump(
                BinlogDump.probeReplicaId(), file, BinlogDump.FIRST_OFFSET, BinlogDump.QUICK_HEARTBEAT));
    }

    private static Event header(BinlogDump dump) throws IOException {
        Event event;
        do {
            event = dump.next();
        } while (event.type() != EventType.FORMAT_DESCRIPTION);
        return event;
    }

    /** It passes over what the given copy of that file has, and what ended before that time. */
    private void read(BinlogDump dump, ServerInfo server, String copied, long fromSeconds) throws IOException {
        try {
            while (server.files().contains(dump.file())
                    && !(dump.file().equals(server.newestFile()) && dump.end() >= server.endOffset())) {
                Event event = dump.next();
                if (isStatement(event)
                        && !(dump.file().equals(copied) && dump.end() <= end.offset())
                        && lastSecondsOf(event) >= fromSeconds) {
                    note(event, new Place(SERVERS_FILES, 0, event.seconds()), dump.file() + ":" + dump.start());
                }
            }
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
    }

    private static boolean isStatement(Event event) {
        return event.type() == EventType.MARIADB_COMPRESSED_QUERY
                || (event.type() == EventType.QUERY && !QueryEvent.isBegin(event));
    }

    /** A statement has the time of its start, and how long it took, both in whole seconds. */
    private static long lastSecondsOf(Event statement) {
        return statement.seconds() + Math.max(0, QueryEvent.durationSeconds(statement));
    }

    private void note(Event event, Place place, String shown) {
        if (!isStatement(event)) {
            return;
        }
        long lastSeconds = lastSecondsOf(event);
        QueryEvent query;
        try {
            query = QueryEvent.read(event);
        } catch (OversizedEventException e) {
            return;
        }
        List<TableName> changed = DdlScan.redefinedBy(query, event.isMariaDb());
        changed.forEach(table -> lastChanges.put(table.lowerCased(), new Change(place, shown)));
        if (changed.isEmpty() && MAY_REBUILD.matcher(query.sql()).find()) {
            rebuilds.add(new Rebuild(query.sql().toLowerCase(Locale.ROOT), event.seconds(), lastSeconds + 1));
        }
    }

    /** The {@code FILE:POS} of DDL after that place that may have changed how the table's rows are read; null if there is none. */
    @Nullable
    String changeAfter(TableName table, Place place) {
        return Stream.of(table, new TableName(table.db(), ""))
                .flatMap(each -> Stream.ofNullable(lastChanges.get(each.lowerCased())))
                .filter(change -> change.place().isAfter(place))
                .map(Change::shown)
                .findFirst()
                .orElse(null);
    }

    /** The first one after that place, if there is one. */
    @Nullable
    Hole holeAfter(Place place) {
        return holes.stream()
                .filter(hole -> hole.start().isAfter(place))
                .findFirst()
                .orElse(null);
    }

    /** Whether a statement that left the table's columns alone was running on it at that time. */
    boolean wasRebuiltAt(TableName table, long seconds) {
        return rebuilds.stream()
                .anyMatch(rebuild -> seconds >= rebuild.firstSeconds()
                        && seconds <= rebuild.lastSeconds()
                        && rebuild.sql().contains(table.lowerCased().table()));
    }
}
