package io.millrace.engine.write;

import java.nio.ByteBuffer;

/**
 * What a mirrored row holds in a sink: a key, or a member of a set or of a sorted set. It is the same for the write that
 * puts it there and the one that removes it.
 *
 * @param member empty for a key
 */
public record Holding(String sink, Form form, ByteBuffer key, ByteBuffer member) {
    /** What it is. */
    public enum Form {
        KEY,
        MEMBER,
        SORTED_MEMBER
    }

    public static Holding of(String sink, Write write) {
        if (write.effect() != Effect.MEMBER) {
            return new Holding(sink, Form.KEY, write.copyOfKey(), ByteBuffer.allocate(0));
        }
        boolean sorted = write.kind() == WriteKind.ZSET_ADD || write.kind() == WriteKind.ZSET_REMOVE;
        return new Holding(
                sink,
                sorted ? Form.SORTED_MEMBER : Form.MEMBER,
                write.copyOfKey(),
                ByteBuffer.wrap(write.copyOfValue()));
    }
}
