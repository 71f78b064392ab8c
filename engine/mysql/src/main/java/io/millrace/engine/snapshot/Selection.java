package io.millrace.engine.snapshot;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.engine.source.TableAccess;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Which rows of a table are wanted. It may be run again, and with another definition. */
sealed interface Selection {
    /**
     * What was selected.
     *
     * @param whole whether no row that was asked for has been left out
     * @param next where a scan goes on; null at its end
     */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Result(SnapshotPage page, boolean whole, byte @Nullable [] next) {}

    Result run(MysqlConnection connection, KnownTables.Known known) throws IOException;

    /** The rows that have one of the keys. */
    record ByKeys(List<String> columns, List<TableAccess.Key> keys) implements Selection {
        /** A key may have millions of rows, which the server would go on sending to a page that is full. */
        private static final int MAX_ROWS = 1 << 16;

        @Override
        public Result run(MysqlConnection connection, KnownTables.Known known) throws IOException {
            SnapshotPage page = new SnapshotPage(known.table.encoder());
            KeyConditions conditions = KeyConditions.on(connection, known.table, columns);
            if (conditions == null) {
                return new Result(page, true, null);
            }
            Set<ByteBuffer> earlier = new HashSet<>();
            int noted = 0;
            for (String condition : conditions.of(keys)) {
                for (; conditions.mayOverlap() && noted < page.rows(); noted++) {
                    earlier.add(page.image(noted));
                }
                if (!page.fill(connection, known.table.query().where(condition, MAX_ROWS), MAX_ROWS, earlier)) {
                    return new Result(page, false, null);
                }
            }
            return new Result(page, true, null);
        }
    }

    /**
     * The rows after a place, which is the table's {@link SelectedTable#order} and then the last row's key. Where there
     * is no key, it is how many rows have been read.
     */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record InOrder(List<String> columns, TableAccess.@Nullable Key key, byte[] from, int limit) implements Selection {
        @Override
        public Result run(MysqlConnection connection, KnownTables.Known known) throws IOException {
            SelectedTable table = known.table;
            SnapshotPage page = new SnapshotPage(table.encoder());
            String condition = null;
            if (key != null) {
                KeyConditions conditions = KeyConditions.on(connection, table, columns);
                List<String> found = conditions == null ? List.of() : conditions.of(List.of(key));
                if (found.isEmpty()) {
                    return new Result(page, true, null);
                }
                condition = found.get(0);
            }
            ByteReader place = new ByteReader().wrap(from);
            // A place in another order means nothing, so the scan starts again.
            boolean goesOn = from.length > 0 && place.string().equals(table.order());
            int rows = Math.max(1, Math.min(limit, known.pageRows()));
            long passed = goesOn && table.isKeyless() ? place.i64() : 0;
            String sql = table.isKeyless()
                    ? table.query().atOffset(condition, passed, rows)
                    : table.query().after(condition, goesOn ? place.bytes(place.remaining()) : new byte[0], rows);
            boolean last = page.fill(connection, sql, rows, Set.of());
            boolean whole = goesOn || from.length == 0;
            if (last) {
                return new Result(page, whole, null);
            }
            ByteWriter next = new ByteWriter(64).putString(table.order());
            return new Result(
                    page,
                    whole,
                    (table.isKeyless() ? next.putLong(passed + page.rows()) : next.put(page.key(page.rows() - 1)))
                            .toArray());
        }
    }
}
