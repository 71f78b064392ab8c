package io.millrace.engine.resync;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.row.RowImage;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.row.RowsKind;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One image of a row, with all its columns or some, as a rows body of its own. One thread at a time owns it. */
final class RowCopy {
    private final RowLayout layout;
    private final byte[] body;
    private @Nullable ChangeView view;

    RowCopy(RowLayout layout, byte[] body) {
        this.layout = layout;
        this.body = body;
    }

    RowLayout layout() {
        return layout;
    }

    byte[] body() {
        return body;
    }

    /** As a snapshot's row. */
    ChangeView view() {
        if (view == null) {
            view = new ChangeView();
            view.wrapRow(layout, RowsKind.SNAPSHOT, body, 0, layout.bitmapsLength(RowsKind.SNAPSHOT), body.length);
        }
        return view;
    }

    RowImage image() {
        return view().rows().row();
    }

    /** Those that tell it from other rows: its primary key, or with none all that it has. */
    int[] identityColumns() {
        return layout.primaryKey().length > 0
                ? layout.primaryKey()
                : IntStream.range(0, layout.columnCount())
                        .filter(image()::isLogged)
                        .toArray();
    }

    @SuppressWarnings("ReferenceEquality") // Equal schemas share their layout, or the slow comparison decides.
    boolean hasBytesOf(RowCopy other) {
        return layout == other.layout && Arrays.equals(body, other.body);
    }

    /** Whether a column that both have shows another value there. */
    boolean differsFrom(RowCopy other) {
        return differsFrom(other, column -> true);
    }

    /** The same among those of its columns. */
    boolean differsFrom(RowCopy other, IntPredicate among) {
        if (hasBytesOf(other)) {
            return false;
        }
        for (int column : layout.namedColumns()) {
            if (image().isLogged(column) && among.test(column)) {
                int there = other.layout.indexOf(nameOf(layout, column));
                if (there >= 0
                        && other.image().isLogged(there)
                        && !Arrays.equals(RowNames.text(image(), column), RowNames.text(other.image(), there))) {
                    return true;
                }
            }
        }
        return false;
    }

    static String nameOf(RowLayout layout, int column) {
        return layout.schema().columns().get(column).name().toLowerCase(Locale.ROOT);
    }

    static List<String> namesOf(RowLayout layout, int[] columns) {
        return Arrays.stream(columns).mapToObj(column -> nameOf(layout, column)).toList();
    }

    /** Null if it lacks one of them. */
    static int @Nullable [] columnsOf(RowLayout layout, List<String> names) {
        int[] columns = names.stream().mapToInt(layout::indexOf).toArray();
        return Arrays.stream(columns).allMatch(column -> column >= 0) ? columns : null;
    }
}
