package io.millrace.engine.resync;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Gathers the rows of one INSERT, since a call into SQLite costs more than a row does. Whoever holds the index's lock owns it. */
final class InsertBatch {
    private static final int ROWS = 64;

    private final IndexFile file;
    private final int columns;
    private final String ofOne;
    private final String ofMany;
    private final List<Object> values = new ArrayList<>();

    /** The statement lacks its {@code VALUES}. */
    InsertBatch(IndexFile file, String statement, int columns) {
        this.file = file;
        this.columns = columns;
        String row = "(" + String.join(",", Collections.nCopies(columns, "?")) + ")";
        ofOne = statement + " VALUES " + row;
        ofMany = statement + " VALUES " + String.join(",", Collections.nCopies(ROWS, row));
    }

    void add(Object... row) {
        Collections.addAll(values, row);
        if (values.size() == ROWS * columns) {
            file.update(ofMany, values.toArray());
            values.clear();
        }
    }

    /** Comes before any other statement on its table. */
    void flush() {
        for (int at = 0; at < values.size(); at += columns) {
            file.update(ofOne, values.subList(at, at + columns).toArray());
        }
        values.clear();
    }
}
