package io.millrace.engine.resync;

import io.millrace.engine.error.StoredFormat;
import java.util.List;
import java.util.stream.Collectors;

/**
 * What a row index leaves in a sink, for a successor that has none of its files.
 *
 * @param staleKeys whether it knows of keys that must go, which no other index could name
 * @param mirrors a line for each one that may have keys, with its sink, its name and its definition between tabs
 */
record ResyncNote(String indexId, boolean staleKeys, List<String> mirrors) {
    private static final int FORMAT = 1;
    private static final String UNFINISHED = "a resync that another row index left unfinished";

    static List<String> mirrorsOf(Editions editions) {
        return editions.all()
                .filter(Edition::isMirror)
                .map(mirror -> String.join("\t", mirror.sink, mirror.name, mirror.definition))
                .toList();
    }

    String text() {
        return mirrors.stream()
                .map(mirror -> "\n" + mirror)
                .collect(Collectors.joining("", FORMAT + " " + indexId + " " + staleKeys, ""));
    }

    /** Takes on what another index has noted. Only Redis can hold a note, so it speaks for every sink. */
    static void follow(String text, RowIndex index) {
        StoredFormat.refuseNewer("The sink's note of resyncs", text, "", FORMAT);
        String[] lines = text.split("\n", -1);
        if (text.isEmpty() || lines[0].contains(index.id)) {
            return;
        }
        for (String line : lines) {
            String[] parts = line.split("\t", 3);
            if (parts.length == 3) {
                index.ruleChanges.inherit(parts[0], parts[1], parts[2]);
            }
        }
        if (!lines[0].endsWith(" " + false)) {
            index.editions.all().forEach(edition -> index.searches.afterLoss(edition, UNFINISHED));
        }
    }
}
