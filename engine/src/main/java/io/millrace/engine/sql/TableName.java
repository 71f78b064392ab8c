package io.millrace.engine.sql;

/** A table with its database. */
public record TableName(String db, String table) {
    @Override
    public String toString() {
        return db + "." + table;
    }
}
