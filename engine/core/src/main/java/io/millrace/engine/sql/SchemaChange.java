package io.millrace.engine.sql;

import java.util.List;

/** One thing that a DDL statement does. Its names are read here; what it says of columns is left as it stands. */
public sealed interface SchemaChange {
    record CreateDatabase(String db, boolean ifNotExists, Clause options) implements SchemaChange {}

    record AlterDatabase(String db, Clause options) implements SchemaChange {}

    record DropDatabase(String db) implements SchemaChange {}

    record CreateTable(TableName table, boolean ifNotExists, Clause body) implements SchemaChange {}

    record CopyTable(TableName table, boolean ifNotExists, TableName original) implements SchemaChange {}

    /** Its clauses hold no new name for the table: that is a {@link RenameTable} after it. */
    record AlterTable(TableName table, List<Clause> clauses) implements SchemaChange {
        /** Whether it is sure to leave the table's columns and unique keys as they are. */
        public boolean keepsRows() {
            return clauses.stream()
                    .map(Clause::copy)
                    .allMatch(in -> in.at("ADD") ? addsPlainIndex(in) : setsOptions(in));
        }

        /** One with no name would take one that a later unique key may get, and one on an expression adds a column. */
        private static boolean addsPlainIndex(Clause in) {
            in.accept("ADD FULLTEXT", "ADD SPATIAL", "ADD");
            if (!in.accept("INDEX", "KEY") || in.at("(", "USING")) {
                return false;
            }
            in.takeUntil("(");
            return in.takeBracket().takeList().stream().noneMatch(part -> part.at("("));
        }

        private static boolean setsOptions(Clause in) {
            while (!in.atEnd()) {
                if (in.accept("COMMENT", "AUTO_INCREMENT", "ALGORITHM", "LOCK", "ROW_FORMAT")) {
                    in.accept("=");
                    in.take();
                } else if (!in.accept("FORCE", "ENGINE = InnoDB", "ENGINE InnoDB")) {
                    return false;
                }
            }
            return true;
        }
    }

    /**
     * Removes or brings in rows, as dropping or exchanging a partition does. It follows the statement's other changes to the
     * table, and overrules what they imply of its rows.
     *
     * @param cause a few words for it
     */
    record ChangeRows(TableName table, boolean onlyRemoves, String cause) implements SchemaChange {}

    record RenameTable(TableName from, TableName to) implements SchemaChange {}

    record DropTable(TableName table) implements SchemaChange {}

    /** In order; none for a statement that changes no lasting table or database. */
    static List<SchemaChange> of(String sql, String defaultDb, long sqlMode, boolean mariaDb) {
        return new SchemaChangeReader(new Tokens(sql, sqlMode, mariaDb).toList(), defaultDb).read();
    }
}
