package io.millrace.tools.config;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.DumperOptions.FlowStyle;
import org.yaml.snakeyaml.DumperOptions.ScalarStyle;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;

/** One file being read: follows its aliases and merges, within a bound on the work. The loading thread owns it. */
final class YamlDocument {
    private static final long MAX_EXPANDED_CHARS = 64L << 20;
    private static final int CHARS_PER_VALUE = 24;

    private record NeededFile(int line, String key, Path path) {}

    private final Path file;
    private final boolean hasFile;
    private final Additions additions;
    private final Problems problems;
    private Placeholders placeholders;
    private Consumer<Path> onInput = path -> {};
    private Set<Path> inputs = new HashSet<>();
    private final IdentityHashMap<Node, Map<String, YamlValue>> merged = new IdentityHashMap<>();
    private final Set<String> settings = new HashSet<>();
    private final List<NeededFile> neededFiles = new ArrayList<>();
    private final Map<Path, String> passedOver = new LinkedHashMap<>();
    private long expandedChars;

    YamlDocument(Path file, Function<String, @Nullable String> environment) {
        this(file, environment, Additions.NONE);
    }

    YamlDocument(@Nullable Path file, Function<String, @Nullable String> environment, Additions additions) {
        this.hasFile = file != null;
        // A name for messages. Its folder is the working directory.
        this.file = file == null ? Path.of("Millrace.Builder") : file;
        this.additions = additions;
        this.problems = new Problems(this.file);
        this.placeholders = new Placeholders(environment);
    }

    Section root() {
        return hasFile ? root(TextFile.read(file, problems)) : root(Additions.noFile());
    }

    /** The top of that text, in place of the file's. */
    Section root(String text) {
        return root(YamlTree.parse(text, problems));
    }

    private Section root(Node root) {
        int line = YamlTree.line(root.getStartMark());
        if (!(root instanceof MappingNode)) {
            throw problems.fatal(line, "This is not a configuration. One has the keys name, sources, sinks and rules.");
        }
        return new Section(this, "", "the configuration", new YamlValue(line, additions.applyTo(root)));
    }

    Additions additions() {
        return additions;
    }

    /** The top of that text of a file of a {@code rulesDir}: a list of rules, settings, or nothing. */
    Section rootOfRules(String text) {
        boolean empty = text.lines().allMatch(line -> line.matches("(---)?\\s*(#.*)?"));
        Node root = YamlTree.parse(empty ? "{}" : text, problems);
        if (root instanceof SequenceNode) {
            Node key = new ScalarNode(Tag.STR, "rules", root.getStartMark(), root.getStartMark(), ScalarStyle.PLAIN);
            root = new MappingNode(Tag.MAP, List.of(new NodeTuple(key, root)), FlowStyle.BLOCK);
        }
        return new Section(this, "", "a file of rules", new YamlValue(1, root));
    }

    /** Another file of the same loading, with problems of its own. */
    YamlDocument sibling(Path other) {
        YamlDocument sibling = new YamlDocument(other, name -> null);
        sibling.placeholders = placeholders;
        sibling.onInput = onInput;
        sibling.inputs = inputs;
        return sibling;
    }

    /** Has the listener told of each file or folder that the rules come from, before it is read. */
    YamlDocument onInput(Consumer<Path> listener) {
        onInput = listener;
        return this;
    }

    void reading(Path input) {
        inputs.add(input);
        onInput.accept(input);
    }

    /** Notes what a folder holds that is of no use as far as its name says. */
    void passOver(Path entry, String why) {
        passedOver.put(entry, why);
    }

    /** A message for each of those that nothing else has named. */
    List<String> passedOver() {
        List<String> messages = new ArrayList<>();
        passedOver.forEach((entry, why) -> {
            if (inputs.stream().noneMatch(input -> input.startsWith(entry))) {
                messages.add(entry + " is passed over: " + why);
            }
        });
        return messages;
    }

    /** Notes a file that is opened only on connecting. */
    void needs(int line, String key, Path path) {
        neededFiles.add(new NeededFile(line, key, path));
    }

    /** Throws a {@link ConfigException} if any such file cannot be read. */
    void requireFiles() {
        for (NeededFile needed : neededFiles) {
            if (!Files.isReadable(needed.path()) || Files.isDirectory(needed.path())) {
                problems.add(
                        needed.line(),
                        needed.key()
                                + " names no file that this user may read. A relative path starts at this file's folder.");
            }
        }
        problems.throwIfAny();
    }

    Problems problems() {
        return problems;
    }

    Placeholders placeholders() {
        return placeholders;
    }

    /** The paths of all the settings that were asked for, such as {@code sinks.*.uri}. */
    Set<String> settings() {
        return settings;
    }

    Path resolve(String path) {
        return file.toAbsolutePath().resolveSibling(path).normalize();
    }

    /** Counts one more value that is read. Aliases let a small file stand for any amount. */
    void spend(int line, int chars) {
        expandedChars += CHARS_PER_VALUE + chars;
        if (expandedChars > MAX_EXPANDED_CHARS) {
            throw problems.fatal(
                    line,
                    "With its aliases expanded, the file is larger than 64 MiB. Repeat less, or split the pipeline.");
        }
    }

    /** A mapping's own entries, then those that {@code <<} brings in and it does not override. */
    Map<String, YamlValue> entries(MappingNode mapping) {
        return entries(mapping, 0);
    }

    private Map<String, YamlValue> entries(MappingNode mapping, int depth) {
        Map<String, YamlValue> known = merged.get(mapping);
        if (known != null) {
            return known;
        }
        Map<String, YamlValue> entries = ownEntries(mapping);
        YamlValue merge = entries.remove("<<");
        if (merge != null) {
            if (depth > YamlTree.MAX_DEPTH) {
                throw problems.fatal(
                        merge.line(),
                        "This << merges itself, or is part of too long a chain. Merge an anchor that has no << of its own.");
            }
            for (Node base : merge.value() instanceof SequenceNode list ? list.getValue() : List.of(merge.value())) {
                if (base instanceof MappingNode other) {
                    entries(other, depth + 1).forEach((key, entry) -> {
                        spend(merge.line(), 0);
                        entries.putIfAbsent(key, entry);
                    });
                } else {
                    problems.add(merge.line(), "<< merges only settings. Write <<: *anchor, or <<: [*one, *other].");
                }
            }
        }
        merged.put(mapping, entries);
        return entries;
    }

    private Map<String, YamlValue> ownEntries(MappingNode mapping) {
        Map<String, YamlValue> entries = new LinkedHashMap<>();
        for (NodeTuple tuple : mapping.getValue()) {
            int line = YamlTree.line(tuple.getKeyNode().getStartMark());
            spend(line, 0);
            if (tuple.getKeyNode() instanceof ScalarNode key) {
                YamlValue first = entries.putIfAbsent(key.getValue(), new YamlValue(line, tuple.getValueNode()));
                if (first != null) {
                    problems.add(
                            line,
                            Problems.quoted(key.getValue()) + " is already set on line " + first.line()
                                    + ". Keep one of the two.");
                }
            } else {
                problems.add(line, "A key must be a word. If this is a value, put it in quotes.");
            }
        }
        return entries;
    }
}
