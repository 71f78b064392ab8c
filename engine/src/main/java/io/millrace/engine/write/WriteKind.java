package io.millrace.engine.write;

/** What a write does to its key. */
public enum WriteKind {
    /** Replaces the value. */
    SET,
    /** Removes the key. It has no value. */
    DELETE,
    /** Adds the value to the end of a list. */
    APPEND;

    /** Whether the key is then the same whatever it held before. */
    public boolean replacesKey() {
        return this == SET || this == DELETE;
    }
}
