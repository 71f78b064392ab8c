package io.millrace.rules.reconcile;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import java.util.stream.Stream;

/**
 * A window as the note for a successor has it, which takes a quarter of the heap of its objects.
 *
 * @param schemas the numbers of those of its rows
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record CarriedWindow(JoinKey key, long dueMicros, byte[] data, int[] schemas) {
    /** Its objects, and its entry in a map. */
    private static final int OVERHEAD_BYTES = 128;

    static CarriedWindow of(Window window) {
        ByteWriter data = new ByteWriter(256);
        window.write(data);
        int[] schemas = Stream.concat(window.left.rows().stream(), window.right.rows().stream())
                .mapToInt(row -> row.schema)
                .toArray();
        return new CarriedWindow(window.key, window.dueMicros, data.toArray(), schemas);
    }

    static CarriedWindow read(ByteReader in) {
        return of(Window.read(new JoinKey(in.bytes(in.i32())), in.i64(), in));
    }

    void write(ByteWriter out) {
        out.putInt(key.bytes.length).put(key.bytes).putLong(dueMicros).put(data);
    }

    Window window() {
        return Window.read(key, dueMicros, new ByteReader().wrap(data));
    }

    long sizeBytes() {
        return (long) OVERHEAD_BYTES + key.bytes.length + data.length;
    }
}
