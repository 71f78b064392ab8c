package io.millrace.engine.reconcile;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.file.SqliteDatabase;
import io.millrace.engine.row.JsonText;
import java.nio.file.Path;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The tables of one reconciliation's alerts, as docs/reference/formats.md describes them. Nothing that is written lasts
 * until {@link #commit}. One thread at a time owns it.
 */
final class AlertStore implements AutoCloseable {
    static final String FILE = "alerts.db";

    /** It covers the columns of {@link AlertTable}, whose rows are stored as they are journalled. */
    private static final int FORMAT = 1;

    private static final int PAGE_ROWS = 1024;
    private static final int PAGE_BYTES = 1 << 20;

    // Ids are random, so an index that began with them would have each commit write most of its pages.
    private static final List<String> DEFINITION = List.of(
            "CREATE TABLE alerts (number INTEGER PRIMARY KEY, key TEXT, id TEXT, state INTEGER, body BLOB)",
            "CREATE UNIQUE INDEX alerts_by_key ON alerts (key, id)",
            "CREATE INDEX closed_alerts ON alerts (state, number) WHERE state > 0",
            "CREATE TABLE summary (one INTEGER PRIMARY KEY, taken INTEGER, released INTEGER, delivered INTEGER,"
                    + " open INTEGER, muted_until INTEGER)");

    private static final String WHOLE = "SELECT number, key, id, state, body FROM alerts ";
    private static final String BARE = "SELECT number, key, id, state, NULL FROM alerts ";

    /** What has become of a message. */
    enum State {
        OPEN(0),

        /** A {@code resolved}, or an alert that one has ended. It goes once every sink has it. */
        ENDED(1),

        /** It goes once every sink has it. */
        ACKNOWLEDGED(2),

        /** Acknowledged before any sink was sent it. It stays, without its body, to keep its {@code resolved} back too. */
        WITHHELD(3);

        /** As it is stored, and as the queries name it. */
        final int code;

        State(int code) {
            this.code = code;
        }

        static State of(int code) {
            for (State state : values()) {
                if (state.code == code) {
                    return state;
                }
            }
            throw new IllegalArgumentException("no state has the code " + code);
        }
    }

    /** One message. Its body is a row of {@link AlertTable}, or empty where that is not needed. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Entry(long number, String key, String id, State state, byte[] body) {}

    /**
     * Three numbers of alerts, none of which passes the one before it.
     *
     * @param taken the last that the windows have handed over
     * @param released those after it are held back by the mute
     * @param delivered every sink has what it was to get up to this one
     * @param open how many alerts are open
     * @param mutedUntilMs 0 if there is no mute
     */
    record Summary(long taken, long released, long delivered, long open, long mutedUntilMs) {
        static final Summary EMPTY = new Summary(0, 0, 0, 0, 0);

        boolean isMuted() {
            return mutedUntilMs != 0;
        }

        Summary withTaken(long number) {
            return new Summary(number, isMuted() ? released : number, delivered, open, mutedUntilMs);
        }

        Summary withDelivered(long number) {
            return new Summary(taken, released, number, open, mutedUntilMs);
        }

        Summary plusOpen(long alerts) {
            return new Summary(taken, released, delivered, open + alerts, mutedUntilMs);
        }

        Summary withMute(long untilMs) {
            return new Summary(taken, untilMs == 0 ? taken : released, delivered, open, untilMs);
        }
    }

    private final SqliteDatabase database;

    AlertStore(Path folder) {
        database = SqliteDatabase.open(folder.resolve(FILE), FORMAT, DEFINITION);
        update("PRAGMA cache_size = -4096");
    }

    /** Null before the first commit. */
    @Nullable
    Summary summary() {
        try (ResultSet row = bound("SELECT taken, released, delivered, open, muted_until FROM summary")
                .executeQuery()) {
            return row.next()
                    ? new Summary(row.getLong(1), row.getLong(2), row.getLong(3), row.getLong(4), row.getLong(5))
                    : null;
        } catch (SQLException e) {
            throw database.failure(e);
        }
    }

    /** False if it has that alert already. */
    boolean add(Entry entry) {
        return update(
                        "INSERT OR IGNORE INTO alerts VALUES (?, ?, ?, ?, ?)",
                        entry.number(),
                        entry.key(),
                        entry.id(),
                        entry.state().code,
                        entry.body())
                > 0;
    }

    void mark(long number, State state) {
        update(
                "UPDATE alerts SET state = ?" + (state == State.WITHHELD ? ", body = NULL" : "") + " WHERE number = ?",
                state.code,
                number);
    }

    void drop(long number) {
        update("DELETE FROM alerts WHERE number = ?", number);
    }

    /** Drops the closed messages up to that number. */
    void dropDelivered(long upTo) {
        update("DELETE FROM alerts WHERE state > 0 AND state IN (1, 2) AND number <= ?", upTo);
    }

    void dropAll() {
        update("DELETE FROM alerts");
    }

    /** The alert with that key and id, if it is there, without its body. */
    List<Entry> find(String key, String id) {
        return page(BARE + "WHERE key = ? AND id = ?", key, id);
    }

    /** Those of the key that nothing has resolved, without their bodies. */
    List<Entry> unresolved(String key) {
        return page(BARE + "WHERE key = ? AND state != 1", key);
    }

    /** The open alerts among a page of ids at most, without their bodies. It reads the whole index. */
    List<Entry> openAmong(List<String> ids) {
        ByteWriter array = new ByteWriter(64).putByte('[');
        ids.forEach(id -> JsonText.write(id, array.size() == 1 ? array : array.putByte(',')));
        return page(
                BARE + "INDEXED BY alerts_by_key WHERE id IN (SELECT value FROM json_each(?)) AND state = 0",
                new String(array.putByte(']').toArray(), UTF_8));
    }

    /** The next page of open alerts with numbers above the first and up to the second. */
    List<Entry> open(long after, long upTo) {
        return page(WHOLE + "WHERE number > ? AND number <= ? AND state = 0 ORDER BY number", after, upTo);
    }

    /** The same of all that is to be sent. */
    List<Entry> messages(long after, long upTo) {
        return page(WHOLE + "WHERE number > ? AND number <= ? AND state != 3 ORDER BY number", after, upTo);
    }

    /** A page of the alerts in that state up to that number, newest first. */
    List<Entry> newest(State state, long upTo) {
        return page(
                WHOLE + "WHERE " + (state == State.OPEN ? "" : "state > 0 AND ")
                        + "state = ? AND number <= ? ORDER BY number DESC",
                state.code,
                upTo);
    }

    /** Makes all that was written last, through a power cut too. */
    void commit(Summary summary) {
        update(
                "INSERT OR REPLACE INTO summary VALUES (1, ?, ?, ?, ?, ?)",
                summary.taken(),
                summary.released(),
                summary.delivered(),
                summary.open(),
                summary.mutedUntilMs());
        try {
            database.commit();
        } catch (SQLException e) {
            throw database.failure(e);
        }
    }

    private List<Entry> page(String sql, Object... values) {
        List<Entry> found = new ArrayList<>();
        try (ResultSet rows = bound(sql, values).executeQuery()) {
            for (long bytes = 0; bytes < PAGE_BYTES && found.size() < PAGE_ROWS && rows.next(); ) {
                byte[] body = requireNonNullElse(rows.getBytes(5), new byte[0]);
                found.add(new Entry(
                        rows.getLong(1), rows.getString(2), rows.getString(3), State.of(rows.getInt(4)), body));
                bytes += body.length;
            }
            return found;
        } catch (SQLException e) {
            throw database.failure(e);
        }
    }

    private int update(String sql, Object... values) {
        try {
            return bound(sql, values).executeUpdate();
        } catch (SQLException e) {
            throw database.failure(e);
        }
    }

    private PreparedStatement bound(String sql, Object... values) throws SQLException {
        PreparedStatement statement = database.statement(sql);
        for (int i = 0; i < values.length; i++) {
            statement.setObject(i + 1, values[i]);
        }
        return statement;
    }

    /** Drops what was not committed. */
    @Override
    public void close() {
        database.close();
    }
}
