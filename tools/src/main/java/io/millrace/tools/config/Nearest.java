package io.millrace.tools.config;

import java.util.Collection;
import java.util.Locale;
import java.util.stream.Collectors;

/** Suggests what a misspelt word was meant to be. */
public final class Nearest {
    private static final int MAX_LISTED = 16;
    private static final int MAX_COMPARED = 20_000;

    private Nearest() {}

    /** A sentence that names the nearest of the known words, or lists them if none is near. */
    public static String remedy(String word, Collection<String> known) {
        String typed = word.toLowerCase(Locale.ROOT);
        String best = null;
        int bestDistance = Math.min(4, (typed.length() + 4) / 3) + 1;
        for (String candidate : known.stream().limit(MAX_COMPARED).toList()) {
            if (Math.abs(candidate.length() - typed.length()) < bestDistance) {
                int distance = distance(typed, candidate.toLowerCase(Locale.ROOT));
                if (distance < bestDistance && distance < candidate.length()) {
                    best = candidate;
                    bestDistance = distance;
                }
            }
        }
        if (best != null) {
            return "Did you mean '" + best + "'?";
        }
        return known.stream()
                .limit(MAX_LISTED)
                .collect(Collectors.joining(", ", "Use one of: ", known.size() > MAX_LISTED ? ", ..." : "."));
    }

    /** The edits between two words, where swapping two neighbours counts as one. */
    private static int distance(String a, String b) {
        int[][] edits = new int[a.length() + 1][b.length() + 1];
        for (int i = 0; i <= a.length(); i++) {
            for (int j = 0; j <= b.length(); j++) {
                if (i == 0 || j == 0) {
                    edits[i][j] = i + j;
                    continue;
                }
                int replace = edits[i - 1][j - 1] + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
                edits[i][j] = Math.min(replace, Math.min(edits[i - 1][j], edits[i][j - 1]) + 1);
                if (i > 1 && j > 1 && a.charAt(i - 1) == b.charAt(j - 2) && a.charAt(i - 2) == b.charAt(j - 1)) {
                    edits[i][j] = Math.min(edits[i][j], edits[i - 2][j - 2] + 1);
                }
            }
        }
        return edits[a.length()][b.length()];
    }
}
