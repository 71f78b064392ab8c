package io.millrace.sinks.redis;

import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.StoredFormat;
import io.millrace.engine.file.SmallFiles;
import io.millrace.engine.position.Progress;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * What the next process needs, in {@code dataDir}, if it finds the lane's progress evicted.
 *
 * @param stored Redis had every write up to here
 * @param sent it has had no later one
 * @param baseline see {@link EvictionWatch#baseline}
 */
record EvictionNote(Progress stored, Progress sent, Map<String, Long> baseline) {
    static final EvictionNote NONE = new EvictionNote(Progress.NONE, Progress.NONE, Map.of());

    private static final int FORMAT = 1;

    static EvictionNote read(Path file) {
        List<String> lines = SmallFiles.read(file).lines().toList();
        if (lines.isEmpty() || SmallFiles.isCutShort(file)) {
            return NONE;
        }
        StoredFormat.requireLine(file, lines.get(0), FORMAT);
        if (lines.size() < 3 || !lines.stream().skip(3).allMatch(line -> line.matches("\\d{1,18} .*"))) {
            throw new MillraceException(file + " is damaged. Delete it.");
        }
        Map<String, Long> baseline = new HashMap<>();
        lines.stream()
                .skip(3)
                .map(line -> line.split(" ", 2))
                .forEach(words -> baseline.put(words[1], Long.parseLong(words[0])));
        return new EvictionNote(
                Progress.fromJson(lines.get(1), file.toString()),
                Progress.fromJson(lines.get(2), file.toString()),
                baseline);
    }

    /** Throws an {@link io.millrace.engine.error.UnavailableException} if the disk does not take it. */
    void save(Path file) {
        StringBuilder text =
                new StringBuilder(String.join("\n", StoredFormat.line(FORMAT), stored.toJson(), sent.toJson()));
        new TreeMap<>(baseline).forEach((run, flushes) -> text.append("\n" + flushes + " " + run));
        SmallFiles.rewrite(file, text.toString());
    }
}
