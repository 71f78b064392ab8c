package io.millrace.sinks.search;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.charset.Utf8;
import io.millrace.engine.write.Write;
import io.millrace.engine.write.WriteKind;
import java.util.Arrays;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One write as an action of the bulk API, at that position in its batch. Valid as long as the write is. */
record BulkAction(int position, Write write, String index, boolean indexIsValid, int idOffset) {
    private static final int MAX_ID_BYTES = 512;
    private static final byte[] INDEX = "{\"index\":{".getBytes(UTF_8);
    private static final byte[] DELETE = "{\"delete\":{".getBytes(UTF_8);
    private static final byte[] INDEX_NAME = "\"_index\":\"".getBytes(UTF_8);
    private static final byte[] ID = "\",\"_id\":\"".getBytes(UTF_8);

    /** Equal versions pass: a change may write twice to one id, and a retry may bring a better document. */
    private static final byte[] VERSION = ",\"version_type\":\"external_gte\",\"version\":".getBytes(UTF_8);

    private static final byte[] END = "}}\n".getBytes(UTF_8);
    private static final int FRAME_BYTES =
            DELETE.length + INDEX_NAME.length + ID.length + VERSION.length + END.length + 21;

    /** The action before it lends its index's name, if they have the same. */
    static BulkAction of(int position, Write write, @Nullable BulkAction before) {
        byte[] bytes = write.bytes();
        int end = write.keyOffset() + write.keyLength();
        int slash = write.keyOffset();
        while (slash < end && bytes[slash] != '/') {
            slash++;
        }
        int idOffset = Math.min(end, slash + 1);
        if (before != null && before.sharesIndexWith(write)) {
            return new BulkAction(position, write, before.index, before.indexIsValid, idOffset);
        }
        String index = new String(bytes, write.keyOffset(), slash - write.keyOffset(), UTF_8);
        return new BulkAction(position, write, index, IndexNames.isValid(index), idOffset);
    }

    /** The indexes that the wanted writes name, but for names that no index can have. */
    static Set<String> indexesOf(List<Write> writes, Predicate<Write> wanted) {
        Set<String> indexes = new HashSet<>();
        BulkAction last = null;
        for (Write write : writes) {
            if (wanted.test(write) && (last == null || !last.sharesIndexWith(write))) {
                last = of(0, write, null);
                if (last.indexIsValid) {
                    indexes.add(last.index);
                }
            }
        }
        return indexes;
    }

    private boolean sharesIndexWith(Write other) {
        int length = idOffset - write.keyOffset();
        int start = other.keyOffset();
        return length > 0
                && length <= other.keyLength()
                && write.bytes()[idOffset - 1] == '/'
                && Arrays.equals(other.bytes(), start, start + length, write.bytes(), write.keyOffset(), idOffset);
    }

    int keyHash() {
        return write.keyHash();
    }

    boolean deletes() {
        return write.kind() == WriteKind.DELETE;
    }

    /** Why it must not be sent, if so. The server would answer some of these by refusing the whole request. */
    @Nullable
    String flaw() {
        if (!indexIsValid) {
            return "The name of the document's index is not valid. " + IndexNames.RULE + " Change the rule's index.";
        }
        int end = keyEnd();
        if (idOffset == end || end - idOffset > MAX_ID_BYTES) {
            return "A document's id must have 1 to 512 bytes, and this has " + (end - idOffset)
                    + ". Change the rule's key.";
        }
        byte[] bytes = write.bytes();
        for (int at = write.keyOffset(); at < end; ) {
            int length = bytes[at] >= 0 ? 1 : Utf8.sequenceLength(bytes, at, end);
            if (length == 0) {
                return "The document's index or id is not UTF-8. Change the rule's key.";
            }
            at += length;
        }
        return deletes() || (write.kind() == WriteKind.SET && write.valueLength() > 0)
                ? null
                : "The write is not a document. Change the rule.";
    }

    /** About how much {@link #writeTo} adds. */
    long sizeBytes() {
        return (long) FRAME_BYTES + write.keyLength() + write.valueLength();
    }

    /** Adds the members {@code _index} and {@code _id} of a JSON object. It must have no flaw. */
    void writeAddressTo(ByteWriter out) {
        byte[] bytes = write.bytes();
        out.put(INDEX_NAME)
                .put(bytes, write.keyOffset(), idOffset - 1 - write.keyOffset())
                .put(ID);
        for (int at = idOffset; at < keyEnd(); at++) {
            byte next = bytes[at];
            if (next == '"' || next == '\\' || (next >= 0 && next < ' ')) {
                out.putUtf8("\\u00" + HexFormat.of().toHexDigits(next));
            } else {
                out.putByte(next);
            }
        }
        out.putByte('"');
    }

    /** Adds its one or two lines. It must have no flaw. */
    void writeTo(ByteWriter out) {
        byte[] bytes = write.bytes();
        writeAddressTo(out.put(deletes() ? DELETE : INDEX));
        out.put(VERSION).putDigits(write.change().shownVersion()).put(END);
        if (!deletes()) {
            int from = out.size();
            byte[] lines =
                    out.put(bytes, write.valueOffset(), write.valueLength()).array();
            // In JSON a bare line end can only be white space. Here it would start another action.
            for (int at = from, end = out.size(); at < end; at++) {
                if (lines[at] == '\n') {
                    lines[at] = ' ';
                }
            }
            out.putByte('\n');
        }
    }

    private int keyEnd() {
        return write.keyOffset() + write.keyLength();
    }
}
