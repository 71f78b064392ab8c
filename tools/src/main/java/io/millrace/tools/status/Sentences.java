package io.millrace.tools.status;

import java.util.List;
import java.util.stream.Stream;

/** Makes a verdict's reasons, and keeps them few. */
final class Sentences {
    static final int MAX_OF_A_KIND = 3;

    private Sentences() {}

    static Stream<String> ifAny(String lead, String problem) {
        return problem.isEmpty() ? Stream.empty() : Stream.of(lead + problem);
    }

    static Stream<String> ifAny(long count, String noun, String rest) {
        return count == 0 ? Stream.empty() : Stream.of(Words.count(count, noun) + rest);
    }

    static List<String> few(Stream<String> reasons, String kind) {
        return few(reasons, "more " + kind, " in trouble.");
    }

    static List<String> few(Stream<String> reasons, String noun, String rest) {
        List<String> all = reasons.toList();
        return Stream.concat(
                        all.stream().limit(MAX_OF_A_KIND), ifAny(Math.max(0, all.size() - MAX_OF_A_KIND), noun, rest))
                .toList();
    }
}
