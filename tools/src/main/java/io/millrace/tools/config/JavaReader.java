package io.millrace.tools.config;

import java.util.Optional;

import io.millrace.rules.api.Check;
import io.millrace.rules.code.CodeException;
import io.millrace.rules.code.UserCode;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads the settings that name Java code, and loads that code. The loading thread owns it. */
final class JavaReader {
    private final UserCode code;
    private final Map<String, Supplier<Check>> checks = new HashMap<>();

    JavaReader(Section root) {
        List<Path> plugins = root.list("plugins", root.path(), List.of());
        UserCode opened = attempt(root, "plugins", "plugins: ", () -> new UserCode(plugins));
        code = opened == null ? new UserCode(List.of()) : opened;
    }

    void readCheck(String name, Section rule) {
        String typed = rule.optional("java", Type.TEXT);
        if (typed == null) {
            return;
        }
        String what = "Rule " + Problems.quoted(name) + ", java: ";
        Supplier<Check> check;
        if (typed.endsWith(".java")) {
            Path file = rule.optional("java", rule.path());
            Optional.ofNullable(file).ifPresent(rule::reading);
            check = file == null ? null : attempt(rule, "java", what, () -> code.compile(file));
        } else {
            check = attempt(rule, "java", what, () -> code.maker(typed.strip(), Check.class));
        }
        if (check != null) {
            checks.put(name, check);
        }
    }

    JavaCode result() {
        return new JavaCode(Map.copyOf(checks), code.files());
    }

    private static <T> @Nullable T attempt(Section section, String key, String what, Supplier<T> step) {
        try {
            return step.get();
        } catch (CodeException e) {
            e.problems().forEach(problem -> section.problem(key, what + problem));
            return null;
        }
    }
}
