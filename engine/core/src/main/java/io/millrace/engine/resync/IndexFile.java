package io.millrace.engine.resync;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.file.SqliteDatabase;
import java.nio.file.Path;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The row index's SQLite file, with failures as Millrace's own exceptions. Whoever holds the index's lock owns it. */
final class IndexFile implements AutoCloseable {
    static final int FORMAT = 1;

    private static final List<String> DEFINITION = List.of(
            "CREATE TABLE rows (key BLOB PRIMARY KEY, body BLOB NOT NULL) WITHOUT ROWID",
            "CREATE TABLE links (link INTEGER, key BLOB, PRIMARY KEY (link, key)) WITHOUT ROWID",
            "CREATE TABLE layouts (id INTEGER PRIMARY KEY, schema BLOB NOT NULL UNIQUE)",
            "CREATE TABLE tasks (number INTEGER PRIMARY KEY AUTOINCREMENT, source TEXT, queue INTEGER, key BLOB, body BLOB)",
            "CREATE INDEX tasks_by_queue ON tasks (source, queue)",
            "CREATE TABLE state (kind TEXT, name TEXT, body BLOB NOT NULL, PRIMARY KEY (kind, name))");

    /** Takes one row of a result. */
    interface RowHandler {
        /** False to stop. */
        boolean take(ResultSet row) throws SQLException;
    }

    /** Makes a value of one row of a result. */
    interface RowReader<T> {
        T read(ResultSet row) throws SQLException;
    }

    private final SqliteDatabase database;
    private long uncommitted;

    IndexFile(Path file) {
        database = SqliteDatabase.open(file, FORMAT, DEFINITION);
    }

    /** Returns how many rows it changed. */
    int update(String sql, Object... values) {
        try {
            int changed = bind(sql, values).executeUpdate();
            uncommitted += changed;
            return changed;
        } catch (SQLException e) {
            throw database.failure(e);
        }
    }

    /** The handler must not run the same statement. */
    void query(String sql, RowHandler handler, Object... values) {
        try (ResultSet rows = bind(sql, values).executeQuery()) {
            boolean more = true;
            while (more && rows.next()) {
                more = handler.take(rows);
            }
        } catch (SQLException e) {
            throw database.failure(e);
        }
    }

    <T> List<T> list(String sql, RowReader<T> reader, Object... values) {
        List<T> found = new ArrayList<>();
        query(sql, row -> found.add(reader.read(row)), values);
        return found;
    }

    /** The one number that the query gives; 0 for NULL or none. */
    long number(String sql, Object... values) {
        List<Long> found = list(sql, row -> row.getLong(1), values);
        return found.isEmpty() ? 0 : found.get(0);
    }

    private PreparedStatement bind(String sql, Object[] values) throws SQLException {
        PreparedStatement statement = database.statement(sql);
        for (int i = 0; i < values.length; i++) {
            statement.setObject(i + 1, values[i]);
        }
        return statement;
    }

    void putState(String kind, String name, ByteWriter body) {
        update("INSERT OR REPLACE INTO state VALUES (?, ?, ?)", kind, name, body.toArray());
    }

    void removeState(String kind, String name) {
        update("DELETE FROM state WHERE kind = ? AND name = ?", kind, name);
    }

    /** By name. */
    Map<String, ByteReader> states(String kind) {
        Map<String, ByteReader> states = new HashMap<>();
        query(
                "SELECT name, body FROM state WHERE kind = ?",
                row -> states.put(row.getString(1), new ByteReader().wrap(row.getBytes(2))) == null,
                kind);
        return states;
    }

    /** How many rows have changed since the last commit. */
    long uncommitted() {
        return uncommitted;
    }

    void commit() {
        try {
            database.commit();
            uncommitted = 0;
        } catch (SQLException e) {
            throw database.failure(e);
        }
    }

    /** Drops what was not committed. */
    @Override
    public void close() {
        database.close();
    }
}
