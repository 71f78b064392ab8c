package io.millrace.tools.audit;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.file.SpillFile;
import io.millrace.engine.position.Transaction;
import io.millrace.engine.row.RowLayout;
import io.millrace.sinks.destination.MirrorReader.Place;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/** Keeps any number of suspects, in batches that the heap can hold. All but the last lie in a file. One thread owns it. */
final class Suspects implements AutoCloseable {
    private static final int BATCH_SUSPECTS = 4000;
    private static final int BATCH_BYTES = 2 << 20;

    /** What many suspects have in common. */
    private record Context(
            Mirror mirror,
            @Nullable Transaction origin,
            @Nullable RowLayout layout) {}

    private final Path folder;
    private final List<Context> contexts = new ArrayList<>();
    private final Map<List<Object>, Integer> numbers = new HashMap<>();
    private final ByteWriter batch = new ByteWriter(0);
    private @Nullable SpillFile file;
    private int batchSuspects;
    private long batchValueBytes;

    Suspects(Path folder) {
        this.folder = folder;
    }

    boolean isEmpty() {
        return file == null && batchSuspects == 0;
    }

    void add(Suspect suspect) {
        TableRow row = suspect.row();
        batch.putInt(numberOf(suspect.mirror(), row))
                .putInt(suspect.sizeBytes())
                .putLong(suspect.sighting());
        put(suspect.place().key());
        put(suspect.place().member());
        put(row == null ? null : row.body());
        batch.putInt(suspect.otherNames().size());
        suspect.otherNames().forEach(this::put);
        batchValueBytes += suspect.sizeBytes();
        if (++batchSuspects == BATCH_SUSPECTS || batch.size() + batchValueBytes > BATCH_BYTES) {
            spill();
        }
    }

    private int numberOf(Mirror mirror, @Nullable TableRow row) {
        List<Object> identity = row == null
                ? List.of(mirror.name())
                : List.of(mirror.name(), row.origin().source(), row.layout());
        return numbers.computeIfAbsent(identity, unseen -> {
            contexts.add(new Context(mirror, row == null ? null : row.origin(), row == null ? null : row.layout()));
            return contexts.size() - 1;
        });
    }

    private void put(byte @Nullable [] bytes) {
        batch.putInt(bytes == null ? -1 : bytes.length);
        if (bytes != null) {
            batch.put(bytes);
        }
    }

    private void spill() {
        if (file == null) {
            file = new SpillFile(folder, "What an audit has yet to judge", () -> false);
        }
        file.append(new ByteWriter(Integer.BYTES).putInt(batch.size()).array(), 0, Integer.BYTES);
        file.append(batch.array(), 0, batch.size());
        batch.clear(2 * BATCH_BYTES);
        batchSuspects = 0;
        batchValueBytes = 0;
    }

    /** In the order in which they were added. */
    void forEachBatch(Consumer<List<Suspect>> consumer) {
        for (long position = 0; file != null && position < file.size(); ) {
            byte[] length = new byte[Integer.BYTES];
            file.read(position, length, length.length);
            byte[] bytes = new byte[ByteReader.intAt(length, 0)];
            file.read(position + length.length, bytes, bytes.length);
            position += (long) length.length + bytes.length;
            consumer.accept(decode(bytes));
        }
        if (batchSuspects > 0) {
            consumer.accept(decode(batch.toArray()));
        }
    }

    private List<Suspect> decode(byte[] bytes) {
        List<Suspect> suspects = new ArrayList<>();
        for (ByteReader in = new ByteReader().wrap(bytes); in.remaining() > 0; ) {
            Context context = contexts.get(in.i32());
            int sizeBytes = in.i32();
            long sighting = in.i64();
            Place place = new Place(context.mirror().shape(), requireNonNull(take(in)), take(in));
            byte[] body = take(in);
            List<byte[]> otherNames = new ArrayList<>();
            for (int left = in.i32(); left > 0; left--) {
                otherNames.add(requireNonNull(take(in)));
            }
            TableRow row = body == null
                    ? null
                    : new TableRow(requireNonNull(context.origin()), requireNonNull(context.layout()), body);
            suspects.add(new Suspect(context.mirror(), place, row, otherNames, sizeBytes, sighting));
        }
        return suspects;
    }

    private static byte @Nullable [] take(ByteReader in) {
        int length = in.i32();
        return length < 0 ? null : in.bytes(length);
    }

    @Override
    public void close() {
        CloseHelper.close(file);
    }
}
