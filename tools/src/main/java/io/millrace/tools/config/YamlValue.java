package io.millrace.tools.config;

import io.millrace.engine.settings.Type;
import io.millrace.tools.console.Mask;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.DumperOptions.FlowStyle;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;

/** A value as it was typed, and the line of its key. */
record YamlValue(int line, Node value) {
    private static final Set<String> NO_VALUE = Set.of("", "~", "null", "Null", "NULL");

    /** Logs, metrics and commands tell things apart by these, so they show whatever they came from. */
    private static final Set<String> IDENTIFIERS = Set.of("name", "sink", "source");

    /** Stands for settings that are left out. */
    static YamlValue noSettings(int line) {
        return new YamlValue(line, new MappingNode(Tag.MAP, List.of(), FlowStyle.FLOW));
    }

    boolean isUnset() {
        return value instanceof ScalarNode scalar && scalar.isPlain() && NO_VALUE.contains(scalar.getValue());
    }

    /** Whether it is a list or a mapping with nothing in it. */
    boolean isEmpty() {
        return (value instanceof SequenceNode list && list.getValue().isEmpty())
                || (value instanceof MappingNode mapping && mapping.getValue().isEmpty());
    }

    /** Whether it is typed without quotes and a comment follows, which may be the rest of it. */
    boolean endsAtComment() {
        return value instanceof ScalarNode scalar
                && scalar.isPlain()
                && !scalar.getValue().contains("${env:")
                && YamlTree.commentFollows(scalar);
    }

    /** The variables that it names, itself or in its items. */
    Map<String, String> variables(YamlDocument document) {
        Map<String, String> variables = new HashMap<>();
        typed().forEach(text -> variables.putAll(document.placeholders().in(text)));
        return variables;
    }

    /** Its text, or that of its items. */
    List<String> typed() {
        return items().stream()
                .flatMap(
                        item -> item.value instanceof ScalarNode scalar ? Stream.of(scalar.getValue()) : Stream.empty())
                .toList();
    }

    /** A list's items. Any other value stands for a list of one. */
    List<YamlValue> items() {
        return value instanceof SequenceNode list
                ? list.getValue().stream()
                        .map(item -> new YamlValue(YamlTree.line(item.getStartMark()), item))
                        .toList()
                : List.of(this);
    }

    /** Expands its variables, and reads it as that type. Null after a problem, which is reported under that key. */
    <T> @Nullable T read(String key, Type<T> type, YamlDocument document) {
        if (!(value instanceof ScalarNode scalar)) {
            document.problems().add(line, key + " takes one value here. If it starts with [ or {, put it in quotes.");
            return null;
        }
        String text;
        try {
            if (type.form() != Type.Form.TEMPLATE && document.placeholders().standsIn(key, scalar.getValue())) {
                return StandIns.valueOf(key, type, document.placeholders().withStandIns(scalar.getValue()));
            }
            text = document.placeholders().expand(scalar.getValue(), type.form() == Type.Form.TEMPLATE);
        } catch (IllegalArgumentException e) {
            document.spend(line, scalar.getValue().length());
            document.problems().add(line, key + " " + e.getMessage());
            return null;
        }
        document.spend(line, text.length());
        Map<String, String> variables = variables(document);
        if (!IDENTIFIERS.contains(key)) {
            variables.forEach(Mask::remember);
        }
        try {
            return type.parse().apply(text);
        } catch (IllegalArgumentException e) {
            // It quotes what was typed, never what a variable holds.
            String typed = type.form() == Type.Form.SECRET ? "" : " " + Problems.quoted(scalar.getValue());
            document.spend(line, 1000);
            document.problems().add(line, key + typed + " is not valid. " + e.getMessage());
            return null;
        }
    }
}
