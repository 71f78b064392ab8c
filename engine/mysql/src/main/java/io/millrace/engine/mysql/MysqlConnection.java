package io.millrace.engine.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.mysql.TlsSettings.Mode;
import io.millrace.engine.mysql.position.Gtid;
import io.millrace.engine.mysql.position.GtidSet;
import io.millrace.engine.sql.Quoting;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntFunction;
import javax.net.ssl.SSLException;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/**
 * One logged-in connection. One thread uses it; any thread may close it, which ends a blocked read. It survives a
 * statement's {@link ServerError}, and closes itself on any other failure.
 */
public final class MysqlConnection implements Closeable {
    /** The largest {@code max_allowed_packet} that a server can have. */
    static final int MAX_MESSAGE_BYTES = 1 << 30;

    private static final int COM_QUIT = 0x01;
    private static final int COM_QUERY = 0x03;
    private static final int ACCESS_DENIED = 1045;
    private static final int ACCESS_DENIED_WITHOUT_PASSWORD = 1698;
    private static final int SECURE_TRANSPORT_REQUIRED = 3159;
    private static final int MORE_RESULTS = 1 << 3;
    private static final int LOCAL_FILE_REQUEST = 0xfb;
    private static final int MAX_EOF_BYTES = 8;
    private static final int MAX_COLUMNS = 0xffff;
    private static final int MAX_DEFINITION_BYTES = 64 << 10;
    private static final int MARIADB_UNDERSTANDS_GTIDS = 4;

    /** The servers' maximum. A binlog reader whose journal is full stops reading for as long as that lasts. */
    private static final long DUMP_WRITE_TIMEOUT_SECONDS = Duration.ofDays(365).toSeconds();

    /** One for the process, since a server counts failures by the client's address. */
    private static final LoginBackoff BACKOFF = new LoginBackoff(System::nanoTime);

    private final PacketSocket wire;
    private final Greeting greeting;

    /** Taken by whoever writes next, so that a close from another thread never writes into an exchange. */
    private final AtomicBoolean idle = new AtomicBoolean(true);

    private MysqlConnection(PacketSocket wire, Greeting greeting) {
        this.wire = wire;
        this.greeting = greeting;
    }

    /**
     * Connects and logs in, with the {@link SessionSettings}. The timeout holds for connecting and for each read,
     * so a dump's heartbeat must be shorter. On a loopback address, where TLS costs speed and hides nothing,
     * PREFERRED uses it only if a plain login is refused. While a {@link LoginFailure} lasts, most calls repeat it
     * without connecting.
     */
    public static MysqlConnection open(Endpoint endpoint, Duration timeout) throws IOException {
        BACKOFF.requireDue(endpoint);
        try {
            MysqlConnection connection = open(endpoint, timeout, false);
            BACKOFF.succeeded(endpoint);
            return connection;
        } catch (IOException e) {
            BACKOFF.failed(endpoint, e);
            throw e;
        }
    }

    private static MysqlConnection open(Endpoint endpoint, Duration timeout, boolean plainRefused) throws IOException {
        Mode mode = endpoint.tls().mode();
        PacketSocket wire = PacketSocket.connect(endpoint, timeout);
        boolean tlsUntried = false;
        try {
            Greeting greeting = Greeting.read(wire);
            tlsUntried = mode == Mode.PREFERRED && greeting.offersTls() && wire.isLoopback() && !plainRefused;
            boolean tls = mode == Mode.PREFERRED ? greeting.offersTls() && !tlsUntried : mode != Mode.DISABLED;
            if (tls && !greeting.offersTls()) {
                throw new SSLException(endpoint + " does not offer TLS, which the mode " + mode
                        + " needs. Give the server a certificate, or change the mode.");
            }
            new Login(wire, greeting, tls).run();
            MysqlConnection connection = new MysqlConnection(wire, greeting);
            connection.query(SessionSettings.statement(greeting.mariaDb()));
            return connection;
        } catch (ServerError e) {
            wire.close();
            if (tlsUntried && mayWantTls(e)) {
                return open(endpoint, timeout, true);
            }
            throw e;
        } catch (IndexOutOfBoundsException e) {
            wire.close();
            throw wire.violation("a login message that is cut short");
        } catch (IOException | RuntimeException e) {
            wire.close();
            throw e;
        }
    }

    /** An account with {@code REQUIRE SSL} is refused just as a wrong password is. */
    private static boolean mayWantTls(ServerError e) {
        return e.code() == ACCESS_DENIED
                || e.code() == ACCESS_DENIED_WITHOUT_PASSWORD
                || e.code() == SECURE_TRANSPORT_REQUIRED;
    }

    /** Without MariaDB's {@code 5.5.5-} prefix. */
    public String serverVersion() {
        return greeting.version();
    }

    /** Changes how long each read from now on may wait. */
    public void timeout(Duration timeout) throws IOException {
        wire.timeout(timeout);
    }

    /**
     * Starts a transaction, whose session the server ends once it has been idle that long. Otherwise a connection that the
     * network drops unnoticed would hold up DDL on the tables that it has read for hours.
     */
    public void begin(String startStatement, Duration idleLimit) throws IOException {
        query("SET SESSION wait_timeout = " + idleLimit.toSeconds());
        query(startStatement);
    }

    /** Ends the transaction, and with it the limit of {@link #begin}. */
    public void commit() throws IOException {
        query("COMMIT AND NO CHAIN NO RELEASE");
        query("SET SESSION " + SessionSettings.WAIT_TIMEOUT);
    }

    public boolean isMariaDb() {
        return greeting.mariaDb();
    }

    /** What tells this server from any other. Its id alone does not: copies and a cluster's nodes may share it. */
    public String identity() throws IOException {
        return value("SELECT CONCAT_WS(' ', %s, @@hostname, @@port, @@datadir)"
                .formatted(isMariaDb() ? "@@global.server_id" : "@@server_uuid"));
    }

    /** Whether the server gives its transactions GTIDs. MariaDB always does. */
    public boolean hasGtids() throws IOException {
        return isMariaDb() || value("SELECT @@global.gtid_mode").equals("ON");
    }

    /** The server's time since 1970, whatever the session's zone. */
    public long nowMicros() throws IOException {
        return Long.parseLong(value("SELECT TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6))"));
    }

    /** Runs one statement, and returns its rows as text; none if it is not a query. */
    public List<List<@Nullable String>> query(String sql) throws IOException {
        List<List<@Nullable String>> rows = new ArrayList<>();
        stream(sql, row -> {
            List<@Nullable String> values = new ArrayList<>(row.names().size());
            for (int i = 0; i < row.names().size(); i++) {
                values.add(row.text(i));
            }
            rows.add(values);
        });
        return rows;
    }

    /** The first value that a query of one row gives; empty for NULL. */
    public String value(String sql) throws IOException {
        return Objects.requireNonNullElse(query(sql).get(0).get(0), "");
    }

    /** Runs one statement, and hands over each row as it arrives. A handler that throws closes the connection. */
    public void stream(String sql, ResultRow.Handler handler) throws IOException {
        byte[] command =
                new ByteWriter(sql.length() + 1).putByte(COM_QUERY).putUtf8(sql).toArray();
        claim();
        try {
            wire.command(command);
            int status;
            do {
                status = readResult(handler);
            } while ((status & MORE_RESULTS) != 0);
            idle.set(true);
        } finally {
            if (!idle.get()) {
                wire.close();
            }
        }
    }

    /**
     * Runs short statements that give one result each, of which many go out before the first is answered.
     *
     * @param handlers gives the handler for the statement with that index
     * @return the errors of those that failed, which do not stop the others
     */
    public List<ServerError> streamEach(List<String> statements, IntFunction<ResultRow.Handler> handlers)
            throws IOException {
        List<ServerError> errors = new ArrayList<>();
        ByteWriter window = new ByteWriter(0);
        claim();
        try {
            for (int answered = 0, sent = 0; answered < statements.size(); ) {
                for (window.clear(); sent < statements.size() && window.size() < Prepared.WINDOW_BYTES / 2; sent++) {
                    byte[] sql = statements.get(sent).getBytes(UTF_8);
                    window.putInt(1 + sql.length).putByte(COM_QUERY).put(sql);
                }
                wire.writePackets(window);
                for (; answered < sent; answered++) {
                    try {
                        readResult(handlers.apply(answered));
                    } catch (ServerError e) {
                        // A failed statement leaves the connection idle, but here more answers are due.
                        claim();
                        errors.add(e);
                    }
                }
            }
            idle.set(true);
            return errors;
        } finally {
            if (!idle.get()) {
                wire.close();
            }
        }
    }

    /** Has the server prepare one statement. */
    public Prepared prepare(String sql) throws IOException {
        claim();
        try {
            Prepared statement = new Prepared(wire, sql);
            idle.set(true);
            return statement;
        } catch (ServerError e) {
            idle.set(true);
            throw e;
        } catch (IndexOutOfBoundsException e) {
            throw wire.violation("a statement's description that is cut short");
        } finally {
            if (!idle.get()) {
                wire.close();
            }
        }
    }

    /** Executes one of its statements for each call's {@link Parameters}. Many go out before the first is answered. */
    public void execute(Prepared statement, List<byte[]> calls, Prepared.Results results) throws IOException {
        claim();
        try {
            statement.execute(calls, results);
            idle.set(true);
        } catch (IndexOutOfBoundsException e) {
            throw wire.violation("a result that is cut short");
        } finally {
            if (!idle.get()) {
                wire.close();
            }
        }
    }

    private void claim() throws IOException {
        if (!idle.compareAndSet(true, false)) {
            throw new IOException("The connection to " + wire.endpoint() + " is closed or in use");
        }
    }

    /** Returns the server's status flags. */
    private int readResult(ResultRow.Handler handler) throws IOException {
        boolean inHandler = false;
        try {
            ByteReader message = wire.read(MAX_DEFINITION_BYTES);
            if (PacketSocket.kind(message) == PacketSocket.OK) {
                message.skip(1);
                message.packed(); // affected rows
                message.packed(); // last insert id
                return message.u16();
            }
            ResultRow row = new ResultRow(readColumnNames(message));
            for (message = wire.read(MAX_MESSAGE_BYTES); !isEof(message); message = wire.read(MAX_MESSAGE_BYTES)) {
                row.read(message);
                inHandler = true;
                handler.accept(row);
                inHandler = false;
            }
            message.skip(3); // marker, warnings
            return message.u16();
        } catch (ServerError e) {
            idle.set(!inHandler);
            throw e;
        } catch (IndexOutOfBoundsException e) {
            if (inHandler) {
                throw e;
            }
            throw wire.violation("a result that is cut short");
        }
    }

    private List<String> readColumnNames(ByteReader first) throws IOException {
        if (PacketSocket.kind(first) == LOCAL_FILE_REQUEST) {
            throw wire.violation("a request for a local file");
        }
        long count = first.packed();
        if (count < 1 || count > MAX_COLUMNS) {
            throw wire.violation("a result of " + count + " columns");
        }
        List<String> names = new ArrayList<>();
        while (names.size() < count) {
            ByteReader definition = wire.read(MAX_DEFINITION_BYTES);
            for (int i = 0; i < 4; i++) {
                definition.skip(definition.packed()); // catalog, database, table's alias, table
            }
            names.add(definition.utf8(definition.packed()));
        }
        if (!isEof(wire.read(MAX_DEFINITION_BYTES))) {
            throw wire.violation("more columns than it announced");
        }
        return names;
    }

    /** A row whose first value has 16 MiB or more starts with the same byte. */
    private static boolean isEof(ByteReader message) {
        return PacketSocket.kind(message) == PacketSocket.EOF && message.remaining() <= MAX_EOF_BYTES;
    }

    /** Turns the connection into a stream of the events from that position on. */
    public BinlogStream dump(long replicaId, String file, long offset, Duration heartbeat) throws IOException {
        return dump(DumpCommands.fromPosition(replicaId, file, offset, isMariaDb()), heartbeat);
    }

    /** Turns the connection into a stream of the transactions that are not in the set. */
    public BinlogStream dump(long replicaId, GtidSet executed, Duration heartbeat) throws IOException {
        return dump(replicaId, executed, heartbeat, true);
    }

    /** The same, but a MariaDB that never had one of those GTIDs starts at the next higher number. */
    public BinlogStream search(long replicaId, GtidSet executed, Duration heartbeat) throws IOException {
        return dump(replicaId, executed, heartbeat, false);
    }

    private BinlogStream dump(long replicaId, GtidSet executed, Duration heartbeat, boolean strict) throws IOException {
        if (executed.ranges().keySet().stream()
                .anyMatch(origin -> (new Gtid(origin, 1).separator() == '-') != isMariaDb())) {
            throw new MillraceException("%s is %s, and cannot start after the GTIDs %s. Use GTIDs of that server."
                    .formatted(wire.endpoint(), isMariaDb() ? "MariaDB" : "MySQL", executed));
        }
        if (!isMariaDb()) {
            return dump(DumpCommands.afterMySqlSet(replicaId, executed), heartbeat);
        }
        query("SET @slave_gtid_strict_mode = %d, @slave_connect_state = %s"
                .formatted(strict ? 1 : 0, Quoting.quoteLiteral(executed.toString())));
        return dump(replicaId, "", DumpCommands.FIRST_EVENT_OFFSET, heartbeat);
    }

    private BinlogStream dump(byte[] command, Duration heartbeat) throws IOException {
        // MySQL renamed the variables in 8.0.26. A server ignores those that it does not know.
        query("SET @master_binlog_checksum = @@global.binlog_checksum"
                + ", @source_binlog_checksum = @@global.binlog_checksum"
                + ", @master_heartbeat_period = " + heartbeat.toNanos()
                + ", @source_heartbeat_period = " + heartbeat.toNanos()
                + ", @mariadb_slave_capability = " + MARIADB_UNDERSTANDS_GTIDS
                + ", SESSION net_write_timeout = " + DUMP_WRITE_TIMEOUT_SECONDS);
        boolean checksums = !query("SELECT @master_binlog_checksum").equals(List.of(List.of("NONE")));
        claim();
        wire.command(command);
        return new BinlogStream(wire, checksums);
    }

    @Override
    public void close() {
        if (idle.compareAndSet(true, false)) {
            // Without a goodbye the server logs an aborted connection.
            CloseHelper.quietClose(() -> wire.command(new byte[] {COM_QUIT}));
        }
        wire.close();
    }
}
