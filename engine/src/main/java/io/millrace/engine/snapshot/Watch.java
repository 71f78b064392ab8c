package io.millrace.engine.snapshot;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.frame.CommitWatcher;
import io.millrace.engine.row.RowChange;
import io.millrace.engine.row.RowEncoder;
import io.millrace.engine.row.RowImage;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.row.RowsKind;
import io.millrace.engine.schema.Column;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.sql.TableName;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the journal has said of one table's rows since some moment before a page was read. The puller's thread owns it. */
final class Watch implements CommitWatcher {
    private static final long MAX_BYTES = 8 << 20;
    private static final int BYTES_PER_ENTRY = 128;

    /** How a row stands after its last change. */
    sealed interface Latest {}

    /** Deleted, or moved to another key. */
    record Gone() implements Latest {}

    /** Changed, and not logged in full. */
    record Unknown() implements Latest {}

    /** Logged in full, as that rows body has it. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Logged(RowLayout layout, byte[] body) implements Latest {}

    private final TableName table;
    private final List<String> keyNames = new ArrayList<>();
    private final Map<String, Latest> latest = new HashMap<>();
    private final RowChange change = new RowChange();
    private final ByteWriter text = new ByteWriter(64);
    private long bytes;
    private boolean broken;

    Watch(TableName table) {
        this.table = table;
    }

    TableName table() {
        return table;
    }

    /** Whether it has missed something, so that neither a page nor the table's definition can be trusted. */
    boolean isBroken() {
        return broken;
    }

    /** Whether it names rows by the same columns as that layout. */
    boolean agreesWith(RowLayout layout) {
        return latest.isEmpty() || keyNames.equals(keyNames(layout));
    }

    private static List<String> keyNames(RowLayout layout) {
        return Arrays.stream(layout.primaryKey())
                .mapToObj(layout.schema().columns()::get)
                .filter(column -> !column.is(Column.Flag.HIDDEN))
                .map(column -> column.name().toLowerCase(Locale.ROOT))
                .toList();
    }

    @Override
    public boolean watches(TableSchema schema) {
        // A server may log a name in another case than it lists it.
        return !broken
                && schema.table().equalsIgnoreCase(table.table())
                && schema.db().equalsIgnoreCase(table.db());
    }

    @Override
    public void missed() {
        broken = true;
        latest.clear();
    }

    @Override
    public void rows(RowLayout layout, RowsKind kind, int count, byte[] body, int offset, int limit) {
        try {
            noteRows(layout, kind, count, body, offset, limit);
        } catch (MillraceException unreadableKey) {
            // The lane makes a dead letter of that change, and the page is read again.
            missed();
        }
        change.release();
    }

    private void noteRows(RowLayout layout, RowsKind kind, int count, byte[] body, int offset, int limit) {
        if (latest.isEmpty()) {
            keyNames.clear();
            keyNames.addAll(keyNames(layout));
        }
        TableSchema schema = layout.schema();
        boolean sameName = schema.table().equals(table.table()) && schema.db().equals(table.db());
        int at = offset + layout.bitmapsLength(kind);
        for (int i = 0; i < count && !broken; i++) {
            at = change.wrap(layout, kind, body, offset, at, limit);
            RowImage before = change.before();
            RowImage after = change.after();
            if (before != null) {
                note(keyOf(layout, before, before), sameName ? new Gone() : new Unknown());
            }
            if (after != null) {
                byte[] whole = sameName ? RowEncoder.bodyOf(after) : null;
                bytes += whole == null ? 0 : whole.length;
                note(
                        keyOf(layout, after, before == null ? after : before),
                        whole == null ? new Unknown() : new Logged(layout, whole));
            }
        }
    }

    private void note(@Nullable String key, Latest state) {
        bytes += BYTES_PER_ENTRY + (key == null ? 0 : key.length());
        if (key == null || bytes > MAX_BYTES) {
            missed();
        } else {
            latest.put(key, state);
        }
    }

    /** The key's exact values, which a collation cannot blur; null if neither image has one of them. */
    private @Nullable String keyOf(RowLayout layout, RowImage image, RowImage fallback) {
        text.clear();
        for (int column : layout.primaryKey()) {
            RowImage holder = image.isLogged(column) ? image : fallback;
            if (!layout.schema().columns().get(column).is(Column.Flag.HIDDEN)) {
                if (!holder.isLogged(column) || holder.isNull(column)) {
                    return null;
                }
                int start = text.size();
                holder.writeText(column, text);
                text.putInt(text.size() - start);
            }
        }
        return new String(text.array(), 0, text.size(), ISO_8859_1);
    }

    /** How that row of the page has changed; null if it has not. */
    @Nullable
    Latest of(Page page, int row) {
        if (latest.isEmpty()) {
            return null;
        }
        RowLayout layout = page.encoder.layout();
        byte[] body = text.clear()
                .put(page.encoder.bitmap())
                .put(page.images.array(), page.start(row), page.start(row + 1) - page.start(row))
                .toArray();
        change.wrap(layout, RowsKind.SNAPSHOT, body, 0, page.encoder.bitmap().length, body.length);
        return latest.get(keyOf(layout, change.row(), change.row()));
    }
}
