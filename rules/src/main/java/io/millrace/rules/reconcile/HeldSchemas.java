package io.millrace.rules.reconcile;

import io.millrace.engine.row.RowLayout;
import io.millrace.engine.schema.TableSchema;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.stream.IntStream;

/** Numbers the schemas of held rows, so that a row is read as its table was when it came. The reconciler's thread owns it. */
final class HeldSchemas {
    private final WindowStore store;
    private final List<TableSchema> schemas;
    private final Map<TableSchema, Integer> numbers = new HashMap<>();
    /** Layouts are compared by identity, which spares a change the hash of a whole schema. */
    private final Map<RowLayout, Integer> seen = new WeakHashMap<>();

    private final Map<Integer, RowLayout> layouts = new HashMap<>();

    private final Map<RowLayout, Boolean> identifiedOtherwise = new WeakHashMap<>();

    HeldSchemas(WindowStore store) {
        this.store = store;
        schemas = new ArrayList<>(store.schemas());
        schemas.forEach(schema -> numbers.put(schema, numbers.size()));
    }

    int numberOf(RowLayout layout) {
        return seen.computeIfAbsent(layout, unseen -> numbers.computeIfAbsent(unseen.schema(), this::add));
    }

    private int add(TableSchema schema) {
        store.putSchema(schemas.size(), schema);
        schemas.add(schema);
        identifiedOtherwise.clear();
        return schemas.size() - 1;
    }

    /** Whether rows of that table have been held while other columns told them apart. */
    boolean wasIdentifiedOtherwise(RowLayout layout) {
        return identifiedOtherwise.computeIfAbsent(
                layout,
                unseen -> IntStream.range(0, schemas.size())
                        .filter(number -> schemas.get(number)
                                .table()
                                .equals(unseen.schema().table()))
                        .anyMatch(number -> RowIdentity.differs(layout(number), unseen)));
    }

    RowLayout layout(int number) {
        return layouts.computeIfAbsent(number, unmade -> new RowLayout(schemas.get(unmade)));
    }
}
