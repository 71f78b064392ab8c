package io.millrace.engine.change;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.sql.TableName;
import java.util.HashSet;
import java.util.Set;
import java.util.TreeSet;

/**
 * Something that has changed tables without logging their rows. It is no change: it has no version, and no rule sees it.
 *
 * @param db empty for every database
 * @param table empty for every table of the database
 * @param columns for {@link Kind#ALTERED}, those that were added, dropped or changed, in lower case; none if any may have
 * @param cause for the status, such as {@code TRUNCATE}; it holds no row's value
 */
public record TableEvent(Kind kind, String db, String table, Set<String> columns, String cause) {
    /** The cause for a table that did not exist just before, and so has lost no row. */
    public static final String CREATION = "CREATE TABLE";

    /** What is known of the rows afterwards. The journal stores the name. */
    public enum Kind {
        /** There are none: the table was truncated, dropped or newly created. */
        EMPTIED,
        /** Some may be gone, and the others are as they were. */
        REDUCED,
        /** Any may be gone, changed or new. */
        REPLACED,
        /** They are the same rows, but some columns may show other values. */
        ALTERED,
        /** They are as they were, but the table's foreign keys may have changed. */
        RELINKED
    }

    public TableEvent {
        columns = Set.copyOf(columns);
    }

    public static TableEvent of(Kind kind, TableName table, String cause) {
        return new TableEvent(kind, table.db(), table.table(), Set.of(), cause);
    }

    /** Says that anything may have happened to any table. */
    public static TableEvent unknown(String cause) {
        return new TableEvent(Kind.REPLACED, "", "", Set.of(), cause);
    }

    /** One of another kind, with the same tables and cause. */
    public TableEvent as(Kind other) {
        return new TableEvent(other, db, table, Set.of(), cause);
    }

    public boolean isAbout(TableName name) {
        return (db.isEmpty() || db.equals(name.db())) && (table.isEmpty() || table.equals(name.table()));
    }

    public static TableEvent read(ByteReader in) {
        Kind kind = Kind.valueOf(in.string());
        String db = in.string();
        String table = in.string();
        String cause = in.string();
        Set<String> columns = new HashSet<>();
        while (in.remaining() > 0) {
            columns.add(in.string());
        }
        return new TableEvent(kind, db, table, columns, cause);
    }

    public byte[] toBytes() {
        ByteWriter out = new ByteWriter(64);
        out.putString(kind.name()).putString(db).putString(table).putString(cause);
        new TreeSet<>(columns).forEach(out::putString);
        return out.toArray();
    }
}
