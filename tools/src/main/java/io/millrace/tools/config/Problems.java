package io.millrace.tools.config;

import java.nio.file.Path;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Collects what is wrong with one file, so that all of it is reported at once. The loading thread owns it. */
final class Problems {
    private static final int MAX_QUOTED_CHARS = 80;

    private record Problem(int line, String message) {}

    private final Path file;
    // A set, because a mistake under an anchor is found again at each alias.
    private final Set<Problem> found = new LinkedHashSet<>();

    Problems(Path file) {
        this.file = file;
    }

    /** A user's text as a message shows it. */
    static String quoted(String text) {
        return "'" + (text.length() > MAX_QUOTED_CHARS ? text.substring(0, MAX_QUOTED_CHARS) + "..." : text) + "'";
    }

    Path file() {
        return file;
    }

    void add(int line, String message) {
        found.add(new Problem(line, message));
    }

    /** For a problem after which reading cannot go on. Line 0 stands for the whole file. */
    ConfigException fatal(int line, String message) {
        add(line, message);
        return exception();
    }

    void throwIfAny() {
        if (!found.isEmpty()) {
            throw exception();
        }
    }

    /** Whether a problem so far holds that text. */
    boolean mention(String text) {
        return found.stream().anyMatch(problem -> problem.message().contains(text));
    }

    ConfigException exception() {
        return new ConfigException(messages());
    }

    /** Each with its place, in the file's order. */
    List<String> messages() {
        return found.stream()
                .sorted(Comparator.comparingInt(Problem::line))
                .map(problem -> file + (problem.line() == 0 ? "" : ":" + problem.line()) + ": " + problem.message())
                .toList();
    }
}
