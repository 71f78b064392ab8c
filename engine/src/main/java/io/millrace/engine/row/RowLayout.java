package io.millrace.engine.row;

import io.millrace.engine.schema.TableSchema;
import java.util.List;

/** SKELETON: a schema, prepared for reading rows. Immutable and shared by all threads; compared by identity. */
public final class RowLayout {
    private final TableSchema schema;

    public RowLayout(TableSchema schema) {
        this.schema = schema;
    }

    public TableSchema schema() {
        return schema;
    }

    public int columnCount() {
        return schema.columns().size();
    }

    /** The column of that name, ignoring case as the server does, or -1. Hidden columns are not found. */
    public int indexOf(String name) {
        throw new UnsupportedOperationException();
    }

    /** The names of the columns that can be selected, in order. */
    public List<String> names() {
        throw new UnsupportedOperationException();
    }

    public ValueKind kind(int column) {
        throw new UnsupportedOperationException();
    }

    /** The scale of a DECIMAL column of at most 18 digits, which {@link RowImage#getUnscaled} can read; else -1. */
    public int compactScale(int column) {
        throw new UnsupportedOperationException();
    }

    /** An ENUM's labels by {@link RowImage#enumIndex}; the first is the empty string. */
    public List<String> enumLabels(int column) {
        throw new UnsupportedOperationException();
    }

    /** Whether the column is text whose logged bytes are its value in UTF-8: see {@link RowImage#textOffset}. */
    public boolean isPlainUtf8(int column) {
        throw new UnsupportedOperationException();
    }

    /** The length of the column bitmaps that start a rows body. The first row follows them. */
    public int bitmapsLength(RowsKind kind) {
        throw new UnsupportedOperationException();
    }

    /**
     * Counts the changes in a rows body without decoding a value. The body is a rows event from its column bitmaps
     * (after the column count) to its end, without the checksum.
     *
     * @throws IndexOutOfBoundsException if the rows do not end exactly at the limit
     */
    public int countRows(RowsKind kind, byte[] bytes, int bodyOffset, int limit) {
        throw new UnsupportedOperationException();
    }
}
