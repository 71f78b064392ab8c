package io.millrace.rules.reconcile;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.output.Selection;
import io.millrace.engine.reconcile.Alert;
import io.millrace.engine.row.RowImage;
import io.millrace.engine.row.RowLayout;
import io.millrace.rules.ruleset.Reads;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Writes one side's rows as an alert shows them. The reconciler's thread owns it. */
final class ShownRows {
    static final int MAX_ROWS = 100;
    private static final int MAX_CHARS = 256 << 10;
    private static final int KEEP_BYTES = 4 << 10;

    private final Selection selection;
    private final ReconcileSpec.Side side;
    private final List<String> compared;
    private final Map<Integer, BitSet> brief = new HashMap<>();
    private final HeldSchemas schemas;
    private final ChangeView view = new ChangeView();
    private final ByteWriter text = new ByteWriter(256);

    /** With the columns that are compared on that side. */
    ShownRows(ReconcileSpec.Side side, List<String> compared, HeldSchemas schemas) {
        this.side = side;
        selection = side.selection();
        this.compared = compared;
        this.schemas = schemas;
    }

    /** The primary key, and the columns that the entry reads on that side. */
    static BitSet briefColumns(ReconcileSpec.Side side, List<String> compared, RowLayout layout) {
        BitSet columns = new BitSet();
        IntStream.of(layout.primaryKey()).forEach(columns::set);
        Stream.of(
                        Reads.columnsOfCondition(side.when()),
                        Reads.columnsOfCondition(side.cancelWhen()),
                        Reads.columnsOfTemplate(side.key()),
                        compared.stream())
                .flatMap(Function.identity())
                .mapToInt(layout::indexOf)
                .filter(column -> column >= 0)
                .forEach(columns::set);
        return columns;
    }

    Alert.Rows of(RowSet side) {
        if (side.isEmpty()) {
            return Alert.Rows.NONE;
        }
        List<HeldRow> rows =
                side.rows().stream().filter(row -> !row.isEarlier()).toList();
        String latest = whole(rows.get(rows.size() - 1));
        String briefLatest = brief(rows.get(rows.size() - 1), latest);
        Deque<String> all = new ArrayDeque<>();
        Deque<String> briefAll = new ArrayDeque<>();
        long chars = 0;
        for (int i = rows.size() - 1; i >= 0 && all.size() < MAX_ROWS && chars <= MAX_CHARS; i--) {
            HeldRow row = rows.get(i);
            String json = i == rows.size() - 1 ? latest : whole(row);
            String brief = i == rows.size() - 1 ? briefLatest : brief(row, json);
            for (int copy = 0; copy < row.copies && all.size() < MAX_ROWS; copy++) {
                chars += json.length();
                if (chars <= MAX_CHARS) {
                    all.addFirst(json);
                    briefAll.addFirst(brief);
                } else {
                    break;
                }
            }
        }
        String array = "[" + String.join(",", all) + "]";
        String briefArray = "[" + String.join(",", briefAll) + "]";
        return new Alert.Rows(
                latest,
                briefLatest.equals(latest) ? null : briefLatest,
                array,
                briefArray.equals(array) ? null : briefArray,
                side.count());
    }

    private String whole(HeldRow row) {
        return json(row, selection.in(schemas.layout(row.schema)));
    }

    private String brief(HeldRow row, String whole) {
        if (!selection.equals(Selection.ALL)) {
            return whole;
        }
        return json(
                row, brief.computeIfAbsent(row.schema, number -> briefColumns(side, compared, schemas.layout(number))));
    }

    private String json(HeldRow row, @Nullable BitSet chosen) {
        RowLayout layout = schemas.layout(row.schema);
        RowImage image = row.showIn(view, layout).rows().row();
        if (!write(image, chosen)) {
            // The alert matters more than a value that cannot be read, which is left out like one that was not logged.
            BitSet readable = new BitSet();
            for (int column : layout.namedColumns()) {
                readable.set(column, chosen == null || chosen.get(column));
                readable.set(column, readable.get(column) && write(image, readable));
            }
            write(image, readable);
        }
        return new String(text.array(), 0, text.size(), UTF_8);
    }

    private boolean write(RowImage image, @Nullable BitSet columns) {
        try {
            image.writeJson(text.clear(KEEP_BYTES), columns);
            return true;
        } catch (MillraceException e) {
            return false;
        }
    }
}
