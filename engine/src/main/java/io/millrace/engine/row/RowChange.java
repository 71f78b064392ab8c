package io.millrace.engine.row;

import io.millrace.engine.bytes.ByteWriter;
import org.jspecify.annotations.Nullable;

/** SKELETON: a reusable flyweight over the images of one changed row. One thread at a time owns it. */
public final class RowChange {
    /**
     * Points at one row of a rows body (see {@link RowLayout#countRows}) and finds its columns.
     *
     * @return the offset of the next row
     */
    public int wrap(RowLayout layout, RowsKind kind, byte[] bytes, int bodyOffset, int rowOffset, int limit) {
        throw new UnsupportedOperationException();
    }

    /** Lets go of the bytes, and of any large scratch space. */
    public void release() {
        throw new UnsupportedOperationException();
    }

    /** Appends a rows body that holds this row alone, which {@link #wrap} can read again. */
    public void copyBodyTo(ByteWriter out) {
        throw new UnsupportedOperationException();
    }

    public RowLayout layout() {
        throw new UnsupportedOperationException();
    }

    public RowsKind kind() {
        throw new UnsupportedOperationException();
    }

    public @Nullable RowImage before() {
        throw new UnsupportedOperationException();
    }

    public @Nullable RowImage after() {
        throw new UnsupportedOperationException();
    }

    /** The row after the change; for a delete, the row before it. */
    public RowImage row() {
        throw new UnsupportedOperationException();
    }
}
