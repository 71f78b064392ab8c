package io.millrace.engine.sql;

import java.util.List;

/** What a logged statement does, as far as following the binlog goes. */
public sealed interface LoggedStatement {
    /** BEGIN, or XA START. */
    record Begin() implements LoggedStatement {}

    /** COMMIT or ROLLBACK. */
    record End(boolean committed) implements LoggedStatement {}

    /** The names of savepoints are in lower case, without accents. */
    record Savepoint(String name) implements LoggedStatement {}

    record RollbackTo(String name) implements LoggedStatement {}

    /** XA COMMIT or XA ROLLBACK, with the id in lower case. */
    record Resolve(String xid, boolean committed) implements LoggedStatement {}

    record Truncate(TableName table) implements LoggedStatement {}

    /** A write to those tables that was logged as its statement, so that its rows are unknown. */
    record Write(List<TableName> tables) implements LoggedStatement {}

    /** The same for CREATE TABLE … SELECT. */
    record CreateAs(TableName table) implements LoggedStatement {}

    /** The same for a call of a stored function that has written. */
    record Call() implements LoggedStatement {}

    /**
     * Creates, alters, renames or drops a table, an index or a database.
     *
     * @param opensTransaction whether rows follow, as after CREATE TABLE … SELECT
     */
    record Ddl(boolean opensTransaction) implements LoggedStatement {}

    /** REPAIR TABLE, which drops the rows that it cannot read. */
    record Repair() implements LoggedStatement {}

    /** Anything else, such as a grant or a view. Its text may hold secrets, and is never kept. */
    record Other() implements LoggedStatement {}

    /** Whether a statement that starts so is the same to {@link #of} whatever follows, and needs no more of its text. */
    static boolean isToldByStart(String start, long sqlMode) {
        Tokens in = new Tokens(start, sqlMode);
        LoggedStatement statement = new StatementReader(in, "").read();
        return (statement instanceof Write || statement instanceof Call) && !in.atEnd();
    }

    static LoggedStatement of(String sql, String defaultDb, long sqlMode) {
        LoggedStatement statement = new StatementReader(new Tokens(sql, sqlMode), defaultDb).read();
        return statement instanceof Write write
                        && StatementReader.EMPTIED.matcher(sql).matches()
                ? new Truncate(write.tables().get(0))
                : statement;
    }
}
