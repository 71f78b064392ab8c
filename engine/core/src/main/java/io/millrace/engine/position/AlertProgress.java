package io.millrace.engine.position;

import java.util.HashMap;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The part of a {@link Progress} that is in journals of alerts. There may be hundreds, and few batches move any, so one
 * progress hands it on to the next together with its text. Immutable.
 */
final class AlertProgress {
    static final AlertProgress NONE = new AlertProgress(Map.of());

    private static final int RADIX = Character.MAX_RADIX;
    private static final int FIELDS = 5;

    final Map<String, SourceProgress> sources;
    private volatile @Nullable String text;

    AlertProgress(Map<String, SourceProgress> sources) {
        this.sources = Map.copyOf(sources);
    }

    /** Whether its text could hold all of that. */
    static boolean fits(String source, SourceProgress progress) {
        return progress.position() instanceof AlertPosition
                && SourceKind.of(source) == SourceKind.DERIVED
                && progress.partial() == null
                && progress.rowsTaken() == 0
                && !progress.inSnapshot()
                && progress.partitionState().equals(PartitionState.NONE);
    }

    /** For each reconciliation: its name, its journal's id, and in base 36 the number, the offset, and the version less the number. */
    String toText() {
        String made = text;
        if (made == null) {
            StringJoiner words = new StringJoiner(" ");
            new TreeMap<>(sources).forEach((source, progress) -> {
                AlertPosition position = (AlertPosition) progress.position();
                words.add(SourceKind.reconciliationOf(source))
                        .add(progress.journalId())
                        .add(Long.toString(position.number(), RADIX))
                        .add(Long.toString(position.offset(), RADIX))
                        .add(Long.toString(progress.version() - position.number(), RADIX));
            });
            made = words.toString();
            text = made;
        }
        return made;
    }

    /** Reads what {@link #toText} wrote, or throws an {@link IllegalArgumentException}. */
    static Map<String, SourceProgress> parse(String text) {
        String[] words = text.split(" ", -1);
        if (words.length % FIELDS != 0) {
            throw new IllegalArgumentException("a field is missing");
        }
        Map<String, SourceProgress> sources = new HashMap<>();
        for (int i = 0; i < words.length; i += FIELDS) {
            AlertPosition position =
                    new AlertPosition(Long.parseLong(words[i + 2], RADIX), Long.parseLong(words[i + 3], RADIX));
            long version = position.number() + Long.parseLong(words[i + 4], RADIX);
            sources.put(SourceKind.derivedFrom(words[i]), new SourceProgress(words[i + 1], version, position, null, 0));
        }
        return sources;
    }
}
