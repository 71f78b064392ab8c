package io.millrace.engine.snapshot;

import io.millrace.engine.catalog.ShownTables;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.sql.TableName;
import java.io.IOException;
import java.time.ZoneId;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Keeps the definitions of the tables that were last read, and tells with one cheap query if one still holds. One thread owns it. */
final class KnownTables {
    /** About 12 MiB of heap. */
    private static final int MAX_COLUMNS = 20_000;

    private static final Pattern COUNTER = Pattern.compile("(?m)^(\\) ENGINE=\\w+) AUTO_INCREMENT=\\d+");

    /** A table as it is defined now. */
    static final class Known {
        final SelectedTable table;

        /** With the source's time zone. */
        final RowLayout layout;

        private final String shown;

        private int pageRows = Integer.MAX_VALUE;

        private Known(String shown, SelectedTable table, RowLayout layout) {
            this.shown = shown;
            this.table = table;
            this.layout = layout;
        }

        /** How many rows a scan asks for at most. Those that do not fit its page are sent in vain. */
        int pageRows() {
            return pageRows;
        }

        /** Learns from a page how many rows fit one. */
        void measure(SnapshotPage page) {
            if (page.isFull()) {
                pageRows = page.rows();
            } else if (page.rows() == pageRows) {
                pageRows = (int) Math.min(2L * pageRows, (long) pageRows * SnapshotPage.MAX_BYTES / page.images.size());
            }
        }
    }

    private final Map<TableName, Known> tables = new LinkedHashMap<>(16, 0.75f, true);
    private int columns;

    /** Null if it is no table. The connection's transaction must have {@linkplain SelectedTable#open opened} it. */
    @Nullable
    Known get(MysqlConnection connection, TableName name, @Nullable ZoneId zone) throws IOException {
        String shown = COUNTER.matcher(ShownTables.definition(connection, name)).replaceFirst("$1");
        Known last = tables.get(name);
        if (last != null
                && last.shown.equals(shown)
                && Objects.equals(last.layout.schema().timeZone(), zone)) {
            return last;
        }
        SelectedTable table = SelectedTable.read(connection, name);
        if (table == null) {
            return null;
        }
        TableSchema schema = table.encoder().layout().schema().withTimeZone(zone);
        Known known = new Known(
                shown,
                table,
                last != null && last.layout.schema().equals(schema) ? last.layout : new RowLayout(schema));
        tables.put(name, known);
        columns += known.layout.columnCount() - (last == null ? 0 : last.layout.columnCount());
        for (Iterator<Known> oldest = tables.values().iterator(); columns > MAX_COLUMNS; oldest.remove()) {
            columns -= oldest.next().layout.columnCount();
        }
        return known;
    }
}
