package io.millrace.engine.row;

import io.millrace.engine.bytes.ByteWriter;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** SKELETON: a flyweight over one image of a row. Valid as long as the {@link RowChange} that owns it. */
public final class RowImage {
    /** False where the server left the column out of the image. The other methods need a logged column. */
    public boolean isLogged(int column) {
        throw new UnsupportedOperationException();
    }

    /** Whether every column that can be selected is logged. */
    public boolean isComplete() {
        throw new UnsupportedOperationException();
    }

    public boolean isNull(int column) {
        throw new UnsupportedOperationException();
    }

    /** A copy of the value, of the class that {@link ValueKind} names. */
    public @Nullable Object get(int column) {
        throw new UnsupportedOperationException();
    }

    /** The value of an INTEGER column, or the bits of an UNSIGNED_LONG one, that is not NULL. */
    public long getLong(int column) {
        throw new UnsupportedOperationException();
    }

    /** The digits of a DECIMAL that has a {@link RowLayout#compactScale} and is not NULL: 1250 for 12.50. */
    public long getUnscaled(int column) {
        throw new UnsupportedOperationException();
    }

    public int enumIndex(int column) {
        throw new UnsupportedOperationException();
    }

    /** The array that {@link #textOffset} points into. */
    public byte[] bytes() {
        throw new UnsupportedOperationException();
    }

    /** Where the text of a {@link RowLayout#isPlainUtf8} column that is not NULL starts. */
    public int textOffset(int column) {
        throw new UnsupportedOperationException();
    }

    public int textLength(int column) {
        throw new UnsupportedOperationException();
    }

    /** Whether both images of one change hold the same value. NULL equals NULL. */
    public boolean sameValue(int column, RowImage other) {
        throw new UnsupportedOperationException();
    }

    /** A hash of the value that is the same in any column that holds it: an INT 7 and a BIGINT 7 hash alike. */
    public long hash(int column) {
        throw new UnsupportedOperationException();
    }

    /** Writes a value that is not NULL as plain UTF-8: its JSON form, without a string's quotes and escapes. */
    public void writeText(int column, ByteWriter out) {
        throw new UnsupportedOperationException();
    }

    /** Writes the logged columns as a JSON object; only those in {@code columns}, if given. */
    public void writeJson(ByteWriter out, @Nullable BitSet columns) {
        throw new UnsupportedOperationException();
    }
}
