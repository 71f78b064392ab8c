package io.millrace.rules.reconcile;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.StoredFormat;
import io.millrace.engine.file.SmallFiles;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.schema.SchemaCodec;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.timeline.TimelinePosition;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * How another instance gets the windows of one commit again: it reads the sources from an earlier place, raises nothing
 * that was due before the commit, and then takes the windows that reading cannot give.
 *
 * @param summary the commit's; every sink has its alerts
 * @param carried lists of those windows, of which the first has the reported ones, resolved or not
 * @param schemas those of their rows, by number
 */
record RebuildPoint(
        Mark from, CommitSummary summary, List<List<CarriedWindow>> carried, Map<Integer, TableSchema> schemas) {
    private static final int FORMAT = 2;

    /** A place, and the windows' time there. */
    record Mark(TimelinePosition place, long nowMicros) {}

    /** Null if there is no such file, or a power cut has emptied it. */
    static @Nullable RebuildPoint read(Path file) {
        List<String> lines = SmallFiles.read(file).lines().toList();
        if (lines.isEmpty()) {
            return null;
        }
        if (!lines.get(0).equals(StoredFormat.line(1))) {
            StoredFormat.requireLine(file, lines.get(0), FORMAT);
        }
        try {
            return read(new ByteReader().wrap(Base64.getDecoder().decode(lines.get(1))), file.toString());
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            throw new MillraceException(
                    file + " is damaged. Delete it: a takeover soon after may then misjudge open windows.", e);
        }
    }

    private static RebuildPoint read(ByteReader in, String where) {
        Mark from = new Mark(CommitSummary.readPlace(in, where), in.i64());
        CommitSummary summary = CommitSummary.read(in, where);
        List<List<CarriedWindow>> carried = new ArrayList<>(List.of(readWindows(in)));
        Map<Integer, TableSchema> schemas = new HashMap<>();
        for (int left = in.i32(); left > 0; left--) {
            schemas.put(in.i32(), SchemaCodec.read(in));
        }
        summary = summary.withFormat2(in);
        while (in.remaining() > 0) {
            carried.add(readWindows(in));
        }
        return new RebuildPoint(from, summary, carried, schemas);
    }

    private static List<CarriedWindow> readWindows(ByteReader in) {
        List<CarriedWindow> windows = new ArrayList<>();
        for (int left = in.i32(); left > 0; left--) {
            windows.add(CarriedWindow.read(in));
        }
        return windows;
    }

    private static void write(List<CarriedWindow> windows, ByteWriter out) {
        out.putInt(windows.size());
        windows.forEach(window -> window.write(out));
    }

    List<CarriedWindow> reported() {
        return carried.get(0);
    }

    /** Gives its rows the numbers that their schemas have there. */
    UnaryOperator<HeldRow> renumbering(HeldSchemas held) {
        Map<Integer, Integer> numbers = new HashMap<>();
        schemas.forEach((number, schema) -> numbers.put(number, held.numberOf(new RowLayout(schema))));
        return row -> row.renumbered(number -> requireNonNull(numbers.get(number)));
    }

    void save(Path file) {
        ByteWriter out = new ByteWriter(1024);
        CommitSummary.writePlace(from.place(), out);
        out.putLong(from.nowMicros());
        summary.write(out);
        write(reported(), out);
        out.putInt(schemas.size());
        schemas.forEach((number, schema) -> SchemaCodec.write(schema, out.putInt(number)));
        summary.writeFormat2(out);
        carried.stream().skip(1).forEach(windows -> write(windows, out));
        SmallFiles.rewrite(
                file, StoredFormat.line(FORMAT) + "\n" + Base64.getEncoder().encodeToString(out.toArray()));
    }

    /** What empty windows begin with. */
    CommitSummary beginning() {
        return new CommitSummary(
                from.place(),
                from.nowMicros(),
                summary.lastAlert(),
                summary.counts().withNoneOpen(),
                summary.left(),
                summary.right(),
                summary.keys());
    }

    /** Whether windows at that place and time have all that the commit had. */
    boolean isReachedAt(TimelinePosition place, long nowMicros) {
        return nowMicros > summary.nowMicros()
                || (nowMicros == summary.nowMicros()
                        && place.progress().includes(summary.place().progress()));
    }

    /** Whether the commit had taken the change. */
    boolean hasTaken(ChangeView change) {
        return change.isTakenBy(summary.place().progress());
    }
}
