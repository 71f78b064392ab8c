package io.millrace.engine.source;

import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.position.SourcePosition;
import io.millrace.engine.row.RowImage;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.sql.TableName;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads a source's tables as they are now, on the server that it follows, and locks none. It connects when it must. One
 * thread owns it, and any may close it, which ends a query.
 *
 * <p>It throws an {@link UnavailableException} for what may pass by itself, and another {@link MillraceException}, which
 * names the remedy, for what a user must mend, such as a missing grant.
 */
public interface TableAccess extends AutoCloseable {
    /** The values of those columns of an image, any of which may be NULL. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Key(RowImage image, int[] columns) {}

    /** All that the user can see. */
    List<TableName> tables();

    /** Those that these tables have as children, and that cascade or set NULL. */
    List<ForeignKey> foreignKeys(List<TableName> children);

    /** Whether the source could read that table's changes if a rule named it. */
    boolean canFollow(TableName table);

    /** How its rows are read now; null if there is no such table. */
    @Nullable
    RowLayout layout(TableName table);

    /**
     * The rows whose columns equal one of the keys, as the server compares them; NULL equals NULL. A key that the
     * columns' present types cannot hold matches nothing. It stops after a page's worth of bytes, but never before one
     * row, and is then not {@link TableRows#conclusive}.
     *
     * @param visible they show at least every transaction before this position
     */
    TableRows read(TableName table, List<String> columns, List<Key> keys, SourcePosition visible);

    /**
     * Up to that many of the table's rows, in the order of its primary key. A table without one is read in an order that
     * holds while no row changes.
     *
     * @param columns with the key, limits it to the rows that {@link #read} would give; empty and null for all rows
     * @param from empty, or the {@link TableRows#next} of the page before
     */
    TableRows scan(
            TableName table, List<String> columns, @Nullable Key key, byte[] from, int limit, SourcePosition visible);

    /** A position after every transaction that has been committed by now. */
    SourcePosition end();

    /** Lets go of its connection until the next call. */
    void rest();

    @Override
    void close();
}
