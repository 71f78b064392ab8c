package io.millrace.engine.mysql.replication;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.binlog.CorruptEventException;
import io.millrace.engine.binlog.Event;
import io.millrace.engine.binlog.EventType;
import io.millrace.engine.binlog.GtidEvent;
import io.millrace.engine.binlog.OversizedEventException;
import io.millrace.engine.binlog.QueryEvent;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.frame.Blocks;
import io.millrace.engine.frame.FrameWriter;
import io.millrace.engine.frame.StreamCheckpoint;
import io.millrace.engine.journal.Lookback;
import io.millrace.engine.journal.SourceClock;
import io.millrace.engine.mysql.Endpoint;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.engine.mysql.position.BinlogPosition;
import io.millrace.engine.mysql.position.Gtid;
import io.millrace.engine.mysql.position.GtidAccumulator;
import io.millrace.engine.mysql.position.GtidSet;
import io.millrace.engine.source.SourceGauge;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/**
 * Reads the binlog just before a position, on connections of its own. A transaction that cannot be read is a gap, and
 * stops nothing. Any thread may call it.
 */
public final class BinlogLookback implements Lookback.Server, AutoCloseable {
    private static final long SECOND = 1_000_000;
    private static final long PAUSE_NS = TimeUnit.MILLISECONDS.toNanos(50);

    private final SourceSettings settings;
    private final Supplier<SourceGauge.State> source;
    private volatile boolean closed;

    public BinlogLookback(SourceSettings settings) {
        this(settings, () -> SourceGauge.State.STREAMING);
    }

    /** One that waits while its source is down, when windows would not close anyway. */
    BinlogLookback(SourceSettings settings, Supplier<SourceGauge.State> source) {
        this.settings = settings;
        this.source = source;
    }

    @Override
    public void read(Lookback wanted, Path spoolDirectory, Blocks into) throws IOException {
        while (source.get() != SourceGauge.State.STREAMING && source.get() != SourceGauge.State.PAUSED) {
            requireOpen();
            LockSupport.parkNanos(PAUSE_NS);
        }
        String failure = "";
        for (Endpoint host : settings.hosts()) {
            MysqlConnection connection;
            try {
                connection = MysqlConnection.open(host, BinlogDump.SILENCE_LIMIT);
            } catch (IOException e) {
                failure = String.valueOf(e.getMessage());
                continue;
            }
            try (connection;
                    Reading reading = new Reading(ServerInfo.inspect(host, connection), wanted, spoolDirectory, into)) {
                if (reading.hasEnd()) {
                    reading.run(connection);
                    return;
                }
                failure = host + " does not have the binlog up to " + reading.end;
            }
        }
        throw new IOException(failure);
    }

    private void requireOpen() {
        if (closed) {
            throw new CancellationException("the source is stopping");
        }
    }

    /** Ends the readings, at their next event. */
    @Override
    public void close() {
        closed = true;
    }

    private final class Reading implements AutoCloseable {
        private final ServerInfo server;
        private final Lookback wanted;
        private final Path spoolDirectory;
        private final Blocks into;
        private final BinlogPosition end;
        private final boolean endsByGtid;
        private final SchemaFetcher schemaFetcher;
        private final GtidEvent gtidEvent = new GtidEvent();
        private @Nullable FrameWriter writer;
        private @Nullable TransactionAssembler assembler;

        /** Whether the events at hand are too early, or of a transaction that cannot be read. */
        private boolean skipping = true;

        Reading(ServerInfo server, Lookback wanted, Path spoolDirectory, Blocks into) {
            this.server = server;
            this.wanted = wanted;
            this.spoolDirectory = spoolDirectory;
            this.into = into;
            end = wanted.logFile().isEmpty()
                    ? BinlogPosition.of(wanted.end())
                    : new BinlogPosition(server.id(), wanted.logFile(), BinlogDump.FIRST_OFFSET, GtidSet.EMPTY);
            endsByGtid =
                    server.hasGtids() && (!end.gtids().isEmpty() || end.file().isEmpty());
            schemaFetcher = new SchemaFetcher(wanted.tables());
            schemaFetcher.follow(server);
        }

        boolean hasEnd() throws IOException {
            if (!wanted.logFile().isEmpty()) {
                // Any server may have a file of that name, but hardly one that was begun at the same time.
                return server.reaches(end) && Math.abs(begunSeconds(end.file()) - wanted.endMicros() / SECOND) <= 1;
            }
            return endsByGtid ? server.has(end.gtids()) : end.isOfServer(server.id()) && server.reaches(end);
        }

        private long begunSeconds(String file) throws IOException {
            try (MysqlConnection probe = server.upstream().connect(BinlogDump.SILENCE_LIMIT)) {
                return open(probe, file).fileSeconds();
            }
        }

        void run(MysqlConnection connection) throws IOException {
            ZoneId zone = settings.timeZone() != null ? settings.timeZone() : ServerZone.read(connection);
            GtidSet purged = StartFinder.purged(server, connection);
            BinlogDump dump = open(connection, firstFile());
            long begunMicros = dump.fileSeconds() * SECOND;
            if (begunMicros > wanted.endMicros() + 2 * SECOND) {
                throw new MillraceException(server.endpoint() + " has purged that part of its binlog");
            }
            boolean nothingBefore = BinlogFiles.isFirstEver(dump.file());
            GtidAccumulator gtids = GtidAccumulator.of(purged);
            boolean hasGtidEvents = false;
            while (!isAtEnd(dump)) {
                Event event = dump.next();
                int type = event.type();
                hasGtidEvents |= GtidEvent.isOne(type);
                boolean starts =
                        hasGtidEvents ? GtidEvent.isOne(type) : type == EventType.QUERY && QueryEvent.isBegin(event);
                if (GtidEvent.isOne(type)) {
                    gtidEvent.read(event);
                    Gtid gtid = gtidEvent.gtid();
                    if (endsByGtid && gtid != null && !end.gtids().contains(gtid)) {
                        break;
                    }
                } else if (type == EventType.PREVIOUS_GTIDS || type == EventType.MARIADB_GTID_LIST) {
                    GtidSet before = GtidEvent.before(event);
                    nothingBefore |= server.mariaDb() && before.isEmpty();
                    gtids = GtidAccumulator.of(before.with(purged));
                }
                if (starts && writer == null && event.seconds() >= wanted.fromMicros() / SECOND) {
                    begin(dump, gtids.toSet(), nothingBefore ? 0 : begunMicros, zone);
                } else if (starts && writer == null) {
                    gtids = gtids.plus(gtidEvent.gtid());
                }
                skipping &= !(starts && writer != null);
                accept(dump, event);
            }
            if (writer == null) {
                begin(dump, gtids.toSet(), nothingBefore ? 0 : begunMicros, zone);
            }
            requireNonNull(writer).flush();
        }

        /** The newest that was begun early enough, or else the oldest. */
        private String firstFile() throws IOException {
            int low = 0;
            for (int high = server.files().size() - 1; low < high; ) {
                int middle = (low + high + 1) / 2;
                if (begunSeconds(server.files().get(middle)) < wanted.fromMicros() / SECOND) {
                    low = middle;
                } else {
                    high = middle - 1;
                }
            }
            return server.files().get(low);
        }

        private BinlogDump open(MysqlConnection connection, String file) throws IOException {
            BinlogDump dump = new BinlogDump(connection.dump(
                    BinlogDump.probeReplicaId(), file, BinlogDump.FIRST_OFFSET, BinlogDump.QUICK_HEARTBEAT));
            dump.readHeader();
            return dump;
        }

        private boolean isAtEnd(BinlogDump dump) {
            requireOpen();
            String file = endsByGtid ? server.newestFile() : end.file();
            return dump.file().equals(file)
                    ? dump.end() >= (endsByGtid ? server.endOffset() : end.offset())
                    : new BinlogPosition(server.id(), dump.file(), 0, GtidSet.EMPTY)
                            .includes(new BinlogPosition(server.id(), file, 0, GtidSet.EMPTY));
        }

        private void begin(BinlogDump dump, GtidSet before, long completeMicros, @Nullable ZoneId zone) {
            BinlogPosition start = new BinlogPosition(server.id(), dump.file(), dump.start(), before);
            FrameWriter begun = new FrameWriter(new StreamCheckpoint(settings.name(), "", 0, 0, start, false), into);
            writer = begun;
            begun.timeZone(zone);
            begun.gap(Math.max(wanted.fromMicros(), completeMicros));
            // It stands at the end, so that no time which a client has set reaches past that.
            Clock clock = Clock.fixed(Instant.EPOCH.plus(wanted.endMicros(), ChronoUnit.MICROS), ZoneOffset.UTC);
            assembler = new TransactionAssembler(
                    begun,
                    new ReadPolicy(wanted.tables(), wanted.tables(), settings.skip(), true),
                    new SourceClock(clock),
                    spoolDirectory,
                    schemaFetcher,
                    null);
            assembler.leaveOutUnwatched();
            assembler.enter(server.id(), dump.file());
        }

        private void accept(BinlogDump dump, Event event) {
            TransactionAssembler open = assembler;
            if (open == null || dump.isHeartbeat()) {
                return;
            }
            try {
                if (dump.enteredFile()) {
                    open.enter(server.id(), dump.file());
                } else if (!skipping) {
                    open.accept(event, dump.start(), dump.end());
                }
            } catch (UnavailableException e) {
                throw e;
            } catch (UnreadableException | OversizedEventException | CorruptEventException | MillraceException e) {
                skipping = true;
                open.enter(server.id(), dump.file());
                requireNonNull(writer).gap(Math.min(wanted.endMicros(), (event.seconds() + 1) * SECOND));
            }
        }

        @Override
        public void close() {
            CloseHelper.closeAll(assembler, writer, schemaFetcher);
        }
    }
}
