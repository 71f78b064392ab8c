package io.millrace.engine.row;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.charset.CharacterSet;
import io.millrace.engine.schema.Column;
import io.millrace.engine.schema.ColumnType;
import io.millrace.engine.schema.TableSchema;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Writes the rows that a SELECT returns as images, which read just as the logged ones do. One thread owns it. */
public final class RowEncoder {
    private static final int MAX_ADDRESS_BYTES = 64;

    private final RowLayout layout;
    private final byte[] bitmap;
    private final List<Column> defined;

    /** It encodes the columns of that table that can be selected. */
    public RowEncoder(TableSchema table) {
        List<Column> columns = new ArrayList<>();
        List<String> names = new ArrayList<>();
        defined = table.columns().stream()
                .filter(column -> !column.is(Column.Flag.HIDDEN))
                .toList();
        for (Column column : table.columns()) {
            if (!column.is(Column.Flag.HIDDEN)) {
                columns.add(
                        hasDoubtfulLabel(column)
                                        && !table.primaryKey()
                                                .contains(table.columns().indexOf(column))
                                ? Column.of(column.name(), ColumnType.BLOB, Integer.BYTES, 0)
                                        .withCharset(CharacterSet.UTF8MB4)
                                : asSelected(column));
                names.add(column.name());
            }
        }
        List<Integer> key = table.primaryKey().stream()
                .map(column -> names.indexOf(table.columns().get(column).name()))
                .filter(column -> column >= 0)
                .toList();
        layout = new RowLayout(new TableSchema(table.db(), table.table(), List.copyOf(columns), key));
        bitmap = new byte[(columns.size() + 7) / 8];
        Arrays.fill(bitmap, (byte) -1);
    }

    /** A table's definition shows a character past U+FFFF as "?", so such a column is selected as text. */
    private static boolean hasDoubtfulLabel(Column column) {
        return column.labels().stream().anyMatch(label -> label.contains("?"));
    }

    /** Where SELECT does not show how a value is stored, it is stored in another way that has the same JSON. */
    private static Column asSelected(Column column) {
        Set<Column.Flag> flags = new HashSet<>(column.flags());
        flags.remove(Column.Flag.COMPRESSED);
        ColumnType type = column.type().current();
        return switch (type) {
            case UUID, INET4, INET6 ->
                Column.of(column.name(), ColumnType.VARCHAR, MAX_ADDRESS_BYTES, 0)
                        .withCharset(CharacterSet.UTF8MB4);
            case JSON -> Column.of(column.name(), type, Integer.BYTES, 0).with(Column.Flag.JSON_TEXT);
            default ->
                new Column(
                        column.name(), type, column.length(), column.scale(), column.charset(), column.labels(), flags);
        };
    }

    /** How its images are read. */
    public RowLayout layout() {
        return layout;
    }

    /** What starts a rows body of its images. The caller must not change it. */
    public byte[] bitmap() {
        return bitmap;
    }

    /** What to select for a column of {@link #layout}, in UTC and with {@code character_set_results = binary}. */
    public String expression(int column, String quotedName) {
        if (layout.fields[column].type == ColumnType.BLOB && hasDoubtfulLabel(defined.get(column))) {
            return "CONVERT(" + quotedName + " USING utf8mb4)";
        }
        return switch (layout.fields[column].type) {
            // A FLOAT alone is printed with six digits, and a DOUBLE(M,D) with D decimals.
            case FLOAT, DOUBLE -> quotedName + " * 1e0";
            case BIT, ENUM, SET -> "CAST(" + quotedName + " AS UNSIGNED)";
            // MariaDB's YEAR(2) shows two digits, but holds the century.
            case YEAR -> "IF(LENGTH(%1$s) = 2, YEAR(%1$s), CAST(%1$s AS UNSIGNED))".formatted(quotedName);
            default -> quotedName;
        };
    }

    /** Appends the bitmap that starts an image, with no column NULL, and returns where it is. */
    public int begin(ByteWriter out) {
        int start = out.size();
        Arrays.fill(out.reserve(bitmap.length), start, start + bitmap.length, (byte) 0);
        out.size(start + bitmap.length);
        return start;
    }

    public static void putNull(int imageStart, int column, ByteWriter out) {
        out.array()[imageStart + (column >> 3)] |= (byte) (1 << (column & 7));
    }

    /** Appends what the server sent for the next column. */
    public void put(int column, byte[] text, int start, int end, ByteWriter out) {
        Field field = layout.fields[column];
        switch (field.form) {
            case SIGNED, UNSIGNED, ENUM, SET -> putLittleEndian(integer(text, start, end), field.width, out);
            case BIT -> putBigEndian(integer(text, start, end), field.width, out);
            case YEAR -> out.putByte(year(integer(text, start, end)));
            case DECIMAL -> SelectedValues.putDecimal(field, text, start, end, out);
            case TEMPORAL -> SelectedValues.putTemporal(field, text, start, end, out);
            case FLOATING -> {
                double value = Double.parseDouble(new String(text, start, end - start, US_ASCII));
                long bits = field.width == Float.BYTES
                        ? Float.floatToRawIntBits((float) value)
                        : Double.doubleToRawLongBits(value);
                putLittleEndian(bits, field.width, out);
            }
            case JSON -> {
                int content = out.putInt(0).size();
                SelectedJson.write(text, start, end, out);
                out.buffer().putInt(content - Integer.BYTES, out.size() - content, LITTLE_ENDIAN);
            }
            default -> {
                if ((long) (end - start) >> (-8 * field.width) != 0) {
                    throw layout.unreadable(
                            field.column, new IllegalArgumentException("a value is longer than its column"));
                }
                putLittleEndian(end - start, -field.width, out);
                out.put(text, start, end - start);
            }
        }
    }

    /** MariaDB's YEAR(2) is selected with two digits. */
    private static int year(long year) {
        if (year >= Values.FIRST_YEAR) {
            return (int) year - Values.FIRST_YEAR;
        }
        return (int) (year == 0 || year >= 70 ? year : year + 100);
    }

    /** The bits of a signed or unsigned number. */
    static long integer(byte[] text, int start, int end) {
        boolean negative = start < end && text[start] == '-';
        long value = 0;
        for (int at = negative ? start + 1 : start; at < end; at++) {
            value = value * 10 + text[at] - '0';
        }
        return negative ? -value : value;
    }

    static void putLittleEndian(long value, int size, ByteWriter out) {
        Numbers.putWord(out.reserve(Long.BYTES), out.size(), value);
        out.size(out.size() + size);
    }

    static void putBigEndian(long value, int size, ByteWriter out) {
        putLittleEndian(Long.reverseBytes(value << (64 - 8 * size)), size, out);
    }

    /** A snapshot's rows body that holds this logged image alone; null unless the image has every value in full. */
    public static byte @Nullable [] bodyOf(RowImage image) {
        Field[] fields = image.layout().fields;
        for (int column = 0; column < fields.length; column++) {
            if (image.offset(column) < RowImage.NULL && !fields[column].hidden) {
                return null;
            }
        }
        return bodyOf(null, image);
    }

    /**
     * The same with only those columns, or all, each from the first of these images of one layout that has it. A column
     * that is logged as edits is left out.
     */
    public static byte[] bodyOf(@Nullable BitSet columns, RowImage... images) {
        Field[] fields = images[0].layout().fields;
        byte[] logged = new byte[(fields.length + 7) / 8];
        byte[] nulls = new byte[logged.length];
        ByteWriter values = new ByteWriter(64);
        int count = 0;
        for (int column = 0; column < fields.length; column++) {
            if (columns != null && !columns.get(column)) {
                continue;
            }
            RowImage image = images[0];
            for (int i = 1; i < images.length && image.offset(column) == RowImage.ABSENT; i++) {
                image = images[i];
            }
            int at = image.offset(column);
            if (at >= RowImage.NULL) {
                logged[column >> 3] |= (byte) (1 << (column & 7));
                nulls[count >> 3] |= (byte) (at == RowImage.NULL ? 1 << (count & 7) : 0);
                count++;
            }
            if (at >= 0) {
                values.put(image.bytes(), at, fields[column].end(image.bytes(), at) - at);
            }
        }
        int nullBytes = (count + 7) / 8;
        byte[] body = Arrays.copyOf(logged, logged.length + nullBytes + values.size());
        System.arraycopy(nulls, 0, body, logged.length, nullBytes);
        System.arraycopy(values.array(), 0, body, logged.length + nullBytes, values.size());
        return body;
    }
}
