package io.millrace.engine.row;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.schema.Column;
import io.millrace.engine.schema.TableSchema;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A flyweight over one image of a row. Valid as long as the {@link RowChange} that owns it.
 *
 * <p>A value that cannot be read, or that the server did not log, ends in a {@link MillraceException}.
 */
public final class RowImage {
    static final int NULL = -1;
    static final int ABSENT = -2;
    /** The edits of a JSON column are noted as this, less their offset. */
    static final int EDITS = -3;

    private static final byte[] NO_BYTES = {};
    private static final int[] NO_OFFSETS = {};
    private static final byte[] NULL_JSON = "null".getBytes(US_ASCII);
    private static final RowLayout NO_LAYOUT = new RowLayout(new TableSchema("", "", List.of(), List.of()));

    private final @Nullable RowImage before;
    private RowLayout layout = NO_LAYOUT;
    private byte[] bytes = NO_BYTES;
    private int[] offsets = NO_OFFSETS;

    /** An image whose JSON edits, if it has any, apply to {@code before}. */
    RowImage(@Nullable RowImage before) {
        this.before = before;
    }

    /** Returns the offsets, for the caller to fill. */
    int[] wrap(RowLayout newLayout, byte[] newBytes) {
        layout = newLayout;
        bytes = newBytes;
        if (offsets.length < newLayout.columnCount()) {
            offsets = new int[newLayout.columnCount()];
        }
        return offsets;
    }

    void release() {
        bytes = NO_BYTES;
    }

    RowLayout layout() {
        return layout;
    }

    /** Where the value lies, or {@link #NULL}, {@link #ABSENT} or {@link #EDITS}. */
    int offset(int column) {
        return offsets[column];
    }

    /**
     * False where the server left the column out of the image, or logged edits of a JSON document without the document.
     * The other methods need a logged column.
     */
    public boolean isLogged(int column) {
        int at = offsets[column];
        return at > ABSENT || (at <= EDITS && requireNonNull(before).offsets[column] >= 0);
    }

    /** Whether the server logged edits of a JSON document in place of the document. */
    public boolean isEdited(int column) {
        return offsets[column] <= EDITS;
    }

    public boolean isNull(int column) {
        return offsets[column] == NULL;
    }

    /** A copy of the value, of the class that {@link ValueKind} names. */
    public @Nullable Object get(int column) {
        int at = offsets[column];
        if (at == NULL) {
            return null;
        }
        try {
            return at >= 0 ? Values.get(layout.fields[column], bytes, at) : JsonValues.parse(json(column));
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            throw unreadable(column, e);
        }
    }

    /** The value of an INTEGER column, or the bits of an UNSIGNED_LONG one, that is not NULL. */
    public long getLong(int column) {
        return Values.integer(layout.fields[column], bytes, valueOffset(column));
    }

    /** The digits of a DECIMAL that has a {@link RowLayout#compactScale} and is not NULL: 1250 for 12.50. */
    public long getUnscaled(int column) {
        Field field = layout.fields[column];
        try {
            return Decimals.unscaled(bytes, valueOffset(column), field.length, field.scale);
        } catch (IllegalArgumentException e) {
            throw unreadable(column, e);
        }
    }

    /** The index into {@link RowLayout#enumLabels} of an ENUM that is not NULL. */
    public int enumIndex(int column) {
        try {
            return Values.enumIndex(layout.fields[column], bytes, valueOffset(column));
        } catch (IllegalArgumentException e) {
            throw unreadable(column, e);
        }
    }

    /** What an ENUM or SET that is not NULL stores: the label's number, or a bit for each member. */
    public long labelBits(int column) {
        return Numbers.littleEndian(bytes, valueOffset(column), layout.fields[column].width);
    }

    /** The column as it was when this image was made. */
    public Column column(int column) {
        return layout.fields[column].column;
    }

    /** A copy of the bytes of a string that is not NULL, in its column's character set. */
    public byte[] content(int column) {
        try {
            return Values.content(layout.fields[column], bytes, valueOffset(column));
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            throw unreadable(column, e);
        }
    }

    /** The array that {@link #textOffset} points into. */
    public byte[] bytes() {
        return bytes;
    }

    /** Where the text of a {@link RowLayout#isPlainUtf8} column that is not NULL starts. */
    public int textOffset(int column) {
        return layout.fields[column].contentStart(valueOffset(column));
    }

    public int textLength(int column) {
        return layout.fields[column].textEnd(bytes, valueOffset(column)) - textOffset(column);
    }

    /** Whether both images of one change hold the same value. NULL equals NULL. */
    public boolean sameValue(int column, RowImage other) {
        int at = offsets[column];
        int otherAt = other.offsets[column];
        if (at == NULL || otherAt == NULL) {
            return at == otherAt;
        }
        Field field = layout.fields[column];
        if (at >= 0 && otherAt >= 0) {
            if (Arrays.equals(bytes, at, field.end(bytes, at), other.bytes, otherAt, field.end(other.bytes, otherAt))) {
                return true;
            }
            // Only these can hold one value in different bytes.
            if (field.form != Field.Form.JSON && !field.compressed) {
                return false;
            }
        }
        return Arrays.equals(json(column), other.json(column));
    }

    /** A hash of the value that is the same in any column that holds it: an INT 7 and a BIGINT 7 hash alike. */
    public long hash(int column) {
        int at = offsets[column];
        if (at == NULL) {
            return 0;
        }
        try {
            if (at >= 0) {
                return ValueHashes.of(layout.fields[column], bytes, at);
            }
            ByteWriter text = new ByteWriter(0);
            writeText(column, text);
            return ValueHashes.ofWritten(layout.fields[column], text);
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            throw unreadable(column, e);
        }
    }

    /** Writes a value that is not NULL as plain UTF-8: its JSON form, without a string's quotes and escapes. */
    public void writeText(int column, ByteWriter out) {
        try {
            if (offsets[column] <= EDITS) {
                int start = out.size();
                writeEdited(column, out);
                Values.unquote(start, out);
            } else {
                Values.writeText(layout.fields[column], bytes, valueOffset(column), out);
            }
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            throw unreadable(column, e);
        }
    }

    /**
     * Writes the logged columns as a JSON object; only those in {@code columns}, if given.
     *
     * @throws MillraceException for edits of a document that was not logged: an absent key would say it is unchanged
     */
    public void writeJson(ByteWriter out, @Nullable BitSet columns) {
        writeJson(out, columns, false, null);
    }

    /** The same; with {@code validDatesOnly}, the {@link InvalidDates} are null. */
    public void writeJson(ByteWriter out, @Nullable BitSet columns, boolean validDatesOnly) {
        writeJson(out, columns, validDatesOnly, null);
    }

    /** The same, noting in {@code starts} where each column's member starts, and where the last ends. */
    void writeJson(ByteWriter out, @Nullable BitSet columns, boolean validDatesOnly, int @Nullable [] starts) {
        int open = out.size();
        int count = layout.columnCount();
        for (int column = 0; column < count; column++) {
            if (starts != null) {
                starts[column] = out.size();
            }
            writeMember(column, columns, validDatesOnly, out);
        }
        if (starts != null) {
            starts[count] = out.size();
        }
        closeObject(open, out);
    }

    /** Writes {@code ,"name":value}, if the column belongs in the object. */
    void writeMember(int column, @Nullable BitSet columns, boolean validDatesOnly, ByteWriter out) {
        Field field = layout.fields[column];
        if (offsets[column] != ABSENT && !field.hidden && (columns == null || columns.get(column))) {
            int start = out.put(field.key).size();
            writeValue(column, out);
            if (validDatesOnly && (field.form == Field.Form.TEMPORAL || field.untyped)) {
                InvalidDates.replaceByNull(out, start);
            }
        }
    }

    /** Makes an object of the members from {@code open} on, whose first comma becomes the brace. */
    static void closeObject(int open, ByteWriter out) {
        if (out.size() == open) {
            out.putByte('{');
        } else {
            out.array()[open] = '{';
        }
        out.putByte('}');
    }

    /** The JSON form of a value. */
    public byte[] json(int column) {
        ByteWriter json = new ByteWriter(64);
        writeValue(column, json);
        return json.toArray();
    }

    private void writeValue(int column, ByteWriter out) {
        int at = offsets[column];
        try {
            if (at >= 0) {
                Values.writeJson(layout.fields[column], bytes, at, out);
            } else if (at == NULL) {
                out.put(NULL_JSON);
            } else {
                writeEdited(column, out);
            }
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            throw unreadable(column, e);
        }
    }

    private void writeEdited(int column, ByteWriter out) {
        if (!isLogged(column)) {
            throw notLogged(column);
        }
        Field field = layout.fields[column];
        int documentAt = requireNonNull(before).offsets[column];
        int documentEnd = field.end(bytes, documentAt);
        int editsAt = EDITS - offsets[column];
        int editsEnd = field.end(bytes, editsAt);
        EditedJson document = new EditedJson(BinaryJson.document(bytes, field.contentStart(documentAt), documentEnd));
        document.apply(new ByteReader().wrap(bytes, field.contentStart(editsAt), editsEnd));
        document.write(0, BinaryJson.outputLimit(documentEnd - documentAt + editsEnd - editsAt, out), out);
    }

    private int valueOffset(int column) {
        int at = offsets[column];
        if (at < 0) {
            throw at == NULL ? new IllegalStateException("Column " + column + " is NULL") : notLogged(column);
        }
        return at;
    }

    private MillraceException notLogged(int column) {
        String message = offsets[column] == ABSENT
                ? "The server did not log column %s of %s. Set binlog_row_image=FULL."
                : "The server logged edits of the JSON column %s of %s without the document that they apply to."
                        + " Set binlog_row_image=FULL or binlog_row_value_options=''.";
        return new MillraceException(message.formatted(
                layout.fields[column].column.name(), layout.schema().qualifiedName()));
    }

    private MillraceException unreadable(int column, RuntimeException cause) {
        return layout.unreadable(layout.fields[column].column, cause);
    }
}
