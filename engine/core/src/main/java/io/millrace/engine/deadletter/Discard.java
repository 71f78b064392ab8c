package io.millrace.engine.deadletter;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import java.util.ArrayList;
import java.util.List;

/**
 * What was discarded of one rule, for a mirror to be repaired from.
 *
 * @param letters the first of them
 * @param complete whether there was no more
 */
public record Discard(String rule, List<DeadLetter> letters, boolean complete) {
    /** So a thousand letters at most. For more, a pass over the table is no worse. */
    private static final long MAX_BYTES = 1 << 20;

    /** Of those entries of the index, which are all that rule's. */
    public static Discard of(
            String rule, List<DeadLetterIndex.Entry> entries, DeadLetterIndex index, boolean withStretch) {
        List<DeadLetter> letters = new ArrayList<>();
        long bytes = 0;
        for (DeadLetterIndex.Entry entry : entries) {
            if (bytes + entry.sizeBytes() <= MAX_BYTES) {
                bytes += entry.sizeBytes();
                letters.add(index.read(entry));
            }
        }
        return new Discard(rule, letters, !withStretch && letters.size() == entries.size());
    }

    static Discard read(ByteReader in) {
        return new Discard(
                in.string(),
                SetAsideFile.readList(in, () -> DeadLetter.read(new ByteReader().wrap(in.bytes(in.i32())))),
                in.u8() != 0);
    }

    void write(ByteWriter out) {
        out.putString(rule).putInt(letters.size());
        for (DeadLetter letter : letters) {
            ByteWriter one = new ByteWriter(letter.sizeBytes());
            letter.write(one);
            out.putInt(one.size()).put(one.toArray());
        }
        out.putByte(complete ? 1 : 0);
    }
}
