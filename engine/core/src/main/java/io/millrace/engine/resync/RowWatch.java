package io.millrace.engine.resync;

import io.millrace.engine.row.RowEncoder;
import io.millrace.engine.row.RowImage;
import io.millrace.engine.row.RowLayout;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.agrona.collections.LongHashSet;
import org.jspecify.annotations.Nullable;

/** What the journal has said of some tables since a moment before they were read. Whoever holds the index's lock owns it. */
final class RowWatch {
    private static final long MAX_BYTES = 8 << 20;
    private static final int BYTES_PER_HASH = 16;

    /** How a row stands after its last change. */
    sealed interface Latest {}

    record Gone() implements Latest {}

    /** It has changed, and must be read again. */
    record Unknown() implements Latest {}

    record Logged(RowCopy row) implements Latest {}

    private final Set<TrackedTable> tables = new HashSet<>();
    private final Set<ByteBuffer> asked = new HashSet<>();
    private final Map<ByteBuffer, Latest> latest = new HashMap<>();
    private final LongHashSet touched = new LongHashSet();
    private final LongHashSet cascaded = new LongHashSet();
    private long bytes;

    /** Has it keep that row's latest image. Of the table's others it only notes that they changed. */
    void follow(TrackedTable table, byte[] key) {
        tables.add(table);
        asked.add(ByteBuffer.wrap(key));
    }

    /** Notes that the row now has that image, or with none that it is gone. */
    void changed(TrackedTable table, byte[] key, RowLayout layout, @Nullable RowImage image) {
        if (isBroken() || !tables.contains(table)) {
            return;
        }
        if (asked.contains(ByteBuffer.wrap(key))) {
            byte[] body = image == null ? null : RowEncoder.bodyOf(image);
            bytes += body == null ? 0 : body.length;
            boolean unknown = layout.primaryKey().length == 0 || (image != null && body == null);
            latest.put(
                    ByteBuffer.wrap(key),
                    unknown ? new Unknown() : body == null ? new Gone() : new Logged(new RowCopy(layout, body)));
        } else if (touched.add(Packing.hash(0, key))) {
            bytes += BYTES_PER_HASH;
        }
    }

    void cascaded(long link) {
        if (!isBroken() && cascaded.add(link)) {
            bytes += BYTES_PER_HASH;
        }
    }

    /** Notes that the table has changed in a way that it cannot follow. */
    void missed(TrackedTable table) {
        if (tables.contains(table)) {
            breakOff();
        }
    }

    void breakOff() {
        bytes = MAX_BYTES;
    }

    /** Whether nothing that was read can be trusted. */
    boolean isBroken() {
        return bytes >= MAX_BYTES;
    }

    /** Null if the row has not changed. */
    @Nullable
    Latest of(byte[] key) {
        Latest known = latest.get(ByteBuffer.wrap(key));
        return known == null && !touched.isEmpty() && touched.contains(Packing.hash(0, key)) ? new Unknown() : known;
    }

    /** Whether a foreign key has cascaded along one of those links. */
    boolean sawCascade(long[] links) {
        return !cascaded.isEmpty() && Arrays.stream(links).anyMatch(cascaded::contains);
    }
}
