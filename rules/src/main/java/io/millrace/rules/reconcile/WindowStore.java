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

    private static final int FORMAT = 1;
    private static final int BATCH_ROWS = 256;
    private static final int GROUP_ROWS = 64;
    private static final String PUT_WINDOW = "INSERT OR REPLACE INTO windows VALUES (?, ?, ?, ?)";
    private static final String PUT_GROUP = PUT_WINDOW + ", (?, ?, ?, ?)".repeat(GROUP_ROWS - 1);
    private static final int KEEP_BYTES = 64 << 10;
    /** The alert's kind is stored as its place here. */
    private static final List<Alert.Kind> KINDS = List.of(Alert.Kind.MISSING, Alert.Kind.MISMATCH, Alert.Kind.RESOLVED);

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
                    "SELECT due, data, key FROM windows WHERE (due, key) >= (?, ?) AND due < ? AND open ORDER BY due, key");
            query.setLong(1, from.micros());
            query.setBytes(2, from.key().bytes);
            query.setLong(3, beforeMicros);
            try (ResultSet rows = query.executeQuery()) {
                for (long bytes = 0; rows.next(); ) {
                    Window window =
                            windowIn(rows, new JoinKey(requireNonNullElse(rows.getBytes(3), JoinKey.LEAST.bytes)));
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
                    insert.setBoolean(parameter++, window.open);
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

    void putAlerts(List<Alert> alerts) {
        write("INSERT INTO outbox VALUES (?, ?)", alerts, (insert, alert) -> {
            out.putString(alert.id()).putByte(KINDS.indexOf(alert.kind())).putString(alert.key());
            out.putString(requireNonNullElse(alert.left(), "")).putString(requireNonNullElse(alert.right(), ""));
            out.putLong(alert.deadlineMicros());
            out.putString(requireNonNullElse(alert.leftRows().briefLatest(), ""));
            out.putString(requireNonNullElse(alert.rightRows().briefLatest(), ""));
            bindSealed(insert, alert.number());
        });
    }

    /** The alerts of that reconciliation with numbers above the first and up to the second. */
    List<Alert> alerts(String name, long after, long upTo, int limit) {
        return read(
                "outbox",
                after,
                upTo,
                limit,
                (number, in) -> new Alert(
                        number,
                        in.string(),
                        name,
                        KINDS.get(in.u8()),
                        in.string(),
                        row(in),
                        row(in),
                        in.i64(),
                        row(in),
                        row(in)));
    }

    /** An older record ends before the brief rows. */
    private static @Nullable String row(ByteReader in) {
        String json = in.remaining() == 0 ? "" : in.string();
        return json.isEmpty() ? null : json;
    }

    void dropAlerts(long upTo) {
        write("DELETE FROM outbox WHERE number <= ?", List.of(upTo), (delete, number) -> delete.setLong(1, number));
    }

    /** Every schema, at the place of its number. */
    List<TableSchema> schemas() {
        return read("schemas", -1, Long.MAX_VALUE, Integer.MAX_VALUE, (number, in) -> SchemaCodec.read(in));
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
        List<CommitSummary> found = read("summary", -1, 0, 1, (number, in) -> CommitSummary.read(in, file.toString()));
        return found.isEmpty() ? null : found.get(0);
    }

    /** Makes all that was written last, through a power cut too. */
    void commit(CommitSummary summary) {
        write("INSERT OR REPLACE INTO summary VALUES (?, ?)", List.of(summary), (insert, row) -> {
            row.write(out);
            bindSealed(insert, 0);
        });
        try {
            database.commit();
        } catch (SQLException e) {
            throw database.failure(e);
        }
    }

    private <T> List<T> read(String table, long after, long upTo, int limit, Decoder<T> decoder) {
        try {
            PreparedStatement query = database.statement(
                    "SELECT number, data FROM " + table + " WHERE number > ? AND number <= ? ORDER BY number");
            query.setLong(1, after);
            query.setLong(2, upTo);
            List<T> found = new ArrayList<>();
            try (ResultSet rows = query.executeQuery()) {
                while (found.size() < limit && rows.next()) {
                    long number = rows.getLong(1);
                    found.add(decoder.decode(number, unseal(rows.getBytes(2), number, JoinKey.LEAST)));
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
