package io.millrace.engine.catalog;

import io.millrace.engine.charset.CharacterSet;
import io.millrace.engine.schema.Column;
import io.millrace.engine.schema.ColumnType;
import java.util.List;

/** Tells the changes of a column's type that leave each value as it was, in any {@code sql_mode}. */
final class ColumnWidening {
    private static final List<ColumnType> INTEGERS =
            List.of(ColumnType.TINYINT, ColumnType.SMALLINT, ColumnType.MEDIUMINT, ColumnType.INT, ColumnType.BIGINT);

    private ColumnWidening() {}

    /** Whether every value of the old column is sure to read the same in the new one, which was declared with that type. */
    static boolean showsSame(Column old, Column now, DataType declared) {
        // Without explicit_defaults_for_timestamp, a TIMESTAMP is NOT NULL unless it says otherwise.
        boolean keepsNulls = now.is(Column.Flag.NULLABLE) && now.type() != ColumnType.TIMESTAMP;
        if (old.is(Column.Flag.UNKNOWN) || (old.is(Column.Flag.NULLABLE) && !keepsNulls)) {
            return false;
        }
        boolean sameType = old.type() == now.type();
        return switch (old.type()) {
            case TINYINT, SMALLINT, MEDIUMINT, INT, BIGINT -> holdsIntegers(old, now);
            // A column does not record whether it is UNSIGNED, nor how FLOAT(M,D) rounds.
            case DECIMAL ->
                sameType && !declared.unsigned() && now.scale() == old.scale() && now.length() >= old.length();
            case FLOAT, DOUBLE -> sameType && !declared.unsigned() && declared.size() < 0;
            case CHAR, VARCHAR, BLOB -> holdsStrings(old, now);
            case ENUM, SET -> sameType && beginsWith(now.labels(), old.labels());
            default -> sameType && now.length() == old.length() && now.scale() == old.scale();
        };
    }

    private static boolean holdsIntegers(Column old, Column now) {
        int growth = INTEGERS.indexOf(now.type()) - INTEGERS.indexOf(old.type());
        return old.is(Column.Flag.UNSIGNED) == now.is(Column.Flag.UNSIGNED)
                ? growth >= 0
                : growth > 0 && old.is(Column.Flag.UNSIGNED);
    }

    private static boolean holdsStrings(Column old, Column now) {
        boolean sameBytes = old.charset() == now.charset()
                || (now.charset() == CharacterSet.UTF8MB4 && old.charset().isUtf8());
        if (!sameBytes || old.is(Column.Flag.COMPRESSED) != now.is(Column.Flag.COMPRESSED)) {
            return false;
        }
        // BINARY pads its values, and CHAR drops their trailing spaces.
        return switch (now.type()) {
            case CHAR ->
                old.type() == ColumnType.CHAR
                        && (old.charset() == CharacterSet.BINARY
                                ? now.length() == old.length()
                                : characters(now) >= characters(old));
            case VARCHAR -> old.type() != ColumnType.BLOB && characters(now) >= characters(old);
            case BLOB ->
                old.type() == ColumnType.BLOB
                        ? now.length() >= old.length()
                        : old.length() < 1L << (Byte.SIZE * now.length());
            default -> false;
        };
    }

    private static int characters(Column column) {
        return column.length() / column.charset().maxBytes();
    }

    private static boolean beginsWith(List<String> labels, List<String> start) {
        return !start.isEmpty()
                && labels.size() >= start.size()
                && labels.subList(0, start.size()).equals(start);
    }
}
