package io.millrace.perf.mirrors;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.millrace.engine.mysql.Endpoint;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.perf.contest.RedisSocket;
import io.millrace.perf.launch.Jar;
import io.millrace.perf.launch.Launch;
import io.millrace.perf.launch.RunFailure;
import io.millrace.tools.servers.DatabaseServer;
import io.millrace.tools.servers.RedisServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.agrona.CloseHelper;

/** A throw-away MariaDB, which logs no cascade, with the database {@code bench}, and a Redis. The main thread owns it. */
final class MirrorBed implements AutoCloseable {
    static final String ORDER_COLUMNS = """
            (id BIGINT PRIMARY KEY, user_id INT, shop_id INT, city SMALLINT, status VARCHAR(12), amount DECIMAL(9,2),
             fee DECIMAL(9,2), phone VARCHAR(16), address VARCHAR(80), note VARCHAR(80), created_at DATETIME, revision INT)""";

    /** An order for each {@code seq}. */
    static final String ORDER_VALUES = """
            seq, seq * 7919 MOD 1000003, seq MOD 5000, seq MOD 40, 'CREATED', seq MOD 9000 / 100, 3.50, 13800000000 + seq,
            CONCAT('Building ', seq MOD 97, ', ', LEFT(MD5(seq), 12), ' Road'), 'Leave it at the door',
            '2026-12-25' + INTERVAL seq SECOND, 0""";

    private static final String SETTINGS = """
            name: bench
            sources:
              db: { type: mysql, host: %s, port: %d, user: %s, password: '%s', %s }
            sinks:
              cache: { type: redis, uri: '%s' }
            rules:
            %s""";
    private static final int FILL_ROWS = 100_000;

    private final DatabaseServer database = DatabaseServer.start(
            DatabaseServer.Flavor.MARIADB, "--innodb-buffer-pool-size=1G", "--innodb-log-file-size=256M");
    private final RedisServer redis = RedisServer.start();
    private final MysqlConnection connection = database.connect();
    private final RedisSocket socket = new RedisSocket(redis);

    MirrorBed() throws IOException {}

    /** Leaves an empty database and an empty binlog. */
    void reset() throws IOException {
        execute("DROP DATABASE IF EXISTS bench");
        execute("RESET MASTER");
        execute("CREATE DATABASE bench");
        execute("USE bench");
    }

    @SuppressWarnings("AnnotateFormatMethod") // The annotation is not on the class path.
    void execute(String format, Object... values) throws IOException {
        connection.query(format.formatted(values));
    }

    /** Inserts those values for each {@code seq} from 1, and logs none of it. */
    void fill(String table, String values, int rows) throws IOException {
        execute("SET sql_log_bin = 0");
        for (long first = 1; first <= rows; first += FILL_ROWS) {
            execute(
                    "INSERT INTO %s SELECT %s FROM seq_%d_to_%d",
                    table, values, first, Math.min(rows, first + FILL_ROWS - 1));
        }
        execute("SET sql_log_bin = 1");
    }

    /** Starts a new pipeline on an emptied Redis, with those settings of its source and those entries of {@code rules}. */
    Jar start(Launch launch, String source, String rules) throws IOException {
        socket.call("FLUSHALL");
        Endpoint at = database.endpoint();
        return new Jar(
                "bench",
                SETTINGS.formatted(at.host(), at.port(), at.user(), at.password(), source, redis.uri(), rules),
                launch);
    }

    /** The reply to a command that gives a number. */
    long number(String... command) {
        try {
            return Long.parseLong(new String(socket.call(command).get(0), US_ASCII));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Throws unless Redis has that many keys beside Millrace's own. */
    void requireKeys(long expected) {
        long keys = number("DBSIZE") - number("EVAL", "return #redis.call('KEYS', 'millrace:*')", "0");
        if (keys != expected) {
            throw new RunFailure("Redis has " + keys + " keys, and should have " + expected + ".");
        }
    }

    @Override
    public void close() {
        CloseHelper.closeAll(socket, connection, redis, database);
    }
}
