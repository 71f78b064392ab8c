package io.millrace.rules.term;

import io.millrace.engine.row.RowImage;
import io.millrace.rules.expr.Side;

/** Something that a row gives as UTF-8 text. Equal ones give equal text. Immutable. */
interface Text {
    /** Points the slice at the text, and says whether there is any: {@code FALSE} is NULL. */
    Verdict read(Cursor cursor, Slice into);

    record Stored(Side side, int column, boolean plainUtf8) implements Text {
        @Override
        public Verdict read(Cursor cursor, Slice into) {
            RowImage image = side.holder(cursor.rows, column);
            if (image == null) {
                return Verdict.UNSURE;
            } else if (image.isNull(column)) {
                return Verdict.FALSE;
            } else if (plainUtf8) {
                into.wrap(image.bytes(), image.textOffset(column), image.textLength(column));
            } else {
                into.convert(image, column);
            }
            return Verdict.TRUE;
        }
    }

    final class Constant implements Text {
        private final byte[] bytes;

        Constant(byte[] bytes) {
            this.bytes = bytes;
        }

        @Override
        public Verdict read(Cursor cursor, Slice into) {
            into.wrap(bytes, 0, bytes.length);
            return Verdict.TRUE;
        }
    }
}
