package io.millrace.engine.resync;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.row.RowImage;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.row.ValueKind;
import io.millrace.engine.source.ForeignKey;
import io.millrace.engine.write.Hashing;
import io.millrace.engine.write.Holding;
import java.text.Normalizer;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Names rows, and what links lead to them from. The names are stored, so they never change. */
final class RowNames {
    static final int TABLE_BYTES = 3;

    /** The members of one key have links that differ only in these bits. */
    static final long MEMBER_BITS = (1L << 24) - 1;

    private static final int NULL = 0xfd;
    private static final int TEXT = 0xfe;
    private static final int DIGEST = 0xff;
    private static final int MAX_TEXT_BYTES = 64;
    private static final Pattern UNWEIGHED = Pattern.compile("[\\p{M}\\p{Cc}\\p{Cf} ]+|\\.0+$");

    /** "ß" may equal "s" or "ss", and "ä" and "æ" may equal "a" or "ae". */
    private static final Pattern SPELLED_OUT = Pattern.compile("(?<=s)s+|(?<=[aou])e+|(?<=t)h+");

    private static final String VARIANTS = "łøđðħŧæœþŋぁぃぅぇぉっゃゅょゎゕゖ";
    private static final String PLAIN_LETTERS = "loddhtaotnあいうえおつやゆよわかけ";

    private RowNames() {}

    /** What the keys of the table's rows begin with. */
    static byte[] prefix(int table) {
        return new byte[] {(byte) (table >> 16), (byte) (table >> 8), (byte) table};
    }

    static int tableOf(byte[] key) {
        return (key[0] & 0xff) << 16 | (key[1] & 0xff) << 8 | (key[2] & 0xff);
    }

    /**
     * A row's key in the index, which is the same whether the row was logged or selected, and rises with an integer. Null
     * if the row lacks one of the columns.
     */
    static byte @Nullable [] key(int table, RowCopy row, int[] columns) {
        RowImage image = row.image();
        ByteWriter out = new ByteWriter(16).put(prefix(table));
        for (int column : columns) {
            ValueKind kind = row.layout().kind(column);
            if (!image.isLogged(column)) {
                return null;
            } else if (image.isNull(column)) {
                out.putByte(NULL);
            } else if (kind == ValueKind.INTEGER || kind == ValueKind.UNSIGNED_LONG) {
                putInteger(image.getLong(column), out);
            } else {
                putText(requireNonNull(text(image, column)), out);
            }
        }
        return out.toArray();
    }

    private static void putInteger(long value, ByteWriter out) {
        int size = Long.BYTES - Long.numberOfLeadingZeros(value) / 8;
        out.putByte(size);
        for (int shift = 8 * (size - 1); shift >= 0; shift -= 8) {
            out.putByte((int) (value >> shift));
        }
    }

    private static void putText(byte[] text, ByteWriter out) {
        if (text.length > MAX_TEXT_BYTES) {
            out.putByte(DIGEST).putLong(Packing.hash(1, text)).putLong(Packing.hash(2, text));
        } else {
            Packing.putBytes(out.putByte(TEXT), text);
        }
    }

    /** Null for NULL, and empty for a value that cannot be read, of which a lane makes a dead letter. */
    static byte @Nullable [] text(RowImage image, int column) {
        if (image.isNull(column)) {
            return null;
        }
        ByteWriter text = new ByteWriter(32);
        try {
            image.writeText(column, text);
        } catch (MillraceException unreadable) {
            text.clear();
        }
        return text.toArray();
    }

    /** Leads from a key or member to the rows that hold it. */
    static long link(Holding holding) {
        long key = Packing.hash(holding.sink().hashCode(), holding.key().array());
        return holding.form() == Holding.Form.KEY
                ? key
                : (key & ~MEMBER_BITS) | (Packing.hash(0, holding.member().array()) & MEMBER_BITS);
    }

    /**
     * Leads from a parent's values to the child's rows that refer to it. Values that a collation could take for equal have
     * the same link. It is 0 if one is NULL, which refers to nothing. The image must have the columns.
     */
    static long link(ForeignKey foreignKey, RowLayout layout, RowImage image, int[] columns) {
        long link = Hashing.mix(
                foreignKey.child().toString().hashCode(),
                foreignKey.childColumns().hashCode());
        for (int column : columns) {
            ValueKind kind = layout.kind(column);
            if (image.isNull(column)) {
                return 0;
            } else if (kind == ValueKind.INTEGER || kind == ValueKind.UNSIGNED_LONG) {
                link = Hashing.mix(link, image.getLong(column));
            } else {
                link = Packing.hash(link, fold(new String(requireNonNull(text(image, column)), UTF_8)));
            }
        }
        return link;
    }

    /** Gives equal bytes wherever a collation might find equality. A false match only costs a read. */
    private static byte[] fold(String text) {
        StringBuilder plain = new StringBuilder();
        Normalizer.normalize(text, Normalizer.Form.NFKD)
                .toUpperCase(Locale.ROOT)
                .toLowerCase(Locale.ROOT)
                .codePoints()
                .forEach(point -> plain.append(foldLetter(point)));
        return SPELLED_OUT
                .matcher(UNWEIGHED.matcher(plain).replaceAll(""))
                .replaceAll("")
                .getBytes(UTF_8);
    }

    private static char foldLetter(int point) {
        if (!Character.isBmpCodePoint(point)) {
            return '\ufffd';
        }
        int letter = point >= 'ァ' && point <= 'ヶ' ? point - 'ァ' + 'ぁ' : point;
        int variant = VARIANTS.indexOf(letter);
        return variant < 0 ? (char) letter : PLAIN_LETTERS.charAt(variant);
    }
}
