package io.millrace.rules.expr;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;

/** Finds the name that was probably meant. */
final class Spelling {
    private static final int MAX_CHARS = 128;

    private Spelling() {}

    /** A sentence, with a space before it, that suggests the nearest name; empty if there are none. */
    static String hint(String wrong, Collection<String> names) {
        String typed = wrong.substring(0, Math.min(wrong.length(), MAX_CHARS)).toLowerCase(Locale.ROOT);
        return names.stream()
                .min(Comparator.comparingInt(name -> score(typed, name.toLowerCase(Locale.ROOT))))
                .map(name -> " Did you mean " + name + "?")
                .orElse("");
    }

    private static int score(String typed, String name) {
        // A function is often written without its prefix: contains for string.contains.
        return Math.min(distance(typed, name), 1 + distance(typed, name.substring(name.indexOf('.') + 1)));
    }

    /** The edits that turn one into the other. Swapping two neighbours is one edit. */
    private static int distance(String a, String b) {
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
