package io.millrace.rules.reconcile;

import static java.util.Objects.requireNonNullElse;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.file.SqliteDatabase;
import io.millrace.engine.reconcile.Alert;
import io.millrace.engine.schema.SchemaCodec;
import io.millrace.engine.schema.TableSchema;
import java.nio.file.Path;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * One reconciliation's tables, as docs/reference/formats.md describes them. Nothing that is written lasts
 * until {@link #commit}.
 * The reconciler's thread owns it.
 */
final class WindowStore implements AutoCloseable {
    static final String FILE = "windows.db";

    private static final int FORMAT = 2;
    private static final int BATCH_ROWS = 256;
    private static final int GROUP_ROWS = 64;
    private static final String PUT_WINDOW = "INSERT OR REPLACE INTO windows VALUES (?, ?, ?, ?)";
    private static final String PUT_GROUP = PUT_WINDOW + ", (?, ?, ?, ?)".repeat(GROUP_ROWS - 1);
    private static final int KEEP_BYTES = 16 << 10;
    private static final int KEYS_PER_PAGE = 4096;
    /** How many bytes of alerts are read at once, if there are more than one. */
    private static final int MAX_ALERT_BYTES = 4 << 20;

    // The column open. It is 0 for a key that has an alert open.
    private static final int OPEN = 1;
    private static final int QUIET = 2;

    // The numbers in the table summary.
    private static final int SUMMARY = 0;
    private static final int CARRIED_KEYS = 1;

    // The rows lie in the order of their ends, so they are added at one end of the table and dropped at the other. Only
    // the small index is written at random places.
    private static final List<String> DEFINITION = List.of(
            "CREATE TABLE windows (due INTEGER, key BLOB, open INTEGER, data BLOB, PRIMARY KEY (due, key)) WITHOUT ROWID",
            "CREATE UNIQUE INDEX windows_by_key ON windows (key)",
            "CREATE TABLE outbox (number INTEGER PRIMARY KEY, data BLOB)",
            "CREATE TABLE schemas (number INTEGER PRIMARY KEY, data BLOB)",
            "CREATE TABLE summary (number INTEGER PRIMARY KEY, data BLOB)");

    private final Path file;
    private final SqliteDatabase database;
    private final ByteWriter out = new ByteWriter(1024);
    private final CRC32C crc = new CRC32C();
    private long cacheBytes;
    private boolean numbered;

    private interface Binder<T> {
        void bind(PreparedStatement statement, T row) throws SQLException;
    }

    private interface Decoder<T> {
        T decode(long number, ByteReader in);
    }

    private WindowStore(Path file) {
        this.file = file;
        database = SqliteDatabase.open(file, FORMAT, DEFINITION);
    }

    static WindowStore open(Path folder) {
        return new WindowStore(folder.resolve(FILE));
    }

    @Nullable
    Window window(JoinKey key) {
        try {
            PreparedStatement query = database.statement("SELECT due, data FROM windows WHERE key = ?");
            query.setBytes(1, key.bytes);
            try (ResultSet row = query.executeQuery()) {
                return row.next() ? windowIn(row, key) : null;
            }
        } catch (SQLException e) {
            throw database.failure(e);
        }
    }

    /**
     * Adds the open windows from that place up to that time, in order, until they take about that many bytes.
     *
     * @return the place from which to go on
     */
    WindowDeadline readOpen(WindowDeadline from, long beforeMicros, long maxBytes, Collection<Window> windows) {
        try {
            PreparedStatement query = database.statement(
                    "SELECT due, data, key FROM windows WHERE (due, key) >= (?, ?) AND due < ? AND open = " + OPEN
                            + " ORDER BY due, key");
            query.setLong(1, from.micros());
            query.setBytes(2, from.key().bytes);
            query.setLong(3, beforeMicros);
            try (ResultSet rows = query.executeQuery()) {
                for (long bytes = 0; rows.next(); ) {
                    Window window = windowIn(rows, keyIn(rows, 3));
                    windows.add(window);
                    bytes += window.sizeBytes();
                    if (bytes >= maxBytes) {
                        return new WindowDeadline(window.dueMicros, window.key.next());
                    }
                }
            }
            return new WindowDeadline(beforeMicros, JoinKey.LEAST);
        } catch (SQLException e) {
            throw database.failure(e);
        }
    }

    private Window windowIn(ResultSet row, JoinKey key) throws SQLException {
        long dueMicros = row.getLong(1);
        return Window.read(key, dueMicros, unseal(row.getBytes(2), dueMicros, key));
    }

    /** In groups where it can: SQLite copies the pages that each statement touches, which halves the speed of single rows. */
    void putWindows(List<Window> windows) {
        try {
            for (int next = 0; next < windows.size(); ) {
                int rows = windows.size() - next >= GROUP_ROWS ? GROUP_ROWS : 1;
                PreparedStatement insert = database.statement(rows == 1 ? PUT_WINDOW : PUT_GROUP);
                for (int row = 0, parameter = 1; row < rows; row++) {
                    Window window = windows.get(next++);
                    window.write(out);
                    insert.setLong(parameter++, window.dueMicros);
                    insert.setBytes(parameter++, window.key.bytes);
                    insert.setInt(parameter++, window.open ? OPEN : window.isQuiet() ? QUIET : 0);
                    insert.setBytes(parameter++, seal(window.dueMicros, window.key));
                }
                insert.executeUpdate();
                insert.clearParameters();
            }
        } catch (SQLException e) {
            throw database.failure(e);
        }
    }

    /** Drops the windows that were due before that time, and those of these keys. */
    void dropWindows(long beforeMicros, List<JoinKey> keys) {
        write("DELETE FROM windows WHERE due < ?", List.of(beforeMicros), (delete, due) -> delete.setLong(1, due));
        write("DELETE FROM windows WHERE key = ?", keys, (delete, key) -> delete.setBytes(1, key.bytes));
    }

    void dropAllWindows() {
        try {
            database.statement("DELETE FROM windows").executeUpdate();
        } catch (SQLException e) {
            throw database.failure(e);
        }
    }

    /** Drops that many matched keys, the first that are due from that time on, and returns the time to go on from. */
    long dropMatched(long fromMicros, long count) {
        try {
            PreparedStatement query = database.statement(
                    "SELECT due, key FROM windows WHERE due >= ? AND open = " + QUIET + " ORDER BY due, key LIMIT ?");
            query.setLong(1, fromMicros);
            query.setLong(2, count);
            List<JoinKey> keys = new ArrayList<>();
            long lastMicros = fromMicros;
            try (ResultSet rows = query.executeQuery()) {
                while (rows.next()) {
                    lastMicros = rows.getLong(1);
                    keys.add(keyIn(rows, 2));
                }
            }
            dropWindows(Window.NEVER, keys);
            return lastMicros;
        } catch (SQLException e) {
            throw database.failure(e);
        }
    }

    /** The next keys from that one on, in order; none at the end. */
    List<JoinKey> keysFrom(JoinKey first) {
        try {
            PreparedStatement query =
                    database.statement("SELECT key FROM windows WHERE key >= ? ORDER BY key LIMIT " + KEYS_PER_PAGE);
            query.setBytes(1, first.bytes);
            List<JoinKey> keys = new ArrayList<>();
            try (ResultSet rows = query.executeQuery()) {
                while (rows.next()) {
                    keys.add(keyIn(rows, 1));
                }
            }
            return keys;
        } catch (SQLException e) {
            throw database.failure(e);
        }
    }

    private static JoinKey keyIn(ResultSet row, int column) throws SQLException {
        return new JoinKey(requireNonNullElse(row.getBytes(column), JoinKey.LEAST.bytes));
    }

    /** Without the pages that are free. */
    long usedBytes() {
        return (pragma("page_count") - pragma("freelist_count")) * pragma("page_size");
    }

    /** What its disk has free. */
    long freeBytes() {
        return file.toFile().getUsableSpace();
    }

    /** How much memory SQLite may keep pages in. */
    void limitCache(long bytes) {
        if (bytes != cacheBytes) {
            cacheBytes = bytes;
            database.set("cache_size", -(bytes >> 10));
        }
    }

    private long pragma(String name) {
        try (ResultSet row = database.statement("PRAGMA " + name).executeQuery()) {
            return row.next() ? row.getLong(1) : 0;
        } catch (SQLException e) {
            throw database.failure(e);
        }
    }

    void putAlerts(List<Alert> alerts) {
        write("INSERT INTO outbox VALUES (?, ?)", alerts, (insert, alert) -> {
            AlertRecord.write(alert, out);
            bindSealed(insert, alert.number());
        });
    }

    /** The first alerts of that reconciliation with numbers above the first and up to the second. */
    List<Alert> alerts(String name, long after, long upTo, int limit) {
        return read("outbox", after, upTo, limit, MAX_ALERT_BYTES, (number, in) -> AlertRecord.read(name, number, in));
    }

    /** The keys of the windows that are carried for a successor, in their lists; no list if none were stored. */
    List<List<JoinKey>> carriedKeys() {
        List<List<JoinKey>> lists = new ArrayList<>();
        for (ByteReader in : read("summary", CARRIED_KEYS - 1, CARRIED_KEYS, 1, Long.MAX_VALUE, (number, in) -> in)) {
            while (in.remaining() > 0) {
                List<JoinKey> keys = new ArrayList<>();
                for (int left = in.i32(); left > 0; left--) {
                    keys.add(new JoinKey(in.bytes(in.i32())));
                }
                lists.add(keys);
            }
        }
        return lists;
    }

    void putCarriedKeys(List<List<JoinKey>> lists) {
        write("INSERT OR REPLACE INTO summary VALUES (?, ?)", List.of(lists), (insert, row) -> {
            for (List<JoinKey> keys : row) {
                out.putInt(keys.size());
                keys.forEach(key -> out.putInt(key.bytes.length).put(key.bytes));
            }
            bindSealed(insert, CARRIED_KEYS);
        });
    }

    void dropAlerts(long upTo) {
        write("DELETE FROM outbox WHERE number <= ?", List.of(upTo), (delete, number) -> delete.setLong(1, number));
    }

    /** Every schema, at the place of its number. */
    List<TableSchema> schemas() {
        return read(
                "schemas", -1, Long.MAX_VALUE, Integer.MAX_VALUE, Long.MAX_VALUE, (number, in) -> SchemaCodec.read(in));
    }

    void putSchema(int number, TableSchema schema) {
        write("INSERT INTO schemas VALUES (?, ?)", List.of(schema), (insert, row) -> {
            SchemaCodec.write(row, out);
            bindSealed(insert, number);
        });
    }

    /** Null before the first commit. */
    @Nullable
    CommitSummary summary() {
        List<CommitSummary> found = read(
                "summary",
                SUMMARY - 1,
                SUMMARY,
                1,
                Long.MAX_VALUE,
                (number, in) -> CommitSummary.read(in, file.toString()).withFormat2(in));
        return found.isEmpty() ? null : found.get(0);
    }

    /** Makes all that was written last, through a power cut too. */
    void commit(CommitSummary summary) {
        write("INSERT OR REPLACE INTO summary VALUES (?, ?)", List.of(summary), (insert, row) -> {
            row.write(out);
            row.writeFormat2(out);
            bindSealed(insert, SUMMARY);
        });
        if (!numbered) {
            // An older file has the same tables, and gets newer records from this commit on.
            database.set("user_version", FORMAT);
            numbered = true;
        }
        try {
            database.commit();
        } catch (SQLException e) {
            throw database.failure(e);
        }
    }

    private <T> List<T> read(String table, long after, long upTo, int limit, long maxBytes, Decoder<T> decoder) {
        try {
            PreparedStatement query = database.statement(
                    "SELECT number, data FROM " + table + " WHERE number > ? AND number <= ? ORDER BY number");
            query.setLong(1, after);
            query.setLong(2, upTo);
            List<T> found = new ArrayList<>();
            try (ResultSet rows = query.executeQuery()) {
                for (long bytes = 0; found.size() < limit && bytes < maxBytes && rows.next(); ) {
                    long number = rows.getLong(1);
                    ByteReader in = unseal(rows.getBytes(2), number, JoinKey.LEAST);
                    bytes += in.remaining();
                    found.add(decoder.decode(number, in));
                }
            }
            return found;
        } catch (SQLException e) {
            throw database.failure(e);
        }
    }

    private <T> void write(String sql, List<T> rows, Binder<T> binder) {
        try {
            PreparedStatement statement = database.statement(sql);
            for (int i = 1; i <= rows.size(); i++) {
                binder.bind(statement, rows.get(i - 1));
                statement.addBatch();
                if (i % BATCH_ROWS == 0 || i == rows.size()) {
                    statement.executeLargeBatch();
                }
            }
        } catch (SQLException e) {
            throw database.failure(e);
        }
    }

    private void bindSealed(PreparedStatement insert, long number) throws SQLException {
        insert.setLong(1, number);
        insert.setBytes(2, seal(number, JoinKey.LEAST));
    }

    /** Takes what was written to {@link #out}, with a checksum: SQLite would not notice damage inside a value. */
    private byte[] seal(long number, JoinKey key) {
        byte[] data = out.putInt(checksum(out.array(), out.size(), number, key)).toArray();
        out.clear(KEEP_BYTES);
        return data;
    }

    private ByteReader unseal(byte @Nullable [] data, long number, JoinKey key) {
        int end = data == null ? -1 : data.length - Integer.BYTES;
        if (data == null || end < 0 || ByteReader.intAt(data, end) != checksum(data, end, number, key)) {
            throw database.damaged("a record fails its checksum");
        }
        return new ByteReader().wrap(data, 0, end);
    }

    private int checksum(byte[] data, int length, long number, JoinKey key) {
        crc.reset();
        crc.update(key.bytes, 0, key.bytes.length);
        crc.update(data, 0, length);
        return (int) crc.getValue() ^ Long.hashCode(number);
    }

    @Override
    public void close() {
        database.close();
    }
}
