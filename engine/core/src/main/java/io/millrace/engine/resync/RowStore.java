package io.millrace.engine.resync;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** The index's rows and their links. Whoever holds the index's lock owns it. */
final class RowStore {
    private static final long[] NO_LINKS = {};

    /** Rows are mostly changed soon after their last change, or added in the order of their keys. */
    private static final int RECENT_BYTES = 4 << 20;

    private static final int BYTES_PER_ENTRY = 128;

    private final IndexFile file;
    private final Layouts layouts;
    private final InsertBatch newRows;
    private final InsertBatch newLinks;

    /** By table, a key that none of its rows is above. */
    private final Int2ObjectHashMap<byte[]> highest = new Int2ObjectHashMap<>();

    /** Has every row that waits in {@link #newRows}. */
    private Map<ByteBuffer, byte[]> recent = new HashMap<>();

    private Map<ByteBuffer, byte[]> lessRecent = new HashMap<>();
    private long recentBytes;

    RowStore(IndexFile file, Layouts layouts) {
        this.file = file;
        this.layouts = layouts;
        newRows = new InsertBatch(file, "INSERT OR REPLACE INTO rows", 2);
        newLinks = new InsertBatch(file, "INSERT OR IGNORE INTO links", 2);
    }

    @Nullable
    IndexedRow get(byte[] key) {
        if (Arrays.compareUnsigned(key, highest(RowNames.tableOf(key))) > 0) {
            return null;
        }
        ByteBuffer name = ByteBuffer.wrap(key);
        byte[] body = recent.get(name);
        body = body != null ? body : lessRecent.get(name);
        if (body == null) {
            List<byte[]> found = file.list("SELECT body FROM rows WHERE key = ?", row -> row.getBytes(1), (Object) key);
            if (found.isEmpty()) {
                return null;
            }
            body = found.get(0);
            remember(key, body);
        }
        return IndexedRow.read(key, body, layouts);
    }

    private byte[] highest(int table) {
        byte[] key = highest.get(table);
        if (key == null) {
            List<byte[]> found = file.list(
                    "SELECT key FROM rows WHERE key < ? ORDER BY key DESC LIMIT 1", row -> row.getBytes(1), (Object)
                            RowNames.prefix(table + 1));
            key = found.isEmpty() ? new byte[0] : found.get(0);
            highest.put(table, key);
        }
        return key;
    }

    private void remember(byte[] key, byte[] body) {
        if (recentBytes > RECENT_BYTES) {
            newRows.flush();
            lessRecent = recent;
            recent = new HashMap<>();
            recentBytes = 0;
        }
        recent.put(ByteBuffer.wrap(key), body);
        recentBytes += BYTES_PER_ENTRY + key.length + body.length;
    }

    /** Puts a row in the place of the one that has its key now. */
    void replace(TrackedTable table, @Nullable IndexedRow old, IndexedRow row) {
        if (old == null || !old.isSameAs(row)) {
            byte[] body = row.toBytes(layouts);
            if (Arrays.compareUnsigned(row.key(), highest(table.id)) > 0) {
                highest.put(table.id, row.key());
            }
            remember(row.key(), body);
            newRows.add(row.key(), body);
            relink(row.key(), old == null ? NO_LINKS : old.links(), row.links());
            table.count(old == null ? 1 : 0);
        }
    }

    void remove(TrackedTable table, IndexedRow row) {
        newRows.flush();
        recent.remove(ByteBuffer.wrap(row.key()));
        lessRecent.remove(ByteBuffer.wrap(row.key()));
        table.count(-file.update("DELETE FROM rows WHERE key = ?", (Object) row.key()));
        relink(row.key(), row.links(), NO_LINKS);
    }

    private void relink(byte[] key, long[] from, long[] to) {
        for (long link : from) {
            if (Arrays.binarySearch(to, link) < 0) {
                newLinks.flush();
                file.update("DELETE FROM links WHERE link = ? AND key = ?", link, key);
            }
        }
        for (long link : to) {
            if (Arrays.binarySearch(from, link) < 0) {
                newLinks.add(link, key);
            }
        }
    }

    /** Comes before another part reads the rows or links in the file, and before a commit. */
    void flush() {
        newRows.flush();
        newLinks.flush();
    }

    /** Up to that many of the table's rows, after that key or, if it is empty, from the first. */
    List<IndexedRow> after(TrackedTable table, byte[] key, int limit) {
        flush();
        return file.list(
                "SELECT key, body FROM rows WHERE key > ? AND key < ? ORDER BY key LIMIT ?",
                row -> IndexedRow.read(row.getBytes(1), row.getBytes(2), layouts),
                key.length == 0 ? RowNames.prefix(table.id) : key,
                RowNames.prefix(table.id + 1),
                limit);
    }

    /** Shows the rows that have a link in that range, until the visitor says false. */
    void visitLinked(long first, long last, Predicate<IndexedRow> visitor) {
        flush();
        file.query(
                "SELECT key, body FROM links CROSS JOIN rows USING (key) WHERE link BETWEEN ? AND ?",
                row -> visitor.test(IndexedRow.read(row.getBytes(1), row.getBytes(2), layouts)),
                first,
                last);
    }

    boolean isLinked(long link) {
        newLinks.flush();
        return file.number("SELECT 1 FROM links WHERE link = ? LIMIT 1", link) != 0;
    }
}
