package io.millrace.engine.frame;

import io.millrace.engine.row.RowLayout;
import io.millrace.engine.row.RowsKind;
import io.millrace.engine.schema.TableSchema;

/** Is shown what the writer commits, on the writer's thread. */
public interface CommitWatcher {
    boolean watches(TableSchema table);

    /** A rows body of a watched table, valid during the call. */
    void rows(RowLayout layout, RowsKind kind, int count, byte[] bytes, int offset, int limit);

    /** Something that is not shown row by row: DDL, a TRUNCATE, or a transaction too large for memory. */
    void missed();
}
