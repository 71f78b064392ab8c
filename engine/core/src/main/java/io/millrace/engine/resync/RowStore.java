package io.millrace.engine.resync;

import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The index's rows and their links. Whoever holds the index's lock owns it. */
final class RowStore {
    private static final long[] NO_LINKS = {};

    private final IndexFile file;
    private final Layouts layouts;

    RowStore(IndexFile file, Layouts layouts) {
        this.file = file;
        this.layouts = layouts;
    }

    @Nullable
    IndexedRow get(byte[] key) {
        List<byte[]> found = file.list("SELECT body FROM rows WHERE key = ?", row -> row.getBytes(1), (Object) key);
        return found.isEmpty() ? null : IndexedRow.read(key, found.get(0), layouts);
    }

    /** Puts a row in the place of the one that has its key now. */
    void replace(TrackedTable table, @Nullable IndexedRow old, IndexedRow row) {
        if (old == null || !old.isSameAs(row)) {
            file.update("INSERT OR REPLACE INTO rows VALUES (?, ?)", row.key(), row.toBytes(layouts));
            relink(row.key(), old == null ? NO_LINKS : old.links(), row.links());
            table.count(old == null ? 1 : 0);
        }
    }

    void remove(TrackedTable table, IndexedRow row) {
        table.count(-file.update("DELETE FROM rows WHERE key = ?", (Object) row.key()));
        relink(row.key(), row.links(), NO_LINKS);
    }

    private void relink(byte[] key, long[] from, long[] to) {
        for (long link : from) {
            if (Arrays.binarySearch(to, link) < 0) {
                file.update("DELETE FROM links WHERE link = ? AND key = ?", link, key);
            }
        }
        for (long link : to) {
            if (Arrays.binarySearch(from, link) < 0) {
                file.update("INSERT OR IGNORE INTO links VALUES (?, ?)", link, key);
            }
        }
    }

    /** Up to that many of the table's rows, after that key or, if it is empty, from the first. */
    List<IndexedRow> after(TrackedTable table, byte[] key, int limit) {
        return file.list(
                "SELECT key, body FROM rows WHERE key > ? AND key < ? ORDER BY key LIMIT ?",
                row -> IndexedRow.read(row.getBytes(1), row.getBytes(2), layouts),
                key.length == 0 ? RowNames.prefix(table.id) : key,
                RowNames.prefix(table.id + 1),
                limit);
    }

    /** Shows the rows that have a link in that range, until the visitor says false. */
    void visitLinked(long first, long last, Predicate<IndexedRow> visitor) {
        file.query(
                "SELECT key, body FROM links CROSS JOIN rows USING (key) WHERE link BETWEEN ? AND ?",
                row -> visitor.test(IndexedRow.read(row.getBytes(1), row.getBytes(2), layouts)),
                first,
                last);
    }

    boolean isLinked(long link) {
        return file.number("SELECT 1 FROM links WHERE link = ? LIMIT 1", link) != 0;
    }
}
