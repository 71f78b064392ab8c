package io.millrace.tools.config;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.settings.Settings;
import io.millrace.engine.settings.Spelling;
import io.millrace.engine.settings.Type;
import io.millrace.tools.console.Mask;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.SequenceNode;

/** One mapping of a YAML file, or of what a program gives in its place. The loading thread owns it. */
final class Section implements Settings {

    private final YamlDocument document;
    private final String prefix;
    private final String title;
    private final int line;
    private final Map<String, YamlValue> entries;
    private final Set<String> known = new LinkedHashSet<>();
    private final Map<String, Object> resolved = new LinkedHashMap<>();

    /** What is shown in place of the resolved values that came from a variable. */
    private final Map<String, Object> asTyped = new HashMap<>();

    private final List<Section> children = new ArrayList<>();
    private final List<String> secrets = new ArrayList<>();

    private boolean abandoned;
    private boolean hasSecret;

    /** The prefix begins its settings' paths, such as {@code sinks.*.}; the title names it in messages. */
    Section(YamlDocument document, String prefix, String title, YamlValue entry) {
        this.document = document;
        this.prefix = prefix;
        this.title = title;
        this.line = entry.line();
        this.entries = entry.value() instanceof MappingNode mapping ? document.entries(mapping) : Map.of();
        document.spend(line, entries.size());
        if (!(entry.value() instanceof MappingNode) && !entry.isUnset()) {
            document.problems()
                    .add(line, "Expected settings for " + title + ". Write them as 'key: value', indented or in { }.");
            abandon();
        }
    }

    @Override
    public <T> @Nullable T optional(String key, Type<T> type) {
        hasSecret |= type.form() == Type.Form.SECRET;
        YamlValue entry = ask(key, type.equals(Type.PASSWORD));
        T value = entry == null ? null : entry.read(key, type, document);
        if (value != null) {
            resolved.put(key, type.show().apply(value));
            noteVariables(asTyped, key, requireNonNull(entry), type);
            if (type.form() == Type.Form.SECRET) {
                secrets.add(value.toString());
            }
        }
        return value;
    }

    @Override
    public <T> T get(String key, Type<T> type, T byDefault) {
        T value = optional(key, type);
        if (value != null) {
            return value;
        }
        resolved.put(key, type.show().apply(byDefault));
        return byDefault;
    }

    @Override
    public <T> @Nullable T required(String key, Type<T> type) {
        require(key);
        return optional(key, type);
    }

    @Override
    public <T> List<T> list(String key, Type<T> type, List<T> byDefault) {
        YamlValue entry = ask(key, false);
        List<T> values = new ArrayList<>(entry == null ? byDefault : List.of());
        if (entry != null) {
            noteVariables(asTyped, key, entry, type);
            for (YamlValue item : entry.items()) {
                T value = item.read(key, type, document);
                if (value != null) {
                    values.add(value);
                }
            }
        }
        resolved.put(key, values.stream().map(type.show()).toList());
        return List.copyOf(values);
    }

    private void noteVariables(Map<String, Object> shown, String key, YamlValue entry, Type<?> type) {
        if (!entry.variables(document).isEmpty()) {
            Object typed = entry.value() instanceof SequenceNode
                    ? entry.typed()
                    : entry.typed().get(0);
            shown.put(key, type.form() == Type.Form.SECRET ? "***" : typed);
        }
    }

    @Override
    public Type<Path> path() {
        return Type.of(text -> {
            try {
                return document.resolve(Type.TEXT.parse().apply(text));
            } catch (InvalidPathException e) {
                throw new IllegalArgumentException(
                        "This system cannot use that path. Keep to ASCII, or set LANG=C.UTF-8.", e);
            }
        });
    }

    @Override
    public Section section(String key) {
        Section child = child(key + ".", key, settings(key));
        resolved.put(key, child.resolved);
        return child;
    }

    @Override
    public <T> Map<String, T> mapping(String key, Type<T> type) {
        Map<String, T> values = new LinkedHashMap<>();
        Map<String, Object> shown = new LinkedHashMap<>();
        Map<String, Object> typed = new HashMap<>();
        asTyped.put(key, typed);
        new Section(document, prefix, key, settings(key)).entries.forEach((name, item) -> {
            T value = item.read(name, type, document);
            if (value != null) {
                values.put(name, value);
                noteVariables(typed, name, item, type);
                if (type.form() == Type.Form.SECRET) {
                    secrets.add(name + "=" + value);
                }
                shown.put(name, type.show().apply(value));
            }
        });
        resolved.put(key, shown);
        return Collections.unmodifiableMap(values);
    }

    /**
     * A value of any shape, which the reader walks and shows itself.
     *
     * @param reader throws {@link IllegalArgumentException} with what follows the key in the message
     */
    <T> @Nullable T tree(String key, BiFunction<YamlDocument, YamlValue, T> reader) {
        YamlValue entry = ask(key, false);
        try {
            return entry == null ? null : reader.apply(document, entry);
        } catch (IllegalArgumentException e) {
            problem(key, key + " " + e.getMessage());
            return null;
        }
    }

    /** Sections under names that the user chooses, such as the sinks. */
    Map<String, Section> named(String key, String kind) {
        return named(key, kind, Type.NAME, true);
    }

    /** The same under names of that type. If they are folded, two may not differ in case alone. */
    Map<String, Section> named(String key, String kind, Type<String> type, boolean folds) {
        Map<String, Section> sections = new LinkedHashMap<>();
        Map<String, Object> shown = new LinkedHashMap<>();
        Set<String> folded = new HashSet<>();
        Section holder = new Section(document, prefix, key, settings(key));
        holder.entries.forEach((name, value) -> {
            try {
                Type.require(
                        folded.add(type.parse().apply(name).toLowerCase(Locale.ROOT)) || !folds,
                        "It differs from another only in case. Rename one.");
            } catch (IllegalArgumentException e) {
                document.problems()
                        .add(value.line(), Problems.quoted(name) + " cannot name a " + kind + ". " + e.getMessage());
            }
            Section child = child(key + ".*.", kind + " " + Problems.quoted(name), value);
            sections.put(name, child);
            shown.put(name, child.resolved);
        });
        resolved.put(key, shown);
        return sections;
    }

    /** A list of sections, such as the rules. */
    List<Section> listed(String key, String kind) {
        YamlValue entry = ask(key, false);
        List<Section> sections = new ArrayList<>();
        if (entry != null && entry.value() instanceof SequenceNode) {
            entry.items().forEach(item -> sections.add(child(key + ".*.", "this " + kind, item)));
        } else if (entry != null) {
            problem(key, key + " must be a list. Start each " + kind + " with '- '.");
        }
        resolved.put(key, sections.stream().map(Section::resolved).toList());
        return sections;
    }

    /** Reports a key that is no setting here, with a better reason than that it is unknown. */
    void refuse(String key, String message) {
        if (entries.containsKey(key)) {
            known.add(key);
            problem(key, message);
        }
    }

    @Override
    public void refuseIfSet(String key, String message) {
        if (has(key)) {
            optional(key, Type.TEMPLATE);
            problem(key, message);
        }
    }

    @Override
    public boolean has(String key) {
        YamlValue entry = entries.get(key);
        return entry != null && !entry.isUnset();
    }

    @Override
    public void require(String key) {
        YamlValue entry = entries.get(key);
        if (entry == null || entry.isUnset()) {
            problem(key, "'" + key + "' is missing from " + title + ". Add it, with a value.");
        } else if (entry.isEmpty()) {
            problem(key, "'" + key + "' is empty. Give it at least one entry.");
        }
    }

    /** The key's line, or the section's own if the key is absent. */
    int line(String key) {
        YamlValue entry = entries.get(key);
        return entry == null ? line : entry.line();
    }

    /** The key's {@code FILE:LINE}. */
    String place(String key) {
        return document.problems().file() + (line(key) == 0 ? "" : ":" + line(key));
    }

    @Override
    public void needs(String key, @Nullable Path file) {
        if (file != null) {
            document.needs(line(key), key, file);
        }
    }

    /** See {@link YamlValue#endsAtComment}. */
    boolean endsAtComment(String key) {
        YamlValue entry = entries.get(key);
        return entry != null && entry.endsAtComment();
    }

    /** What {@link #resolved} masks, here and below. */
    Set<String> secrets() {
        Set<String> all = new HashSet<>();
        secrets.forEach(secret -> all.add(title + "\n" + secret));
        children.forEach(child -> all.addAll(child.secrets()));
        return all;
    }

    /** Notes a file that a rule is about to be read from. */
    void reading(Path input) {
        document.reading(input);
    }

    @Override
    public void problem(String key, String message) {
        if (!abandoned) {
            document.problems().add(line(key), masked(key, message));
        }
    }

    /** What {@link #problem} would report. */
    String describe(String key, String message) {
        return place(key) + ": " + masked(key, message);
    }

    private String masked(String key, String message) {
        YamlValue entry = entries.get(key);
        Map<String, String> variables = entry == null ? Map.of() : entry.variables(document);
        return variables.isEmpty() ? Mask.message(message) : Mask.of(variables).applyToWords(message);
    }

    /** Those of its whole file. */
    List<String> problems() {
        return document.problems().messages();
    }

    /** Reports nothing more: after a wrong {@code type}, for one, the other keys cannot be evaluated. */
    void abandon() {
        abandoned = true;
    }

    @Override
    public void show(String key, Object value) {
        resolved.put(key, value);
    }

    Map<String, Object> resolved() {
        return resolved;
    }

    /** A copy of {@link #resolved} that holds nothing of any variable. */
    Object shown() {
        IdentityHashMap<Object, Map<String, Object>> typedByResolved = new IdentityHashMap<>();
        collectTyped(typedByResolved);
        return shown(resolved, typedByResolved);
    }

    private void collectTyped(IdentityHashMap<Object, Map<String, Object>> typedByResolved) {
        typedByResolved.put(resolved, asTyped);
        children.forEach(child -> child.collectTyped(typedByResolved));
    }

    private static Object shown(Object value, IdentityHashMap<Object, Map<String, Object>> typedByResolved) {
        if (value instanceof List<?> items) {
            return items.stream().map(item -> shown(item, typedByResolved)).toList();
        }
        if (!(value instanceof Map<?, ?> settings)) {
            return value;
        }
        Map<Object, Object> copy = new LinkedHashMap<>();
        settings.forEach((key, setting) -> copy.put(key, shown(setting, typedByResolved)));
        return overlaid(copy, typedByResolved.getOrDefault(value, Map.of()));
    }

    private static Object overlaid(Object value, Object typed) {
        if (!(value instanceof Map<?, ?> settings && typed instanceof Map<?, ?> overlay)) {
            return typed;
        }
        Map<Object, Object> copy = new LinkedHashMap<>(settings);
        overlay.forEach((key, text) -> copy.computeIfPresent(key, (same, setting) -> overlaid(setting, text)));
        return copy;
    }

    Set<String> keys() {
        return entries.keySet();
    }

    /** Reports each key, here and below, that nothing has asked for. */
    void refuseUnknownKeys() {
        entries.forEach((key, entry) -> {
            if (!abandoned && !known.contains(key)) {
                document.spend(entry.line(), key.length() + 1000);
                problem(key, unknown(key, entry));
            }
        });
        children.forEach(Section::refuseUnknownKeys);
    }

    private String unknown(String key, YamlValue entry) {
        // In { }, the rest of a password after a comma turns into a key, and so does password:secret.
        if (hasSecret && entry.isUnset()) {
            return "There is an unknown key with no value. Put a space after each colon, and quotes around a value with a comma.";
        }
        return "Unknown key " + Problems.quoted(key) + ". " + Spelling.remedy(key, known);
    }

    private @Nullable YamlValue ask(String key, boolean verbatim) {
        known.add(key);
        document.settings().add(prefix + key);
        return verbatim || has(key) ? entries.get(key) : null;
    }

    private YamlValue settings(String key) {
        YamlValue entry = ask(key, false);
        return entry == null ? YamlValue.noSettings(line) : entry;
    }

    private Section child(String path, String childTitle, YamlValue entry) {
        Section child = new Section(document, prefix + path, childTitle, entry);
        children.add(child);
        return child;
    }
}
