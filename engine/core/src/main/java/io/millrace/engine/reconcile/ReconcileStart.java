package io.millrace.engine.reconcile;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.StoredFormat;
import io.millrace.engine.file.SmallFiles;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.timeline.Timeline;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Notes how far each journal had come when a reconciliation first met it. It reports what follows, even if it is killed
 * before its first commit, and reads what came before only for partners.
 */
final class ReconcileStart {
    private static final String HEADER = "millrace reconciliation ";

    /** A line is a source, a tab and a sequence. The first format had only the sources whose sequence is 0. */
    private static final int FORMAT = 2;

    private ReconcileStart() {}

    /** Brings the note up to date, and returns each source's {@link Timeline.Source#passedSequence}. */
    static Map<String, Long> passedSequences(Path file, List<Journal> journals) {
        try {
            List<String> old = Files.exists(file) ? Files.readAllLines(file, ISO_8859_1) : List.of();
            if (!old.isEmpty()) {
                StoredFormat.refuseNewer(file, old.get(0), HEADER, FORMAT);
            }
            Map<String, Long> noted = new HashMap<>();
            old.stream()
                    .skip(1)
                    .map(line -> line.split("\t", -1))
                    .filter(fields -> fields.length == 1 || fields[1].matches("\\d{1,18}"))
                    .forEach(fields -> noted.put(fields[0], fields.length == 1 ? 0 : Long.parseLong(fields[1])));
            Map<String, Long> passed = new HashMap<>();
            List<String> lines = new ArrayList<>(List.of(HEADER + FORMAT));
            for (Journal journal : journals) {
                // A journal that is shorter than was noted has been lost, and is pulled again from its readers' places.
                long sequence =
                        Math.min(noted.getOrDefault(journal.source(), Long.MAX_VALUE), journal.committedSequence());
                passed.put(journal.source(), sequence);
                lines.add(journal.source() + "\t" + sequence);
            }
            if (!lines.equals(old)) {
                SmallFiles.replace(file, (String.join("\n", lines) + "\n").getBytes(UTF_8));
            }
            return passed;
        } catch (IOException e) {
            throw new MillraceException(
                    "%s cannot be used: %s. Check its permissions, and that its disk has room.".formatted(file, e), e);
        }
    }
}
