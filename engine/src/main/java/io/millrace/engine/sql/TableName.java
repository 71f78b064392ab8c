package io.millrace.engine.sql;

import java.util.Locale;

/** A table with its database. */
public record TableName(String db, String table) {
    /** As a server with {@code lower_case_table_names} keeps it. */
    public TableName lowerCased() {
        return new TableName(db.toLowerCase(Locale.ROOT), table.toLowerCase(Locale.ROOT));
    }

    @Override
    public String toString() {
        return db + "." + table;
    }
}
