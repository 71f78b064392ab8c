package io.millrace.tools.audit;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.engine.file.SmallFiles;
import io.millrace.tools.audit.Tables.Table;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Where the background audit goes on in each table that it has not finished, also after a restart. Its thread owns it. */
final class SamplePlaces {
    private static final String FORMAT = "1";

    /** What it goes through. The file stores the name. */
    enum Walk {
        TABLE,
        INDEX
    }

    private final Path file;
    private final Map<String, String> places = new TreeMap<>();
    private boolean changed;

    /** What it cannot read only makes it begin at the tables' first rows. */
    SamplePlaces(Path file) {
        this.file = file;
        List<String> lines = SmallFiles.read(file).lines().toList();
        if (!lines.isEmpty() && lines.get(0).equals(FORMAT)) {
            lines.stream()
                    .filter(line -> line.matches("\\S+ (\\p{XDigit}{2})++"))
                    .forEach(line -> places.put(line.split(" ", 2)[0], line.split(" ", 2)[1]));
        }
    }

    private static String nameOf(Walk walk, String sink, Table table) {
        return URLEncoder.encode(walk + "/" + sink + "/" + table.source() + "/" + table.name(), UTF_8);
    }

    byte[] of(Walk walk, String sink, Table table) {
        return HexFormat.of().parseHex(places.getOrDefault(nameOf(walk, sink, table), ""));
    }

    /** Null at the table's end, after which it begins again. */
    void move(Walk walk, String sink, Table table, byte @Nullable [] next) {
        String place = next == null ? null : HexFormat.of().formatHex(next);
        String name = nameOf(walk, sink, table);
        changed |= !Objects.equals(place, place == null ? places.remove(name) : places.put(name, place));
    }

    void save() {
        if (changed) {
            StringBuilder text = new StringBuilder(FORMAT);
            places.forEach(
                    (name, place) -> text.append('\n').append(name).append(' ').append(place));
            SmallFiles.rewrite(file, text.toString());
            changed = false;
        }
    }
}
