package io.millrace.engine.settings;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/** Suggests what a misspelt word was meant to be. */
public final class Spelling {
    private static final int MAX_CHARS = 128;
    private static final int MAX_LISTED = 16;
    private static final int MAX_COMPARED = 20_000;

    private Spelling() {}

    /** As {@link #remedy}, with a space before it and no quotes. It also finds a name that was written without its prefix. */
    public static String hint(String wrong, Collection<String> names) {
        // As contains is written for string.contains.
        return nearest(wrong, names)
                .or(() -> nearest(wrong, names, name -> name.substring(name.indexOf('.') + 1)))
                .map(name -> " Did you mean " + name + "?")
                .orElseGet(() -> names.isEmpty() ? "" : " " + choices(names));
    }

    /** A sentence that names the nearest of the known words, or lists them if none is near. */
    public static String remedy(String word, Collection<String> known) {
        return nearest(word, known).map(name -> "Did you mean '" + name + "'?").orElseGet(() -> choices(known));
    }

    private static String choices(Collection<String> known) {
        return known.stream()
                .limit(MAX_LISTED)
                .collect(Collectors.joining(", ", "Use one of: ", known.size() > MAX_LISTED ? ", ..." : "."));
    }

    /** The known word that it was meant to be, if one is near. */
    public static Optional<String> nearest(String word, Collection<String> known) {
        return nearest(word, known, name -> name);
    }

    private static Optional<String> nearest(String word, Collection<String> known, UnaryOperator<String> compared) {
        return known.stream()
                .limit(word.length() > MAX_CHARS ? 0 : MAX_COMPARED)
                .filter(name -> isNear(word, compared.apply(name)))
                .min(Comparator.comparingInt(name -> distance(word, compared.apply(name))));
    }

    /** Longer words may differ more. A qualifier that both have, as in {@code db.table}, makes them no more alike. */
    private static boolean isNear(String word, String name) {
        int qualifier = word.lastIndexOf('.') + 1;
        int from = name.regionMatches(true, 0, word, 0, qualifier) ? qualifier : 0;
        int longer = Math.max(word.length(), name.length()) - from;
        int shorter = Math.min(word.length(), name.length()) - from;
        // A slip seldom includes the first letter: amount is not meant to be count.
        boolean beginsAlike = word.regionMatches(true, from, name, from, 1);
        int maxEdits = longer > 10 ? 3 : longer > 4 && beginsAlike ? 2 : longer > 1 ? 1 : 0;
        return longer - shorter <= maxEdits && distance(word.substring(from), name.substring(from)) <= maxEdits;
    }

    /** The edits that turn one into the other, whatever their case. Swapping two neighbours is one edit. */
    private static int distance(String typed, String name) {
        String a = typed.toLowerCase(Locale.ROOT);
        String b = name.toLowerCase(Locale.ROOT);
        int[][] edits = new int[a.length() + 1][b.length() + 1];
        for (int i = 0; i <= a.length(); i++) {
            for (int j = 0; j <= b.length(); j++) {
                if (i == 0 || j == 0) {
                    edits[i][j] = i + j;
                    continue;
                }
                int replace = edits[i - 1][j - 1] + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
                edits[i][j] = Math.min(replace, 1 + Math.min(edits[i - 1][j], edits[i][j - 1]));
                if (i > 1 && j > 1 && a.charAt(i - 1) == b.charAt(j - 2) && a.charAt(i - 2) == b.charAt(j - 1)) {
                    edits[i][j] = Math.min(edits[i][j], edits[i - 2][j - 2] + 1);
                }
            }
        }
        return edits[a.length()][b.length()];
    }
}
