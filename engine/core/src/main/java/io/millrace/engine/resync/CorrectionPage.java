package io.millrace.engine.resync;

import io.millrace.engine.change.Aim;
import io.millrace.engine.frame.TableRef;
import io.millrace.engine.frame.TransactionBuffer;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.row.RowsKind;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Rows that are to enter the journal together, each for the rules that it corrects. One thread at a time owns it. */
final class CorrectionPage {
    private record Row(RowsKind kind, RowCopy row) {}

    private final Map<List<Aim.Target>, List<Row>> rows = new LinkedHashMap<>();
    private int size;

    /** A row with no target is left out. */
    void add(RowsKind kind, RowCopy row, List<Aim.Target> targets) {
        if (!targets.isEmpty()) {
            rows.computeIfAbsent(targets, unknown -> new ArrayList<>()).add(new Row(kind, row));
            size++;
        }
    }

    int size() {
        return size;
    }

    Set<String> sinks() {
        return rows.keySet().stream()
                .flatMap(List::stream)
                .map(Aim.Target::sink)
                .collect(Collectors.toSet());
    }

    void addTo(TransactionBuffer buffer, Function<RowLayout, TableRef> tables) {
        rows.forEach((targets, aimed) -> {
            buffer.addAim(new Aim(Aim.Purpose.CORRECTION, targets));
            for (Row each : aimed) {
                byte[] body = each.row.body();
                buffer.addRows(tables.apply(each.row.layout()), each.kind, 1, body, 0, body.length);
            }
        });
    }
}
