package io.millrace.engine.file;

import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.StoredFormat;
import io.millrace.engine.error.UnavailableException;
import java.io.File;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.sqlite.SQLiteConfig;
import org.sqlite.SQLiteErrorCode;

/** One SQLite file, always in a transaction, with its failures put into words. One thread at a time owns it. */
public final class SqliteDatabase implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(SqliteDatabase.class);

    private static final List<String> SETTINGS = List.of(
            // Also keeps the log's index in memory: a mapped file would crash the process on a full disk.
            "PRAGMA locking_mode = EXCLUSIVE",
            "PRAGMA page_size = " + SqliteDatabase.PAGE_BYTES,
            "PRAGMA journal_mode = WAL",
            "PRAGMA synchronous = FULL",
            "PRAGMA fullfsync = ON",
            "PRAGMA cache_size = -65536",
            "PRAGMA temp_store = MEMORY",
            "PRAGMA cell_size_check = ON");

    private static final int PAGE_BYTES = 8192;
    private static final long MIN_LOG_BYTES = 1 << 20;
    private static final long MAX_LOG_BYTES = 32 << 20;
    private static final int FREE_BYTES_PER_LOG_BYTE = 32;

    private final Path file;
    private final Connection connection;
    private long logBytes;
    private final Map<String, PreparedStatement> statements = new HashMap<>();

    /** The file cannot be read. Its message is for an owner who cannot make it again. */
    public static final class DamagedException extends MillraceException {
        private DamagedException(String message, @Nullable Exception cause) {
            super(message, cause);
        }
    }

    private SqliteDatabase(Path file, Connection connection) {
        this.file = file;
        this.connection = connection;
    }

    /** Opens the file, or makes it with those statements. Only one process can have it open. */
    public static SqliteDatabase open(Path file, int format, List<String> definition) {
        SqliteDatabase database = new SqliteDatabase(file, connect(file));
        try {
            database.prepare(format, definition);
            return database;
        } catch (SQLException e) {
            database.close();
            throw failure(file, e);
        } catch (RuntimeException e) {
            database.close();
            throw e;
        }
    }

    private static Connection connect(Path file) {
        Path folder = file.toAbsolutePath().resolveSibling("");
        try {
            makeDurably(folder);
            NativeSqlite.load(folder);
            SQLiteConfig config = new SQLiteConfig();
            config.setBusyTimeout(0);
            config.setGetGeneratedKeys(false);
            // As a URI, so that a ? in the path is not taken for settings.
            return config.createConnection("jdbc:sqlite:" + file.toUri().toASCIIString());
        } catch (AccessDeniedException | FileAlreadyExistsException e) {
            throw notWritable(file, e);
        } catch (IOException e) {
            throw unavailable(file, String.valueOf(e.getMessage()), e);
        } catch (SQLException e) {
            throw failure(file, e);
        }
    }

    private static void makeDurably(Path folder) throws IOException {
        Path parent = folder.getParent();
        if (parent != null && !Files.isDirectory(folder)) {
            makeDurably(parent);
            Files.createDirectories(folder);
            SmallFiles.force(parent);
        }
    }

    private void prepare(int format, List<String> definition) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            for (String setting : SETTINGS) {
                execute(setting);
            }
            // On a small disk, the write-ahead log must leave room for the data itself.
            logBytes = Math.max(
                    MIN_LOG_BYTES, Math.min(MAX_LOG_BYTES, file.toFile().getUsableSpace() / FREE_BYTES_PER_LOG_BYTE));
            execute("PRAGMA wal_autocheckpoint = " + logBytes / PAGE_BYTES);
            execute("PRAGMA journal_size_limit = " + 2 * logBytes);
            connection.setAutoCommit(false);
            int found;
            try (ResultSet version = statement.executeQuery("PRAGMA user_version")) {
                found = version.next() ? version.getInt(1) : 0;
            }
            StoredFormat.refuseNewer(file, found, format);
            if (found == 0) {
                for (String part : definition) {
                    execute(part);
                }
                execute("PRAGMA user_version = " + format);
                connection.commit();
            }
        }
    }

    private void execute(String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    /** Gives one of SQLite's pragmas that value. */
    public void set(String pragma, long value) {
        try {
            execute("PRAGMA " + pragma + " = " + value);
        } catch (SQLException e) {
            throw failure(e);
        }
    }

    /** Prepared once, and closed with the file. */
    public PreparedStatement statement(String sql) throws SQLException {
        PreparedStatement statement = statements.get(sql);
        if (statement == null) {
            statement = connection.prepareStatement(sql);
            statements.put(sql, statement);
        }
        return statement;
    }

    /** Returns when the transaction is on the disk. */
    public void commit() throws SQLException {
        connection.commit();
        // SQLite would cut the log back only at the next commit, and other files may need its room first.
        if (new File(file + "-wal").length() > 2 * logBytes) {
            execute("PRAGMA wal_checkpoint(TRUNCATE)");
        }
    }

    public MillraceException failure(SQLException cause) {
        return failure(file, cause);
    }

    private static MillraceException failure(Path file, SQLException cause) {
        SQLiteErrorCode code = SQLiteErrorCode.getErrorCode(cause.getErrorCode() & 0xff);
        return switch (code) {
            case SQLITE_FULL -> unavailable(file, "the disk is full", cause);
            case SQLITE_IOERR, SQLITE_CANTOPEN, SQLITE_NOMEM -> unavailable(file, code.message, cause);
            case SQLITE_READONLY, SQLITE_PERM -> notWritable(file, cause);
            case SQLITE_BUSY, SQLITE_LOCKED ->
                new MillraceException(file + " is in use by another process. Stop that one first.", cause);
            case SQLITE_TOOBIG ->
                new MillraceException(
                        "The rows of one key take more than the 1 GB that " + file
                                + " can hold for it. Leave them out with the side's when.",
                        cause);
            default -> damaged(file, code.message, cause);
        };
    }

    private static MillraceException unavailable(Path file, String reason, Exception cause) {
        return new UnavailableException(
                "Cannot use %s: %s. What was committed to it is intact. Make room on that disk, or mend it."
                        .formatted(file, reason),
                cause);
    }

    private static MillraceException notWritable(Path file, Exception cause) {
        return new MillraceException(
                "Cannot write " + file + ". Make its place a folder that this user may write to.", cause);
    }

    public MillraceException damaged(String reason) {
        return damaged(file, reason, null);
    }

    private static MillraceException damaged(Path file, String reason, @Nullable Exception cause) {
        return new DamagedException(
                ("%s is damaged: %s. Check the disk. Then move that file and its -wal file away:"
                                + " the reconciliation starts anew, without the windows that were open.")
                        .formatted(file, reason),
                cause);
    }

    /** Drops what was not committed. */
    @Override
    public void close() {
        try {
            connection.close();
        } catch (SQLException e) {
            LOG.warn("Could not close {}: {}", file, e.getMessage());
        }
    }
}
