package io.millrace.tools.status;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Lays out columns for a terminal. */
final class TextTable {
    private TextTable() {}

    static String printable(String text) {
        return text.replaceAll("\\p{Cc}", " ");
    }

    /** A column other than the last is left out if it has rows, and all are empty. */
    static List<String> of(List<String> heading, Stream<List<?>> body) {
        List<List<String>> rows = new ArrayList<>(List.of(heading));
        body.forEach(row ->
                rows.add(row.stream().map(cell -> printable(cell.toString())).toList()));
        String format = IntStream.range(0, heading.size() - 1)
                .filter(column -> rows.size() == 1
                        || rows.stream()
                                .skip(1)
                                .anyMatch(row -> !row.get(column).isEmpty()))
                .mapToObj(column -> "%" + (column + 1) + "$-"
                        + rows.stream()
                                .mapToInt(row -> row.get(column).length())
                                .max()
                                .orElse(1) + "s  ")
                .collect(Collectors.joining("", "", "%" + heading.size() + "$s"));
        return rows.stream()
                .map(row -> format.formatted(row.toArray()).stripTrailing())
                .toList();
    }

    static String time(double ns) {
        if (ns == 0) {
            return "0";
        }
        if (ns >= 120e9) {
            return Words.span((long) (ns / 1e9));
        }
        return ns < 1e6
                ? String.format(Locale.ROOT, "%.1f us", ns / 1e3)
                : ns < 1e9
                        ? String.format(Locale.ROOT, "%.1f ms", ns / 1e6)
                        : String.format(Locale.ROOT, "%.1f s", ns / 1e9);
    }
}
