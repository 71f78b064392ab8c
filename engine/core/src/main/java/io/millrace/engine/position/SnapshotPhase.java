package io.millrace.engine.position;

/** What a transaction has to do with a snapshot. */
public enum SnapshotPhase {
    NONE,
    /** It lies among the pages of a snapshot that has more to come. */
    UNDER_WAY,
    /** It is a page: its rows were selected, and it takes no room in the binlog. */
    PAGE,
    /** It is a page of a resync, while no snapshot has more to come. */
    RESYNC_PAGE
}
