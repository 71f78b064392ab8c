package io.millrace.engine.snapshot;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.engine.mysql.ResultRow;
import io.millrace.engine.row.RowEncoder;
import io.millrace.engine.row.RowLayout;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.agrona.collections.IntArrayList;

/** Some rows of a table in the order of their keys, as images. The reader fills it, and lends it to the binlog reader. */
final class SnapshotPage {
    /** Below what a transaction may hold in memory. One row may be larger. */
    static final int MAX_BYTES = 768 << 10;

    final RowEncoder encoder;

    /** Rows that may lack a change that was journalled before the watch began. */
    final BitSet doubtful = new BitSet();

    final ByteWriter images = new ByteWriter(0);

    private final ByteWriter keys = new ByteWriter(0);
    private final IntArrayList imageEnds = new IntArrayList();
    private final IntArrayList keyEnds = new IntArrayList();
    private int received;
    private boolean overflowed;

    SnapshotPage(RowEncoder encoder) {
        this.encoder = encoder;
    }

    void clear() {
        images.clear(2 * MAX_BYTES);
        keys.clear();
        imageEnds.clear();
        keyEnds.clear();
        doubtful.clear();
    }

    boolean isFull() {
        return images.size() >= MAX_BYTES;
    }

    void add(ResultRow row) {
        RowLayout layout = encoder.layout();
        byte[] bytes = row.bytes();
        int start = encoder.begin(images);
        for (int column = 0; column < layout.columnCount(); column++) {
            if (row.isNull(column)) {
                RowEncoder.putNull(start, column, images);
            } else {
                encoder.put(column, bytes, row.offset(column), row.offset(column) + row.length(column), images);
            }
        }
        for (int column : layout.primaryKey()) {
            keys.putInt(row.length(column)).put(bytes, row.offset(column), row.length(column));
        }
        imageEnds.addInt(images.size());
        keyEnds.addInt(keys.size());
    }

    /**
     * Adds a query's rows until it is full, and tells whether it has them all, and they were fewer than the query's limit.
     *
     * @param except the images to leave out
     */
    boolean fill(MysqlConnection connection, String sql, int limit, Set<ByteBuffer> except) throws IOException {
        received = 0;
        overflowed = false;
        connection.stream(sql, row -> {
            received++;
            overflowed |= isFull();
            if (!overflowed) {
                add(row);
                if (!except.isEmpty() && except.contains(image(rows() - 1))) {
                    removeLast();
                }
            }
        });
        return received < limit && !overflowed;
    }

    private void removeLast() {
        int last = rows() - 1;
        images.size(start(last));
        keys.size(keyStart(last));
        imageEnds.removeAt(last);
        keyEnds.removeAt(last);
    }

    /**
     * Finds its {@link #doubtful} rows, for a server that cannot say which of its logged transactions are visible. One
     * that is not still holds its rows, and an uncommitted read shows it. So a row that reads the same both ways lacks no
     * logged change.
     *
     * @param uncommitted the same query's rows, read before these
     * @return whether it lacks no row that the other has
     */
    boolean compareWith(SnapshotPage uncommitted) {
        if (Arrays.equals(images.array(), 0, images.size(), uncommitted.images.array(), 0, uncommitted.images.size())) {
            return true;
        }
        Map<ByteBuffer, Integer> unmatched = new HashMap<>();
        for (int row = 0; row < uncommitted.rows(); row++) {
            unmatched.merge(uncommitted.image(row), 1, Integer::sum);
        }
        Set<ByteBuffer> doubtfulKeys = new HashSet<>();
        for (int row = 0; row < rows(); row++) {
            if (unmatched.merge(image(row), -1, Integer::sum) < 0) {
                doubtful.set(row);
                doubtfulKeys.add(ByteBuffer.wrap(key(row)));
            }
        }
        boolean keyless = RowKeys.isKeyless(encoder.layout());
        return IntStream.range(0, uncommitted.rows())
                .filter(row -> unmatched.getOrDefault(uncommitted.image(row), 0) > 0)
                .allMatch(row -> !keyless && doubtfulKeys.contains(ByteBuffer.wrap(uncommitted.key(row))));
    }

    void add(byte[] image, byte[] key) {
        imageEnds.addInt(images.put(image).size());
        keyEnds.addInt(keys.put(key).size());
    }

    int rows() {
        return imageEnds.size();
    }

    /** Where that row's image starts, which is where the one before ends. */
    int start(int row) {
        return row == 0 ? 0 : imageEnds.getInt(row - 1);
    }

    ByteBuffer image(int row) {
        return ByteBuffer.wrap(images.array(), start(row), start(row + 1) - start(row));
    }

    /** A rows body that holds that row alone. */
    byte[] body(int row) {
        int length = start(row + 1) - start(row);
        byte[] body = Arrays.copyOf(encoder.bitmap(), encoder.bitmap().length + length);
        System.arraycopy(images.array(), start(row), body, encoder.bitmap().length, length);
        return body;
    }

    /** In the form of {@link SnapshotPosition#key}. */
    byte[] key(int row) {
        return Arrays.copyOfRange(keys.array(), keyStart(row), keyStart(row + 1));
    }

    private int keyStart(int row) {
        return row == 0 ? 0 : keyEnds.getInt(row - 1);
    }
}
