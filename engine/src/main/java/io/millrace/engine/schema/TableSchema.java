package io.millrace.engine.schema;

import java.util.List;

/**
 * A table as it was when a row was logged.
 *
 * @param primaryKey indexes into {@code columns}; empty if the table has none
 */
public record TableSchema(String db, String table, List<Column> columns, List<Integer> primaryKey) {
    public String qualifiedName() {
        return db + "." + table;
    }
}
