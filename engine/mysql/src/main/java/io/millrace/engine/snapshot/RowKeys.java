package io.millrace.engine.snapshot;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.row.RowChange;
import io.millrace.engine.row.RowImage;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.row.RowsKind;
import io.millrace.engine.schema.Column;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Names a row alike whether it was selected or logged: by its primary key's exact values, which a collation cannot blur,
 * or where there is none by a digest of all its values. A name has one character for each byte. One thread owns it.
 */
final class RowKeys {
    static final int DIGEST_BYTES = 16;

    private final ByteWriter text = new ByteWriter(64);
    private final RowChange selected = new RowChange();
    private final Set<String> virtualColumns;
    private final MessageDigest sha256;

    /** Digests leave out those columns, named in lower case, since a SELECT may compute other values than were logged. */
    RowKeys(Set<String> virtualColumns) {
        this.virtualColumns = virtualColumns;
        try {
            sha256 = MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Every Java platform has SHA-256", e);
        }
    }

    static boolean isKeyless(RowLayout layout) {
        return layout.primaryKey().length == 0;
    }

    /** The names of the columns that name a row. */
    static List<String> columnNames(RowLayout layout) {
        return Arrays.stream(columns(layout))
                .mapToObj(layout.schema().columns()::get)
                .filter(column -> !column.is(Column.Flag.HIDDEN))
                .map(column -> column.name().toLowerCase(Locale.ROOT))
                .toList();
    }

    private static int[] columns(RowLayout layout) {
        return isKeyless(layout) ? IntStream.range(0, layout.columnCount()).toArray() : layout.primaryKey();
    }

    private boolean isLeftOut(Column column) {
        return column.is(Column.Flag.HIDDEN)
                || (!virtualColumns.isEmpty()
                        && virtualColumns.contains(column.name().toLowerCase(Locale.ROOT)));
    }

    /** Null if neither image has one of the values. */
    @Nullable
    String of(RowLayout layout, RowImage image, RowImage fallback) {
        text.clear(SnapshotPage.MAX_BYTES);
        for (int column : columns(layout)) {
            RowImage holder = image.isLogged(column) ? image : fallback;
            if (isLeftOut(layout.schema().columns().get(column))) {
                continue;
            }
            if (!holder.isLogged(column)) {
                return null;
            }
            if (holder.isNull(column)) {
                text.putInt(-1);
            } else {
                int start = text.size();
                holder.writeText(column, text);
                text.putInt(text.size() - start);
            }
        }
        if (!isKeyless(layout)) {
            return new String(text.array(), 0, text.size(), ISO_8859_1);
        }
        sha256.update(text.array(), 0, text.size());
        return new String(sha256.digest(), 0, DIGEST_BYTES, ISO_8859_1);
    }

    @Nullable
    String of(SnapshotPage page, int row) {
        RowLayout layout = page.encoder.layout();
        byte[] body = page.body(row);
        selected.wrap(layout, RowsKind.SNAPSHOT, body, 0, page.encoder.bitmap().length, body.length);
        return of(layout, selected.row(), selected.row());
    }
}
