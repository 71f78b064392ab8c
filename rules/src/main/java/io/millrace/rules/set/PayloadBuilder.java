package io.millrace.rules.set;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.ChangeJson;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.compress.Compression;
import io.millrace.engine.compress.Compressor;
import io.millrace.engine.write.Write;

/** Builds a change's payload once, and compresses it once for each compression. One worker owns it. */
final class PayloadBuilder {
    private static final int KEEP_BYTES = 64 << 10;

    private final ChangeJson changeJson = new ChangeJson();
    private final Compressor compressor = new Compressor();
    private final ByteWriter json = new ByteWriter(4096);
    private final int[] offsets = new int[Compression.values().length];
    private final int[] lengths = new int[offsets.length];

    /** A bit for each compression that the current change has been written in. */
    private int built;

    /** Writes the current change as JSON, unless that is done. It throws if a value cannot be decoded. */
    void prepare(ChangeView change) {
        if (built == 0) {
            changeJson.write(change, null, json.clear());
        }
    }

    /** Makes the prepared payload the write's value. */
    @SuppressWarnings("EnumOrdinal") // An EnumMap would box the offsets.
    void attach(Write write, Compression compression, ByteWriter out) {
        int slot = compression.ordinal();
        if ((built & (1 << slot)) == 0) {
            offsets[slot] = out.size();
            compressor.compress(compression, json.array(), 0, json.size(), out);
            lengths[slot] = out.size() - offsets[slot];
            built |= 1 << slot;
        }
        write.value(offsets[slot], lengths[slot]);
    }

    /** Ends the current change. */
    void clear() {
        built = 0;
        json.clear(KEEP_BYTES);
    }
}
