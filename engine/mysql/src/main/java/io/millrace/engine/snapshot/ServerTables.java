package io.millrace.engine.snapshot;

import io.millrace.engine.catalog.ServerSchemas;
import io.millrace.engine.catalog.ShownTables;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.engine.mysql.QueryErrors;
import io.millrace.engine.mysql.ServerError;
import io.millrace.engine.mysql.position.BinlogPosition;
import io.millrace.engine.position.SourcePosition;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.snapshot.KnownTables.Known;
import io.millrace.engine.source.ForeignKey;
import io.millrace.engine.source.TableAccess;
import io.millrace.engine.source.TableRows;
import io.millrace.engine.sql.Quoting;
import io.millrace.engine.sql.TableName;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads the followed server's tables on one connection. Each read is a short transaction, in which the table's
 * definition is confirmed and cannot change. One thread owns it; any may close it.
 */
final class ServerTables implements TableAccess {
    private static final Duration IDLE_LIMIT = Duration.ofSeconds(30);

    /** A table that is locked must not hold up the caller's other tables for long. */
    private static final String SETTINGS = "SET SESSION lock_wait_timeout = 5, character_set_results = binary";

    private interface Call<T> {
        T on(SnapshotConnection server) throws IOException;
    }

    private interface TableCall<T> {
        T on(Known table) throws IOException;
    }

    private record Selected(Known table, Selection.Result result) {}

    private final FollowedTables followed;
    private final KnownTables definitions = new KnownTables();
    private volatile @Nullable SnapshotConnection link;
    private volatile boolean closed;

    ServerTables(FollowedTables followed) {
        this.followed = followed;
    }

    @Override
    public List<TableName> tables() {
        return ask(server -> ServerSchemas.tables(server.connection));
    }

    @Override
    public List<ForeignKey> foreignKeys(List<TableName> children) {
        return ask(server -> ShownTables.cascades(server.connection, children));
    }

    @Override
    public boolean canFollow(TableName table) {
        try {
            return !TableName.SYSTEM_DATABASES.contains(table.db())
                    && layout(table) != null
                    && ask(server -> followed.logging.covers(server.upstream, server.connection, table)
                            && !ShownTables.isVersionedByTransaction(ShownTables.definition(server.connection, table)));
        } catch (UnavailableException e) {
            throw e;
        } catch (MillraceException unreadable) {
            return false;
        }
    }

    @Override
    public @Nullable RowLayout layout(TableName table) {
        return ask(server -> Optional.ofNullable(withTable(server.connection, table, known -> known.layout)))
                .orElse(null);
    }

    @Override
    public TableRows read(TableName table, List<String> columns, List<Key> keys, SourcePosition visible) {
        return ask(server -> rows(server, table, new Selection.ByKeys(columns, keys), visible));
    }

    @Override
    public TableRows scan(
            TableName table, List<String> columns, @Nullable Key key, byte[] from, int limit, SourcePosition visible) {
        return ask(server -> rows(server, table, new Selection.InOrder(columns, key, from, limit), visible));
    }

    private TableRows rows(SnapshotConnection server, TableName table, Selection selection, SourcePosition visible)
            throws IOException {
        boolean twice = !server.awaitVisible(BinlogPosition.of(visible));
        Selected uncommitted = null;
        if (twice) {
            SnapshotConnection.readNextUncommitted(server.connection);
            uncommitted = select(server.connection, table, selection);
        }
        Selected selected = select(server.connection, table, selection);
        if (selected == null) {
            return new TableRows(null, List.of(), new BitSet(), true, null, server.end());
        }
        SnapshotPage page = selected.result().page();
        selected.table().measure(page);
        boolean conclusive = selected.result().whole();
        if (uncommitted != null && uncommitted.table().layout.equals(selected.table().layout)) {
            conclusive &= page.compareWith(uncommitted.result().page())
                    && uncommitted.result().whole();
        } else if (twice) {
            page.doubtful.set(0, page.rows());
            conclusive = false;
        }
        return new TableRows(
                selected.table().layout,
                IntStream.range(0, page.rows()).mapToObj(page::body).toList(),
                page.doubtful,
                conclusive,
                selected.result().next(),
                server.end());
    }

    private @Nullable Selected select(MysqlConnection connection, TableName table, Selection selection)
            throws IOException {
        return withTable(connection, table, known -> {
            try {
                return new Selected(known, selection.run(connection, known));
            } catch (ServerError e) {
                if (QueryErrors.passes(e) || QueryErrors.isDenied(e)) {
                    throw e;
                }
                // The server's own words may quote a key.
                throw new MillraceException(
                        "source %s cannot select from %s. %s".formatted(followed.source, table, QueryErrors.reason(e)));
            }
        });
    }

    /** Null if there is no such table. */
    private <T> @Nullable T withTable(MysqlConnection connection, TableName table, TableCall<T> call)
            throws IOException {
        connection.begin("START TRANSACTION READ ONLY", IDLE_LIMIT);
        T result = null;
        try {
            SelectedTable.open(connection, table);
            Known known = definitions.get(connection, table, followed.timeZone());
            result = known == null ? null : call.on(known);
        } catch (ServerError e) {
            if (QueryErrors.passes(e)) {
                throw e;
            } else if (QueryErrors.isDenied(e)) {
                throw new MillraceException(
                        "The account of source %s may not read %s. Run: GRANT SELECT ON %s TO that account."
                                .formatted(followed.source, table, Quoting.quoteTable(table)),
                        e);
            } else if (!QueryErrors.isAbsent(e)) {
                throw new MillraceException(
                        "source %s cannot open %s: %s. Repair the table."
                                .formatted(followed.source, table, e.getMessage()),
                        e);
            }
        }
        connection.commit();
        return result;
    }

    @Override
    public SourcePosition end() {
        return ask(SnapshotConnection::end);
    }

    /** Any failure ends the connection, and with it its transaction. */
    private <T> T ask(Call<T> call) {
        while (true) {
            SnapshotConnection open = link;
            boolean reused = open != null && followed.isFollowed(open);
            try {
                return call.on(open != null && reused ? open : connect());
            } catch (IOException e) {
                rest();
                // A server hangs up on a connection that has been idle, which is no outage.
                if (!reused
                        || e instanceof SocketTimeoutException
                        || (e instanceof ServerError error && !QueryErrors.isHangUp(error))) {
                    throw new UnavailableException(
                            "source %s cannot read its tables: %s".formatted(followed.source, e.getMessage()), e);
                }
            } catch (RuntimeException e) {
                rest();
                throw e;
            }
        }
    }

    private SnapshotConnection connect() throws IOException {
        rest();
        requireOpen();
        SnapshotConnection open = followed.connect();
        link = open;
        requireOpen();
        open.prepare();
        open.connection.query(SETTINGS);
        return open;
    }

    private void requireOpen() throws IOException {
        if (closed) {
            throw new IOException("it is stopping");
        }
    }

    @Override
    public void rest() {
        SnapshotConnection open = link;
        link = null;
        if (open != null) {
            followed.disconnect(open);
        }
    }

    @Override
    public void close() {
        closed = true;
        SnapshotConnection open = link;
        if (open != null) {
            followed.disconnect(open);
        }
    }
}
