package io.millrace.engine.change;

import io.millrace.engine.bytes.ByteWriter;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** SKELETON: writes changes as JSON, straight from their bytes. One for each thread. */
public final class ChangeJson {
    /** Appends the change; its images hold only the {@code columns}, if given. */
    public void write(ChangeView change, @Nullable BitSet columns, ByteWriter out) {
        throw new UnsupportedOperationException();
    }
}
