package io.millrace.engine.write;

import io.millrace.engine.api.Op;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.sql.TableName;
import java.time.Duration;
import java.util.BitSet;
import java.util.Set;

/** A rule whose result depends on the rows that a table holds, so that the row index keeps track of them for it. */
public interface TrackedRule {
    /** What it makes of rows. The row index stores the name. */
    enum Kind {
        /** Each row holds a key or a member. */
        MIRROR,
        /** Each row names a key to delete. */
        INVALIDATION,
        /** An entry of a mirror's {@code refreshOn}: each row names documents to rebuild. */
        REFRESH,
        /** It passes rows on to workers. */
        RELAY
    }

    Kind kind();

    String sink();

    String name();

    /** 0, or for {@link Kind#REFRESH} the number of the entry, from 1. */
    int entry();

    boolean watches(String source, TableName table);

    /** False only if it watches no table that the database could have. */
    default boolean watchesDatabase(String source, String db) {
        return true;
    }

    /** The columns that evaluating a row's DELETE reads, a sorted set's score, and the value of a key that rows can share. With a Java check, all. */
    BitSet columnsRead(RowLayout layout);

    /** Those of them that decide whether a row matches. */
    BitSet columnsTested(RowLayout layout);

    /** Whether what it writes may depend on one of those columns, named in lower case. One may be new, or dropped. */
    boolean shows(Set<String> columns);

    /** Whether its {@code ops} include that one. */
    boolean takes(Op op);

    /** Whether it is a mirror into sets or sorted sets. */
    boolean hasMembers();

    /** Whether it is a mirror for which a key or member has a value: all but a plain set. */
    boolean hasValues();

    /** Whether a row with that layout could hold the same key or member as another row, of any table, source or mirror. */
    boolean mayShare(RowLayout layout);

    /** Whether a mirror leaves a mark in the place of a key that it removes. */
    default boolean leavesTombstones() {
        return false;
    }

    /** The search index that it writes to, as the configuration has it; else empty. */
    default String index() {
        return "";
    }

    /** The shortest time that a key lives after a write; zero for no limit. */
    Duration ttl();

    /**
     * For a mirror, all that decides which keys and members it writes and how it removes them, without its name, as text that {@link
     * Rules#former} reads in this and every later release. Equal settings give equal text.
     */
    String definition();

    /** A fingerprint of all else that decides what its keys hold, which is the same in any process and release. */
    String content();
}
