package io.millrace.engine.query;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.lookup.Parameters;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.engine.mysql.Prepared;
import io.millrace.engine.mysql.QueryErrors;
import io.millrace.engine.mysql.ResultColumn;
import io.millrace.engine.mysql.ServerError;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.agrona.collections.IntArrayList;
import org.jspecify.annotations.Nullable;

/**
 * Asks a keyed SELECT of many keys in one execution, and deals its rows out as if each key had been asked alone. That costs a
 * server a tenth as much. Keys are integers only, since which row belongs to a text depends on a collation. The connection's
 * thread owns it.
 */
final class MergedQuery implements Prepared.Results {
    /** MariaDB turns a list of 1,000 into a join. */
    static final int KEYS = 500;

    /** Below this, the unused marks cost more than the executions that are saved. */
    static final int MIN_KEYS = 16;

    private static final int KEEP_BYTES = 64 << 10;
    private static final int NONE = -1;

    private final Prepared prepared;
    private final ByteWriter rows = new ByteWriter(1024);
    private final ByteReader reader = new ByteReader();

    /** For each row its start in {@link #rows}, and the next row of its key. */
    private final IntArrayList starts = new IntArrayList();

    private final IntArrayList nextRows = new IntArrayList();
    private final int[] firstRows = new int[KEYS];
    private final int[] lastRows = new int[KEYS];
    private long[] keys = new long[0];
    private List<ResultColumn> described = List.of();
    private List<ResultColumn> shown = List.of();
    private long maxBytes;
    private boolean whole;
    private boolean failed;

    MergedQuery(Prepared prepared) {
        this.prepared = prepared;
        describe(prepared.columns());
    }

    /** False once the server has refused it, or its key is no integer. */
    boolean isUsable() {
        return !failed && keyBytes() > 0;
    }

    /**
     * Gives the results a result for each of up to {@link #KEYS} calls.
     *
     * @return false, with nothing given, if they must be asked one by one
     */
    boolean answer(MysqlConnection connection, List<byte[]> calls, ResultCollector results) throws IOException {
        maxBytes = Math.max(KEEP_BYTES, Math.min(Prepared.MAX_ROW_BYTES, results.roomBytes()));
        try {
            return deal(connection, calls, results);
        } finally {
            rows.clear(KEEP_BYTES);
            reader.wrap(rows.array());
        }
    }

    private boolean deal(MysqlConnection connection, List<byte[]> calls, ResultCollector results) throws IOException {
        @Nullable Long[] asked = new Long[calls.size()];
        long[] sorted = new long[asked.length];
        int count = 0;
        for (int i = 0; i < asked.length; i++) {
            Long key = Parameters.loneInteger(calls.get(i));
            asked[i] = key;
            if (key != null) {
                sorted[count++] = key;
            } else if (!Parameters.isLoneNull(calls.get(i))) {
                return false;
            }
        }
        keys = Arrays.stream(sorted, 0, count).sorted().distinct().toArray();
        if (count == 0 || !fetch(connection)) {
            return false;
        }
        for (int call = 0; call < asked.length; call++) {
            Long key = asked[call];
            results.begin(call, shown);
            int row = key == null ? NONE : firstRows[Arrays.binarySearch(keys, key)];
            for (; row != NONE; row = nextRows.getInt(row)) {
                int end = row + 1 < starts.size() ? starts.getInt(row + 1) : rows.size();
                results.row(call, reader.wrap(rows.array(), starts.getInt(row), end));
            }
            results.end(call, null);
        }
        return true;
    }

    private boolean fetch(MysqlConnection connection) throws IOException {
        @Nullable Object[] marks = new Object[KEYS];
        Arrays.setAll(marks, i -> keys[Math.min(i, keys.length - 1)]);
        Arrays.fill(firstRows, NONE);
        starts.clear();
        nextRows.clear();
        whole = true;
        connection.execute(prepared, List.of(Parameters.of(marks)), this);
        return whole && isUsable();
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // Prepared keeps the list while it holds.
    public void begin(int call, List<ResultColumn> columns) {
        if (columns != described) {
            describe(columns);
        }
    }

    private void describe(List<ResultColumn> columns) {
        described = columns;
        shown = List.copyOf(columns.subList(0, columns.size() - 1));
    }

    private int keyBytes() {
        return described.get(shown.size()).integerBytes();
    }

    @Override
    public void row(int call, @Nullable ByteReader row) {
        int keyBytes = keyBytes();
        if (row == null || keyBytes == 0 || rows.size() > maxBytes) {
            whole = false;
            return;
        }
        byte[] bytes = row.array();
        int keyAt = row.position() + row.remaining() - keyBytes;
        int index = Arrays.binarySearch(keys, key(bytes, keyAt, keyBytes));
        if (index < 0) {
            whole = false;
            return;
        }
        if (firstRows[index] == NONE) {
            firstRows[index] = starts.size();
        } else {
            nextRows.setInt(lastRows[index], starts.size());
        }
        lastRows[index] = starts.size();
        starts.addInt(rows.size());
        nextRows.addInt(NONE);
        // The key's bit may have lengthened the bitmap of NULLs.
        int values = row.position() + ResultImages.headBytes(described.size());
        rows.put(bytes, row.position(), ResultImages.headBytes(shown.size())).put(bytes, values, keyAt - values);
    }

    private long key(byte[] bytes, int at, int length) {
        byte top = bytes[at + length - 1];
        long key = described.get(shown.size()).unsigned() ? top & 0xff : top;
        for (int i = length - 2; i >= 0; i--) {
            key = key << Byte.SIZE | (bytes[at + i] & 0xff);
        }
        return key;
    }

    /** Asked one by one, only the keys that an error concerns get it. */
    @Override
    public void end(int call, @Nullable ServerError error) throws IOException {
        if (error != null && QueryErrors.passes(error)) {
            throw error;
        }
        failed |= error != null;
    }
}
