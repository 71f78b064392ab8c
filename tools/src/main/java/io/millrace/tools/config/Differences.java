package io.millrace.tools.config;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Compares two configurations, apart from their rules and reconciliations. */
public final class Differences {
    private static final Set<String> RULES = Set.of("rules", "rulesDir", "reconcile", "owner");

    private Differences() {}

    /** A problem, with file and line but no value, for each setting that only a restart can change. */
    public static List<String> needingRestart(Config running, Config next) {
        List<String> problems = new ArrayList<>();
        Section root = next.places().root();
        for (String key : keys(running.resolved(), next.resolved())) {
            if (!RULES.contains(key)) {
                compare(
                        key,
                        running.resolved().get(key),
                        next.resolved().get(key),
                        path -> problems.add(problem(root, key, path)));
            }
        }
        if (problems.isEmpty() && !running.places().root().secrets().equals(root.secrets())) {
            problems.add(problem(root, "", "A password or a uri"));
        }
        return problems;
    }

    private static String problem(Section root, String key, String what) {
        return root.place(key) + ": " + what
                + " has changed, which needs a restart. A reload takes only rules: undo that change, or restart the pipeline.";
    }

    private static void compare(String path, @Nullable Object was, @Nullable Object is, Consumer<String> changed) {
        if (was instanceof Map<?, ?> before && is instanceof Map<?, ?> after) {
            keys(before, after).forEach(key -> compare(path + "." + key, before.get(key), after.get(key), changed));
        } else if (!Objects.equals(was, is)) {
            changed.accept(path);
        }
    }

    private static List<String> keys(Map<?, ?> one, Map<?, ?> other) {
        return Stream.concat(one.keySet().stream(), other.keySet().stream())
                .map(String::valueOf)
                .distinct()
                .toList();
    }
}
