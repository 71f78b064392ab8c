package io.millrace.tools.config;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;

/**
 * A value in a YAML file that holds data and no settings. Scalars stay as they were typed, so {@code NO}, {@code 010} and
 * {@code 0.10} mean what their reader makes of them, and no variable is expanded. The reading thread owns it.
 */
public final class YamlData {
    private static final Pattern JSON_LINE = Pattern.compile("(?md)^[ -]*\\{\".*");

    /** JSON allows these in a string, where YAML refuses them or takes them for line ends. */
    private static final Pattern ONLY_IN_JSON = Pattern.compile("[\\x7f-\\x9f\\u2028\\u2029\\ufffe\\uffff]");

    private final Problems problems;
    private final YamlValue value;
    private final List<YamlData> items;
    private final Map<String, YamlData> entries = new LinkedHashMap<>();

    private YamlData(YamlDocument document, YamlValue value, int depth) {
        this.problems = document.problems();
        this.value = value;
        document.spend(value.line(), text().length());
        if (depth > 2 * YamlTree.MAX_DEPTH) {
            throw problems.fatal(value.line(), "This alias holds itself. Write its value out.");
        }
        items = isList()
                ? value.items().stream()
                        .map(item -> new YamlData(document, item, depth + 1))
                        .toList()
                : List.of();
        if (value.value() instanceof MappingNode mapping) {
            document.entries(mapping)
                    .forEach((key, entry) -> entries.put(key, new YamlData(document, entry, depth + 1)));
        }
    }

    /**
     * The top of that file, which must be a mapping.
     *
     * @param shape a sentence that says what the file should hold
     * @throws ConfigException if it cannot be read
     */
    public static YamlData read(Path file, String shape) {
        YamlDocument document = new YamlDocument(file, name -> null);
        if (!Files.exists(file)) {
            throw document.problems().fatal(0, "There is no such file. Check its name.");
        }
        String text = withEscapes(TextFile.read(file, document.problems()));
        if (text.lines().allMatch(line -> line.matches("(---)?\\s*(#.*)?"))
                || !(YamlTree.parse(text, document.problems()) instanceof MappingNode top)) {
            throw document.problems().fatal(1, "The file has no keys. " + shape);
        }
        return new YamlData(document, new YamlValue(YamlTree.line(top.getStartMark()), top), 0);
    }

    private static String withEscapes(String text) {
        return JSON_LINE
                .matcher(text)
                .replaceAll(line -> Matcher.quoteReplacement(ONLY_IN_JSON
                        .matcher(line.group())
                        .replaceAll(found ->
                                "\\\\u%04x".formatted((int) found.group().charAt(0)))));
    }

    /** Whether it is {@code null}, {@code ~} or nothing at all. */
    public boolean isNull() {
        return value.isUnset();
    }

    public boolean isList() {
        return value.value() instanceof SequenceNode;
    }

    public boolean isMapping() {
        return value.value() instanceof MappingNode;
    }

    public boolean isScalar() {
        return value.value() instanceof ScalarNode;
    }

    /** Whether it is a scalar that is typed without quotes. */
    public boolean isPlain() {
        return value.value() instanceof ScalarNode scalar && scalar.isPlain();
    }

    /** Empty unless it is a scalar. */
    public String text() {
        return value.value() instanceof ScalarNode scalar ? scalar.getValue() : "";
    }

    /** Its text as a message shows it. */
    public String quoted() {
        return Problems.quoted(text());
    }

    /** Empty unless it is a list. */
    public List<YamlData> items() {
        return items;
    }

    /** Empty unless it is a mapping. */
    public Map<String, YamlData> entries() {
        return Collections.unmodifiableMap(entries);
    }

    /** {@code FILE:LINE}. */
    public String place() {
        return problems.file() + ":" + value.line();
    }

    /** Notes what is wrong with it, as cause and remedy. */
    public void problem(String message) {
        problem(0, message);
    }

    /** The same for a later line of a scalar. */
    public void problem(int linesBelow, String message) {
        problems.add(value.line() + linesBelow, message);
    }

    /** Throws a {@link ConfigException} with all the problems of its file, if there are any. */
    public void throwIfWrong() {
        problems.throwIfAny();
    }
}
