package io.millrace.rules.reconcile;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.row.RowChange;
import io.millrace.engine.row.RowImage;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.write.Hashing;
import io.millrace.rules.expr.Side;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Tells a side's rows apart: by source, table and primary key, or with no such key by every column. */
final class RowIdentity {
    private RowIdentity() {}

    static int[] columns(RowLayout layout) {
        return layout.primaryKey().length > 0 ? layout.primaryKey() : layout.namedColumns();
    }

    /** Of the row after the change, or {@link Side#BEFORE} it. */
    static long of(ChangeView change, Side image) {
        long hash = Hashing.mix(
                Hashing.mix(change.source().hashCode(), change.db().hashCode()),
                change.table().hashCode());
        for (int column : columns(change.rows().layout())) {
            hash = Hashing.mix(hash, hash(change.rows(), image, column));
        }
        return hash;
    }

    /** A value that cannot be read is for a condition to report, if one needs it. */
    private static long hash(RowChange rows, Side image, int column) {
        RowImage holder = (rows.before() == null ? Side.ROW : image).holder(rows, column);
        try {
            return holder == null ? 0 : holder.hash(column);
        } catch (MillraceException unreadable) {
            return 0;
        }
    }

    /** The row that the change has updated or deleted, if it is held from a time when other columns made its identity. */
    static @Nullable HeldRow fromBeforeAlter(ChangeView change, RowSet rows, HeldSchemas schemas) {
        RowLayout layout = change.rows().layout();
        if (rows.isEmpty() || !schemas.wasIdentifiedOtherwise(layout)) {
            return null;
        }
        ChangeView view = new ChangeView();
        for (HeldRow row : rows.rows()) {
            RowLayout old = schemas.layout(row.schema);
            if (!row.isEarlier()
                    && differs(old, layout)
                    && isSame(row.showIn(view, old).rows(), change.rows())) {
                return row;
            }
        }
        return null;
    }

    /** Whether they are of one table, whose rows they identify by other columns. */
    static boolean differs(RowLayout one, RowLayout other) {
        return one.schema().table().equals(other.schema().table())
                && one.schema().db().equals(other.schema().db())
                && !names(one).equals(names(other));
    }

    private static boolean isSame(RowChange held, RowChange changed) {
        List<String> shared = names(held.layout()).stream()
                .filter(name -> changed.layout().indexOf(name) >= 0)
                .toList();
        // A primary key that was only renamed has kept its hash, so none of its columns need be found here.
        return !shared.isEmpty()
                && shared.stream()
                        .allMatch(name -> hash(held, Side.ROW, held.layout().indexOf(name))
                                == hash(changed, Side.BEFORE, changed.layout().indexOf(name)));
    }

    private static List<String> names(RowLayout layout) {
        return IntStream.of(columns(layout))
                .mapToObj(column -> layout.schema().columns().get(column).name())
                .toList();
    }
}
