package io.millrace.perf.guarantees.history;

/**
 * One change of a row. Every write gives its row a new, higher stamp, so no two changes are equal. An insert has the
 * old stamp 0, and a delete the new stamp 0.
 */
public record Change(int oldId, long oldStamp, int newId, long newStamp) {
    /** The id that a rule sees as {@code row.id}. */
    public int rowId() {
        return newStamp == 0 ? oldId : newId;
    }
}
