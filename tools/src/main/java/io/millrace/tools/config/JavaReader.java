package io.millrace.tools.config;

import io.millrace.engine.settings.Type;
import io.millrace.rules.api.Check;
import io.millrace.rules.code.CodeException;
import io.millrace.rules.code.UserCode;
import io.millrace.sinks.api.Sink;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads one file's settings that name Java code, and loads that code. The loading thread owns it. */
final class JavaReader {
    private final Additions given;
    private final UserCode code;
    private final List<String> pluginStamps;
    private final Function<Path, String> texts;
    private final Map<Path, String> sources = new LinkedHashMap<>();
    private final Map<String, Supplier<Check>> makers = new HashMap<>();
    private final Map<String, Supplier<Check>> checks = new HashMap<>();
    private final CheckInstances instances = new CheckInstances();

    private JavaReader(Additions given, UserCode code, List<String> pluginStamps, Function<Path, String> texts) {
        this.pluginStamps = pluginStamps;
        this.given = given;
        this.code = code;
        this.texts = texts;
    }

    /** For the configuration file, whose plug-ins it opens. */
    static JavaReader of(Section root, Additions given) {
        List<Path> plugins = root.list("plugins", root.path(), List.of());
        UserCode opened = attempt(root, "plugins", "plugins: ", () -> new UserCode(plugins));
        UserCode code = opened == null ? new UserCode(List.of()) : opened;
        List<String> stamps = code.files().stream()
                .map(jar ->
                        jar + " " + jar.toFile().length() + " " + jar.toFile().lastModified())
                .toList();
        return new JavaReader(given, code, stamps, UserCode::read);
    }

    /** For another file, with the same plug-ins. That function gives a source file's text. */
    JavaReader forFile(Function<Path, String> sourceTexts) {
        return new JavaReader(given, code, pluginStamps, sourceTexts);
    }

    void readCheck(String name, Section rule) {
        String what = "Rule " + Problems.quoted(name) + ", java: ";
        Check inCode = given.checks().get(name);
        Supplier<Check> maker = maker(what, rule);
        if (inCode != null) {
            makers.put(name, () -> inCode);
            checks.put(name, () -> inCode);
            if (maker != null) {
                rule.problem("java", what + "The rule also has a check in code. Keep one of the two.");
            }
        } else if (maker != null) {
            makers.put(name, maker);
            checks.put(name, instances.add(rule, what, maker));
        }
    }

    /** What will give the check of a side, if it has one. Each problem begins with {@code what}. */
    @Nullable
    Supplier<Check> check(String what, Section side) {
        Supplier<Check> maker = maker(what, side);
        return maker == null ? null : instances.add(side, what, maker);
    }

    private @Nullable Supplier<Check> maker(String what, Section entry) {
        String typed = entry.optional("java", Type.TEXT);
        if (typed == null) {
            return null;
        }
        if (!typed.endsWith(".java")) {
            return attempt(entry, "java", what, () -> code.maker(typed.strip(), Check.class));
        }
        Path file = entry.optional("java", entry.path());
        if (file == null) {
            return null;
        }
        entry.reading(file);
        return attempt(entry, "java", what, () -> code.compile(file, sources.computeIfAbsent(file, texts)));
    }

    Optional<Supplier<Sink>> readSink(String name, Section sink) {
        Sink instance = given.sinks().get(name);
        if (instance != null) {
            return Optional.of(() -> instance);
        }
        String what = "Sink " + Problems.quoted(name) + ", class: ";
        return Optional.ofNullable(sink.required("class", Type.TEXT))
                .map(type -> attempt(sink, "class", what, () -> code.maker(type.strip(), Sink.class)));
    }

    /** A text that differs whenever the entry's check may: by its source, its class or a plug-in. Empty if it has none. */
    String sourceOf(Section entry) {
        if (!(entry.resolved().get("java") instanceof String named)) {
            return "";
        }
        return (named.endsWith(".java") ? sources.getOrDefault(Path.of(named), "") : named) + pluginStamps;
    }

    /** They differ once a plug-in has changed. */
    List<String> pluginStamps() {
        return pluginStamps;
    }

    /** The text of each source file that it has compiled. */
    Map<Path, String> sources() {
        return sources;
    }

    /** What makes a new instance of each rule's check, by the rule's name. */
    Map<String, Supplier<Check>> makers() {
        return makers;
    }

    /** What gives the instance that runs, once the {@link #instances} are made. */
    Map<String, Supplier<Check>> checks() {
        return checks;
    }

    CheckInstances instances() {
        return instances;
    }

    /** The jars and folders of jars, and the source files that were compiled so far. */
    List<Path> files() {
        return code.files();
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
