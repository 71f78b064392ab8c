package io.millrace.engine.write;

/** What a write does to its key. */
public enum WriteKind {
    /** Replaces the value. */
    SET,
    /** Removes the key. It has no value. */
    DELETE,
    /** Adds the value to the end of a list. */
    APPEND,
    /** Adds the value to the end of a stream. */
    STREAM_ADD,
    /** Replaces the key with a hash. The value is {@link HashFields}. */
    HASH,
    /** Adds the value to a set. */
    SET_ADD,
    /** Takes the value out of a set. */
    SET_REMOVE,
    /** Adds the value to a sorted set, or changes its score. */
    ZSET_ADD,
    /** Takes the value out of a sorted set. */
    ZSET_REMOVE;

    /** Whether the key is then the same whatever it held before. */
    public boolean replacesKey() {
        return this == SET || this == DELETE || this == HASH;
    }

    /** Whether it adds an entry, which takes the place of none. */
    public boolean appends() {
        return this == APPEND || this == STREAM_ADD;
    }

    /** Whether its value is a member, and it leaves the key's other members alone. */
    public boolean isOnMember() {
        return !replacesKey() && !appends();
    }
}
