package io.millrace.engine.snapshot;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.error.MillraceException;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.engine.sql.Quoting;
import io.millrace.engine.sql.TableName;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Set;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/** One table as it is defined now, and the reading of its pages. The reader's thread owns it. */
final class TableReader implements AutoCloseable {
    private static final int ROWS_BETWEEN_UPDATES = 1024;

    private final MysqlConnection connection;
    private final SelectedTable selected;
    private final long estimatedRows;
    private final boolean hasReadViews;
    private final SnapshotPage page;
    private final SnapshotPage uncommitted;
    private final @Nullable KeylessCopy copy;

    /**
     * Reads the definition.
     *
     * @param copyFile takes the rows of a table that has no key
     */
    TableReader(MysqlConnection connection, TableName table, Path copyFile) throws IOException {
        this.connection = connection;
        SelectedTable.open(connection, table);
        SelectedTable defined = SelectedTable.read(connection, table);
        if (defined == null) {
            throw new MillraceException("It is no longer a table. Create it again.");
        }
        selected = defined;
        boolean keyless = selected.isKeyless();
        page = new SnapshotPage(selected.encoder());
        uncommitted = new SnapshotPage(selected.encoder());
        // The column is unsigned, and may not fit.
        estimatedRows = (long) Double.parseDouble(property(connection, table, "TABLE_ROWS"));
        hasReadViews = keyless && property(connection, table, "ENGINE").equals("InnoDB");
        copy = keyless ? new KeylessCopy(copyFile) : null;
    }

    private static String property(MysqlConnection connection, TableName table, String name) throws IOException {
        return connection.value("SELECT COALESCE(MAX(" + name + "), 0) FROM information_schema.TABLES"
                + " WHERE TABLE_SCHEMA = " + Quoting.quoteLiteral(table.db())
                + " AND TABLE_NAME = " + Quoting.quoteLiteral(table.table()));
    }

    /** By the server's statistics, which can be far off; 0 if it has none. */
    long estimatedRows() {
        return estimatedRows;
    }

    /** See {@link SnapshotPosition#order}. */
    String order() {
        return selected.order();
    }

    /** See {@link RowKeys#RowKeys}. A table with a key needs none. */
    Set<String> virtualColumns() {
        return selected.virtualColumns();
    }

    /** Whether it has no key, and a transaction sees it as it was at the transaction's start. */
    boolean hasReadViews() {
        return hasReadViews;
    }

    SnapshotPage page() {
        return page;
    }

    /** The copy from which its pages come, if it has no key. */
    @Nullable
    KeylessCopy copy() {
        return copy;
    }

    /**
     * Counts all the table's rows into that copy, and ends the connection's transaction.
     *
     * @param twice see {@link SnapshotPage#compareWith}
     * @param update is run now and then, to bring the copy up to date
     */
    void scan(KeylessCopy into, boolean twice, Runnable update) throws IOException {
        scanOnce(into, true, update);
        connection.commit();
        if (twice) {
            SnapshotConnection.readNextUncommitted(connection);
            scanOnce(into, false, update);
        }
    }

    private void scanOnce(KeylessCopy into, boolean committed, Runnable update) throws IOException {
        RowKeys keys = new RowKeys(virtualColumns());
        page.clear();
        connection.stream(selected.query().wholeTable(), row -> {
            page.add(row);
            int last = page.rows() - 1;
            byte[] image = Arrays.copyOfRange(page.images.array(), page.start(last), page.start(last + 1));
            into.count(requireNonNull(keys.of(page, last)), image, committed);
            if (page.isFull() || page.rows() == ROWS_BETWEEN_UPDATES) {
                page.clear();
                update.run();
            }
        });
        page.clear();
    }

    /**
     * Fills the page with up to that many rows after the key, and tells whether the table ends with them.
     *
     * @param twice see {@link SnapshotPage#compareWith}
     */
    boolean read(byte[] lastKey, int limit, boolean twice) throws IOException {
        if (copy != null) {
            return copy.read(page, lastKey, limit);
        }
        String sql = selected.query().after(null, lastKey, limit);
        if (twice) {
            SnapshotConnection.readNextUncommitted(connection);
            uncommitted.clear();
            uncommitted.fill(connection, sql, limit, Set.of());
        }
        page.clear();
        boolean last = page.fill(connection, sql, limit, Set.of());
        if (twice) {
            page.compareWith(uncommitted);
        }
        return last;
    }

    @Override
    public void close() {
        CloseHelper.close(copy);
    }
}
