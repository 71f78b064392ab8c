package io.millrace.engine.relay;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.reconcile.AlertTable;
import io.millrace.engine.row.OrderingKey;
import io.millrace.engine.row.RowImage;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.schema.Column;
import io.millrace.engine.schema.TableSchema;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The key of a record whose rule names none: the values of its row's ordering key as text, which is the same in every
 * table and column type that holds them. Topics keep these keys, so the text never changes.
 */
public record RecordKeys(List<OrderingKey> orderingKeys) {
    private static final byte SEPARATOR = ',';
    private static final byte ESCAPE = '\\';
    private static final byte[] NULL = {ESCAPE, 'N'};

    /** The keys of one table's rows. It does not keep the layout alive. */
    public Bound bind(RowLayout layout) {
        TableSchema schema = layout.schema();
        OrderingKey key = AlertTable.describes(schema)
                ? new OrderingKey(name -> true, List.of("key"), false)
                : OrderingKey.find(orderingKeys, layout);
        int[] columns = key == null
                ? layout.primaryKey()
                : key.columns().stream().mapToInt(layout::indexOf).toArray();
        boolean complete = Arrays.stream(columns).allMatch(column -> column >= 0);
        return new Bound(schema, complete ? columns : new int[0], key != null && key.symmetric());
    }

    /** Immutable, and shared by all threads. */
    public static final class Bound {
        private final byte[] tableName;
        private final int[] indexes;
        private final Column[] columns;
        private final boolean symmetric;

        private Bound(TableSchema schema, int[] indexes, boolean symmetric) {
            tableName = schema.qualifiedName().getBytes(UTF_8);
            this.indexes = indexes;
            columns = Arrays.stream(indexes).mapToObj(schema.columns()::get).toArray(Column[]::new);
            this.symmetric = symmetric;
        }

        /** The columns that a key is made of. */
        public IntStream columns() {
            return Arrays.stream(indexes);
        }

        /**
         * Appends the key of that image.
         *
         * @param other the change's other image, since a minimal one leaves an unchanged key out
         */
        public void write(RowImage image, @Nullable RowImage other, ByteWriter out) {
            if (indexes.length == 0) {
                out.put(tableName);
            } else if (indexes.length == 1) {
                writePart(0, image, other, out);
            } else {
                writeParts(image, other, out);
            }
        }

        private void writeParts(RowImage image, @Nullable RowImage other, ByteWriter out) {
            int start = out.size();
            byte[][] parts = new byte[indexes.length][];
            for (int i = 0; i < parts.length; i++) {
                boolean isValue = writePart(i, image, other, out);
                parts[i] = isValue ? escaped(out.array(), start, out.size()) : NULL;
                out.size(start);
            }
            if (symmetric) {
                Arrays.sort(parts, Arrays::compareUnsigned);
            }
            out.put(parts[0]);
            for (int i = 1; i < parts.length; i++) {
                out.putByte(SEPARATOR).put(parts[i]);
            }
        }

        private static byte[] escaped(byte[] text, int from, int to) {
            byte[] escaped = new byte[2 * (to - from)];
            int size = 0;
            for (int at = from; at < to; at++) {
                if (text[at] == SEPARATOR || text[at] == ESCAPE) {
                    escaped[size++] = ESCAPE;
                }
                escaped[size++] = text[at];
            }
            return Arrays.copyOf(escaped, size);
        }

        /** False if it had no value to write. */
        private boolean writePart(int part, RowImage image, @Nullable RowImage other, ByteWriter out) {
            int column = indexes[part];
            RowImage holder = image.isLogged(column) ? image : other;
            if (holder == null || !holder.isLogged(column) || holder.isNull(column)) {
                out.put(NULL);
                return false;
            }
            holder.writeText(column, out);
            // A time of variable scale may end with its seconds.
            if (columns[part].scale() > 0
                    && !(columns[part].is(Column.Flag.VARIABLE_SCALE) && out.array()[out.size() - 3] == ':')) {
                dropTrailingZeros(out);
            }
            return true;
        }

        /** Those that only the column's scale adds. A TIMESTAMP ends in Z. */
        private static void dropTrailingZeros(ByteWriter out) {
            byte[] text = out.array();
            boolean zoned = text[out.size() - 1] == 'Z';
            int end = out.size() - (zoned ? 1 : 0);
            while (text[end - 1] == '0') {
                end--;
            }
            out.size(text[end - 1] == '.' ? end - 1 : end);
            if (zoned) {
                out.putByte('Z');
            }
        }
    }
}
